"""Every threshold that decides whether a statistical answer passes, with its reason."""

# All conditions

# A phase with less of the weight than this cannot move a result by the default `eps`.
NEGLIGIBLE_SHARE = 0.002
# Standard errors past which a difference is not chance. Many are tested at once, so 2 is too few.
SIGNIFICANT = 3.0
# A factor below e^-3 is too rare for a short run to be sure to meet it.
COLD_COST = 3.0
# A hard edge is softened to the factor e^-12 / m, so that a clash is rare in the whole graph.
HARDNESS = 12.0

# Suspect vertices

# With fewer free colors than this beside its own, single-site updates leave a vertex frozen.
FROZEN_FREEDOM = 0.4
# So many neighbors for each color can hold a vertex to one color, whatever the cycles are.
HEAVY_DEGREE = 4
# The scaled Bethe Hessian's least eigenvalue must exceed this, since it ignores short cycles.
STABILITY_MARGIN = 0.1
# Among more colors than this, a vertex takes a given one too seldom for a few runs to show it.
MANY_COLORS = 16
# So many vertices that always agree show long-range order. Two may just share their neighbors.
LOCKED_VERTICES = 3
# A part this much more strongly coupled than the rest can order alone, unseen in the totals.
DENSITY_STEP = 1.5

# Markov chains

# A trace must last this many autocorrelation times for its estimate of them to be trusted.
TIMES_IN_A_STAGE = 16
# A row runs this much longer than τ ln(n / eps): decay slows beyond the lags that can be measured.
ROW_MARGIN = 1.5
# The slowest vertices that are traced. Each stage screens all the others anew.
TRACED_VERTICES = 256
# An outcome seen this often is no accident: a trial start's absence, or a search's best weight.
REPEATS = 4
# A class that weighted runs never drew must be left for this share of the time, or it is not rare.
TIME_AWAY = 0.85
# The sweeps of one cooling run, and the rounds that a hot or a cold start gets to converge.
RELAXATION_SWEEPS = 300

# Weighted runs

# A little over the usual 1.96, to pay for skew and for stopping when the interval is narrow.
CRITICAL_VALUE = 2.15
# The fewest runs behind a count, for their variance to be known. A tail takes twice as many.
LEAST_RUNS = 64
# The variance of ln W past which a sample variance is too low more often than not.
MOST_SPREAD = 1.0
# The weights' variance is finite only for a Pareto k below a half.
HEAVY_TAIL = 0.5
# No tail is taken to be lighter, however alike the weights seen so far.
LIGHTEST_TAIL = 0.1
# Runs should meet a rare color or clash that matters this many times, or they may all miss it.
EXPOSURE = 8

# Agreement between estimators

# Two, since one other estimator can share the blind spot.
CONFIRMATIONS = 2
# The variance of ln W past which an estimator is too noisy to confirm another.
CONFIRMING_SPREAD = 1.5
# The suspect vertices on which estimators are compared. The cells grow as its square.
COMPARED_VERTICES = 64
# A cell's upper bound allows for this many heavy runs that were not seen.
UNSEEN_RUNS = 4.0
# The odds against chance at which a cell gets fresh runs, and at which a finding is believed.
SUSPICIOUS, CONVINCING = 30, 300

# Thermodynamic integration

# A difference counts as bias by what it has beyond this many standard errors.
NOISE = 1.5
# If this many cold states all keep the hard edges, those that do not add little to ln Z.
PROPER_STATES = 256
