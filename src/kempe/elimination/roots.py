"""A polynomial from its roots: the factor of the chromatic polynomial from simplicial vertices."""

from collections.abc import Mapping
from operator import mul
from typing import Any

from kempe.elimination.matrices import fold

# The recurrence takes a product for each distinct root, so past this many FLINT's own is quicker.
_FEW_ROOTS = 48


def with_roots(roots: Mapping[int, int]) -> list[Any]:
    """The coefficients of Π (q − root)^times, from the constant term up, as `fmpz`.

    `roots` maps each root to its multiplicity, `times`.

    >>> with_roots({0: 1, 1: 2, 3: 1})
    [0, -3, 7, -5, 1]
    """
    from flint import fmpz, fmpz_poly

    one = fmpz_poly([1])
    if len(roots) > _FEW_ROOTS:
        powers = (fmpz_poly([-root, 1]) ** times for root, times in roots.items())
        return fold([one, *powers], mul).coeffs()
    # R = Π (1 − root·t)^times has the coefficients in reverse, and satisfies D·R′ = N·R.
    numerator, denominator = fmpz_poly([]), one
    for root, times in roots.items():
        factor = fmpz_poly([1, -root])
        numerator = numerator * factor - times * root * denominator
        denominator *= factor
    pairs = [(int(numerator[i]), int(denominator[i + 1])) for i in range(denominator.degree())]
    found = [fmpz(1)]
    for j in range(sum(roots.values())):
        terms = (found[j - i] * (a - (j - i) * b) for i, (a, b) in enumerate(pairs[: j + 1]))
        found.append(sum(terms, fmpz(0)) // (j + 1))
    return found[::-1]
