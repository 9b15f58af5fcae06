"""Filling the cache of compiled kernels, by running a small job of each common kind."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from kempe.errors import KempeError
from kempe.kernels.chains.scans import sweep
from kempe.runtime import Progress, Runtime, make_runtime

# numba compiles on one core, so each job gets a process. The slowest come first.
_JOBS = (
    "count(grid(9, 9), 4); sample(grid(9, 9), 4, 9); chromatic_polynomial(grid(5, 5))",
    "marginals(grid(7, 7), 4, fixed={0: 0}); count(grid(7, 7), 3, beta=1)",
    "for q in (8, 15, 30): sample(gnp(6000, q / 2, seed=1), q, 64); sample(torus(30, 30), q)",
    "count(gnp(200, 10, seed=1), 15); count(gnp(60, 12, seed=1), 8, method='annealing')",
    "count(torus(32, 32), 3, beta=2, log_error=1); sample(torus(32, 32), 3, beta=1)",
    "for rows in (6, 16): sample(grid(rows, 8, diagonals=True), 8, quotas='equal')",
    "sample(grid(8, 12, diagonals=True), 8, quotas='equal', balance=['row', 'column'])",
    "sample(empty(96), 4, quotas='equal', together={v: v * 3 // 4 for v in range(96)},"
    " balance=[{v: v * 3 // 4 % k for v in range(96)} for k in (2, 3, 5)])",
    "sample(empty(200), 4, quotas='equal', max_run=2); sample(rook(20), 20)",
    "color(gnp(60, 20, seed=1), budget=0.1); color(gnp(60, 8, seed=1), 9, spread=[1], budget=0.1)",
    "sample(delaunay(300, seed=1), 6); sample(grid(40, 40), 13)",
    "for q in (8, 15, 30): Chain(grid(80, 80), q).run(1); Chain(grid(9, 9), q, beta=1).run(1)",
)
_PREAMBLE = """
from functools import partial
from kempe import *
from kempe.generators import *
from kempe.kernels import interpreter
interpreter.ENABLED = False
sample, count, color = (partial(call, seed=1, threads=1) for call in (sample, count, color))
"""


def _run_job(job: str, runtime: Runtime) -> None:
    done = subprocess.run([sys.executable, "-c", _PREAMBLE + job], capture_output=True, text=True)
    if done.returncode:
        raise KempeError(f"compiling failed in `{job}`: {done.stderr.strip()[-500:]}")
    runtime.advance(1)


def _writable_folder() -> Path:
    for folder in sweep.native.files.folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    raise KempeError("compiled code cannot be saved: set NUMBA_CACHE_DIR to a writable folder")


def compile_kernels(threads: int | None = None, progress: Progress | None = None) -> Path:
    """Compile the kernels of the common jobs on `threads` cores, and return the cache's folder."""
    runtime, folder = make_runtime(threads, progress=progress), _writable_folder()
    runtime.begin("compiling", len(_JOBS))
    list(runtime.map_locally(_run_job, _JOBS))
    return folder
