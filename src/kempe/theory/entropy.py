"""Approximate tensorization of entropy: both of its sides, for a given function.

See Fact 5.4 to Proposition 5.9 of the random-graph paper.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from numbers import Real
from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array
from scipy.special import kl_div

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.problem import Colors
from kempe.theory.influence import least_marginal, spectral_constant
from kempe.theory.inputs import ListKeywords, check_size, problem_of
from kempe.theory.pinnings import MarginalLaw, law_of
from kempe.theory.spectrum import class_labels
from kempe.theory.transitions import block_update
from kempe.typing import Array

MAX_BLOCK_CELLS = 10**8


@dataclass(frozen=True, eq=False)
class EntropyFactorization:
    """The two sides of the inequality `entropy` ≤ C · `local`, for one function f.

    `entropy` is Ent f = E[f ln(f / E f)]. `local` is k/r times the mean, over the sets of r =
    `block_size` of the k vertices, of the expected entropy of f given the colors outside the set.
    For r = 1 that is the sum of the single-vertex entropies.
    """

    entropy: float
    local: float
    block_size: int
    law: MarginalLaw = field(repr=False)

    @property
    def constant(self) -> float:
        """The least C for which the inequality holds for this function."""
        if self.local:
            return self.entropy / self.local
        return math.inf if self.entropy else 0.0

    @cached_property
    def connected(self) -> bool:
        """Whether single-vertex moves connect the colorings, under every pinning."""
        columns = np.arange(self.law.vertices.size)[:, None]
        moves: csr_array = sum(block_update(self.law.support, column) for column in columns)
        return all(class_labels(moves[rows][:, rows])[0] == 1 for _, rows in self.law.pinnings())

    @cached_property
    def _least(self) -> float:
        """b, the least positive marginal under any pinning, or 1/2 if that is less."""
        return min(0.5, least_marginal(self.law).value)

    @property
    def log_elementary_bound(self) -> float:
        """ln C for C = 4r·b^−(3k + 1), which gives `entropy` ≤ C · `local` for every function.

        r is `block_size`, k the number of vertices, and b the least positive marginal under any
        pinning, or 1/2 if that is less. It is infinite unless `connected`. This is Lemma 5.6 of the
        random-graph paper.
        """
        if not self.connected:
            return math.inf
        exponent = 3 * self.law.vertices.size + 1
        return math.log(4 * self.block_size) - exponent * math.log(self._least)

    @cached_property
    def spectral_bound(self) -> float:
        """A constant C with `entropy` ≤ C · `local` for every function, or inf if none follows.

        It comes from the law's spectral independence and least marginal under any pinning, by
        Theorem 5.7 of the random-graph paper.
        """
        if not self.connected:
            return math.inf
        k, r = self.law.vertices.size, self.block_size
        scale = 4 * spectral_constant(self.law, worst=True).value / self._least**2
        gammas = np.cumprod([1, *np.maximum(0, 1 - scale / np.arange(k - 1, 0, -1))])
        tail = gammas[k - r :].sum()
        return float(r / k * gammas.sum() / tail) if tail else math.inf


def _entropy_within(groups: Array, weights: Array, values: Array) -> float:
    """E[f ln(f / E[f | group])] for f = `values`, over states with the chances `weights`.

    `groups` numbers each state's group from 0.
    """
    # Measuring from a value of each group makes a constant function's entropy exactly 0.
    base = np.empty(groups.max() + 1)
    base[groups] = values
    excess = np.bincount(groups, weights * (values - base[groups]))
    means = base + excess / np.bincount(groups, weights)
    return float(weights @ kl_div(values, means[groups]))


def entropy_factorization(
    graph: Any,
    colors: Colors,
    function: Callable[[dict[Hashable, Hashable]], float],
    *,
    vertices: Iterable[Any] | None = None,
    block_size: int = 1,
    **model: Unpack[ListKeywords],
) -> EntropyFactorization:
    """Compare a function's entropy with the sum of its local entropies.

    The entropy of f ≥ 0 under the uniform law on colorings is E[f ln(f / E f)]. A local entropy is
    the same given the colors outside one vertex or block. A constant that bounds their ratio for
    all f bounds the mixing time of Glauber dynamics: see Lemma 5.6 and Theorem 5.7 of the
    random-graph paper.

    With `vertices` the law is the marginal on them, and the function sees only them. Limits:
    200,000 colorings, and 10⁸ for colorings × blocks × vertices. The result's bounds have the
    limits of `spectral_independence`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    function : callable
        It takes `{vertex: color}` and returns a number, at least 0.
    vertices : iterable, optional
        The vertices whose marginal law is used. The default is all.
    block_size : int
        The number r of vertices that a local entropy resamples.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    EntropyFactorization
        The `.entropy`, the `.local` entropies' sum, and the constants that relate them.

    Examples
    --------
    >>> sides = entropy_factorization([("a", "b")], 3, lambda coloring: coloring["a"] == 0)
    >>> round(sides.entropy, 4), round(sides.local, 4), round(sides.log_elementary_bound, 2)
    (0.3662, 0.231, 9.08)
    """
    if not callable(function):
        raise InputError(f"function must be callable, not {function!r}")
    law = law_of(problem_of(graph, colors, **model), vertices)
    k, support = law.vertices.size, law.support
    r = whole_number("block_size", block_size, 1, k)
    cells = math.comb(k, r) * k * max(len(support), 100)
    check_size("for colorings × blocks × vertices", cells, MAX_BLOCK_CELLS)
    values = np.array([_checked(function, support[state]) for state in range(len(support))])
    parts = [
        _entropy_within(support.groups(outside), law.weights, values)
        for outside in combinations(range(k), k - r)
    ]
    whole = _entropy_within(support.groups([]), law.weights, values)
    return EntropyFactorization(whole, k / r * float(np.mean(parts)), r, law)


def _checked(function: Callable[[Any], Any], coloring: dict[Hashable, Hashable]) -> float:
    value = function(coloring)
    if not isinstance(value, Real | np.bool_) or not 0 <= float(value) < math.inf:
        raise InputError(f"function must give a number from 0 up, not {value!r} for {coloring}")
    return float(value)
