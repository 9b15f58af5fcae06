"""The flags of a variant: an integer for each value of which a sweep kernel is compiled apart.

A variant is the sum of some of the flags below, the width of a bit mask of colors, and `LANE` times
the number of SIMD lanes. No lanes means scalar code. All variants of a dynamics give the same
sequence of colorings.
"""

METROPOLIS = 1
# Every edge is hard and there are no weights.
UNIFORM = 2
# There are weights, or unequal couplings.
UNEVEN = 4
# The bits that hold the width: `mask_width(q)`, WIDE if q > 64, or 0 if the code suits any q.
WIDTH, WIDE = 8 | 16 | 32 | 64 | 128, 128
# The lanes hold vertices of an independent set in one chain, and not one vertex in many chains.
BY_SETS = 256
LANE = 512
