"""`kempe mixing`."""

from typing import Annotated

from kempe.cli.files import check_output, check_plot, save_figure, writing
from kempe.cli.inputs import Colors, Source
from kempe.cli.options import METHOD, OUTPUT, AsJson, Device, Plot, Seed, Threads, option
from kempe.cli.terminal import print_json, progress_bar
from kempe.errors import InputError

Dynamics = Annotated[
    str, option(METHOD, "heat-bath, metropolis, cluster, kempe, wsk or block.", metavar="NAME")
]
Scan = Annotated[str, option(METHOD, "systematic or random.", metavar="NAME")]
Sweeps = Annotated[int, option(METHOD, "How long to follow the chain.", metavar="N")]
Chains = Annotated[
    int | None, option(METHOD, "How many to watch; by default 8 to 256.", metavar="N")
]
Distance = Annotated[float, option(METHOD, "The distance that counts as mixed.", metavar="X")]
Exact = Annotated[
    bool | None, option(METHOD, "By default, exact on small graphs.", "--exact/--measured")
]
Coupling = Annotated[bool, option(METHOD, "Also measure coupling times.")]
Curve = Annotated[
    str | None,
    option(OUTPUT, "Write the whole curve as a table.", "-o", "--output", metavar="FILE"),
]


def mixing(
    source: Source,
    colors: Colors,
    *,
    seed: Seed,
    dynamics: Dynamics = "heat-bath",
    scan: Scan = "systematic",
    sweeps: Sweeps = 100,
    chains: Chains = None,
    eps: Distance = 0.25,
    exact: Exact = None,
    coupling: Coupling = True,
    as_json: AsJson = False,
    output: Curve = None,
    plot: Plot = None,
    threads: Threads = None,
    device: Device = "cpu",
) -> None:
    """Show how fast a Markov chain on the colorings mixes.

    A small graph gets the exact distance from uniform of the worst start. A large one gets the
    measured overlap with the start, autocorrelation times and coupling times.
    """
    from kempe import io
    from kempe.theory import measure_mixing

    if as_json and output == "-":
        raise InputError("--json and -o - both write to standard output: choose one")
    check_output(output, io.TABLE_FORMATS, source=source.graph)
    check_plot(plot)
    graph = source.load(seed)
    with progress_bar() as progress:
        report = measure_mixing(
            graph,
            **colors.arguments(graph),
            dynamics=dynamics,
            scan=scan,
            sweeps=sweeps,
            chains=chains,
            eps=eps,
            exact=exact,
            coupling=coupling,
            seed=seed.number,
            threads=threads,
            device=device,
            progress=progress,
        )
    used_seed = None if report.exact and not source.is_random else seed.value
    if output is not None:
        with writing():
            io.write_table(report.table(), output)
    if plot is not None:
        save_figure(report.plot().figure, plot)
    if as_json:
        print_json(report.to_dict() | {"seed": used_seed})
    elif output != "-":
        print(report)
