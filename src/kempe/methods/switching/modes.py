"""Modes that a run can lose without a trace in its weights, and the particles that keep them.

Two hubs have equal colors or not. Either mode can be rare in the graph grown so far, and common in
the whole graph. The short paths between the hubs predict both shares.
"""

import math
from dataclasses import dataclass

import numpy as np

from kempe.kernels.jit import Array
from kempe.kernels.methods.hub_paths import INNER_VERTICES, PARTNERS, Search, find_paths
from kempe.methods.switching.insertion import InsertionOrder
from kempe.model.problem import Problem

# A weaker pull cannot hide a mode. With many colors, equal ones are rare to begin with.
_PULL_TIMES_COLORS, _WEAKEST_PULL, _SURE_PULL = 20, 0.5, 3.0
# The pull toward unequal colors is taken to lie between these multiples of that of the paths.
_LEAST_MULTIPLE, _MOST_MULTIPLE = 0.7, 2.0
# The moment of a mode's growth that bounds how much of the count grows more.
_MOMENT = 3
# Risks multiply up to this many times the worst. Many small ones show in the weights' spread.
_JOINT = 3


@dataclass(frozen=True)
class Ties:
    """Paths between hubs, as places in one order, sorted by pair and then by when they close."""

    order: Array
    # For each path.
    pair: Array
    inner: Array
    closed: Array
    pulls: Array
    # For each pair. A partner from n on is a color.
    hubs: Array
    partners: Array
    log_odds: Array

    def particles(self, switching: bool, tolerance: float) -> float:
        """Enough that the modes which one particle stands for too much of are under `tolerance`."""
        if not self.pair.size:
            return 1.0
        pair, born = self.pair, self.hubs[self.pair]
        first = np.searchsorted(pair, np.arange(self.hubs.size))
        before = np.cumsum(self.pulls) - self.pulls
        now = self.log_odds[pair] + before - before[first][pair]
        risk = np.maximum(*(_log_moment(final[pair], now) for final in self._final_log_odds()))
        early = self.closed < born
        # A hub placed with all its edges at once skips the states before them.
        risk[early] *= switching
        # The other partners of a hub mostly repeat what its worst one says.
        peaks = np.maximum.reduceat(risk, first)
        ranked = np.lexsort((-peaks, self.hubs))
        worst = ranked[np.unique(self.hubs[ranked], return_index=True)[1]]
        risk *= np.isin(pair, worst)
        # Each risk lasts until its path closes, and those of different hubs multiply.
        since = np.roll(self.closed, 1)
        since[first] = 0
        lasting, places = risk * ~early, self.order.size
        totals = np.bincount(np.maximum(since, born), lasting, places)
        totals = np.cumsum(totals - np.bincount(self.closed, lasting, places))
        peak = max(totals.max(), (totals[born - 1] + risk * early).max())
        peak = min(peak, _JOINT * peaks.max(), 200)
        growth = (math.expm1(max(peak, 0)) / tolerance) ** (1 / _MOMENT)
        return float(max(1, math.floor(2 * growth)))

    def _sides(self) -> tuple[Array, Array]:
        """Each pair's whole pull toward equal colors, and toward unequal ones."""
        up, down = self.pulls.clip(0), (-self.pulls).clip(0)
        return np.bincount(self.pair, up), np.bincount(self.pair, down)

    def _final_log_odds(self) -> tuple[Array, Array]:
        """The least and the most. A hub that leaves a group gains from all its odd paths."""
        (up, down), n = self._sides(), self.order.size
        joined, partners = self.partners < n, self.partners.clip(0, n - 1)
        at_hub = np.bincount(np.r_[self.hubs, partners], np.tile(down * joined, 2))
        most_down = np.maximum(down, np.maximum(at_hub[self.hubs], at_hub[partners]) * joined)
        even = self.log_odds + up
        return even - _MOST_MULTIPLE * most_down, even - _LEAST_MULTIPLE * down

    def interleaved(self) -> Array | None:
        """The order with opposed paths taking turns, right after their hubs, if there are any."""
        opposed = np.minimum(*self._sides()) >= 1
        if not opposed.any():
            return None
        n, hubs = self.order.size, self.hubs[opposed]
        partners = np.where(self.partners < n, self.partners, self.hubs)[opposed]
        # Hubs that are tied together all move to the place of the first.
        places = np.arange(n, dtype=float)
        while (places[hubs] != places[partners]).any():
            np.minimum.at(places, hubs, places[partners])
            np.minimum.at(places, partners, places[hubs])
        chosen = opposed[self.pair]
        pair, inner = self.pair[chosen], self.inner[chosen]
        _, kind, counts = np.unique(
            2 * pair + (self.pulls[chosen] > 0), return_inverse=True, return_counts=True
        )
        ranks = np.argsort(np.argsort(kind, kind="stable")) - (np.cumsum(counts) - counts)[kind]
        turns = np.full(n, np.inf)
        when = places[self.hubs[pair]] + (ranks + 0.5) / counts[kind]
        np.minimum.at(turns, inner.ravel(), np.repeat(when, INNER_VERTICES))
        turns[hubs] = turns[partners] = np.inf
        return self.order[np.argsort(np.where(turns < np.inf, turns, places), kind="stable")]


