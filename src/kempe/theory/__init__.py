"""The objects of two papers on Glauber dynamics, each bound beside its true value.

"Glauber dynamics for colourings of chordal graphs and graphs of bounded treewidth", and
"Rapid Mixing for Sampling Colorings of Random Graphs up to Tree Uniqueness Threshold".
"""

from kempe.theory.convergence import mixing_time, tv_curve
from kempe.theory.spectrum import classes, relaxation_time, spectral_gap
from kempe.theory.states import StateSpace, TooLargeError, state_space
from kempe.theory.transitions import transition_matrix

__all__ = [
    "StateSpace",
    "TooLargeError",
    "classes",
    "mixing_time",
    "relaxation_time",
    "spectral_gap",
    "state_space",
    "transition_matrix",
    "tv_curve",
]
