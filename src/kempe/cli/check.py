"""`kempe check`: report the constraints that given colorings violate."""

import sys

from kempe import io
from kempe.cli import model, options, source
from kempe.cli.declaring import COMMON, Call, Option
from kempe.cli.terminal import json_text
from kempe.errors import InputError
from kempe.text import counted

_COLORING = Option(COMMON, "COLORING", "What sample wrote, or a table vertex,color.", file="input")
OPTIONS = (*source.OPTIONS, _COLORING, *model.WITH_OPTIONAL_COLORS, options.JSON)


def run(call: Call) -> None:
    """Check that colorings are proper, and keep their lists, quotas and rules.

    With --beta, only an edge whose coupling is infinite may not clash.
    """
    from kempe.io.problems import as_problem
    from kempe.model.faults import find_faults

    graph = source.load(call, made_before=True)
    has_rules = call.quotas or call.gap or call.balance or graph.lists or graph.gaps is not None
    if call.colors is None and (has_rules or model.names_colors(call)):
        raise InputError("to check lists, quotas, balance or gaps, give the colors with -q")
    rows, palette = io.read_colorings(call.coloring, graph, call.colors, encoding=call.encoding)
    keywords = {**model.keywords(call, graph), "colors": palette}
    faults, checked = (
        find_faults(as_problem(graph, **keywords), rows),
        counted(len(rows), "coloring"),
    )
    if call.json:
        counts = {"colorings": len(rows), "faulty": faults.colorings, "faults": faults.count}
        print(json_text({"ok": not faults.count, **counts, "first": faults.first}))
    elif faults.count:
        summary = f"{counted(faults.count, 'fault')} in {faults.colorings:,} of {checked}"
        print(*faults.first, summary, sep="\n")
    else:
        print(f"ok: no fault in {checked}")
    if faults.count:
        sys.exit(1)
