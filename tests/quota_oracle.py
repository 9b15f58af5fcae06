"""Brute force under quotas. Nothing here imports kempe."""

import math
from dataclasses import asdict, dataclass, field

import numpy as np
from potts_oracle import Potts, random_potts


@dataclass(frozen=True)
class Quoted(Potts):
    """`quotas` is {color: (low, high)}, and `loads` is {vertex: load}."""

    quotas: dict = field(default_factory=dict)
    loads: dict = field(default_factory=dict)

    @property
    def model(self):
        return {**super().model, "quotas": self.quotas, "loads": self.loads}

    def log_weights(self, rows):
        logs = super().log_weights(rows)
        loads = np.array([self.loads.get(v, 1) for v in range(self.n)])
        for color, (low, high) in self.quotas.items():
            sums = (np.asarray(rows) == color) @ loads
            logs[(sums < low) | (sums > high)] = -math.inf
        return logs


def random_quoted(seed, quotas, n=7, q=4, **options):
    """`quotas` is "exact", "equal", "ranged" or "loaded". It may have no state."""
    base, rng = random_potts(seed, n, q, **options), np.random.default_rng([seed, 1])
    loads = dict(enumerate(rng.integers(0, 4, n).tolist())) if quotas == "loaded" else {}
    sizes = np.bincount(rng.permutation(n) % q, [loads.get(v, 1) for v in range(n)], q).astype(int)
    slack = rng.integers(0, 3, (q, 2)) * (quotas != "exact")
    bounds = {
        c: (max(int(sizes[c] - slack[c, 0]), 0), int(sizes[c] + slack[c, 1])) for c in range(q)
    }
    if quotas == "equal":
        bounds = dict.fromkeys(range(q), (n // q, -(-n // q)))
    elif quotas != "exact":
        del bounds[q - 1]
    return Quoted(**asdict(base), quotas=bounds, loads=loads)
