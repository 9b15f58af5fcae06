"""Passes over a rooted tree whose nodes are numbered parents first, with the root at 0."""

import math

from kempe.kernels.jit import inline, kernel
from kempe.typing import Array


@kernel
def pass_messages(parent: Array, bad: Array, cost: Array, alpha: float, message: Array) -> None:
    """Compute each tree node's `message`, which starts as zeros, from the leaves up.

    It is the node's `cost`, plus the sum of its children's messages if it is marked `bad`, or
    otherwise `alpha` times the largest of them.
    """
    for node in range(parent.size - 1, -1, -1):
        message[node] += cost[node]
        if node and bad[parent[node]]:
            message[parent[node]] += message[node]
        elif node:
            message[parent[node]] = max(message[parent[node]], alpha * message[node])


@inline
def _likeliest(logs: Array, node: int, skipped: int) -> tuple[int, float]:
    """The color with the largest `logs[node]`, and the log-sum-exp of that row.

    The color `skipped` is left out of both, and -1 skips none.
    """
    top, peak = 0, -math.inf
    for color in range(logs.shape[1]):
        if color != skipped and logs[node, color] > peak:
            top, peak = color, logs[node, color]
    total = 0.0
    for color in range(logs.shape[1]):
        if color != skipped and logs[node, color] > -math.inf:
            total += math.exp(logs[node, color] - peak)
    return top, peak + math.log(total)


@kernel
def subtree_marginals(parent: Array, logs: Array) -> bool:
    """Turn `logs` into each node's log-marginals within its subtree, by belief propagation.

    They start as 0 for a color in the node's list, and -inf else. Return whether a coloring exists.
    """
    for node in range(parent.size - 1, -1, -1):
        top, total = _likeliest(logs, node, -1)
        if total == -math.inf:
            return False
        for color in range(logs.shape[1]):
            logs[node, color] -= total
        for color in range(logs.shape[1] if node else 0):
            # 1 - p would cancel at the likeliest color.
            if color == top:
                logs[parent[node], color] += _likeliest(logs, node, top)[1]
            else:
                logs[parent[node], color] += math.log1p(-math.exp(logs[node, color]))
    return True


@kernel
def propagate_difference(parent: Array, logs: Array, difference: Array) -> None:
    """Propagate a change in the law of the root's color down a tree, to every node's marginal.

    Row 0 of the (nodes, q) `difference` is given: the difference of two laws for the root. Each
    other row gets the difference of that node's two marginals. `logs` has each node's log-marginals
    within its own subtree.
    """
    q = logs.shape[1]
    for node in range(1, parent.size):
        above = parent[node]
        top, _ = _likeliest(logs, node, -1)
        others = _likeliest(logs, node, top)[1]
        shared = drift = 0.0
        for color in range(q):
            share = difference[above, color] / -math.expm1(logs[node, color])
            difference[node, color] = 0.0 if color == top else -share
            shared -= difference[node, color]
        for color in range(q):
            change = (difference[node, color] + shared) * math.exp(logs[node, color])
            if color != top and others > -math.inf:
                change += difference[above, top] * math.exp(logs[node, color] - others)
            difference[node, color] = change
            drift += change
        # A difference sums to 0. Rounding that breaks this would never decay.
        for color in range(q):
            difference[node, color] -= drift * math.exp(logs[node, color])
