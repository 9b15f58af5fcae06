"""`kempe test`: Fisher's randomization test of an experiment."""

import math
import re
from dataclasses import asdict, replace

import kempe
from kempe import io
from kempe.cli import model, options, source
from kempe.cli.declaring import COMMON, Call, Option
from kempe.cli.terminal import json_text, say
from kempe.errors import InputError
from kempe.io.formats import format_of
from kempe.text import counted

_RESULTS = (
    Option(COMMON, "RESULTS", "The table that sample wrote, with outcomes added.", file="input"),
    Option(COMMON, "--outcome COLUMN", "Their column. Empty or NA is missing.", required=True),
    Option(COMMON, "--assignment COLUMN", "The column of colors, if you renamed it."),
)
_DRAWING = (
    replace(options.SIZE, help="The number of further draws of the design.", default=9999),
    replace(options.EPS, default=0.001),
    *options.PLANNING,
)
OPTIONS = (*source.OPTIONS, *_RESULTS, *model.OPTIONS, *_DRAWING, *options.HARDWARE, options.JSON)


def run(call: Call) -> None:
    """Test whether the colors of an experiment had an effect, by a randomization test.

    Give GRAPH, the colors and the rules that made the layout:
      kempe test grid:6x8:diagonals trial.csv -q 8 --quotas equal --outcome yield

    The p-value is the share of that design's layouts whose one-way F statistic, on the same
    outcomes, is at least that of your layout.
    """
    from kempe.randomization import outcome_values
    from kempe.rules.columns import cells_of

    graph = source.load(call, made_before=True)
    if format_of(call.results) in io.MAP_FORMATS:
        read = io.read_graph(call.results, names=call.names, encoding=call.encoding)
    else:
        read = io.from_roster(call.results, graph, encoding=call.encoding)
    # A table that had a column `color` got its new colors in `color2`.
    written = [name for name in read.attributes if re.fullmatch(r"color\d*", str(name))]
    assignment = call.assignment or ["color", *written][-1]
    if call.outcome == assignment:
        raise InputError(f"--outcome names the column of colors, {assignment!r}")
    keywords = model.keywords(call, graph) | call.given(*_DRAWING)
    colors, outcomes = cells_of(read, "assignment", assignment), outcome_values(read, call.outcome)
    keywords["assignment"] = dict(zip(read.nodes, colors, strict=True))
    keywords["outcomes"] = dict(zip(read.nodes, outcomes.tolist(), strict=True))
    with options.runtime(call) as runtime:
        result = kempe.randomization_test(graph, seed=call.announce_seed(), **keywords, **runtime)
    seen = counted(graph.n - result.missing, "outcome")
    say(f"{call.outcome} by {assignment}: {seen}, {result.missing:,} missing")
    say(f"guarantee: {result.guarantee}")
    if call.json:
        # JSON has no infinity, which is the F of a perfect fit.
        statistic = result.statistic if result.statistic < math.inf else None
        figures = {"statistic": statistic, "pvalue": result.pvalue, "draws": call.size}
        print(
            json_text(figures | {"guarantee": asdict(result.guarantee), "seed": call.silent_seed})
        )
    else:
        print(f"F = {result.statistic:.4g}, p = {result.pvalue:.4g}")
