"""Conditioning on the colors of a few vertices: each coloring falls under exactly one case."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kempe.errors import NoColoringError
from kempe.kernels.rng import subkey
from kempe.methods.base import Sampler
from kempe.model.problem import Problem
from kempe.model.renaming import averaged_within, renamed_within
from kempe.model.results import Count, Guarantee
from kempe.reductions.base import Split
from kempe.reductions.combining import Composed, weakest
from kempe.reductions.parts import part_work
from kempe.runtime import Runtime
from kempe.typing import Array

_NO_CASE = (
    "no coloring exists: no choice of colors for the vertices of highest degree extends to the rest"
)


class Pattern(NamedTuple):
    """One coloring of the conditioned vertices, and the number of its renamings."""

    colors: tuple[int, ...]
    ways: int


def _mixed(
    problem: Problem,
    samplers: Sequence[Sampler],
    chances: Array,
    key: np.uint64,
    rows: int,
    runtime: Runtime,
) -> Array:
    rng, array = np.random.default_rng(subkey(key, 0)), np.empty((rows, problem.n), problem.dtype)
    cases = rng.choice(chances.size, rows, p=chances)
    for case in np.unique(cases).tolist():
        alike = np.flatnonzero(cases == case)
        array[alike] = samplers[case].draw(subkey(key, 1, case), alike.size, runtime)
    return renamed_within(problem.color_classes, array, rng)


class Cases(Split):
    def __init__(
        self, problem: Problem, vertices: Array, patterns: Sequence[Pattern], task: str, what: str
    ) -> None:
        self.problem, self.ways = problem, [pattern.ways for pattern in patterns]
        self.parts = [problem.pinned(vertices, np.array(pattern.colors)) for pattern in patterns]
        # A single case has all the weight, whatever its count.
        self.weighs = len(patterns) != 1
        cases = f"{len(patterns):,} cases" if self.weighs else "one case"
        self.summary = f"fix the colors of {what}, in {cases} up to renaming"
        self.remark = f"{what} fixed, in {cases} up to renaming"
        self.work = len(patterns) * part_work(problem.graph, task)
        self.row_work = 10.0 * problem.n + 40.0 * problem.q

    def _logs(self, logs: Sequence[float]) -> Array:
        return np.array([math.log(ways) + log for ways, log in zip(self.ways, logs, strict=True)])

    def _chances(self, counts: Sequence[Count]) -> Array:
        if not self.weighs:
            return np.ones(1)
        if not any(counts):
            raise NoColoringError(_NO_CASE)
        logs = self._logs([count.log for count in counts])
        odds = np.exp(logs - logs.max())
        return odds / odds.sum()

    def count(self, counts: Sequence[Count]) -> Count:
        if not any(counts):
            return Count.zero("", _NO_CASE)

        def value() -> int:
            return sum(ways * int(count) for ways, count in zip(self.ways, counts, strict=True))

        # Adding the intervals' ends is safe, since independent errors would partly cancel.
        columns = zip(*((count.log, *count.interval) for count in counts), strict=True)
        log, low, high = (float(np.logaddexp.reduce(self._logs(logs))) for logs in columns)
        guarantee = weakest([count.guarantee for count in counts if count], self.remark)
        exact = all(count.exact for count in counts)
        return Count(log, (low, high), guarantee, "", value if exact else None)

    def weighing_error(self, counts: Sequence[Count]) -> float:
        # Errors h in the logarithms move chances p by about the sum of p(1 - p)h. The exponential
        # allows for a rare case whose count is too low while the others' are too high.
        error = 0.0
        for chance, count in zip(self._chances(counts).tolist(), counts, strict=False):
            if count:
                half = max(count.interval[1] - count.log, count.log - count.interval[0])
                error += chance * (1 - chance) * math.expm1(2 * half) / 2
        return error

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        chances, possible = self._chances(counts), [sampler for sampler in samplers if sampler]
        guarantees = [each.guarantee for each in possible] + [c.guarantee for c in counts if c]
        worst = weakest(guarantees, self.remark)
        # A row comes from one case, so the cases' own errors do not add up.
        tv = max(sampler.guarantee.tv or 0.0 for sampler in possible) + self.weighing_error(counts)
        row_work = self.row_work + max(sampler.row_work for sampler in possible)
        draw = partial(_mixed, self.problem, samplers, chances)
        return Composed(draw, row_work, Guarantee(worst.level, tv, worst.reason))

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = np.zeros((self.problem.n, self.problem.q))
        for chance, part in zip(self._chances(counts), marginals, strict=True):
            if chance:
                array += chance * part
        return averaged_within(self.problem.color_classes, array)
