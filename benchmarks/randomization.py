"""The level of the randomization test on a 6 × 8 trial with correlated plots, and its speed.

The varieties have no effect, so each test should reject 5% of the simulated trials.
"""

import sys
import time

import numpy as np
from scipy import stats

import kempe
from kempe.randomization import one_way_f, randomization_test

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
DRAWS = 199

field, rng = kempe.generators.grid(6, 8, diagonals=True), np.random.default_rng(1)
layouts = kempe.sample(field, 8, 20_000, quotas="equal", eps=0.001, seed=1, threads=1)

start, outcomes = time.process_time(), dict(enumerate(rng.normal(size=48)))
test = randomization_test(field, 8, layouts[0], outcomes, quotas="equal", seed=1, threads=1)
print(f"9,999 draws: {time.process_time() - start:.2f} s of CPU, {test.guarantee.level}")

# Each trial takes its layout and its further draws from one pool, to save planning each anew.
steps = np.abs(field.positions[:, None] - field.positions).sum(axis=2)
print(f"Share of {TRIALS:,} trials rejected at 5%, ± {1.96 * (0.05 * 0.95 / TRIALS) ** 0.5:.1%}")
print("neighbors' correlation  randomization test  F table")
for correlation in (0, 0.5, 0.8):
    rejected = np.zeros(2)
    for soil in rng.multivariate_normal(np.zeros(48), correlation**steps, TRIALS):
        f = one_way_f(layouts.array[rng.choice(len(layouts), 1 + DRAWS, replace=False)], soil)
        rejected += np.array([np.mean(f >= f[0]), stats.f.sf(f[0], 7, 40)]) <= 0.05
    print(f"{correlation:22}  {rejected[0] / TRIALS:18.1%}  {rejected[1] / TRIALS:7.1%}")
