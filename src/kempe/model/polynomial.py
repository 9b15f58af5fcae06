"""The type `Polynomial`, which holds a chromatic polynomial and evaluates it exactly."""

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any

import numpy as np

from kempe import text
from kempe.errors import InputError


@dataclass(frozen=True, repr=False)
class Polynomial:
    """A chromatic polynomial. Call it with q.

    Attributes
    ----------
    coefficients : list of int
        From the constant term up.
    """

    coefficients: list[int]

    def __call__(self, q: Any) -> Any:
        """The value at an integer, a fraction, a float or an array of these.

        The terms cancel almost wholly, so it is always computed exactly and rounded once.

        Parameters
        ----------
        q : number or array_like
            Where to evaluate it.

        Returns
        -------
        number or ndarray
            Of the same kind as `q`.
        """
        from flint import fmpq, fmpz_poly

        if np.ndim(q):
            return np.array([self(point) for point in q])
        if not isinstance(q, Real) or not (isinstance(q, Rational) or math.isfinite(q)):
            raise InputError(f"q must be a finite real number, not {q!r}")
        point = Fraction(q if isinstance(q, Rational) else float(q))
        value = fmpz_poly(self.coefficients)(fmpq(int(point.numerator), int(point.denominator)))
        if isinstance(q, Rational):
            return int(value) if isinstance(q, Integral) else Fraction(int(value.p), int(value.q))
        try:
            return int(value.p) / int(value.q)
        except OverflowError:
            return math.inf if value > 0 else -math.inf

    def __str__(self) -> str:
        """The whole polynomial, in q."""
        return text.polynomial_text(self.coefficients)

    def __repr__(self) -> str:
        # Only the leading terms, so that a long polynomial does not flood a terminal.
        hidden = max(0, len(self.coefficients) - 12)
        leading = text.polynomial_text([0] * hidden + self.coefficients[hidden:])
        return f"<kempe.Polynomial {leading}{' …' * any(self.coefficients[:hidden])}>"
