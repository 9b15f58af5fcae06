"""The fitted costs, in nanoseconds of one core. benchmarks/costs.py refits them.

Plans rest on these and never on a clock. So a change here can change the sample that a seed gives.
"""

import math

import numpy as np

from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE
from kempe.kernels.chains.updates import mask_width

# Planning: an item is a vertex or an edge
PLANNING_ITEM = 80  # peeling and making the offers
ASKING_VERTEX = 1000  # asking for quick offers
PART = 8e5  # making, planning and starting one weighed part
PART_ITEM = 300.0
WIDE_PART = 1e7  # planning a part that has no quick answer
BLOCKS_ITEM = 400.0  # making and planning the part of a graph's blocks
SEEKING_CUTS_ITEM = 2000
BORDER_COLORING = 3e4
SEEKING_MODULES_ITEM = 400
COLOR_SETS_CELL = 100.0
COLOR_SETS_COLOR = 3e4

# Variable elimination
SCHEDULE = 1e5  # turning an order into a schedule
SCHEDULE_ITEM = 300.0
CLASSING_COLOR = 300.0  # sorting the colors into classes
LISTING_SETUP = 2e5
LISTING_STEP = 250.0
LISTING_VISIT = 20.0  # a partial state
LISTING_TERM = 7.0
LISTING_VISIT_WITH_TERMS = 40.0
SUM_STEP = 30.0
SUM_STATE = 3.0
SUM_TERM = 2.0
SUM_FACTORS = 2.0  # more for a term with weights or soft edges
SUM_SOFT_EDGE = 1.5
RESIDUE_PASSES = 2.5  # passes over floats that one over residues is worth
DRAW_STEP = 12.0  # one step of one row
DRAW_MISS = 150.0  # more for tables far beyond the cache
LONE_DRAW_STEP = 60.0
MATRIX_STEP = 2000.0  # building a step's matrix
MATRIX_PASSES = 40.0  # passes over floats that its terms are worth
MATRIX_ENTRY = 30.0
MATRIX_BIT = 2.0  # for each product of two entries

# Searching and listing
SEARCH_SETUP = 200_000.0
SAT_CLAUSE = 700.0
SAT_PROPAGATION = 150.0
PROBING_ITEM = 3000  # estimating the size of a search
LISTED_CELL = 6  # keeping a coloring, for each vertex

# Rejection
SHUFFLE = 30
SHUFFLE_VERTEX = 7
SHUFFLE_COLOR = 25  # drawing a class size
CLASS_SIZES_CELL = 6  # for each vertex and each color

# Coupling from the past
CFTP_SETUP = 100_000.0

# Latin squares
LATIN_SETUP = 3e6
LATIN_STEP = 6.0  # a move takes about as many steps as the square has rows
LATIN_CELL = 30.0

# Estimates
PARTICLE_MOVE = 60
ANNEALING_STEP = 12_000  # what Python adds
INTEGRATION_ROUND = 120_000  # what Python adds
SWITCHING_UNIT = 0.75  # of what its kernels count, within the cache
ORDER = 2e5  # finding an order of insertion
ORDER_ITEM = 40

# Chains
CHAIN_SETUP = 300_000
PLANTING_ITEM = 25
PILOT_SETUP = 3e6
PILOT_ITEM = 60
START_ITEM = 4
UPDATE = 4.0
NEAR_READ = 0.6  # of a neighbor, by the cache that the state fits in
FAR_READ = 1.5
MEMORY_READ = 5.0
VISIT = 15.0  # in the search for a Kempe chain
VISIT_EDGE = 1.5
CLUSTER_VERTEX = 12
CLUSTER_EDGE = 0.6
EXCHANGE = 14
PENALTY_STEP = 28


def lane_bytes(q: int) -> int:
    """The bytes that one chain's color takes in a SIMD vector, for proper `q`-colorings.

    The color is stored as a one-bit mask or, if q > 64, as an integer.
    """
    return mask_width.py_func(q) // 8 if q <= 64 else np.min_scalar_type(q - 1).itemsize


def update_work(n: int, mean_degree: float, q: int, lanes: int = 1) -> float:
    """The estimated nanoseconds of one single-site update of one chain, in a systematic scan.

    `lanes` chains run side by side in SIMD vectors and share the cost. The number of vertices `n`
    decides which cache holds their colors.
    """
    row_bytes = lanes * lane_bytes(q) if lanes > 1 else 1 + (q > 256)
    reading = float(
        np.interp(
            math.log2(max(n, 1) * row_bytes), [19, 23, 26], [NEAR_READ, FAR_READ, MEMORY_READ]
        )
    )
    if q > 64 and lanes > 1:
        attempts = math.exp(min(mean_degree / q, 3))
        return attempts * (3.5 + 3 * reading * mean_degree / lanes)
    return ((UPDATE + row_bytes / 7) + reading * mean_degree) / lanes


def potts_update_work(
    n: int, mean_degree: float, q: int, lanes: int, metropolis: bool, uneven: bool
) -> float:
    """The estimated nanoseconds of one single-site update with soft edges or color weights.

    It is for each of the `lanes` chains that run side by side, by the heat-bath rule unless
    `metropolis`. `uneven` says that the colors have weights or the edges unequal couplings.
    """
    reading = update_work(n, mean_degree, 8, lanes)
    if metropolis and lanes == 1:
        return reading + 9 + mean_degree * (1 + uneven)
    if metropolis:
        return reading + uneven * (0.6 + 0.04 * mean_degree)
    if lanes > 1:
        return (
            reading + q * (0.17 + 0.0034 * mean_degree) + uneven * q * (0.15 + 0.025 * mean_degree)
        )
    if q > COLORS_AT_ONCE:
        return reading + 40 + 3 * mean_degree + 5 * q * (mean_degree > q)
    return reading + (4 + q / 5) * (1 + uneven) + uneven * mean_degree * q / 40


def visit_work(mean_degree: float) -> float:
    """The work, in nanoseconds, of visiting one vertex in the search for a Kempe chain."""
    return VISIT + VISIT_EDGE * mean_degree
