"""Exact values of ln Z on graphs too large for brute force. Nothing here imports kempe."""

import math
from itertools import combinations, product

import numpy as np
from scipy.special import gammaln, logsumexp


def ising_torus(side, beta):
    """Kaufman's ln Z for two colors on a torus of even side, which is bipartite."""
    k, n = beta / 2, side * side
    angles = np.pi * np.arange(2 * side) / side
    gammas = np.arccosh(math.cosh(2 * k) / math.tanh(2 * k) - np.cos(angles))
    gammas[0] = 2 * k + math.log(math.tanh(k))
    logs, signs = [], []
    for halves in (side * gammas[1::2] / 2, side * gammas[::2] / 2):
        logs.append(np.logaddexp(halves, -halves).sum())
        logs.append((abs(halves) + np.log(-np.expm1(-2 * abs(halves)))).sum())
        signs += [1, np.sign(halves).prod()]
    return (
        n / 2 * math.log(2 * math.sinh(2 * k)) + logsumexp(logs, b=signs) - math.log(2) - beta * n
    )


def joined_groups(rng, q=3, sizes=(6, 21)):
    """Groups of twins, joined in a ring with a tail. Each way to share out the colors is a phase.

    Returns n, the edges, and ln Z as a function of beta, summed over the groups' class sizes.
    """
    ring = int(rng.integers(3, 7))
    sizes = rng.integers(*sizes, ring + 1)
    ends = np.cumsum([0, *sizes])
    pattern = [(a, (a + 1) % ring) for a in range(ring)] + [(0, ring)]
    groups = [range(ends[a], ends[a + 1]) for a in range(ring + 1)]
    edges = [edge for a, b in pattern for edge in product(groups[a], groups[b])]
    cuts = (combinations(range(size + q - 1), q - 1) for size in sizes)
    splits = [
        np.diff(list(each), prepend=-1, append=size + q - 1) - 1
        for each, size in zip(cuts, sizes, strict=True)
    ]
    ways = [gammaln(k.sum(axis=1) + 1) - gammaln(k + 1).sum(axis=1) for k in splits]

    def log_z(beta):
        def step(a, b):
            clashes = splits[a] @ splits[b].T
            return ways[b] - np.multiply(beta, clashes, out=0.0 * clashes, where=clashes > 0)

        paths = logsumexp(step(0, ring), axis=1)[:, None] + step(0, 1)
        for a in range(1, ring):
            onward = step(a, (a + 1) % ring)
            paths = np.array([np.logaddexp.reduce(row[:, None] + onward) for row in paths])
        return float(logsumexp(np.diag(paths)))

    return int(ends[-1]), edges, log_z
