"""The type `Mixing`: a chain's mixing times, shown as text, as data for JSON, or as a plot."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import inf, isfinite
from typing import Any

import numpy as np

from kempe.text import counted, shortened
from kempe.typing import Array

# The excess overlap below which the start counts as forgotten.
FORGOTTEN = 0.01
_TABLE_ROWS = 12
# In this order they are also the columns of a parameter sweep's stored table.
TIMES = (
    "sweeps_to_forget",
    "sweeps_to_mix",
    "relaxation_time",
    "autocorrelation_time",
    "slowest_time",
    "coupling_time",
)


@dataclass(frozen=True, eq=False, repr=False)
class Mixing:
    """How fast a chain mixes. Times are in sweeps, and infinite if the run did not see their end.

    If `exact`, `curve` is the worst start's total-variation distance from uniform after 0, 1, ...
    sweeps, and it reaches `eps` at `sweeps_to_mix`. The chain then has `colorings` states, in
    `classes` communicating classes.

    Otherwise `curve` is the share of vertices that have their starting color, in excess of chance.
    It is scaled to start at 1, and reaches 0.01 at `sweeps_to_forget`. `sweeps_to_mix` is then an
    estimate: the longest exponential autocorrelation time seen × ln(n/eps). `autocorrelation_time`
    and `slowest_time` are the integrated autocorrelation times of the median vertex and of
    `slowest_vertex`, whose lags and correlations are the rows of `slowest_curve`. `coupling_times`
    says when each pair of coupled chains met.

    `relaxation_time` is the inverse of the spectral gap for an exact random scan, and otherwise the
    time in which `curve` falls by a factor e.
    """

    n: int
    q: int
    dynamics: str
    scan: str
    eps: float
    colorings: int | None = None
    classes: int | None = None
    curve: Array = field(default_factory=lambda: np.empty(0))
    sweeps_to_mix: float = inf
    relaxation_time: float = inf
    sweeps_to_forget: float | None = None
    autocorrelation_time: float | None = None
    slowest_time: float | None = None
    slowest_vertex: Hashable | None = None
    slowest_curve: Array | None = None
    coupling_times: Array | None = None

    @property
    def exact(self) -> bool:
        """Whether the figures were computed from the transition matrix, and not measured."""
        return self.colorings is not None

    @property
    def coupling_time(self) -> float | None:
        """The median of `coupling_times`."""
        return None if self.coupling_times is None else float(np.median(self.coupling_times))

    def summary(self) -> dict[str, Any]:
        """Collect `exact` and the times, ready for JSON. An infinite time is None.

        Returns
        -------
        dict
            The figures by name.
        """
        return {"exact": self.exact} | {name: _finite(getattr(self, name)) for name in TIMES}

    def table(self) -> dict[str, list[Any]]:
        """The `curve` as two columns: "sweep", and "distance" if it is exact or else "overlap".

        Returns
        -------
        dict
            The columns by name.
        """
        name = "distance" if self.exact else "overlap"
        return {"sweep": list(range(self.curve.size)), name: self.curve.tolist()}

    def to_dict(self) -> dict[str, Any]:
        """The settings, `summary`, the coupling times and `table`, ready for JSON.

        Returns
        -------
        dict
            Plain lists, numbers and text.
        """
        names = "n", "q", "dynamics", "scan", "eps", "colorings", "classes"
        couplings = None if self.coupling_times is None else list(map(_finite, self.coupling_times))
        vertex = self.slowest_vertex
        return {
            **{name: getattr(self, name) for name in names},
            **self.summary(),
            "slowest_vertex": vertex.item() if isinstance(vertex, np.generic) else vertex,
            "coupling_times": couplings,
            "curve": self.table(),
        }

    def __repr__(self) -> str:
        figures = self._figures()
        width = max(map(len, figures))
        lines = [self._title(), *(f"{name:{width}}  {value}" for name, value in figures.items())]
        lines += ["", f"{'sweep':>7}  {self._curve_name()}"]
        shown = np.unique(np.geomspace(1, self._last_shown(), _TABLE_ROWS - 1).round())
        lines += [f"{sweep:7,.0f}  {self.curve[int(sweep)]:9.3g}" for sweep in [0, *shown]]
        return "\n".join(lines)

    def plot(self, axes: Any = None) -> Any:
        """Plot the distance from stationarity, or the measured autocorrelation, against the sweeps.

        Parameters
        ----------
        axes : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        from matplotlib.ticker import MaxNLocator

        from kempe.plotting import new_axes

        axes = new_axes() if axes is None else axes
        last, floor = self._last_shown(), self._noise_level()
        style = {"marker": "." if last <= 60 else ""}
        axes.plot(np.maximum(self.curve[: last + 1], floor / 10), label=self._curve_name(), **style)
        level = self.eps if self.exact else FORGOTTEN
        axes.axhline(level, color="gray", linestyle=":", linewidth=1)
        if self.slowest_curve is not None:
            lags, correlations = self.slowest_curve
            # Past the first value that is lost in the noise, there is only noise.
            seen = np.logical_and.accumulate(correlations > floor).sum() + 1
            last = max(last, lags[:seen][-1])
            label = f"autocorrelation of the slowest vertex, {shortened(self.slowest_vertex)}"
            axes.plot(lags[:seen], correlations[:seen].clip(floor / 10), label=label, **style)
        if self.coupling_times is not None:
            met = np.sort(self.coupling_times[np.isfinite(self.coupling_times)])
            apart = np.maximum(1 - np.arange(met.size + 1) / self.coupling_times.size, floor / 10)
            last = max(last, met.max(initial=0) * 1.05)
            times, label = [0, *met, self.curve.size - 1], "share of coupled pairs still apart"
            axes.step(times, [*apart, apart[-1]], "--", where="post", label=label)
        axes.set(xlabel="sweeps", xlim=(0, last), yscale="log", ylim=(floor, 1.5))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_title(self._title().replace("; ", "\n"), fontsize="medium")
        legend = axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
        return axes

    def _noise_level(self) -> float:
        return min(1e-6, self.eps / 10) if self.exact else FORGOTTEN / 10

    def _last_shown(self) -> int:
        """The first sweep at which `curve` is down to the noise level, or else the last sweep."""
        spent = np.flatnonzero(self.curve[1:] <= self._noise_level())
        return int(spent[0]) + 1 if spent.size else self.curve.size - 1

    def _curve_name(self) -> str:
        return "distance of the worst start" if self.exact else "excess overlap with the start"

    def _title(self) -> str:
        how = "measured, not proved"
        if self.colorings is not None:
            how = f"exact, over {counted(self.colorings, 'coloring')}"
        size = f"{counted(self.n, 'vertex', 'vertices')}, {counted(self.q, 'color')}"
        scan = "" if self.dynamics == "cluster" else f"{self.scan} scan, "
        return f"{self.dynamics}, {scan}{size}; {how}"

    def _figures(self) -> dict[str, str]:
        def sweeps(time: Any) -> str:
            if not isfinite(time) and self.classes not in (None, 1):
                return f"infinite: the chain has {self.classes:,} classes that it cannot leave"
            if not isfinite(time):
                return f"not seen in {self.curve.size - 1:,} sweeps"
            return f"{time:,.0f} sweeps" if time >= 100 else f"{time:.3g} sweeps"

        mixing = f"{'' if self.exact else 'estimated '}mixing time (distance {self.eps:g})"
        figures = {mixing: sweeps(self.sweeps_to_mix)}
        if self.exact:
            return figures | {"relaxation time": sweeps(self.relaxation_time)}
        figures |= {
            f"overlap falls to {FORGOTTEN:g}": sweeps(self.sweeps_to_forget),
            "overlap decay time": sweeps(self.relaxation_time),
            "autocorrelation time, median": sweeps(self.autocorrelation_time),
            "autocorrelation time, slowest": (
                f"{sweeps(self.slowest_time)}, at vertex {shortened(self.slowest_vertex)}"
            ),
        }
        if self.coupling_times is not None:
            met, pairs = np.isfinite(self.coupling_times).sum(), self.coupling_times.size
            share = f"{met} of {counted(pairs, 'pair')} met"
            figures["coupling time, median"] = f"{sweeps(self.coupling_time)}; {share}"
        return figures


def _finite(time: float | None) -> float | None:
    return float(time) if time is not None and isfinite(time) else None