def _log_moment(final: Array, now: Array) -> Array:
    """ln E[(final share / share now)^3] over the two modes, each share given by its log odds."""
    equal, unequal = (
        _MOMENT * np.logaddexp(0, sign * now) - (_MOMENT + 1) * np.logaddexp(0, sign * final)
        for sign in (-1, 1)
    )
    return np.logaddexp(equal, unequal)


def find_ties(problem: Problem, insertion: InsertionOrder) -> Ties:
    """The short paths that tie each hub to earlier ones, or to colors."""
    n, q, (indptr, neighbors, lists, _) = problem.n, problem.q, insertion.recipe.problem
    sizes, degrees = problem.list_sizes[insertion.order], np.diff(indptr).astype(np.int64)
    least = np.clip(_PULL_TIMES_COLORS / sizes.clip(1), _WEAKEST_PULL, _SURE_PULL)
    strongest = -math.log1p(-1 / max(sizes.min() - 1, 2))
    hubs = np.flatnonzero(
        (sizes > 1) & (degrees >= 2 * degrees.min()) & (degrees * strongest >= least)
    )
    room, found = PARTNERS * int(degrees[hubs].sum()), 0
    paths, pulls = np.empty((room, 2 + INNER_VERTICES), np.uint32), np.empty(room)
    if hubs.size and q > 2:
        ends = n + q * problem.has_lists
        places, tree, parent, touched = (np.zeros(size, np.int64) for size in (n, n, n, ends + 1))
        palette = np.empty(ends - n, np.int64)
        search = Search(places, tree, parent, np.empty(n), np.zeros((ends, 2)), touched, palette)
        found = find_paths(
            indptr, neighbors, lists, q, sizes, degrees, hubs, least, search, paths, pulls
        )
    paths, pulls = paths[:found].astype(np.int64), pulls[:found]
    # A path that its hub closes is closed when the hub's edge to it is added.
    last = paths[:, 2:].max(axis=1)
    closed = np.where(last > paths[:, 0], last, paths[:, -1])
    rank = np.lexsort((closed, paths[:, 1], paths[:, 0]))
    paths, pulls, closed = paths[rank], pulls[rank], closed[rank]
    opens = np.diff(paths[:, :2], axis=0, prepend=-1).any(axis=1)
    hubs, partners = paths[opens, :2].T
    choices = np.maximum(sizes[hubs], np.where(partners < n, sizes[partners.clip(0, n - 1)], 0))
    log_odds = -np.log((choices - 1).clip(1))
    pair = np.cumsum(opens) - 1
    return Ties(insertion.order, pair, paths[:, 2:], closed, pulls, hubs, partners, log_odds)
