"""`max_run`: at most k vertices in a row share a color, so no k + 1 in a row all do."""

import numpy as np

from kempe.arguments import whole_number
from kempe.model.sums import Source, Sums
from kempe.rules.inputs import RuleInputs


def sums(inputs: RuleInputs) -> Sums:
    """Translate `max_run=k`: each k + 1 consecutive vertices have at most k of any one color."""
    nodes = inputs.graph.nodes
    most = min(whole_number("max_run", inputs.model["max_run"], 1), len(nodes))
    windows = len(nodes) - most

    def subject(first: int) -> str:
        return (
            f"the {most + 1:,} vertices in a row from {nodes[first]!r} to {nodes[first + most]!r}"
        )

    source = Source(f"max_run={most}", subject)
    inputs.check_size(source.name, windows, windows * (most + 1))
    members = np.arange(windows)[:, None] + np.arange(most + 1)
    lows = np.zeros((windows, inputs.q), np.int64)
    return Sums.of(source, np.full(windows, most + 1), members.ravel(), (lows, lows + most))
