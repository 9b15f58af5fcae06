"""`kempe marginals`."""

from kempe.cli.files import check_output, check_plot, save_figure, writing
from kempe.cli.inputs import Colors, Source
from kempe.cli.options import Eps, Machine, Output, OutputFormat, Planning, Plot, Seed, Size
from kempe.cli.terminal import say_guarantee


def marginals(
    source: Source,
    colors: Colors,
    *,
    size: Size = 10_000,
    seed: Seed,
    output: Output = None,
    output_format: OutputFormat = None,
    plot: Plot = None,
    eps: Eps = 0.001,
    planning: Planning,
    machine: Machine,
) -> None:
    """Find the chance of each color at each vertex.

    It is exact where that is affordable, and otherwise the frequency in -n samples.
    The table is written as csv, tsv, jsonl or parquet. --plot draws a heat map.
    """
    from kempe import api, io

    check_output(output, io.TABLE_FORMATS, output_format, source.graph)
    check_plot(plot)
    graph = source.load(seed)
    problem = colors.arguments(graph) | planning.arguments()
    with machine.arguments() as runtime:
        result = api.marginals(graph, size=size, seed=seed.number, eps=eps, **problem, **runtime)
    say_guarantee(result.guarantee)
    if result.guarantee.level != "exact":
        seed.tell()
    with writing():
        io.write_marginals(result, output or "-", output_format)
    if plot is not None:
        save_figure(result.plot().figure, plot)
