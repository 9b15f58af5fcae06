"""Heat-bath updates a second on a CUDA GPU, after checking its colorings against the CPU's."""

import time

import numpy as np
from harness import report, seconds

import kempe
from kempe.generators import gnp

for n, chains, target in ((10**7, 1, 5), (10**5, 1024, 30)):
    graph = gnp(n, 10, seed=1)
    gpu, cpu = (kempe.Chain(graph, 15, chains=chains, seed=1, device=d) for d in ("cuda", "cpu"))
    assert np.array_equal(gpu.run(2).array, cpu.run(2).array)
    rate = 50 * n * chains / seconds(lambda gpu=gpu: gpu.run(50), clock=time.perf_counter)
    report(f"{chains:,} × G({n:,}, 10/n), q = 15", rate / 1e9, "billion a second", at_least=target)
