"""`kempe color`: search for one valid coloring."""

import signal
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

import kempe
from kempe import io
from kempe.cli import parsing
from kempe.cli.assignments import Assignments
from kempe.cli.declaring import COLORS, OUTPUT, flag_of, given, option, output_file
from kempe.cli.files import check_format
from kempe.cli.model import OptionalColors
from kempe.cli.options import Budget, Seed, Threads
from kempe.cli.source import ALL, Source
from kempe.cli.streams import answer_each
from kempe.cli.terminal import on_interrupt, progress_bar, say
from kempe.errors import InputError

INTERRUPTED = 130
_CLASHES_SHOWN = 10
_SPREAD = "The cost of neighbors 1, 2, ... colors apart, times their coupling: 16,8,4,2,1."


@dataclass
class Search:
    """The keywords that say what the search seeks, and for how long."""

    fewest: Annotated[bool, option(COLORS, "Use as few as possible, from the start of -q.")] = False
    allow_clashes: Annotated[
        bool, option(COLORS, "Seek the least sum of couplings that clash.")
    ] = False
    spread: Annotated[
        list[float] | None, option(COLORS, _SPREAD, metavar="COSTS", parse=parsing.numbers)
    ] = None
    budget: Budget = 1.0
    threads: Threads = None


def color(
    source: Source,
    colors: OptionalColors,
    seed: Seed,
    search: Search,
    outputs: Assignments,
    clashes: Annotated[
        str | None, output_file(OUTPUT, "Write the pairs that clash here, with their costs.")
    ] = None,
) -> None:
    """Find one coloring by search, with the fewest colors unless -q is given.

    It is valid, but no fair draw. With --weights or --spread it seeks the best. Ctrl-C writes
    the best so far.
    """

    def find(graph: Any, progress: Any = None) -> "kempe.Coloring":
        model = colors.arguments(graph, search.allow_clashes or search.spread is not None)
        return kempe.color(graph, seed=seed.value, progress=progress, **model, **given(search))

    if colors.palette is None and colors.names_colors:
        raise InputError("some colors are named, so give -q; --fewest then uses as few as it can")
    if source.is_stream:
        for name in [*given(outputs), *["clashes"] * bool(clashes)]:
            raise InputError(f"--index {ALL} prints lines, and does not go with {flag_of(name)}")
        return answer_each(source, lambda graph: _in_a_line(find(graph)))
    if clashes is not None:
        check_format(clashes, None, io.TABLE_FORMATS)
    if clashes == "-" and "-" in (outputs.table, outputs.layout):
        raise InputError("--clashes - takes standard output, so name a file for the coloring")
    graph = outputs.load(source, seed, 1)
    with progress_bar() as progress, on_interrupt(signal.default_int_handler):
        found = find(graph, progress)
    say(f"found: {found.summary()}")
    for u, v in found.clashes[:_CLASHES_SHOWN]:
        say(f"clash: {u} and {v} both have {found[u]}")
    if len(found.clashes) > _CLASHES_SHOWN and clashes is None:
        say("--clashes FILE lists them all")
    one = found.samples
    rows = kempe.SampleStream(iter([one.array]), 1, graph, one.palette, one.guarantee, one.method)
    outputs.write(replace(rows, balanced=one.balanced))
    if clashes is not None:
        tails, heads = ([pair[end] for pair in found.clashes] for end in (0, 1))
        columns = {"u": tails, "v": heads, "color": [found[u] for u in tails]}
        io.write_table(columns | {"cost": found.clash_costs}, clashes)
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)


def _in_a_line(found: "kempe.Coloring") -> str:
    """The number of colors used, or its bounds if it is not proved the least; then the colors."""
    row = found.array.tolist()
    used = len(set(row))
    number = f"{found.lower_bound}..{used}" if found.lower_bound < used else used
    return f"{number}\t{','.join(str(found.palette[place]) for place in row)}"
