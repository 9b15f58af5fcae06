"""What the symmetry of the colors gives: marginals of 1/q, and counts by Burnside's lemma."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np

from kempe.errors import InputError, NoColoringError, TooExpensiveError
from kempe.methods.base import Job
from kempe.model.lists import as_bits
from kempe.model.problem import POTTS, RULES, Problem
from kempe.model.results import LEVELS, Count
from kempe.reductions.base import Reduction, Split, When
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order
from kempe.typing import Array

_MOST_TERMS = 10_000
# The logarithm of a share that is far below the error of any estimate.
_NEGLIGIBLE = -25


class Symmetric(Split):
    """A split with no parts: with interchangeable colors, every marginal is 1/q."""

    summary = "a coloring exists, and nothing tells the colors apart"

    def __init__(self, problem: Problem, limit: float) -> None:
        super().__init__(problem.hard)
        self.limit = limit

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        if self.problem.has_rules or slack_order(self.problem, 1) is None:
            from kempe.structure.first_coloring import valid_coloring

            valid_coloring(self.problem, np.uint64(0), self.limit, runtime)
        return np.full((self.n, self.q), 1 / self.q)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    applies = task == "marginals" and problem.interchangeable
    return Symmetric(problem, job.limit) if applies else None


REDUCTION = Reduction("symmetry", When.ALWAYS, _split, POTTS | RULES)


def count_orbits(problem: Problem, count_of: Callable[[Problem, int], Count]) -> Count:
    """Count the colorings up to permutations of interchangeable colors, by Burnside's lemma.

    The result is the mean number of colorings that a permutation leaves unchanged, which are those
    that use only the colors that it fixes. `count_of(part, index)` must count each such restricted
    problem; the index tells the calls apart, and is 0 for the whole problem.
    """
    if not problem.is_uniform:
        raise InputError("with weights or soft edges there is no count up to renaming")
    if not (whole := count_of(problem, 0)):
        return whole
    terms, logs = [], np.full(3, -math.inf)
    for number, (share, part) in enumerate(_fixed_colors(problem), 1):
        count = Count.zero("", "")
        with suppress(NoColoringError):
            count = whole if part is problem else count_of(part, number)
        terms.append((share, count))
        log_share = math.log(share.numerator) - math.log(share.denominator)
        logs = np.logaddexp(logs, np.add(log_share, [count.log, *count.interval]))
        # With one class the counts only fall, and the shares add up to 1.
        exact = all(each.exact for _, each in terms)
        negligible = -math.inf if exact else logs[1] + _NEGLIGIBLE
        if problem.interchangeable and count.interval[1] <= negligible:
            break
    counts = [whole, *(count for _, count in terms)]
    weakest = min(counts, key=lambda count: LEVELS.index(count.guarantee.level))
    reason = f"up to renaming, by Burnside's lemma; {weakest.guarantee.reason}"

    def value() -> int:
        return int(sum(share * int(count) for share, count in terms))

    (log, low, high), guarantee = logs.tolist(), replace(weakest.guarantee, reason=reason)
    return Count(log, (low, high), guarantee, weakest.method, value if exact else None)


def _fixed_colors(problem: Problem) -> Iterator[tuple[Fraction, Problem]]:
    """Yield the terms of Burnside's lemma, as pairs of a fraction and a problem to count.

    There is a term for each number of fixed points in each class of interchangeable colors. It has
    the share of the permutations with those numbers, and the problem restricted to their fixed
    colors. A coloring uses at most n colors of a class, so further ones make no difference.
    """
    plain = not problem.features
    classes = np.zeros(min(problem.q, problem.n), int) if plain else problem.color_classes
    shared = [np.flatnonzero(classes == c) for c in np.flatnonzero(np.bincount(classes) > 1)]
    # A color that a sum needs is always used, so only renamings that fix it count.
    needed = np.zeros(classes.size, bool) if plain else _needed_colors(problem)
    choices = [_shares(min(len(colors), problem.n), needed[colors[0]]) for colors in shared]
    if math.prod(map(len, choices)) > _MOST_TERMS:
        raise TooExpensiveError("too many sets of colors are alike: count kempe.colorings instead")
    for choice in product(*choices):
        kept = np.ones(classes.size, bool)
        for colors, (fixed, _) in zip(shared, choice, strict=True):
            kept[colors[fixed:]] = False
        share = math.prod((each for _, each in choice), start=Fraction(1))
        if kept.sum() == problem.q:
            yield share, problem
        elif plain:
            yield share, replace(problem, palette=range(kept.sum()))
        else:
            yield share, problem.with_lists(problem.editable_lists() & as_bits(kept[None]))


def _needed_colors(problem: Problem) -> Array:
    sums = problem.sums
    if sums.columns.size or not problem.has_sums:
        return np.zeros(problem.q, bool)
    return np.asarray(sums.lows.any(axis=0))


def _shares(size: int, all_used: bool) -> list[tuple[int, Fraction]]:
    """List pairs (k, the chance that a uniform permutation of `size` items fixes exactly k).

    k descends, and zero chances are left out. With `all_used`, only k = `size` is listed.
    """
    shares, derangements = [], 1
    for moved in range(1 if all_used else size + 1):
        derangements = moved * derangements + (-1) ** moved if moved else 1
        if derangements:
            orders = math.factorial(moved) * math.factorial(size - moved)
            shares.append((size - moved, Fraction(derangements, orders)))
    return shares
