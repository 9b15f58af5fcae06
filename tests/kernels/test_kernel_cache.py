"""Saved kernels never change a result or stop a run."""

import os
from pathlib import Path
from types import FunctionType

import numba
import pytest

from kempe.kernels import cache
from kempe.kernels.jit import constant, kernel


def scaled(value, factor):
    return value * factor


def start():
    """The kernel as a new process would have it."""
    function = FunctionType(scaled.__code__, globals())
    function.__module__ = "kempe.kernels.rng"
    return kernel(function)


def run(compiled):
    """The results of two specializations, and how many of them came from disk."""
    results = compiled(7, constant(2)), compiled(7, constant(3))
    return results, compiled.native.stats.cache_hits.total()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    cache._say_unsaved.cache_clear()
    return tmp_path


def test_a_second_run_compiles_nothing():
    assert run(start()) == ((14, 21), 0)
    assert run(start()) == ((14, 21), 2)


def test_a_run_in_the_middle_of_another_one_s_write(monkeypatch):
    rename = os.replace

    def interrupted(*paths):
        monkeypatch.setattr(os, "replace", rename)
        assert start()(7, constant(3)) == 21
        rename(*paths)

    monkeypatch.setattr(os, "replace", interrupted)
    assert start()(7, constant(2)) == 14
    assert run(start()) == ((14, 21), 2)


def flipped(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda first, second: (second, first),
        lambda first, second: (b"", second[:-9]),
        lambda first, second: (flipped(first), bytes(len(second))),
    ],
    ids=["swapped", "cut short", "changed"],
)
def test_damaged_files_are_compiled_again_and_replaced(folder, damage):
    run(start())
    files = sorted(folder.rglob("*.kernel"))
    for file, content in zip(files, damage(*map(Path.read_bytes, files)), strict=True):
        file.write_bytes(content)
    assert run(start()) == ((14, 21), 0)
    assert run(start()) == ((14, 21), 2)


def test_bounds_checks_get_code_of_their_own(monkeypatch):
    run(start())
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert run(start()) == ((14, 21), 0)


@pytest.mark.parametrize("failing", ["makedirs", "replace"])
def test_nowhere_to_write_costs_only_time(failing, folder, monkeypatch, caplog):
    def refuse(*_, **__):
        raise OSError("read-only file system")

    monkeypatch.setattr(os, failing, refuse)
    assert run(start()) == ((14, 21), 0)
    assert ["NUMBA_CACHE_DIR" in message for message in caplog.messages] == [True]
    assert not any(path.is_file() for path in folder.rglob("*"))


@pytest.mark.parametrize("terminal", [False, True])
def test_compiling_is_announced_once_in_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    cache._say_compiling.cache_clear()
    run(start())
    assert capsys.readouterr().err.count("compiling") == terminal
    cache._say_compiling.cache_clear()
    run(start())
    assert not capsys.readouterr().err
