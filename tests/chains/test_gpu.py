"""The GPU against the CPU: on a real one if there is one, and on numba's simulator."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numba import config, cuda
from potts_oracle import random_potts

import kempe
from kempe.chains.layout import layout_of
from kempe.chains.sites import Glauber
from kempe.generators import cycle, gnp
from kempe.io.problems import as_problem
from kempe.kernels.chains.potts_updates import Factors
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.runtime import Runtime

needs_gpu = pytest.mark.skipif(not cuda.is_available(), reason="no GPU")


@needs_gpu
@pytest.mark.parametrize("dynamics", ["heat-bath", "metropolis"])
@pytest.mark.parametrize(("q", "chains"), [(7, 1), (15, 6), (300, 2)])
@pytest.mark.parametrize("with_lists", [False, True])
def test_device_chains_match_the_cpu(dynamics, q, chains, with_lists):
    graph = gnp(14, 4, seed=1)
    lists = {v: range(v % 3, q) for v in range(graph.n)} if with_lists else None
    options = {"lists": lists, "dynamics": dynamics, "chains": chains, "seed": 2}
    cpu, gpu = (kempe.Chain(graph, q, device=device, **options) for device in ("cpu", "cuda"))
    start = cpu.array
    for steps in (5, 30):
        assert np.array_equal(gpu.run(steps=steps).array, cpu.run(steps=steps).array)
    assert not np.array_equal(cpu.array, start)


@needs_gpu
@pytest.mark.parametrize("dynamics", ["heat-bath", "metropolis"])
@pytest.mark.parametrize(("q", "uneven"), [(4, False), (4, True), (70, True)])
def test_device_chains_match_the_cpu_at_any_temperature(dynamics, q, uneven):
    case = random_potts(1, n=9, q=q)
    model = case.model if uneven else {"beta": 0.9}
    options = {"dynamics": dynamics, "chains": 3 if config.ENABLE_CUDASIM else 3000, "seed": 2}
    cpu, gpu = (
        kempe.Chain(kempe.Graph(case.n, case.edges), q, device=device, **options, **model)
        for device in ("cpu", "cuda")
    )
    start = cpu.array
    for beta in (0.9, 0.0, 1000.0):
        cpu.beta = gpu.beta = beta
        assert np.array_equal(gpu.record(2)["energy"], cpu.record(2)["energy"])
        assert np.array_equal(gpu.array, cpu.array)
    assert not np.array_equal(cpu.array, start)


@needs_gpu
def test_device_engines_share_their_graph_and_can_resample():
    from kempe.chains.gpu import GpuGlauber

    layout = layout_of(as_problem(gnp(14, 4, seed=1), 3, beta=1.0))
    arguments = layout, np.zeros((1, 14), np.uint8), 4, np.uint64(1)
    cpu, gpu = Glauber(*arguments), GpuGlauber(*arguments, False)
    assert GpuGlauber(*arguments, True)._device is gpu._device
    for chains in (cpu, gpu):
        chains.advance(14, Runtime())
        chains.select([3, 3, 0, 1])
        chains.cluster_step(Runtime())
        chains.advance(14, Runtime())
    assert np.array_equal(gpu.read(), cpu.read())


@needs_gpu
@pytest.mark.parametrize(("q", "level"), [(9, "proved"), (4, "diagnosed")])
def test_device_samples_match_the_cpu(q, level, monkeypatch):
    from kempe.chains.gpu import GpuGlauber

    engines, read = {}, GpuGlauber.read

    def recorded_read(self, *vertices):
        engines[id(self)] = self
        return read(self, *vertices)

    monkeypatch.setattr(GpuGlauber, "read", recorded_read)
    cpu, gpu = (
        kempe.sample(cycle(7), q, 3, method="glauber", seed=1, device=device)
        for device in ("cpu", "cuda")
    )
    *pilots, rows = engines.values()
    assert (gpu.guarantee.level, rows.chains, bool(pilots)) == (level, 3, level == "diagnosed")
    assert np.array_equal(gpu.array, cpu.array)


@pytest.mark.slow
def test_on_the_simulator():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "test_device"]
    environment = {**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "21 passed" in result.stdout, result.stdout + result.stderr


@pytest.mark.skipif(cuda.is_available(), reason="there is a GPU")
@pytest.mark.parametrize("function", [kempe.Chain, kempe.sample])
def test_a_missing_gpu_is_a_clear_error(function):
    with pytest.raises(kempe.InputError, match="needs an NVIDIA GPU"):
        function([(0, 1)], 3, device="cuda")


@pytest.mark.parametrize(("color_type", "uniform"), [("uint8", False), ("uint16", True)])
def test_the_kernel_compiles_for_an_h100(color_type, uniform, monkeypatch):
    """The compiler needs no GPU, only to be told which one to aim at."""
    pytest.importorskip("numba_cuda")
    from numba import types

    from kempe.kernels.chains.cuda import SET_KERNELS, gather_colorings, spread_colorings

    h100 = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    rows, whole = types.uint32[::1], types.int64
    state = getattr(types, color_type)[:, ::1]
    problem = types.NamedTuple((rows, rows, types.uint64[:, ::1], whole), ProblemArrays)
    real = types.float64
    factors = types.NamedTuple((real, real[::1], real[:, ::1]), Factors)
    signature = problem, factors, types.boolean, state, types.uint64[::1], whole, whole, whole
    ptx, _ = cuda.compile_ptx(SET_KERNELS[uniform].py_func, signature, cc=(9, 0))
    assert "popc" in ptx
    assert ".extern .func" not in ptx
    for copying in (spread_colorings, gather_colorings):
        assert "st.global" in cuda.compile_ptx(copying.py_func, (state, rows, state), cc=(9, 0))[0]
