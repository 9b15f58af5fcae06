"""`kempe sweep`: make one measurement over a grid of parameters."""

from dataclasses import replace

import kempe
from kempe import io
from kempe.cli import count, mixing, options
from kempe.cli.declaring import COLORS, COMMON, OUTPUT, Call, Option
from kempe.cli.files import save_picture
from kempe.cli.parsing import number, whole_number
from kempe.cli.terminal import say

_MIXING, _COUNT, _OTHERS = "Settings of mixing", "Settings of count", "Settings of the measures"
_SWEEPS = "The length of a run. Default: 100 for mixing, 1000 for energy, staggered and entropy."

_GRID = (
    Option(COMMON, "GRAPHS", "A generator with lists: gnp:1e3,1e4:5..10; grid:4..8x= for squares."),
    Option(COMMON, "-q, --colors LIST", "The numbers of colors: 12,15 or 10..20..2."),
    Option(COMMON, "--seeds LIST", "Each makes its own graph and run: 1..5.", default="1"),
    Option(
        COMMON, "--measure NAME", "mixing, count, energy, staggered, entropy.", default="mixing"
    ),
    Option(COLORS, "--beta LIST", "The inverse temperatures: 0..2..0.1 or 1,2,inf."),
    Option(COLORS, "--q-per-d LIST", "In place of -q, its ratios to the degree: 1..2..0.25."),
)
# Each measure refuses the settings of the others.
_SETTINGS = (
    *(replace(option, section=_MIXING) for option in mixing.MEASUREMENT),
    Option(_MIXING, "--dynamics LIST", "Such as heat-bath,kempe. Default: heat-bath."),
    Option(_MIXING, "--exact/--measured", "Default: measured."),
    *(replace(option, section=_COUNT) for option in (*count.ERRORS, *options.CHOICE_OF_METHOD)),
    Option(_OTHERS, "--sweeps N", _SWEEPS, whole_number),
    Option(_OTHERS, "--tolerance X", "For entropy: the error of ln Z / n. Default: 0.001.", number),
    Option(COLORS, "--weights LIST", "The weights of colors, which count from 0: 0=2,1=0.5."),
)
_OUTPUTS = (
    replace(options.FILE, help="A .csv file. A rerun adds the missing rows."),
    options.PLOT,
    Option(OUTPUT, "-x NAME", "The parameter to plot against.", needs="plot"),
    Option(OUTPUT, "-y NAME", "The column to plot.", needs="plot"),
)
OPTIONS = (*_GRID, *_SETTINGS, *_OUTPUTS, options.THREADS, options.SCHEDULER)


def run(call: Call) -> None:
    """Take one measurement over a grid of graphs, colors, temperatures, dynamics and seeds.

    The result is one table, with a row for each point, even a refused one. With -o each row is
    saved once it is done, so the same command resumes where it was stopped.
    """
    from kempe.sweeps.grid import make_grid
    from kempe.sweeps.report import chosen_axes

    table, keywords = None if call.output == "-" else call.output, call.given(*_GRID, *_SETTINGS)
    grid = make_grid(call.graphs, call.colors, call.seeds, call.beta, call.q_per_d)
    chosen_axes(grid, call.measure, call.x, call.y)
    with options.runtime(call) as runtime:
        result = kempe.sweep(output=table, **keywords, **runtime)
    say(str(result))
    if table is None:
        io.write_table(result.columns)
    if call.plot is not None:
        save_picture(result.plot(x=call.x, y=call.y), call.plot)
