"""`kempe color`."""

import signal
from typing import Annotated

import typer

from kempe.cli.assignments import Assignments
from kempe.cli.inputs import OptionalColors, Source
from kempe.cli.options import COLORS, OUTPUT, Budget, Seed, a_file, option
from kempe.cli.terminal import on_interrupt, progress_bar, say
from kempe.errors import InputError

INTERRUPTED = 130
_CLASHES_SHOWN = 10


def color(
    source: Source,
    colors: OptionalColors,
    *,
    fewest: Annotated[
        bool, option(COLORS, "Use as few as possible, from the start of -q.", "--fewest")
    ] = False,
    allow_clashes: Annotated[
        bool, option(COLORS, "Seek the least sum of couplings that clash.", "--allow-clashes")
    ] = False,
    clashes: Annotated[str | None, a_file(OUTPUT, "Write the pairs that clash here.")] = None,
    seed: Seed,
    outputs: Assignments,
    budget: Budget = 1.0,
) -> None:
    """Find one coloring by search, with the fewest colors unless -q is given.

    It is valid, but no fair draw. Ctrl-C writes the best so far.
    """
    from kempe import io, searching
    from kempe.cli.files import check_output, writing
    from kempe.model.results import SampleStream

    if clashes is not None:
        check_output(clashes, io.TABLE_FORMATS, None, source.graph)
    if colors.palette is None and colors.names_colors:
        raise InputError("some colors are named, so give -q; --fewest then uses as few as it can")
    graph = outputs.load(source, seed, 1)
    arguments = colors.arguments(graph, allow_clashes)
    arguments.update(fewest=fewest, allow_clashes=allow_clashes, budget=budget)
    with progress_bar() as progress, on_interrupt(signal.default_int_handler):
        found = searching.color(graph, seed=seed.value, progress=progress, **arguments)
    say(f"found: {found.summary()}")
    for u, v in found.clashes[:_CLASHES_SHOWN]:
        say(f"clash: {u} and {v} both have {found[u]}")
    if len(found.clashes) > _CLASHES_SHOWN and clashes is None:
        say("--clashes FILE lists them all")
    one = found.samples
    outputs.write(
        SampleStream(iter([one.array]), 1, one.graph, one.palette, one.guarantee, "search")
    )
    if clashes is not None:
        tails, heads = ([pair[end] for pair in found.clashes] for end in (0, 1))
        with writing():
            io.write_table({"u": tails, "v": heads, "color": [found[u] for u in tails]}, clashes)
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)
