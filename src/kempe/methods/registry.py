"""The names of the methods. It imports none of them until asked, so `kempe --help` stays quick."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kempe.methods.base import Method

AUTO = "auto"
# Not a method: it asks for an answer from the reductions that leave nothing to solve.
PEELING = "peeling"

# Each name, and the module of `kempe.methods` whose `METHODS` or `METHOD` has it.
_HOMES = {
    "treewidth": "treewidth",
    "cftp": "cftp",
    "glauber": "mcmc",
    "kempe": "mcmc",
    "switching": "estimation",
    "annealing": "estimation",
    "integration": "integration",
    "latin": "latin",
    "penalty": "mcmc",
    "listing": "listing",
    "transfer": "transfer",
    "rejection": "rejection",
    "search": "unchecked",
}

NAMES = (AUTO, PEELING, *_HOMES)


@cache
def all_methods() -> tuple["Method", ...]:
    """Every method. One name may stand for several, each with its own level."""
    modules = (import_module(f"kempe.methods.{home}") for home in dict.fromkeys(_HOMES.values()))
    return tuple(m for module in modules for m in getattr(module, "METHODS", ()) or [module.METHOD])


def names_for(task: str) -> list[str]:
    """The values of `method` that can do "sample", "count" or "marginals"."""
    able = {method.name for method in all_methods() if getattr(method, task)}
    return [name for name in NAMES if name in able or name not in _HOMES]
