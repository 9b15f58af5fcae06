"""`kempe sweep`: make one measurement over a grid of parameters."""

from dataclasses import astuple, dataclass
from typing import Annotated

from kempe.cli.declaring import COLORS, COMMON, OUTPUT, argument, given, option, output_file
from kempe.cli.files import check_plot, save_figure
from kempe.cli.options import Plot, Workers
from kempe.cli.terminal import say

MIXING, COUNT = "Settings of mixing (see kempe mixing)", "Settings of a count (see kempe count)"
ENERGY = "Settings of energy, staggered and entropy (also --sweeps, and --budget for entropy)"

Table = Annotated[
    str | None, output_file(COMMON, "A .csv file. A rerun adds the missing rows.", "-o", "--output")
]


@dataclass
class Points:
    """The axes of the grid, as `make_grid` takes them."""

    graphs: Annotated[
        str,
        argument(
            "GRAPHS", "A generator with lists: gnp:1e3,1e4:5..10, or grid:4..8x= for squares."
        ),
    ]
    colors: Annotated[
        str | None,
        option(COMMON, "Numbers of colors: 12,15 or 10..20..2.", "-q", "--colors", metavar="LIST"),
    ] = None
    seeds: Annotated[
        str, option(COMMON, "Each makes its own graph and run: 1..5.", metavar="LIST")
    ] = "1"
    beta: Annotated[
        str | None, option(COLORS, "Inverse temperatures: 0..2..0.1 or 1,2,inf.", metavar="LIST")
    ] = None
    q_per_d: Annotated[
        str | None, option(COLORS, "In place of -q, q over the degree: 1..2..0.25.", metavar="LIST")
    ] = None


@dataclass
class Settings:
    """The settings of all the measures. Each measure refuses those of the others."""

    weights: Annotated[
        str | None, option(COLORS, "Weights of colors, from 0: 0=2,1=0.5.", metavar="LIST")
    ] = None
    dynamics: Annotated[
        str | None, option(MIXING, "Like heat-bath,kempe. Default: heat-bath.", metavar="LIST")
    ] = None
    scan: Annotated[str | None, option(MIXING, "Default: systematic.", metavar="NAME")] = None
    sweeps: Annotated[
        int | None, option(MIXING, "Default: 100; 1000 for other measures.", metavar="N")
    ] = None
    chains: Annotated[int | None, option(MIXING, "Default: 8 to 256.", metavar="N")] = None
    eps: Annotated[float | None, option(MIXING, "Default: 0.25.", metavar="X")] = None
    exact: Annotated[bool | None, option(MIXING, "Default: measured.", "--exact/--measured")] = None
    coupling: Annotated[bool | None, option(MIXING, "Default: with coupling.")] = None
    rel_error: Annotated[float | None, option(COUNT, "Default: 0.05.", metavar="X")] = None
    log_error: Annotated[float | None, option(COUNT, "Or this, in ln Z.", metavar="X")] = None
    require: Annotated[str | None, option(COUNT, "Default: estimated.", metavar="LEVEL")] = None
    method: Annotated[str | None, option(COUNT, "Default: auto.", metavar="NAME")] = None
    budget: Annotated[float | None, option(COUNT, "Default: 1.", metavar="X")] = None
    tolerance: Annotated[
        float | None, option(ENERGY, "Of ln Z for each vertex. Default: 0.001.", metavar="X")
    ] = None


@dataclass
class Picture:
    """The plot, and what is on its axes."""

    plot: Plot = None
    x: Annotated[
        str | None,
        option(OUTPUT, "The parameter to plot against.", "-x", metavar="NAME", needs="plot"),
    ] = None
    y: Annotated[
        str | None, option(OUTPUT, "The column to plot.", "-y", metavar="NAME", needs="plot")
    ] = None


def sweep(
    points: Points,
    settings: Settings,
    picture: Picture,
    workers: Workers,
    measure: Annotated[
        str, option(COMMON, "mixing, count, energy, staggered or entropy.", metavar="NAME")
    ] = "mixing",
    output: Table = None,
) -> None:
    """Take one measurement over a grid of graphs, colors, temperatures, dynamics and seeds.

    The result is one table, with a row for each point: a refusal too. With -o each row is saved
    once it is done, so the same command goes on where it was stopped.
    """
    from kempe import io, sweeps
    from kempe.sweeps.report import chosen_axes
    from kempe.sweeps.running import checked_sweep

    table = None if output == "-" else output
    check_plot(picture.plot)
    grid, _ = checked_sweep(measure, given(settings), *astuple(points))
    chosen_axes(grid, measure, picture.x, picture.y)
    with workers.arguments() as runtime:
        options = vars(points) | given(settings) | runtime
        result = sweeps.sweep(measure=measure, output=table, **options)
    say(str(result))
    if table is None:
        io.write_table(result.columns)
    if picture.plot is not None:
        save_figure(result.plot(x=picture.x, y=picture.y).figure, picture.plot)
