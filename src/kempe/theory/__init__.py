"""The objects of two papers on Glauber dynamics, each bound beside its true value.

"Glauber dynamics for colourings of chordal graphs and graphs of bounded treewidth", and
"Rapid Mixing for Sampling Colorings of Random Graphs up to Tree Uniqueness Threshold".
"""

from kempe.theory.buffers import degree_cutoff, high_degree_buffer, structure_report
from kempe.theory.convergence import mixing_time, tv_curve
from kempe.theory.entropy import entropy_factorization
from kempe.theory.influence import influence_matrix, marginal_boundedness, spectral_independence
from kempe.theory.locality import (
    ball_cycle_ranks,
    high_degree_bound,
    high_degree_share,
    two_cycles_bound,
)
from kempe.theory.marginal_dynamics import buffered_gaps, marginal_chain
from kempe.theory.messages import ball_trees, galton_watson_tree, marked_tree
from kempe.theory.one_disagreement import one_disagreement_coupling
from kempe.theory.recoloring import extend_coloring, recoloring_path
from kempe.theory.spectrum import classes, relaxation_time, spectral_gap
from kempe.theory.states import StateSpace, TooLargeError, state_space
from kempe.theory.transitions import transition_matrix
from kempe.theory.transport import coupling_independence
from kempe.theory.tree_decay import decay_parameters, spatial_mixing, total_influence

__all__ = [
    "StateSpace",
    "TooLargeError",
    "ball_cycle_ranks",
    "ball_trees",
    "buffered_gaps",
    "classes",
    "coupling_independence",
    "decay_parameters",
    "degree_cutoff",
    "entropy_factorization",
    "extend_coloring",
    "galton_watson_tree",
    "high_degree_bound",
    "high_degree_buffer",
    "high_degree_share",
    "influence_matrix",
    "marginal_boundedness",
    "marginal_chain",
    "marked_tree",
    "mixing_time",
    "one_disagreement_coupling",
    "recoloring_path",
    "relaxation_time",
    "spatial_mixing",
    "spectral_gap",
    "spectral_independence",
    "state_space",
    "structure_report",
    "total_influence",
    "transition_matrix",
    "tv_curve",
    "two_cycles_bound",
]
