"""`balance`: stratification. The vertices with each value are spread over the colors."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.attributes import Grouping, says_missing
from kempe.model.cells import Grid
from kempe.model.graph import Graph
from kempe.model.sums import Source, Sums
from kempe.rules.columns import as_number, cells_of, grouping_of, numbers_of
from kempe.rules.inputs import RuleInputs
from kempe.rules.quotas import proportions

# More distinct numbers than these are taken for a measurement; so are a few that seldom repeat.
_MANY_NUMBERS, _FEW_NUMBERS = 24, 8


def sums(inputs: RuleInputs, strata: Grouping) -> Sums:
    """Build a bounded sum for each stratum, which gives each color its share of the stratum.

    The shares follow the exact quotas, or are equal. They are rounded down and up, and widened by
    `slack`. The vertices and colors that `reserve_fixed` sets aside are left out.
    """
    source = Source(f"balance on {strata.name!r}", strata.subject, widens=True)
    sizes, members = replace(strata, codes=np.where(inputs.controls < 0, strata.codes, -1)).groups
    inputs.check_size(source.name, sizes.size)
    lows, highs = np.zeros((sizes.size, inputs.q), np.int64), sizes[:, None].repeat(inputs.q, 1)
    others = inputs.open_colors
    lows[:, others], highs[:, others] = inputs.around_shares(sizes, proportions(inputs))
    return Sums.of(source, sizes, members, (lows, highs))


def strata_of(graph: Graph, given: Any) -> Grouping:
    """Group the vertices by one entry of `balance`: a mapping, or an attribute's name.

    A name such as "age:4" cuts a numeric attribute into that many quantile bands.
    """
    if isinstance(given, str) and ":" in given and given not in graph.attributes:
        name, _, count = given.rpartition(":")
        if not count.strip().isdecimal() or int(count) < 1:
            raise InputError(
                f"balance: {given!r} needs a number of bands after the colon, as in '{name}:4'"
            )
        return _bands(graph, name, int(count))
    strata = grouping_of(graph, "balance", given)
    on_grid = isinstance(graph.cells, Grid) and strata.name in ("row", "column")
    if isinstance(given, str) and not on_grid:
        numbers = sum(not math.isnan(as_number(value)) for value in strata.values)
        if numbers > min(_MANY_NUMBERS, max(_FEW_NUMBERS, (strata.codes >= 0).sum() / 2)):
            raise InputError(
                f"balance: {given!r} has {numbers:,} different numbers, so cut it into bands, as "
                f"in '{given}:4'. If the numbers name groups, '{given}:{numbers}' keeps them all"
            )
    return strata


def _bands(graph: Graph, name: str, count: int) -> Grouping:
    """Group the vertices into at most `count` quantile bands of the numeric attribute `name`.

    Equal numbers share a band: that of their middle rank.
    """
    cells = [None if says_missing(cell) else cell for cell in cells_of(graph, "balance", name)]
    numbers = numbers_of(graph, f"balance on {name!r}", cells)
    known = ~np.isnan(numbers)
    distinct, which, times = np.unique(numbers[known], return_inverse=True, return_counts=True)
    bands = np.arange(distinct.size)
    if count < distinct.size:
        bands = (2 * times.cumsum() - times) * count // (2 * times.sum())
    _, firsts, bands = np.unique(bands, return_index=True, return_inverse=True)
    ends = zip(distinct[firsts], distinct[np.append(firsts, distinct.size)[1:] - 1], strict=True)
    words = [f"{a:.10g}" if a == b else f"{a:.10g} to {b:.10g}" for a, b in ends]
    codes = np.full(graph.n, -1)
    codes[known] = bands[which]
    return Grouping(name, words, codes)
