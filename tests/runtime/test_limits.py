"""The machine's limits, as the runtime sees them."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import proclimits
import pytest

from kempe.errors import BudgetError, InputError
from kempe.runtime import limits, make_runtime


@pytest.fixture(autouse=True)
def unremembered(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", limits.usable_memory.__wrapped__)
    limits.usable_cores.cache_clear()
    yield
    limits.usable_cores.cache_clear()


@pytest.mark.parametrize(("quota", "threads"), [(None, 8), (0.5, 1), (2.5, 3), (64, 8)])
def test_a_cpu_quota_limits_the_default_threads(quota, threads, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    assert (make_runtime().threads, make_runtime(5).threads) == (threads, 5)


def test_a_group_s_memory_limit_is_seen(monkeypatch):
    assert 2**27 < limits.usable_memory() <= proclimits.get_machine_memory_bytes()
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=12345))
    assert limits.usable_memory() == 12345


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no ulimit")
def test_an_address_space_limit_is_seen(monkeypatch):
    import resource

    def getrlimit(kind):
        return 54321 if kind == resource.RLIMIT_AS else resource.RLIM_INFINITY, -1

    monkeypatch.setattr(resource, "getrlimit", getrlimit)
    assert limits.usable_memory() == 54321


def test_running_out_of_memory_is_a_budget_error_each_time():
    allocate = limits.memory_as_budget()(lambda size: np.empty(size, np.uint8).size)
    for _ in range(2):
        with pytest.raises(BudgetError, match="out of memory: Unable to allocate"):
            allocate(2**62)
        assert allocate(3) == 3


def test_a_numpy_too_new_for_the_gpu_is_a_clear_error(monkeypatch):
    pytest.importorskip("numba_cuda")
    monkeypatch.setattr("numba.cuda.is_available", lambda: True)
    monkeypatch.delattr(np, "row_stack", raising=False)
    with pytest.raises(InputError, match=r"NumPy below 2\.5"):
        make_runtime(device="cuda")
