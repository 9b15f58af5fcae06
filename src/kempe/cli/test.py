"""`kempe test`: Fisher's randomization test of an experiment."""

import re
from dataclasses import asdict, dataclass
from typing import Annotated

import kempe
from kempe import io
from kempe.cli.declaring import COMMON, argument, option
from kempe.cli.model import Colors
from kempe.cli.options import AsJson, Eps, Machine, Planning, Seed, size_option
from kempe.cli.source import Source
from kempe.cli.terminal import print_json, say, say_guarantee
from kempe.errors import InputError
from kempe.text import counted


@dataclass
class Results:
    """The table of an experiment, with its assignment and what was measured."""

    results: Annotated[
        str, argument("RESULTS", "The table that sample wrote, with a column of outcomes added.")
    ]
    outcome: Annotated[
        str, option(COMMON, "That column. An empty cell or NA is missing.", metavar="COLUMN")
    ]
    assignment: Annotated[
        str | None, option(COMMON, "The column of colors, if you renamed it.", metavar="COLUMN")
    ] = None


@dataclass
class Redrawing(Planning):
    """The method and the number of the further draws."""

    size: Annotated[int, size_option("The number of further draws of the design.")] = 9999
    eps: Eps = 0.001


def test(
    source: Source,
    table: Results,
    colors: Colors,
    seed: Seed,
    drawing: Redrawing,
    machine: Machine,
    as_json: AsJson = False,  # noqa: PT028
) -> None:
    """Test whether the colors of an experiment had an effect, by a randomization test.

    Give GRAPH, the colors and the rules that made the layout:
      kempe test grid:6x8:diagonals trial.csv -q 8 --quotas equal --outcome yield

    The p-value is the share of that design's layouts whose one-way F statistic, on the same
    outcomes, is at least that of your layout.
    """
    from kempe.io.formats import format_of
    from kempe.rules.columns import cells_of

    source.needs_seed(seed)
    graph, reading = source.load(seed), source.reading
    if format_of(table.results) in io.MAP_FORMATS:
        read = io.read_graph(table.results, names=reading.names, encoding=reading.encoding)
    else:
        read = io.from_roster(table.results, graph, encoding=reading.encoding)
    # A table that had a column `color` got its new colors in `color2`.
    written = [name for name in read.attributes if re.fullmatch(r"color\d*", str(name))]
    assignment = table.assignment or ["color", *written][-1]
    if table.outcome == assignment:
        raise InputError(f"--outcome names the column of colors, {assignment!r}")
    options = colors.arguments(graph) | drawing.arguments()
    for keyword, name in (("assignment", assignment), ("outcomes", table.outcome)):
        options[keyword] = dict(zip(read.nodes, cells_of(read, keyword, name), strict=True))
    with machine.arguments() as runtime:
        result = kempe.randomization_test(graph, seed=seed.value, **options, **runtime)
    seen = counted(graph.n - result.missing, "outcome")
    say(f"{table.outcome} by {assignment}: {seen}, {result.missing:,} missing")
    say_guarantee(result.guarantee)
    if as_json:
        # JSON has no infinity, which is the F of a perfect fit.
        statistic = result.statistic if result.statistic < float("inf") else None
        figures = {"statistic": statistic, "pvalue": result.pvalue, "draws": drawing.size}
        print_json(figures | {"guarantee": asdict(result.guarantee), "seed": seed.value})
    else:
        print(f"F = {result.statistic:.4g}, p = {result.pvalue:.4g}")
