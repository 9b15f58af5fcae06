"""The short compiler pipeline gives what numba's own does, and what Python does."""

import math
from types import FunctionType

import numba
import numpy as np
import pytest

from kempe.kernels import numba_internals
from kempe.kernels.jit import kernel


def tricky(cube, strided, flags, small, out):
    """Indices from the end and of several types, extrema, and values carried around loops."""
    previous = 0
    for row in range(-cube.shape[0], cube.shape[0]):
        if row % 2:
            carried = cube[row, small[row], -1] + strided[row] + cube[row][1, np.uint64(2)]
        out[0] += carried * previous
        previous, flags[row] = row, row % 2 == 0
        cube[row, -2, small[-1]] = 7.5 + flags[row // 2]
    out[1], out[2] = max(small[0], -1, small.size), min(np.int64(small[1]) - 3, 0.5)
    out[3], out[4] = max(1.5, math.nan, 2.5), min(math.nan, 1.0)
    return cube.size + len(strided)


def outcome(function):
    cube = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    small, flags, out = np.array([2, 0, 3], np.uint8), np.zeros(3, bool), np.zeros(5)
    result = function(cube, np.arange(9.0)[::3], flags, small, out)
    return result, cube.tobytes(), flags.tobytes(), out.tobytes()


@pytest.mark.parametrize("last_tested", [(0, 0), (99, 0)], ids=["numba's own", "short"])
def test_a_kernel_computes_what_python_does(last_tested, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba_internals, "_LAST_TESTED", last_tested)
    function = FunctionType(tricky.__code__, globals())
    function.__module__ = "kempe.kernels.rng"
    compiled = kernel(function)
    assert outcome(compiled) == outcome(tricky)
    (result,) = compiled.native.overloads.values()
    assert ("kempe" in result.metadata["pipeline_times"]) == (last_tested > (0, 0))
