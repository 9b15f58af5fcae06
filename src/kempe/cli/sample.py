"""`kempe sample`."""

import sys
from dataclasses import replace
from itertools import chain, islice
from typing import Annotated

from kempe.cli.files import check_output, check_plot, save_figure, writing
from kempe.cli.inputs import Colors, Source
from kempe.cli.options import (
    OUTPUT,
    Eps,
    Machine,
    Output,
    OutputFormat,
    Planning,
    Plot,
    Seed,
    Size,
    option,
)
from kempe.cli.terminal import say_guarantee
from kempe.errors import InputError

Positions = Annotated[
    str | None, option(OUTPUT, "For --plot: vertex,x,y or vertex,row,column.", metavar="FILE")
]


def sample(
    source: Source,
    colors: Colors,
    *,
    size: Size = 1,
    seed: Seed,
    output: Output = None,
    output_format: OutputFormat = None,
    plot: Plot = None,
    positions: Positions = None,
    eps: Eps = 0.01,
    planning: Planning,
    machine: Machine,
) -> None:
    """Draw uniformly random proper colorings.

    They are written as csv (sample,vertex,color), tsv, jsonl, npy or parquet.
    --plot draws the first.
    """
    from kempe import api, io
    from kempe.plotting import draw_coloring

    check_output(output, io.SAMPLE_FORMATS, output_format, source.graph)
    check_plot(plot)
    if plot is not None and size == 0:
        raise InputError("--plot needs a sample to draw, but -n is 0")
    if plot is None and positions is not None:
        raise InputError("--positions is for --plot, which is missing")
    graph = source.load(seed)
    places = (
        None if positions is None else io.read_positions(positions, getattr(graph, "base", graph))
    )
    problem = colors.arguments(graph) | planning.arguments()
    with machine.arguments() as runtime:
        rows = api.stream(graph, size=size, seed=seed.value, eps=eps, **problem, **runtime)
        say_guarantee(rows.guarantee)
        # Compilation ends with the first batch, before there is a file to clean up after Ctrl-C.
        first = list(islice(rows, 1))
        if runtime["progress"] and output in (None, "-") and sys.stdout.isatty():
            runtime["progress"].close()
        with writing():
            io.write_samples(
                replace(rows, batches=chain(first, rows)), output or "-", output_format
            )
    if plot is not None:
        save_figure(draw_coloring(graph, first[0][0], rows.palette, places, None).figure, plot)
