"""What each family of vector sweep kernels gains over the scalar one. Under 1.5 it should go."""

from functools import partial
from unittest.mock import patch

from harness import report, seconds

import kempe
from kempe.chains import sites
from kempe.generators import gnp, torus

SOFT, METROPOLIS = {"beta": 1.0}, {"beta": 1.0, "dynamics": "metropolis"}
# A family, and the inputs on which it runs: the graph, q and the keywords of `Chain`.
RANDOM, TORUS = gnp(10**5, 10, seed=1), torus(300, 300)
FAMILIES = {
    "Lanes of chains": [(RANDOM, 15, {"chains": 64})],
    "Lanes of chains, q > 64": [(RANDOM, 100, {"chains": 64})],
    "Lanes of chains, soft": [(RANDOM, 15, rule | {"chains": 64}) for rule in (SOFT, METROPOLIS)],
    "Lanes of vertices": [
        (graph, q, rule)
        for graph, q in ((RANDOM, 15), (TORUS, 5))
        for rule in ({}, SOFT, METROPOLIS)
    ],
}


def sweep_seconds(graph, q, options):
    chain = kempe.Chain(graph, q, seed=1, threads=1, **options).run(1)
    return seconds(partial(chain.run, 4), 5)


def gain(*job):
    with patch.object(sites.Glauber, "__init__", _scalar_init):
        scalar = sweep_seconds(*job)
    return scalar / sweep_seconds(*job)


def _scalar_init(self, *arguments, _init=sites.Glauber.__init__, **options):
    _init(self, *arguments, **options, use_lanes=False)


if __name__ == "__main__":
    for name, jobs in FAMILIES.items():
        gains = [gain(*job) for job in jobs]
        report(name, max(gains), "× at best", at_least=1.5, detail=f"at worst {min(gains):.2g}×")
