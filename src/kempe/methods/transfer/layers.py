"""The transfer-matrix recursion: a forward pass that counts, and backward passes that sample.

A backward pass also gives marginals. `steps` defines the steps and the totals that a state holds.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kempe.methods.base import FunctionSampler, Sampler
from kempe.methods.categorical import Categoricals
from kempe.methods.transfer.steps import CellEntries, TransferSteps, steps_of
from kempe.model.problem import Problem, distinct_rows
from kempe.model.results import Count, Guarantee
from kempe.runtime import Runtime
from kempe.typing import Array

NAME = "transfer"
_REASON = "exact tallies of the ways to meet the rules, a few vertices at a time"
# The work of a step, and of each of its transitions with each number that a state holds.
STEP_WORK, TRANSITION_WORK, CELL_WORK = 120_000, 120, 8
# All transitions are kept, at 20 bytes each. Those of one step also spell out their states.
_MOST_TRANSITIONS, _MOST_CELLS = 2**25, 2**26


class StepTransitions(NamedTuple):
    """The transitions between two consecutive layers of states, grouped by their target.

    Those into state s have the indices `starts[s]` to `starts[s + 1] - 1`, and come from `sources`.
    """

    starts: Array
    sources: Array
    # Of the class's `left` vertices with no color yet, `taken` get the step's.
    left: Array
    taken: Array
    # Given its end, each transition's chance.
    chances: Array


class ForwardPass:
    """A resumable dynamic program that sums the weights of partial colorings by state.

    Each step gives one color to some of a class of exchangeable vertices. A row of `states` holds
    how many of that class are uncolored, then each bounded total that is begun but not finished.
    `logs` has each state's log weight, and `layers` keeps the transitions for backward passes.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, steps = problem, steps_of(problem)
        self.steps, self.layers, self.work, self.transitions = (
            steps,
            list[StepTransitions](),
            0.0,
            0,
        )
        self.states, self.logs = np.zeros((int(steps.possible), 1), np.int64), np.zeros(1)
        self._open: list[int] = [-1]
        # The transitions of the last step that was tried.
        self._latest = 0.0
        self._log_factorials = np.append(0, np.log(np.arange(steps.sizes.max()) + 1).cumsum())

    @property
    def finished(self) -> bool:
        return len(self.layers) == self.steps.classes.size or not len(self.states)

    @property
    def _room(self) -> float:
        """The most transitions that the next step may have within the memory limits."""
        return min(_MOST_TRANSITIONS - self.transitions, _MOST_CELLS / (len(self._open) + 1))

    def advance(self, effort: float, limit: float, runtime: Runtime) -> bool:
        """Take steps until the pass is finished or has cost `effort`, earlier calls included.

        Return False if the next step would exceed `limit` or the memory limits. Both arguments are
        in estimated nanoseconds.
        """
        while not self.finished and (before := self.work) < effort:
            if not self._step((limit - before) / TRANSITION_WORK):
                return False
            runtime.advance(self.work - before)
        return True

    def _step(self, most: float) -> bool:
        """Take the next step, unless it has more than `most` transitions or would not fit."""
        steps, step = self.steps, len(self.layers)
        current, (start, stop) = steps.classes[step], steps.starts[step : step + 2]
        own = CellEntries(*(each[start:stop] for each in steps.entries))
        cells, loads = own.cells.tolist(), own.loads
        opened = [*self._open, *(cell for cell in cells if cell not in self._open)]
        columns = [opened.index(cell) for cell in cells]
        states = np.zeros((len(self.states), len(opened)), np.int64)
        states[:, : len(self._open)] = self.states
        if not step or steps.classes[step - 1] != current:
            states[:, 0] = steps.sizes[current]
        left, totals = states[:, 0], states[:, columns]
        least = (-((totals - own.lows) // loads)).max(axis=1, initial=0)
        largest = np.minimum(left, ((own.highs - totals) // loads).min(1, initial=2**62))
        if step + 1 == steps.classes.size or steps.classes[step + 1] != current:
            least = np.maximum(least, left)
        choices = (largest - least + 1).clip(0)
        self._latest = float(choices.sum())
        if self._latest > min(most, self._room):
            return False

        sources = np.arange(len(states)).repeat(choices)
        taken = np.arange(sources.size) + (least + choices - choices.cumsum())[sources]
        states, left = states[sources], left[sources]
        totals = totals[sources] + taken[:, None] * loads
        # Totals that can break no bound any more are all made equal, so that their states merge.
        states[:, columns] = np.where(totals >= own.enough, np.maximum(totals, own.safe), totals)
        states[:, 0] -= taken
        closed = np.array(columns, int)[own.closes]
        states, self._open = np.delete(states, closed, 1), np.delete(opened, closed).tolist()
        factorials = self._log_factorials
        logs = self.logs[sources] + taken * steps.logs[step]
        logs += factorials[left] - factorials[taken] - factorials[left - taken]
        self._merge(states, logs, (sources, left, taken))
        self.transitions += sources.size
        self.work += STEP_WORK + sources.size * (TRANSITION_WORK + CELL_WORK * len(opened))
        return True

    def _merge(self, states: Array, logs: Array, transitions: tuple[Array, ...]) -> None:
        if not len(states):
            self.states = states
            return
        shifted = states - states.min(axis=0)
        radices = shifted.max(axis=0) + 1
        if np.log2(radices).sum() < 62:
            keys = shifted @ (radices.cumprod() // radices)
        else:
            keys = distinct_rows(shifted.astype(np.min_scalar_type(radices.max())))[1]
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
        self.states = states[order[starts[:-1]]]
        self.logs = np.logaddexp.reduceat(logs[order], starts[:-1])
        chances = np.exp(logs[order] - self.logs.repeat(np.diff(starts)))
        sources, left, taken = (each[order].astype(np.int32) for each in transitions)
        self.layers.append(StepTransitions(starts, sources, left, taken, chances))

    def forecast(self, margin: float = 1) -> float:
        """Estimate the nanoseconds of the whole pass, or infinity if it would not fit in memory.

        The transitions of future steps are extrapolated as a power of the bound on their states,
        fitted to recent steps, and multiplied by `margin`.
        """
        if self.finished:
            return self.work
        done, bounds = len(self.layers), self.steps.log_bounds
        recent = slice(done // 2, done)
        seen = np.array([layer.sources.size for layer in self.layers[recent]] or [1])
        power = min(np.log(seen).sum() / max(bounds[recent].sum(), 1), 1)
        transitions = margin * np.exp((power * bounds[done:]).clip(max=200)).sum()
        transitions = max(transitions, self._latest)
        if self.transitions + transitions > _MOST_TRANSITIONS or self._latest > self._room:
            return math.inf
        each = TRANSITION_WORK + CELL_WORK * len(self._open)
        return float(self.work + STEP_WORK * (bounds.size - done) + each * transitions)

    def count(self) -> Count:
        digits = self._digits if self.problem.is_uniform else None
        return Count.exactly(float(self.logs[0]), digits, NAME, f"counted from {_REASON}")

    def _digits(self) -> int:
        """The exact number of valid colorings, from a finished pass. Weights are ignored."""
        counts = np.ones(1, object)
        for layer in self.layers:
            codes = layer.left * np.int64(2**32) + layer.taken
            pairs, which = np.unique(codes, return_inverse=True)
            ways = np.array([math.comb(*divmod(pair, 2**32)) for pair in pairs.tolist()], object)
            counts = np.add.reduceat(counts[layer.sources] * ways[which], layer.starts[:-1])
        return int(counts[0])

    def marginals(self) -> Array:
        """Each vertex's probability of each color, as an (n, q) array, from a finished pass."""
        steps, ends = self.steps, np.ones(1)
        means = np.zeros((steps.sizes.size, self.problem.q))
        for step, layer in reversed(list(enumerate(self.layers))):
            ends = np.append(ends, np.zeros(layer.starts.size - 1 - ends.size))
            flows = layer.chances * ends.repeat(np.diff(layer.starts))
            means[steps.classes[step], steps.colors[step]] = flows @ layer.taken
            ends = np.bincount(layer.sources, flows).astype(float)
        return np.asarray((means / steps.sizes[:, None])[steps.class_of])

    def sampler(self) -> Sampler:
        """An exact sampler that traces random paths back through the states of a finished pass."""
        back = [(Categoricals(x.starts, x.chances), x.sources, x.taken) for x in self.layers]
        draw = partial(_draw, self.steps, self.problem.dtype, back)
        guarantee = Guarantee("exact", 0.0, f"drawn from {_REASON}")
        return FunctionSampler(draw, self.steps.row_work, guarantee)


def _draw(
    steps: TransferSteps,
    dtype: np.dtype[Any],
    layers: list[tuple[Categoricals, Array, Array]],
    key: np.uint64,
    rows: int,
    runtime: Runtime,
) -> Array:
    """Draw `rows` exact colorings by tracing paths back through the transitions in `layers`.

    A path says how many of each class of exchangeable vertices take each color. The colors are then
    shuffled within each class.
    """
    rng, states = np.random.default_rng(key), np.zeros(rows, np.int64)
    counts = np.empty((rows, len(layers)), np.int32)
    for step, (table, sources, taken) in reversed(list(enumerate(layers))):
        chosen = table.draw(states, rng)
        counts[:, step], states = taken[chosen], sources[chosen]
    dealt = np.tile(steps.colors.astype(dtype), rows).repeat(counts.ravel()).reshape(rows, -1)
    drawn, places = np.empty_like(dealt), np.argsort(steps.class_of + rng.random(dealt.shape) / 2)
    np.put_along_axis(drawn, places, dealt, 1)
    runtime.advance(rows * steps.row_work)
    return drawn
