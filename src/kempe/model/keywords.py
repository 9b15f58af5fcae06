"""The model's keywords, declared once for every function that takes them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypedDict, TypeVar

from kempe.arguments import suggestion
from kempe.model.factors import Couplings, Weights
from kempe.model.problem import Fixed, Lists
from kempe.model.quotas import Loads, Quotas

P = ParamSpec("P")
T = TypeVar("T")


class Model(TypedDict, total=False):
    """The model's keywords. All that apply to a vertex hold at once.

    An assignment of colors has a chance in proportion to the product of its vertices' weights,
    times exp(−beta · J) for each edge whose ends share a color.

    lists
        `{vertex: colors that it may take}`. Other vertices may take any.
    fixed
        `{vertex: its color}`.
    fixed_may_touch
        If True, fixed vertices of one color may be neighbors, as controls on a plate often are.
    reserve_fixed
        If True, no other vertex takes a fixed vertex's color. A quota for every color, such as
        `"equal"`, then holds for the other colors.
    forbidden
        `{vertex: colors that it may not take}`.
    weights
        `{color: w}`, `{vertex: {color: w}}` or an (n, q) array. w ≥ 0, and 1 where not given.
    beta
        The inverse temperature, at least 0. The default, infinity, forbids every clash.
    couplings
        `{(u, v): J}`, or the name of an edge attribute or of a data frame's column. J ≥ 0, and 1
        where not given. Infinity keeps an edge hard at any beta, and 0 removes it.
    quotas
        How many vertices each color gets: `"equal"` (they differ by at most one), `{color: k}` or
        `{color: (low, high)}`, or one k or `(low, high)` for every color. `None` leaves a bound
        open, and colors that are not named are free.
    loads
        `{vertex: whole number}`, and 1 where not given. Quotas then bound the sum of the loads of
        each color's vertices.
    """

    lists: Lists
    fixed: Fixed
    fixed_may_touch: bool
    reserve_fixed: bool
    forbidden: Lists
    weights: Weights
    beta: float | None
    couplings: Couplings
    quotas: Quotas
    loads: Loads


def takes_model(function: Callable[P, T]) -> Callable[P, T]:
    """Spell out a function's `**model` in its signature and docstring, and reject other names."""
    signature = inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in Model.__annotations__.items()
        if name not in signature.parameters
    ]
    signature = signature.replace(parameters=own + shared)

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> T:
        for name in keywords.keys() - signature.parameters.keys():
            raise TypeError(
                f"{function.__qualname__}() got an unexpected keyword argument {name!r}"
                f"{suggestion(name, signature.parameters)}"
            )
        return function(*arguments, **keywords)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    checked.__doc__ = f"{inspect.getdoc(function) or ''}\n\n{inspect.getdoc(Model)}"
    return checked
