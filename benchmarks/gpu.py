"""Updates a second on a CUDA GPU, after checking its colorings against the CPU's."""

import time
from functools import partial

import numpy as np
from harness import report, seconds
from numba import cuda

import kempe
from kempe.generators import gnp

RULES = {
    "heat-bath": {},
    "heat-bath, beta = 1": {"beta": 1.0},
    "Metropolis, beta = 1": {"beta": 1.0, "dynamics": "metropolis"},
}
wall_seconds = partial(seconds, clock=time.perf_counter)


def chain_rates(n, chains, target):
    graph = gnp(n, 10, seed=1)
    for name, rule in RULES.items():
        gpu, cpu = (
            kempe.Chain(graph, 15, chains=chains, seed=1, device=device, **rule)
            for device in ("cuda", "cpu")
        )
        assert np.array_equal(gpu.run(2).array, cpu.run(2).array)
        rate = 50 * n * chains / wall_seconds(partial(gpu.run, 50))
        on_cpu = 5 * n * chains / wall_seconds(partial(cpu.run, 5))
        report(
            f"{chains:,} × G({n:,}, 10/n), q = 15, {name}",
            rate / 1e9,
            "billion a second",
            at_least=None if rule else target,
            detail=f"all CPU cores: {on_cpu / 1e9:.3g}",
        )


def sampling_times():
    draw = partial(kempe.sample, gnp(10**5, 10, seed=1), 40, 4096, method="glauber", seed=1)
    assert np.array_equal(draw(device="cuda").array, draw(device="cpu").array)
    gpu, cpu = (wall_seconds(partial(draw, device=device), 2) for device in ("cuda", "cpu"))
    report("4,096 samples of G(10⁵, 10/n), q = 40", gpu, "s", detail=f"all CPU cores: {cpu:.3g} s")


if __name__ == "__main__":
    print(cuda.get_current_device().name)
    chain_rates(10**7, 1, target=5)
    chain_rates(10**5, 1024, target=30)
    sampling_times()
