"""The model's keywords, declared once for every function that takes them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypedDict, TypeVar

from kempe.arguments import suggestion
from kempe.model.problem import Fixed, Lists

P = ParamSpec("P")
T = TypeVar("T")


class Model(TypedDict, total=False):
    """The model's keywords. All that apply to a vertex hold at once.

    lists
        `{vertex: colors that it may take}`. Other vertices may take any.
    fixed
        `{vertex: its color}`.
    forbidden
        `{vertex: colors that it may not take}`.
    """

    lists: Lists
    fixed: Fixed
    forbidden: Lists


def takes_model(function: Callable[P, T]) -> Callable[P, T]:
    """Spell out a function's `**model` in its signature and docstring, and reject other names."""
    signature = inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in Model.__annotations__.items()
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
