"""Checking the user's threads, device and executor."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from kempe.arguments import one_of, whole_number
from kempe.errors import InputError
from kempe.runtime.executors import check_executor
from kempe.runtime.limits import usable_cores
from kempe.runtime.running import Runtime
from kempe.runtime.work import Progress


def make_runtime(
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    progress: Progress | None = None,
) -> Runtime:
    """Check the user's `threads`, `device` and `executor`, and return a `Runtime` with them.

    `threads=None` uses every core that the process may.
    """
    threads = usable_cores() if threads is None else threads
    check_executor(executor)
    # With an executor the GPUs are the workers', which this process cannot see.
    if one_of("device", device, ("cpu", "cuda")) == "cuda" and executor is None:
        _check_gpu()
    return Runtime(whole_number("threads", threads, 1, 4096), device, executor, progress)


def _check_gpu() -> None:
    try:
        from numba import cuda

        available = cuda.is_available()
    except ImportError:
        available = False
    if not available:
        raise InputError(
            "device 'cuda' needs an NVIDIA GPU and its driver, and none was found; it also needs "
            "kempe's cuda extra: pip install '.[cuda]' in the checkout"
        )
    if find_spec("numba_cuda") and not hasattr(np, "row_stack"):
        raise InputError(
            f"device 'cuda' needs NumPy below 2.5, not {np.__version__}, since numba-cuda calls "
            "numpy.row_stack. kempe's cuda extra has one: pip install '.[cuda]' in the checkout"
        )
