"""`kempe color`: search for one valid coloring."""

import signal
import sys
from dataclasses import replace
from typing import Any

import kempe
from kempe import io
from kempe.cli import assignments, model, options, parsing, source
from kempe.cli.declaring import COLORS, OUTPUT, Call, Option, flag_of
from kempe.cli.files import check_format
from kempe.cli.terminal import INTERRUPTED, on_interrupt, progress_bar, say
from kempe.errors import InputError

_CLASHES_SHOWN = 10
_SPREAD = "The cost of neighbors 1, 2, ... colors apart, times their coupling: 16,8,4,2,1."

_SEARCH = (
    Option(COLORS, "--fewest", "Use as few colors as possible, from the start of -q."),
    Option(COLORS, "--allow-clashes", "Allow clashes, and minimize the sum of their couplings."),
    Option(COLORS, "--spread COSTS", _SPREAD, parsing.numbers),
    options.BUDGET,
    options.THREADS,
)
_OUTPUTS = (
    *assignments.OPTIONS,
    Option(
        OUTPUT, "--clashes FILE", "Write the pairs that clash, with their costs.", file="output"
    ),
)
OPTIONS = (*source.OPTIONS, *model.WITH_OPTIONAL_COLORS, *_SEARCH, *_OUTPUTS)


def run(call: Call) -> None:
    """Find one coloring by search, with the fewest colors unless -q is given.

    It is valid, but not a fair draw. With --weights or --spread it seeks the best score. Ctrl-C
    writes the best so far.
    """

    def find(graph: "kempe.Graph", progress: Any) -> "kempe.Coloring":
        keywords = model.keywords(call, graph, bool(call.allow_clashes or call.spread))
        keywords |= call.given(*_SEARCH)
        return kempe.color(graph, seed=call.announce_seed(), progress=progress, **keywords)

    if call.colors is None and model.names_colors(call):
        raise InputError("some colors are named, so give -q; --fewest then uses as few as it can")
    if call.index == source.ALL:
        for name in call.given(*_OUTPUTS):
            raise InputError(f"--index all prints lines, and does not go with {flag_of(name)}")
        return source.answer_each(call, lambda graph: _as_line(find(graph, None)))
    check_format(call.clashes or "-", None, io.TABLE_FORMATS)
    outputs = assignments.Assignments(call, 1)
    if call.clashes == "-" and outputs.uses_standard_output:
        raise InputError("--clashes - takes standard output, so name a file for the coloring")
    with progress_bar() as progress, on_interrupt(signal.default_int_handler):
        found = find(outputs.graph, progress)
    say(f"found: {found.summary()}")
    for u, v in found.clashes[:_CLASHES_SHOWN]:
        say(f"clash: {u} and {v} both have {found[u]}")
    if len(found.clashes) > _CLASHES_SHOWN and call.clashes is None:
        say("--clashes FILE lists them all")
    one, graph = found.samples, outputs.graph
    rows = kempe.SampleStream(iter([one.array]), 1, graph, one.palette, one.guarantee, one.method)
    outputs.write(replace(rows, balanced=one.balanced))
    if call.clashes is not None:
        tails, heads = ([pair[end] for pair in found.clashes] for end in (0, 1))
        columns = {"u": tails, "v": heads, "color": [found[u] for u in tails]}
        io.write_table(columns | {"cost": found.clash_costs}, call.clashes)
    if found.interrupted:
        sys.exit(INTERRUPTED)


def _as_line(found: "kempe.Coloring") -> str:
    """The number of colors used, or its bounds if it is not proved the least; then the colors."""
    row = found.array.tolist()
    used = len(set(row))
    number = f"{found.lower_bound}..{used}" if found.lower_bound < used else used
    return f"{number}\t{','.join(str(found.palette[place]) for place in row)}"
