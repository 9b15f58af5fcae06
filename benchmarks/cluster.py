"""Two Dask workers against one, on a count that takes about 20 s. Needs two idle cores."""

import time

from distributed import Client, LocalCluster
from harness import report

import kempe

GRAPH = kempe.generators.gnp(10**5, 10, seed=1)
REL_ERROR = 0.025


def timed_count(workers):
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", **loopback)
    with cluster, Client(cluster) as client:
        options = {"method": "switching", "seed": 1, "threads": 1, "executor": client}
        # The workers load the compiled kernels first.
        kempe.count(kempe.generators.gnp(1000, 10, seed=1), 15, **options)
        start = time.perf_counter()
        count = kempe.count(GRAPH, 15, rel_error=REL_ERROR, budget=10, **options)
        return time.perf_counter() - start, count.interval


def main():
    (one, first), (two, second) = timed_count(1), timed_count(2)
    assert first == second
    detail = f"G(10⁵, 10/n), q = 15, ±{REL_ERROR:.1%}: {one:.1f} s, then {two:.1f} s"
    report("two Dask workers", one / two, "× one", at_least=1.7, detail=detail)


if __name__ == "__main__":
    main()
