"""The base class of the public chains, which starts them, runs them and reads their colorings."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np

from kempe.arguments import whole_number
from kempe.chains.engine import Engine
from kempe.chains.starts import checked_starts, random_starts
from kempe.errors import InputError
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Progress, Runtime
from kempe.runtime.limits import memory_as_budget
from kempe.structure.obstacles import check_obstacles
from kempe.typing import Array

MAX_CELLS = 2**33
MAX_STEPS = 2**61

_SEARCH_LIMIT = 60 * SECOND


def checked_chain_count(problem: Problem, chains: int) -> int:
    """Return `chains`, or raise InputError if it is not a usable number of chains.

    It must be a positive integer with chains × max(n, 64) at most `MAX_CELLS`.
    """
    return whole_number("chains", chains, 1, MAX_CELLS // max(problem.n, 64))


def starting_colorings(
    problem: Problem, start: Any, count: int, key: np.uint64, runtime: Runtime
) -> Array:
    """Return valid colorings, one in each row, for `count` chains to start from.

    They are the user's `start` after checking it, or random ones if it is None. There may be a
    single row, which all chains then share.
    """
    if start is not None:
        return checked_starts(problem, start, count)
    check_obstacles(problem)
    return random_starts(problem.hard, count, key, _SEARCH_LIMIT, runtime)


class BaseChain:
    """The base of the public chain classes: it runs the chains and reads their colorings.

    A subclass sets the problem, the `Engine` that holds and advances the chains, and the runtime.
    """

    _problem: Problem
    _engine: Engine
    _runtime: Runtime

    @memory_as_budget()
    def run(
        self,
        sweeps: int | None = None,
        *,
        steps: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Advance every chain by a number of sweeps or of steps.

        Parameters
        ----------
        sweeps : int, optional
            How many sweeps. A sweep has a step for each vertex or block.
        steps : int, optional
            How many steps, in place of `sweeps`.
        progress : Progress, optional
            An object that is told how the work advances.

        Returns
        -------
        Chain
            The same chains, so that calls can follow one another.
        """
        if (sweeps is None) == (steps is None):
            raise InputError("give run either sweeps or steps")
        if steps is None:
            steps = whole_number("sweeps", sweeps) * self._engine.steps_per_sweep
        self._advance(steps, self._runtime_for(steps, progress))
        return self

    def _runtime_for(self, steps: int, progress: Progress | None) -> Runtime:
        """Check a number of steps, and return a runtime that reports them to `progress`."""
        steps = whole_number("steps", steps, 0, MAX_STEPS - self.steps)
        runtime = Runtime(self._runtime.threads, self._runtime.device, None, progress)
        runtime.begin("running chains", steps * self._engine.chains * self._engine.step_work)
        return runtime

    def _advance(self, steps: int, runtime: Runtime) -> None:
        try:
            self._engine.advance(int(steps), runtime)
        except BaseException:
            # Some chains are ahead of `time`: they must not meet the same random bits again.
            self._engine.time += int(steps)
            raise

    @property
    def array(self) -> Array:
        """A copy of the current colorings: (chains, n) positions in `palette`."""
        return self._engine.read()

    @property
    def nodes(self) -> Sequence[Hashable]:
        """The vertices' labels, in the order of the columns of `array`."""
        return self._problem.graph.nodes

    @property
    def palette(self) -> Sequence[Hashable]:
        """The colors' names."""
        return self._problem.palette

    @property
    def steps(self) -> int:
        """The steps that each chain has taken."""
        return self._engine.time

    def __len__(self) -> int:
        return self._engine.chains

    def __getitem__(self, chain: int) -> dict[Hashable, Hashable]:
        colors = map(self.palette.__getitem__, self.array[chain].tolist())
        return dict(zip(self.nodes, colors, strict=True))
