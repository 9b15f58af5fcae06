"""Checks on the plain arguments of public functions."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from kempe.errors import InputError

Seed = int | np.random.SeedSequence | np.random.Generator | None


def whole_number(name: str, value: Any, least: int = 0, most: float = inf) -> int:
    """Return `value` as an int, if it is a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if number < least:
        raise InputError(f"{name} must be at least {least:,}, not {number:,}")
    if number > most:
        raise InputError(f"{name} must be at most {most:,}, not {number:,}")
    return number


def number_between(name: str, value: Any, low: float = 0.0, high: float = inf) -> float:
    """Return `value` as a float, if it lies strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        upper = f" and below {high:g}" if high < inf else ""
        raise InputError(f"{name} must be a number above {low:g}{upper}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value`, if it is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def suggestion(unknown: Any, known: Iterable[Any]) -> str:
    """Return "; did you mean ...?" for the nearest of `known`, or "" if none is near."""
    by_text = {str(name).casefold(): name for name in islice(known, 100_000)}
    nearest = get_close_matches(str(unknown).casefold(), by_text, n=1)
    return f"; did you mean {by_text[nearest[0]]!r}?" if nearest else ""


def generator(seed: Seed) -> np.random.Generator:
    """Turn any seed into a generator. None takes fresh entropy from the system."""
    if seed is not None and not isinstance(seed, np.random.SeedSequence | np.random.Generator):
        seed = whole_number("seed", seed)
    return np.random.default_rng(seed)


def root_key(seed: Seed) -> np.uint64:
    """Turn any seed into the key from which the kernels derive all their random bits."""
    return generator(seed).integers(2**64, dtype=np.uint64)
