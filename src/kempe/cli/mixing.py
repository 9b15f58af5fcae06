"""`kempe mixing`: measure how fast a Markov chain mixes."""

from dataclasses import dataclass
from typing import Annotated

from kempe.cli.declaring import METHOD, OUTPUT, option, output_file
from kempe.cli.files import check_format, check_plot, save_figure
from kempe.cli.model import Colors
from kempe.cli.options import AsJson, Device, Plot, Seed, Threads
from kempe.cli.source import Source
from kempe.cli.terminal import print_json, progress_bar
from kempe.errors import InputError

Curve = Annotated[
    str | None, output_file(OUTPUT, "Write the whole curve as a table.", "-o", "--output")
]


@dataclass
class Run:
    """The keywords of `measure_mixing`: which chain to follow, how long, and where."""

    dynamics: Annotated[
        str, option(METHOD, "heat-bath, metropolis, cluster, kempe, wsk or block.", metavar="NAME")
    ] = "heat-bath"
    scan: Annotated[str, option(METHOD, "systematic or random.", metavar="NAME")] = "systematic"
    sweeps: Annotated[int, option(METHOD, "How long to follow the chain.", metavar="N")] = 100
    chains: Annotated[
        int | None, option(METHOD, "How many to watch; by default 8 to 256.", metavar="N")
    ] = None
    eps: Annotated[float, option(METHOD, "The distance that counts as mixed.", metavar="X")] = 0.25
    exact: Annotated[
        bool | None, option(METHOD, "By default, exact on small graphs.", "--exact/--measured")
    ] = None
    coupling: Annotated[bool, option(METHOD, "Also measure coupling times.")] = True
    threads: Threads = None
    device: Device = "cpu"


def mixing(
    source: Source,
    colors: Colors,
    seed: Seed,
    run: Run,
    as_json: AsJson = False,
    output: Curve = None,
    plot: Plot = None,
) -> None:
    """Show how fast a Markov chain on the colorings mixes.

    A small graph gets the exact distance from uniform of the worst start. A large one gets the
    measured overlap with the start, autocorrelation times and coupling times.
    """
    from kempe import io
    from kempe.theory import measure_mixing

    if as_json and output == "-":
        raise InputError("--json and -o - both write to standard output: choose one")
    check_format(output or "-", None, io.TABLE_FORMATS)
    check_plot(plot)
    graph = source.load(seed)
    with progress_bar() as progress:
        options = colors.arguments(graph) | vars(run)
        report = measure_mixing(graph, seed=seed.number, progress=progress, **options)
    used_seed = None if report.exact and not source.is_random else seed.value
    if output is not None:
        io.write_table(report.table(), output)
    if plot is not None:
        save_figure(report.plot().figure, plot)
    if as_json:
        print_json(report.to_dict() | {"seed": used_seed})
    elif output != "-":
        print(report)
