"""The objects of two papers on Glauber dynamics, each bound beside its true value.

"Glauber dynamics for colourings of chordal graphs and graphs of bounded treewidth", and
"Rapid Mixing for Sampling Colorings of Random Graphs up to Tree Uniqueness Threshold".
"""

from kempe.theory.bound import Bound
from kempe.theory.buffered_chain import BufferedChain, smallest_cutoff
from kempe.theory.buffers import degree_cutoff, high_degree_buffer, structure_report
from kempe.theory.clique_paths import path_decomposition
from kempe.theory.comparison import compare_chains
from kempe.theory.convergence import mixing_time, tv_curve
from kempe.theory.counting_bounds import (
    color_probability,
    extension_ratio,
    pinning_ratio,
    product_sum,
)
from kempe.theory.couplings import kempe_coupling_times
from kempe.theory.entropy import entropy_factorization
from kempe.theory.exchange_paths import canonical_paths, kempe_comparison
from kempe.theory.influence import influence_matrix, marginal_boundedness, spectral_independence
from kempe.theory.locality import (
    ball_cycle_ranks,
    high_degree_bound,
    high_degree_share,
    two_cycles_bound,
)
from kempe.theory.marginal_dynamics import buffered_gaps, marginal_chain
from kempe.theory.measurement import measure_mixing
from kempe.theory.messages import ball_trees, galton_watson_tree, marked_tree
from kempe.theory.mixing_report import Mixing
from kempe.theory.one_disagreement import one_disagreement_coupling
from kempe.theory.partitions import projection, vertex_projection
from kempe.theory.recoloring import extend_coloring, recoloring_path
from kempe.theory.spectrum import classes, relaxation_time, spectral_gap
from kempe.theory.states import StateSpace, TooLargeError, state_space
from kempe.theory.theorems import centroid_recursion, chordal_bounds, kempe_bounds, treewidth_bounds
from kempe.theory.transitions import transition_matrix
from kempe.theory.transport import coupling_independence
from kempe.theory.tree_decay import decay_parameters, spatial_mixing, total_influence
from kempe.theory.vertex_removal import good_pairs

__all__ = [
    "Bound",
    "BufferedChain",
    "Mixing",
    "StateSpace",
    "TooLargeError",
    "ball_cycle_ranks",
    "ball_trees",
    "buffered_gaps",
    "canonical_paths",
    "centroid_recursion",
    "chordal_bounds",
    "classes",
    "color_probability",
    "compare_chains",
    "coupling_independence",
    "decay_parameters",
    "degree_cutoff",
    "entropy_factorization",
    "extend_coloring",
    "extension_ratio",
    "galton_watson_tree",
    "good_pairs",
    "high_degree_bound",
    "high_degree_buffer",
    "high_degree_share",
    "influence_matrix",
    "kempe_bounds",
    "kempe_comparison",
    "kempe_coupling_times",
    "marginal_boundedness",
    "marginal_chain",
    "marked_tree",
    "measure_mixing",
    "mixing_time",
    "one_disagreement_coupling",
    "path_decomposition",
    "pinning_ratio",
    "product_sum",
    "projection",
    "recoloring_path",
    "relaxation_time",
    "smallest_cutoff",
    "spatial_mixing",
    "spectral_gap",
    "spectral_independence",
    "state_space",
    "structure_report",
    "total_influence",
    "transition_matrix",
    "treewidth_bounds",
    "tv_curve",
    "two_cycles_bound",
    "vertex_projection",
]
