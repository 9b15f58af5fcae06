"""The temperature ladder of thermodynamic integration, and its quadrature rules."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.typing import Array

# Gander and Gautschi's nested pair on [0, 1]: Lobatto's rule of 4 points, and Kronrod's of 7.
_PLACES = (1 + np.array([-1, -math.sqrt(2 / 3), -math.sqrt(1 / 5), 0])) / 2
_PLACES = np.append(_PLACES, 1 - _PLACES[-2::-1])
_FINE = np.array([77, 432, 625, 672, 625, 432, 77]) / 2940
_COARSE = np.array([1, 0, 5, 0, 5, 0, 1]) / 12
# Wherever the energy jumps inside a panel, the fine rule errs by at most this many differences.
_JUMP = 1.2
# The first panel takes the strongest edge to about beta·J = 1. Each is this much longer.
_GROWTH = 1.9
_FAR_TOO_ROUGH = 12


@dataclass(frozen=True)
class Ladder:
    """The inverse temperatures (rungs) of a composite 7-point Lobatto–Kronrod quadrature rule.

    Each panel, an interval between consecutive `bounds`, has seven. Neighboring panels share one.
    """

    bounds: Array

    @classmethod
    def for_cost(cls, strongest: float) -> "Ladder":
        """A ladder of betas from 0 to 1, whose panels grow geometrically in length.

        `strongest` is the largest energy of one clash. The larger it is, the shorter the first
        panel.
        """
        panels = max(math.ceil(math.log1p(strongest * (_GROWTH - 1)) / math.log(_GROWTH)), 1)
        bounds = _GROWTH ** np.arange(-panels, 1.0) - _GROWTH**-panels
        return cls(bounds / bounds[-1])

    @cached_property
    def betas(self) -> Array:
        inner = self.bounds[:-1, None] + np.diff(self.bounds)[:, None] * _PLACES[:-1]
        return np.append(inner, self.bounds[-1])

    @cached_property
    def weights(self) -> Array:
        """The quadrature weight of each of `betas`, for an integral over beta."""
        return self._by_panel(_FINE).sum(axis=0)

    @cached_property
    def checks(self) -> Array:
        """A (panels, betas) matrix that maps mean energies to each panel's signed error bound.

        It is the difference between the 7-point and the 4-point rule, with a safety factor.
        """
        return _JUMP * self._by_panel(_FINE - _COARSE)

    def _by_panel(self, rule: Array) -> Array:
        panels = np.arange(self.bounds.size - 1)[:, None]
        table = np.zeros((panels.size, self.betas.size))
        table[panels, (rule.size - 1) * panels + np.arange(rule.size)] = rule
        return table * np.diff(self.bounds)[:, None]

    def refined(self, errors: Array, allowed: float) -> "Ladder":
        """A ladder in which the panels with large quadrature `errors` are subdivided.

        A panel is halved if its error exceeds an equal share of `allowed` / 2, and quartered if it
        exceeds 12 such shares.
        """
        excess = errors / (allowed / (2 * errors.size))
        quarters = self.bounds[:-1, None] + np.diff(self.bounds)[:, None] * [0.25, 0.5, 0.75]
        cuts = quarters[excess[:, None] > [_FAR_TOO_ROUGH, 1, _FAR_TOO_ROUGH]]
        return Ladder(np.union1d(self.bounds, cuts))
