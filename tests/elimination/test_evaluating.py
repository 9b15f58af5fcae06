"""Threads that share out a table's states change no result."""

import threading

import numpy as np
import pytest

import kempe
from kempe import generators
from kempe.elimination import evaluating, floats

GRID = generators.grid(6, 14)


@pytest.fixture
def eager(monkeypatch):
    """Even small tables are shared. Returns the threads that filled values."""
    seen, fill = set(), floats.fill_values
    monkeypatch.setattr(evaluating, "_WAITING_WORK", 20.0)
    monkeypatch.setattr(
        floats, "fill_values", lambda *a: (seen.add(threading.get_ident()), fill(*a))
    )
    return seen


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_results_are_those_of_one_thread(eager, threads):
    def results(**options):
        count = kempe.count(GRID, 5, **options)
        rows = kempe.sample(GRID, 4, 20, beta=1.0, seed=1, method="treewidth", **options).array
        return (
            count.log,
            count.value,
            kempe.chromatic_polynomial(GRID, **options).coefficients,
            rows,
        )

    alone = results(threads=1)
    assert len(eager) == 1
    shared = results(threads=threads)
    assert len(eager) > 2
    assert shared[:3] == alone[:3]
    assert np.array_equal(shared[3], alone[3])


def test_an_error_in_one_thread_ends_them_all(eager, monkeypatch):
    def fill(sums, start, stop, *others):
        if start > 20 and not sums.code[1, evaluating.STATES]:
            raise ZeroDivisionError

    monkeypatch.setattr(floats, "fill_values", fill)
    with pytest.raises(ZeroDivisionError):
        kempe.count(GRID, 5, threads=3)
