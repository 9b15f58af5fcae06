"""What `sweep` returns, as a table and as a picture."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product
from statistics import median
from typing import Any

from kempe import __version__
from kempe.arguments import one_of
from kempe.sweeps.grid import RATIO, ParameterGrid, Row
from kempe.sweeps.measures import MEASURES, TEXT_COLUMNS
from kempe.sweeps.store import VERSION, columns_of
from kempe.text import counted

# An axis whose values span this factor is logarithmic.
_WIDE = 30
_LABELS = {
    "energy": "energy per vertex",
    "specific_heat": "specific heat per vertex",
    "entropy": "entropy per vertex",
    "staggered": "staggered order parameter",
    "binder": "Binder cumulant",
}


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The table of a parameter sweep.

    Parameters
    ----------
    grid : ParameterGrid
        The parameters and their values.
    measure : str
        What was measured.
    rows : list of dict
        One row for each point of the grid.
    reused : int
        How many of the rows were found in the output file.
    """

    grid: ParameterGrid
    measure: str
    rows: list[Row]
    reused: int

    @property
    def columns(self) -> dict[str, list[Any]]:
        """The table by columns, as `pandas.DataFrame` takes it."""
        return columns_of(self.rows, self.rows[0])

    def __repr__(self) -> str:
        statuses = Counter(row["status"] for row in self.rows)
        tally = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        reused = f"; {self.reused:,} from an earlier run" if self.reused else ""
        versions = Counter(row[VERSION] for row in self.rows if row[VERSION] != __version__)
        others = "".join(f", {count:,} made by kempe {name}" for name, count in versions.items())
        return f"{counted(len(self.rows), 'row')}: {tally}{reused}{others}"

    def plot(self, axes: Any = None, *, x: str | None = None, y: str | None = None) -> Any:
        """Draw one column against one parameter.

        A dot is a seed, with a bar for its error if it has one, and a line joins the medians for
        one choice of the other parameters.

        Parameters
        ----------
        axes : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        x : str, optional
            The parameter, by default the one with the most values. It can be "q_per_d" for any
            generator that has a d.
        y : str, optional
            The column. Each measure has its default.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from kempe.plotting import new_axes
        from kempe.plotting.canvas import SAFE_PAINTS

        first = self.rows[0]
        x, y = chosen_axes(self.grid, self.measure, x, y)
        axes = new_axes() if axes is None else axes
        placed, along = self.rows, x
        if x not in self.grid.axes:
            placed = [row | {x: row["q"] / row["d"]} for row in self.rows if row["d"]]
            along = "q"
        # Infinite beta has no place on an axis.
        placed = [row for row in placed if math.isfinite(row[x])]
        others = [name for name in self.grid.axes if name not in (along, "seed")]
        varying = [name for name in others if len(self.grid.axes[name]) > 1]
        series: dict[str, list[Row]] = defaultdict(list)
        for row in placed:
            series[_equations(row, varying)].append(row)
        paints = [paint for name, paint in SAFE_PAINTS.items() if name != "yellow"]
        styles = list(product(("-", "--", ":", "-."), paints))
        for index, (label, rows) in enumerate(series.items()):
            _draw_series(axes, rows, x, y, label, styles[index % len(styles)], index)
        for mark, meaning in (("^", "longer than the run"), ("x", "no result")):
            if any(line.get_marker() == mark for line in axes.lines):
                axes.plot([], [], mark, color="gray", label=meaning)
        if placed:
            _scale_axes(axes, [row[x] for row in placed], [row[y] for row in placed], x == "beta")
        fixed = _equations(first, [name for name in others if name not in varying])
        title = ", ".join(filter(None, [self.grid.generator, fixed]))
        name = _LABELS.get(y) or y.replace("log", "ln Z").replace("_", " ")
        axes.set(xlabel="q/d" if x == RATIO else x, ylabel=name, title=title)
        if axes.get_legend_handles_labels()[0]:
            columns = 1 + len(series) // 22
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncols=columns)
        return axes


def chosen_axes(grid: ParameterGrid, measure: str, x: str | None, y: str | None) -> tuple[str, str]:
    """The plot's parameter and figure: the user's, validated, or the defaults."""
    parameters = [name for name in grid.axes if name not in ("seed", "dynamics")]
    x = RATIO if x == "q/d" else x or max(parameters, key=lambda name: len(grid.axes[name]))
    measured = MEASURES[one_of("measure", measure, MEASURES)]
    if "d" in grid.names and "q" in grid.names:
        parameters.append(RATIO)
    figures = [column for column in measured.columns if column not in TEXT_COLUMNS]
    return one_of("x", x, parameters), one_of("y", y or measured.figure, figures)


def _equations(row: Row, names: list[str]) -> str:
    """Some of a row's parameters as a label, such as "q = 3, beta = 1"."""
    return ", ".join(
        row[name] if name == "dynamics" else f"{name} = {row[name]:,}" for name in names
    )


def _draw_series(
    axes: Any, rows: list[Row], x: str, y: str, label: str, style: tuple[str, str], index: int
) -> None:
    """Draw the rows for one choice of the other parameters: a dot each, and the medians' line."""
    dash, paint = style
    found: dict[float, list[float]] = {row[x]: [] for row in rows}
    for row in rows:
        if row[y] is not None:
            found[row[x]].append(row[y])
    medians = [median(values or [math.nan]) for values in found.values()]
    axes.plot(list(found), medians, dash, color=paint, label=label or None)
    dots = [row for row in rows if row[y] is not None and math.isfinite(row[y])]
    errors = [row.get(f"{y}_error") or math.nan for row in dots]
    axes.errorbar(
        [row[x] for row in dots], [row[y] for row in dots], errors, fmt=".", color=paint, lw=1
    )
    # Infinite and missing values are marked along the top and bottom, at an offset for each series.
    offset, edge = 0.01 * (index % 8), {"transform": axes.get_xaxis_transform(), "clip_on": False}
    for mark, value, height in (("^", math.inf, 1 - offset), ("x", None, offset)):
        if places := [row[x] for row in rows if row[y] == value]:
            axes.plot(places, [height] * len(places), mark, color=paint, **edge)


def _scale_axes(axes: Any, places: list[float], values: list[float | None], linear: bool) -> None:
    """Make an axis logarithmic if its values span a wide range, unless both must be `linear`."""
    from matplotlib.ticker import MaxNLocator

    heights = [value for value in values if value is not None and math.isfinite(value)]
    if not linear and heights and 0 < _WIDE * min(heights) <= max(heights):
        axes.set_yscale("log")
    if not linear and 0 < _WIDE * min(places) <= max(places):
        axes.set_xscale("log")
    elif all(isinstance(place, int) for place in places):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(y=0.15)
