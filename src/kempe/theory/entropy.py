"""Both sides of the entropy factorization, for a given function.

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
from kempe.model.keywords import Model
from kempe.model.problem import Colors
from kempe.theory.influence import least_marginal, spectral_constant
from kempe.theory.pinnings import Law, law_of
from kempe.theory.spectrum import class_labels
from kempe.theory.states import check_size, problem_of
from kempe.theory.transitions import block_update
from kempe.typing import Array

MAX_BLOCK_CELLS = 10**8


@dataclass(frozen=True, eq=False)
class EntropyFactorization:
    """`entropy` is Ent f. `local` is k/r times the mean of Ent^S f over the r-sets S of k vertices.

    For r = 1 that is the sum over the vertices. Inequality (9) says `entropy` ≤ C · `local`.
    """

    entropy: float
    local: float
    block_size: int
    law: Law = field(repr=False)

    @property
    def constant(self) -> float:
        """The least C that will do for this function."""
        if self.local:
            return self.entropy / self.local
        return math.inf if self.entropy else 0.0

    @cached_property
    def connected(self) -> bool:
        """Whether single recolorings connect the support under every pinning."""
        columns = np.arange(self.law.vertices.size)[:, None]
        moves: csr_array = sum(block_update(self.law.support, column) for column in columns)
        return all(class_labels(moves[rows][:, rows])[0] == 1 for _, rows in self.law.pinnings())

    @cached_property
    def _least(self) -> float:
        return min(0.5, least_marginal(self.law).value)

    @property
    def log_elementary_bound(self) -> float:
        """The logarithm of Lemma 5.6's C, 4·b^−(3k + 1), times r; infinite if not `connected`."""
        if not self.connected:
            return math.inf
        exponent = 3 * self.law.vertices.size + 1
        return math.log(4 * self.block_size) - exponent * math.log(self._least)

    @cached_property
    def spectral_bound(self) -> float:
        """Theorem 5.7's C, by the formula of Remark 5.8; infinite where that gives nothing."""
        if not self.connected:
            return math.inf
        k, r = self.law.vertices.size, self.block_size
        scale = 4 * spectral_constant(self.law, worst=True).value / self._least**2
        gammas = np.cumprod([1, *np.maximum(0, 1 - scale / np.arange(k - 1, 0, -1))])
        tail = gammas[k - r :].sum()
        return float(r / k * gammas.sum() / tail) if tail else math.inf


def _entropy_within(groups: Array, weights: Array, values: Array) -> float:
    # Measuring from a value of each group makes a constant function's entropy exactly 0.
    base = np.empty(groups.max() + 1)
    base[groups] = values
    means = base + np.bincount(groups, weights * (values - base[groups])) / np.bincount(
        groups, weights
    )
    return float(weights @ kl_div(values, means[groups]))


def entropy_factorization(
    graph: Any,
    colors: Colors,
    function: Callable[[dict[Hashable, Hashable]], float],
    *,
    vertices: Iterable[Any] | None = None,
    block_size: int = 1,
    **model: Unpack[Model],
) -> EntropyFactorization:
    """The entropy of a non-negative `function` of `{vertex: color}`, beside its local entropies.

    With `vertices` the law is the marginal on them, and the function sees only them. Limits:
    200,000 colorings, and 10⁸ for colorings × blocks × vertices; the bounds also try every pinning.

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
