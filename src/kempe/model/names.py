"""From the user's names for vertices and colors to their positions."""

from array import array
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from kempe.arguments import suggestion
from kempe.errors import InputError
from kempe.typing import Array


def positions_of(names: Sequence[Any], known: Sequence[Hashable], complaint: str) -> Array:
    """Each name's position in `known`, or an InputError that starts with `complaint`."""
    if isinstance(known, range) and known.step == 1:
        with suppress(TypeError, OverflowError):
            places = np.asarray(array("q", names)) - known.start
            if ((places >= 0) & (places < len(known))).all():
                return places
    lookup: Callable[[Any], int]
    if isinstance(known, range) and len(known) > 4 * len(names):
        lookup = partial(_position_in_range, known)
    else:
        lookup = dict(zip(known, count(), strict=False)).__getitem__
    remaining = iter(names)
    try:
        return np.fromiter(map(lookup, remaining), np.int64, len(names))
    except (KeyError, TypeError, ValueError, OverflowError):
        unknown = names[len(names) - 1 - sum(1 for _ in remaining)]
    raise InputError(f"{complaint} is named {unknown!r}{suggestion(unknown, known)}")


def as_dict(keyword: str, given: Any, form: str = "a mapping") -> dict[Any, Any]:
    """A keyword's mapping or series as a dict. `form` is what an error asks for."""
    if not hasattr(given, "items"):
        raise InputError(f"{keyword} must be {form}, not {type(given).__name__}")
    found = dict(given.items())
    # A series may repeat a label.
    for key, value in given.items() if len(found) < len(given) else ():
        if not np.array_equal(found[key], value):
            raise InputError(f"{keyword}: {key!r} is given twice, with {value} and {found[key]}")
    return found


def _position_in_range(known: range, name: Any) -> int:
    # `range.index` searches one by one for anything but an int.
    if int(name) != name:
        raise ValueError(name)
    return known.index(int(name))
