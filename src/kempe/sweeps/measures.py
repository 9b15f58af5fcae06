"""What a parameter sweep can measure at a point: its settings, and the columns that it fills."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from kempe import api
from kempe.arguments import number_between, one_of, suggestion, whole_number
from kempe.chains.chain import SCANS
from kempe.errors import InputError, NoColoringError
from kempe.generators.pairs import switch
from kempe.methods import registry
from kempe.model.graph import Graph
from kempe.model.results import LEVELS
from kempe.sweeps.equilibrium import (
    ENERGIES,
    STAGGERED,
    measure_energy,
    measure_entropy,
    measure_staggered,
)
from kempe.sweeps.grid import Row
from kempe.text import scientific
from kempe.theory.measurement import MAX_SWEEPS, measure_mixing
from kempe.theory.mixing_report import TIMES

# Longer counts are rounded, even where they are exact: `log` has the precision.
_MOST_DIGITS = 100
# The columns that hold text. All others that a measure fills hold floats.
TEXT_COLUMNS = ("count", "level", "counted_by")
# The default of a setting that has a column in the table only if it is given.
_ABSENT = object()


@dataclass(frozen=True)
class Measure:
    """One kind of measurement. `run` takes a graph, q and the settings, and fills the `columns`."""

    run: Callable[..., Row]
    # The settings with their defaults. These and the columns are in the stored table's order.
    defaults: Row
    columns: tuple[str, ...]
    # The column that is plotted by default.
    figure: str
    least_sweeps: int = 8

    def validated(self, given: Row) -> Row:
        """Every setting. A wrong one must stop the sweep, not fill its table with refusals."""
        for name in given.keys() - self.defaults.keys():
            hint = suggestion(name, self.defaults) or f"; it has {', '.join(self.defaults)}"
            raise InputError(f"this measure has no setting {name!r}{hint}")
        settings = self.defaults | {name: x for name, x in given.items() if x is not None}
        if given.get("log_error") is not None:
            if given.get("rel_error") is not None:
                raise InputError("give either rel_error or log_error")
            del settings["rel_error"]
        if "sweeps" in settings:
            whole_number("sweeps", settings["sweeps"], self.least_sweeps)
        return {name: _CHECKS[name](name, x) for name, x in settings.items() if x is not _ABSENT}


def color_weights(given: Any) -> dict[int, float]:
    """The colors' weights, from `{color: w}` or text such as "0=2,1=0.5". Colors count from 0."""
    try:
        if isinstance(given, str):
            pairs = [word.split("=") for word in given.split(",")]
            weights = {int(color): float(weight) for color, weight in pairs}
        else:
            pairs = list(given.items())
            weights = {whole_number("a color", color): float(weight) for color, weight in pairs}
        if len(weights) == len(pairs) and all(c >= 0 <= w < math.inf for c, w in weights.items()):
            return dict(sorted(weights.items()))
    except (AttributeError, TypeError, ValueError):
        pass
    raise InputError(
        f"a sweep's weights give colors from 0 one weight ≥ 0 each, as in 0=2,1=0.5, not {given!r}"
    )


def _weights_text(name: str, value: Any) -> str:
    return ",".join(f"{color}={weight!r}" for color, weight in color_weights(value).items())


def _mixing(graph: Graph, q: int, **options: Any) -> Row:
    report = measure_mixing(graph, q, **options)
    times = {name: getattr(report, name) for name in TIMES}
    return {name: float(time) for name, time in times.items() if time is not None}


def _count(graph: Graph, q: int, **options: Any) -> Row:
    count = api.count(graph, q, **options)
    if count.log == -math.inf:
        raise NoColoringError(count.guarantee.reason)
    return {
        "count": str(count) if count.log < _MOST_DIGITS * math.log(10) else scientific(count.log),
        "log": float(count.log),
        "log_low": float(count.interval[0]),
        "log_high": float(count.interval[1]),
        "log_per_vertex": float(count.log) / max(graph.n, 1),
        "level": count.guarantee.level,
        "counted_by": count.method,
    }


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("eps", "rel_error"), partial(number_between, high=1)),
    **dict.fromkeys(("log_error", "tolerance", "budget"), number_between),
    **dict.fromkeys(("exact", "coupling"), switch),
    # They are an axis of the grid, which checks them.
    "dynamics": lambda name, value: value,
    "scan": partial(one_of, choices=SCANS),
    "sweeps": partial(whole_number, most=MAX_SWEEPS),
    "chains": lambda name, value: None if value is None else whole_number(name, value, 4),
    "require": partial(one_of, choices=LEVELS),
    "method": lambda name, value: one_of(name, value, registry.names_for("count")),
    "weights": _weights_text,
}


def _with_errors(*names: str) -> list[str]:
    return [column for name in names for column in (name, f"{name}_error")]


_CHAIN = {"dynamics": "heat-bath", "scan": "systematic", "sweeps": 100, "chains": None}
_COUNTING = {"rel_error": 0.05, "require": "estimated", "method": "auto", "budget": 1.0}
_AVERAGING = {"sweeps": 1000, "weights": _ABSENT}

MEASURES = {
    # Exact and measured times are defined differently, so one table has only one kind.
    "mixing": Measure(
        _mixing,
        {**_CHAIN, "eps": 0.25, "exact": False, "coupling": True, "weights": _ABSENT},
        TIMES,
        "sweeps_to_mix",
        least_sweeps=4,
    ),
    "count": Measure(
        _count,
        {**_COUNTING, "log_error": _ABSENT, "weights": _ABSENT},
        ("count", "log", "log_low", "log_high", "log_per_vertex", "level", "counted_by"),
        "log_per_vertex",
    ),
    "energy": Measure(measure_energy, _AVERAGING, (*ENERGIES, "energy_time"), "energy"),
    "staggered": Measure(
        measure_staggered, _AVERAGING, (*_with_errors(*STAGGERED), "staggered_time"), "binder"
    ),
    "entropy": Measure(
        measure_entropy,
        {"sweeps": 1000, "tolerance": 1e-3, "budget": 1.0},
        (*ENERGIES, "energy_time", *_with_errors("log_per_vertex", "entropy"), *TEXT_COLUMNS[1:]),
        "entropy",
    ),
}
