"""What a sweep can measure at a point: the settings it takes, and the columns it fills."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from kempe import api
from kempe.arguments import number_between, one_of, suggestion, whole_number
from kempe.chains.chain import DYNAMICS, SCANS
from kempe.errors import InputError, NoColoringError
from kempe.methods import registry
from kempe.model.graph import Graph
from kempe.model.results import LEVELS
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
    run: Callable[..., Row]
    # Each setting's default, and a function of its name and a value that validates it.
    settings: dict[str, tuple[Any, Callable[[str, Any], Any]]]
    columns: dict[str, type]

    def validated(self, given: Mapping[str, Any]) -> Row:
        """Every setting. A wrong one must stop the sweep, not fill its table with refusals."""
        for name in given.keys() - self.settings.keys():
            hint = suggestion(name, self.settings) or f"; it has {', '.join(self.settings)}"
            raise InputError(f"this measure has no setting {name!r}{hint}")
        return {
            name: check(name, given.get(name, default))
            for name, (default, check) in self.settings.items()
        }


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


_fraction = partial(number_between, high=1)
_LOGS = dict.fromkeys(("log", "log_low", "log_high", "log_per_vertex"), float)

MEASURES = {
    "mixing": Measure(
        _mixing,
        {
            "dynamics": ("heat-bath", partial(one_of, choices=DYNAMICS)),
            "scan": ("systematic", partial(one_of, choices=SCANS)),
            "sweeps": (100, partial(whole_number, least=4, most=MAX_SWEEPS)),
            "chains": (None, _chains),
            "eps": (0.25, _fraction),
            # Exact and measured times are defined differently, so one table has one kind.
            "exact": (False, _flag),
            "coupling": (True, _flag),
        },
        dict.fromkeys(_TIMES, float),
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
    ),
}
