"""`kempe check`: report the constraints that given colorings violate."""

from typing import Annotated

import typer

from kempe import io
from kempe.cli.declaring import argument
from kempe.cli.model import OptionalColors
from kempe.cli.options import AsJson, Seed
from kempe.cli.source import Source
from kempe.cli.terminal import print_json
from kempe.errors import InputError
from kempe.text import counted

Coloring = Annotated[str, argument("COLORING", "Written by sample, or a table of vertex,color.")]


def check(
    source: Source, coloring: Coloring, colors: OptionalColors, seed: Seed, as_json: AsJson = False
) -> None:
    """Check that colorings are proper, and keep their lists, quotas and rules.

    With --beta, only an edge whose coupling is infinite may not clash.
    """
    from kempe.io.problems import as_problem
    from kempe.model.faults import find_faults

    source.needs_seed(seed)
    graph = source.load(seed)
    if colors.palette is None and (colors.needs_palette or graph.lists or graph.gaps is not None):
        raise InputError(
            "to check a rule on the colors, their sizes or gaps, give the colors with -q"
        )
    rows, palette = io.read_colorings(
        coloring, graph, colors.palette, encoding=source.reading.encoding
    )
    model = colors.arguments(graph)
    model["colors"] = palette
    faults = find_faults(as_problem(graph, **model), rows)
    checked = counted(len(rows), "coloring")
    if as_json:
        counts = {"colorings": len(rows), "faulty": faults.colorings, "faults": faults.count}
        print_json({"ok": not faults.count, **counts, "first": faults.first})
    elif faults.count:
        summary = f"{counted(faults.count, 'fault')} in {faults.colorings:,} of {checked}"
        print(*faults.first, summary, sep="\n")
    else:
        print(f"ok: no fault in {checked}")
    if faults.count:
        raise typer.Exit(1)
