"""Exact values of ln Z on graphs too large for brute force. Nothing here imports kempe."""

import math

import numpy as np
from scipy.special import logsumexp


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
