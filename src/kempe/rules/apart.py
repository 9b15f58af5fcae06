"""`apart`: vertices with the same value get distinct colors, by a clique or by a bounded sum."""

import numpy as np

from kempe import text
from kempe.model.attributes import Grouping
from kempe.model.sums import Source, Sums
from kempe.rules.inputs import RuleInputs
from kempe.typing import Array

# Every method takes edges, so groups become cliques up to this many edges, and beyond if small.
_MOST_EDGES, _SMALL = 2**18, 32


def cliques_and_sums(inputs: RuleInputs, groups: Grouping, has_sums: bool) -> tuple[Array, Sums]:
    """Translate `apart` into hard edges for small groups, and bounded sums for large ones.

    Return a (k, 2) array of all pairs within the small groups, and sums that allow each other group
    at most one vertex of each color. With `has_sums`, which says that the problem has other sums,
    fewer groups count as small.
    """
    sizes, members = groups.groups
    # Beside other sums the penalty chain runs anyway, and moves more freely with fewer hard edges.
    largest = max(inputs.q // 2, 2) if has_sums else inputs.q
    small = (sizes <= largest) & (sizes <= _SMALL)
    if (sizes * (sizes - 1) // 2)[sizes <= largest].sum() <= _MOST_EDGES:
        small = sizes <= largest
    starts, pairs = sizes.cumsum() - sizes, [np.empty((0, 2), np.int64)]
    for size in np.unique(sizes[small]).tolist():
        ends = starts[sizes == size, None, None] + np.transpose(np.triu_indices(size, 1))
        pairs.append(members[ends].reshape(-1, 2))
    large = np.flatnonzero(~small)
    source = Source(f"apart on {groups.name!r}", lambda label: groups.subject(large[label]))
    inputs.check_size(source.name, large.size)
    # A group with as many vertices as colors uses each once.
    lows = (sizes[large, None] == inputs.q).repeat(inputs.q, 1)
    bounds = lows, np.ones_like(lows)
    return np.vstack(pairs), Sums.of(source, sizes[large], members[(~small).repeat(sizes)], bounds)


def contradiction(groups: Grouping, q: int) -> str | None:
    """A message for a group with more vertices than there are colors, or None."""
    sizes = groups.groups[0]
    for value in np.flatnonzero(sizes > q)[:1].tolist():
        return (
            f"apart on {groups.name!r} needs a color for each of {groups.subject(value)}, but "
            f"they are {sizes[value]:,}, and there {'is' if q == 1 else 'are'} only "
            f"{text.counted(q, 'color')}"
        )
    return None
