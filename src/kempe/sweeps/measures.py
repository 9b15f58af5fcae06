"""What a parameter sweep can measure at a point: its settings, and the columns that it fills."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kempe import api
from kempe.arguments import number_between, one_of, suggestion, whole_number
from kempe.chains.chain import SCANS
from kempe.errors import InputError, NoColoringError
from kempe.methods import registry
from kempe.model.graph import Graph
from kempe.model.results import LEVELS
from kempe.sweeps.energy import measure_energy, measure_entropy
from kempe.sweeps.staggered import FIGURES as STAGGERED_FIGURES
from kempe.sweeps.staggered import measure_staggered
from kempe.text import scientific
from kempe.theory.measurement import MAX_SWEEPS, measure_mixing

Row = dict[str, Any]

# Longer counts are rounded, even where they are exact: `log` has the precision.
_MOST_DIGITS = 100
_TIMES = (
    "sweeps_to_forget",
    "sweeps_to_mix",
    "relaxation_time",
    "autocorrelation_time",
    "slowest_time",
    "coupling_time",
)


@dataclass(frozen=True)
class Measure:
    """One kind of measurement. `run` takes a graph, q and the settings, and returns a row."""

    run: Callable[..., Row]
    # Each setting's default, and a function of its name and a value that validates it.
    settings: dict[str, tuple[Any, Callable[[str, Any], Any]]]
    columns: dict[str, type]
    # The column that is plotted by default.
    figure: str
    # Settings that have no default. A table has their columns only if they are given.
    optional: dict[str, Callable[[str, Any], Any]] = field(default_factory=dict)
    # The default, if the measure takes a list of dynamics as an axis of the grid.
    dynamics: str | None = None

    def validated(self, given: Mapping[str, Any]) -> Row:
        """Every setting. A wrong one must stop the sweep, not fill its table with refusals."""
        names = [*self.settings, *self.optional]
        for name in given.keys() - names:
            known = names + ["dynamics"] * bool(self.dynamics)
            hint = suggestion(name, known) or f"; it has {', '.join(known)}"
            raise InputError(f"this measure has no setting {name!r}{hint}")
        settings = {
            name: check(name, given.get(name, default))
            for name, (default, check) in self.settings.items()
        }
        for name, check in self.optional.items():
            if given.get(name) is not None:
                settings[name] = check(name, given[name])
        if "log_error" in settings:
            if "rel_error" in given:
                raise InputError("give either rel_error or log_error")
            del settings["rel_error"]
        return settings


def color_weights(given: Any) -> dict[int, float]:
    """From `{color: w}` or text such as "0=2,1=0.5", for colors numbered from 0."""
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
    times = {name: getattr(report, name) for name in _TIMES}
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


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return value


def _chains(name: str, value: Any) -> int | None:
    return None if value is None else whole_number(name, value, 4)


def _counting_method(name: str, value: Any) -> str:
    return one_of(name, value, registry.names_for("count"))


def _with_errors(*names: str) -> dict[str, type]:
    return {column: float for name in names for column in (name, f"{name}_error")}


_WEIGHTS: dict[str, Any] = {"weights": _weights_text}
_ENERGY_SWEEPS: dict[str, Any] = {"sweeps": (1000, partial(whole_number, least=8, most=MAX_SWEEPS))}
_ENERGIES = {**_with_errors("energy", "specific_heat"), "energy_time": float}
_fraction = partial(number_between, high=1)
_LOGS = dict.fromkeys(("log", "log_low", "log_high", "log_per_vertex"), float)

MEASURES = {
    "mixing": Measure(
        _mixing,
        {
            "scan": ("systematic", partial(one_of, choices=SCANS)),
            "sweeps": (100, partial(whole_number, least=4, most=MAX_SWEEPS)),
            "chains": (None, _chains),
            "eps": (0.25, _fraction),
            # Exact and measured times are defined differently, so one table has one kind.
            "exact": (False, _flag),
            "coupling": (True, _flag),
        },
        dict.fromkeys(_TIMES, float),
        "sweeps_to_mix",
        _WEIGHTS,
        dynamics="heat-bath",
    ),
    "count": Measure(
        _count,
        {
            "rel_error": (0.05, _fraction),
            "require": ("estimated", partial(one_of, choices=LEVELS)),
            "method": ("auto", _counting_method),
            "budget": (1.0, number_between),
        },
        {"count": str, **_LOGS, "level": str, "counted_by": str},
        "log_per_vertex",
        {"log_error": number_between, **_WEIGHTS},
    ),
    "energy": Measure(measure_energy, _ENERGY_SWEEPS, _ENERGIES, "energy", _WEIGHTS),
    "staggered": Measure(
        measure_staggered,
        _ENERGY_SWEEPS,
        {**_with_errors(*STAGGERED_FIGURES), "staggered_time": float},
        "binder",
        _WEIGHTS,
    ),
    "entropy": Measure(
        measure_entropy,
        {**_ENERGY_SWEEPS, "tolerance": (1e-3, number_between), "budget": (1.0, number_between)},
        {**_ENERGIES, **_with_errors("log_per_vertex", "entropy"), "level": str, "counted_by": str},
        "entropy",
    ),
}
