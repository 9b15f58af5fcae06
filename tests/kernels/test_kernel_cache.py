"""Saved kernels never change a result or stop a run."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import FunctionType

import numba
import pytest

from kempe.kernels import cache, numba_internals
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
    cache.warn_once.cache_clear()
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
    cache.say_compiling.cache_clear()
    run(start())
    assert capsys.readouterr().err.count("compiling") == terminal
    cache.say_compiling.cache_clear()
    run(start())
    assert not capsys.readouterr().err


def test_a_read_only_cache_is_read(monkeypatch):
    run(start())

    def refuse(*_, **__):
        raise OSError("read-only file system")

    for writing in ("makedirs", "replace", "open"):
        monkeypatch.setattr(os, writing, refuse)
    assert run(start()) == ((14, 21), 2)


def test_what_a_read_only_folder_lacks_goes_to_the_next(folder, monkeypatch):
    first, second = folder / "package", folder / "user"
    monkeypatch.setattr(numba_internals, "cache_folders", lambda: [first, second])
    assert start()(7, constant(2)) == 14
    write = cache._write_whole
    monkeypatch.setattr(
        cache,
        "_write_whole",
        lambda path, code: write(path if second in path.parents else first, code),
    )
    assert run(start()) == ((14, 21), 1)
    assert run(start()) == ((14, 21), 2)
    assert [len(list(each.iterdir())) for each in (first, second)] == [1, 1]


def test_ctrl_c_in_a_callback_of_the_compiler_is_not_lost(monkeypatch):
    class Interrupting:
        """LLVM's callback sets this attribute when it has made the machine code."""

        def __get__(self, *_):
            return False

        def __set__(self, _, compiled):
            if compiled:
                signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(numba_internals._KernelLibrary, "_compiled", Interrupting(), raising=False)
    with pytest.raises(KeyboardInterrupt):
        start()(7, constant(2))
    assert not cache.COMPILING.is_set()


CHAIN = """
import kempe
print(kempe.Chain([(0, 1), (1, 2)], 5, start=[0, 1, 2], seed=1).run(9).array)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "said"),
    [
        ("import os; os.environ['NUMBA_DISABLE_JIT'] = '1'", "NUMBA_DISABLE_JIT"),
        ("import numba; del numba.core.compiler.CompileResult._rebuild", "cannot save"),
    ],
    ids=["numba is disabled", "a private name has moved"],
)
def test_chains_run_whatever_the_state_of_numba(before, said, folder, capsys):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "empty")}
    command = [sys.executable, "-c", before + CHAIN]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    exec(CHAIN)
    assert (result.stdout, result.stderr.count(said)) == (capsys.readouterr().out, 1), result.stderr
