"""`kempe sweep`."""

from typing import Annotated

from typer import Argument

from kempe.cli.files import check_plot, save_figure
from kempe.cli.options import COLORS, OUTPUT, Plot, Workers, option
from kempe.cli.terminal import say

MIXING, COUNT = "Settings of mixing (see kempe mixing)", "Settings of a count (see kempe count)"
ENERGY = "Settings of energy and entropy (also --sweeps, and --budget for entropy)"

Graphs = Annotated[
    str,
    Argument(
        metavar="GRAPHS",
        help="A generator with lists of arguments: gnp:1e3,1e4:5..10, or grid:4..8x= for squares.",
    ),
]
Colors = Annotated[
    str | None,
    option(COLORS, "Numbers of colors: 12,15 or 10..20..2.", "-q", "--colors", metavar="LIST"),
]
Ratios = Annotated[
    str | None, option(COLORS, "In place of -q, q over the degree: 1..2..0.25.", metavar="LIST")
]
Betas = Annotated[
    str | None, option(COLORS, "Inverse temperatures: 0..2..0.1 or 1,2,inf.", metavar="LIST")
]
Weights = Annotated[
    str | None, option(COLORS, "Weights of colors, from 0: 0=2,1=0.5.", metavar="LIST")
]
Seeds = Annotated[
    str, option(None, "Each makes its own graph and run: 1..5.", "--seeds", metavar="LIST")
]
Measure = Annotated[str, option(None, "mixing, count, energy or entropy.", metavar="NAME")]
Table = Annotated[
    str | None,
    option(OUTPUT, "A .csv file. A rerun adds the missing rows.", "-o", "--output", metavar="FILE"),
]
X = Annotated[str | None, option(OUTPUT, "The parameter to plot against.", "-x", metavar="NAME")]
Y = Annotated[str | None, option(OUTPUT, "The column to plot.", "-y", metavar="NAME")]


def sweep(
    graphs: Graphs,
    colors: Colors = None,
    *,
    q_per_d: Ratios = None,
    beta: Betas = None,
    weights: Weights = None,
    seeds: Seeds = "1",
    measure: Measure = "mixing",
    output: Table = None,
    plot: Plot = None,
    x: X = None,
    y: Y = None,
    dynamics: Annotated[str | None, option(MIXING, "Default: heat-bath.", metavar="NAME")] = None,
    scan: Annotated[str | None, option(MIXING, "Default: systematic.", metavar="NAME")] = None,
    sweeps: Annotated[
        int | None, option(MIXING, "Default: 100; 1000 for energy.", metavar="N")
    ] = None,
    chains: Annotated[int | None, option(MIXING, "Default: 8 to 256.", metavar="N")] = None,
    eps: Annotated[float | None, option(MIXING, "Default: 0.25.", metavar="X")] = None,
    exact: Annotated[
        bool | None, option(MIXING, "Default: measured.", "--exact/--measured")
    ] = None,
    coupling: Annotated[bool | None, option(MIXING, "Default: with coupling.")] = None,
    rel_error: Annotated[float | None, option(COUNT, "Default: 0.05.", metavar="X")] = None,
    log_error: Annotated[float | None, option(COUNT, "Or this, in ln Z.", metavar="X")] = None,
    require: Annotated[str | None, option(COUNT, "Default: estimated.", metavar="LEVEL")] = None,
    method: Annotated[str | None, option(COUNT, "Default: auto.", metavar="NAME")] = None,
    budget: Annotated[float | None, option(COUNT, "Default: 1.", metavar="X")] = None,
    tolerance: Annotated[
        float | None, option(ENERGY, "Of ln Z for each vertex. Default: 0.001.", metavar="X")
    ] = None,
    workers: Workers,
) -> None:
    """Measure mixing, counts, energy or entropy over a grid of graphs, colors, betas and seeds.

    The result is one table, with a row for each point: a refusal too. With -o each row is saved
    once it is done, so the same command goes on where it was stopped.
    """
    values = locals()
    from kempe import io
    from kempe import sweeps as library
    from kempe.arguments import one_of
    from kempe.sweeps.grid import make_grid
    from kempe.sweeps.measures import MEASURES
    from kempe.sweeps.report import chosen_axes

    names = [name for known in MEASURES.values() for name in (*known.settings, *known.optional)]
    settings = {name: values[name] for name in names if values[name] is not None}
    table = None if output == "-" else output
    check_plot(plot)
    grid = make_grid(graphs, colors, seeds, beta, q_per_d)
    chosen_axes(grid, one_of("measure", measure, MEASURES), x, y, settings)
    with workers.arguments() as runtime:
        result = library.sweep(
            graphs,
            colors,
            seeds,
            beta=beta,
            q_per_d=q_per_d,
            measure=measure,
            output=table,
            **runtime,
            **settings,
        )
    say(str(result))
    if table is None:
        io.write_table(result.columns)
    if plot is not None:
        save_figure(result.plot(x=x, y=y).figure, plot)
