"""`kempe marginals`: the probability of each color at each vertex."""

from dataclasses import dataclass

import kempe
from kempe import io
from kempe.cli.files import check_format, check_plot, save_figure
from kempe.cli.model import Colors
from kempe.cli.options import Eps, Machine, Output, Planning, Plot, Seed, Size
from kempe.cli.source import Source
from kempe.cli.terminal import say_guarantee


@dataclass
class Frequencies(Planning):
    """The method, and the samples that stand in where exact marginals cost too much."""

    size: Size = 10_000
    eps: Eps = 0.001


def marginals(
    source: Source,
    colors: Colors,
    seed: Seed,
    output: Output,
    drawing: Frequencies,
    machine: Machine,
    plot: Plot = None,
) -> None:
    """Find the chance of each color at each vertex.

    It is exact where that is affordable, and otherwise the frequency in -n samples.
    The table is written as csv, tsv, jsonl or parquet. --plot draws a heat map.
    """
    from kempe.io.output.tables import check_table

    check_format(*output.target, io.TABLE_FORMATS)
    check_plot(plot)
    graph = source.load(seed)
    check_table(graph.n * len(colors.palette), *output.target)
    problem = colors.arguments(graph) | drawing.arguments()
    with machine.arguments() as runtime:
        result = kempe.marginals(graph, seed=seed.number, **problem, **runtime)
    say_guarantee(result.guarantee)
    if result.guarantee.level != "exact":
        seed.tell()
    io.write_marginals(result, *output.target)
    if plot is not None:
        save_figure(result.plot().figure, plot)
