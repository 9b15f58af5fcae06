"""Bad input, interruptions, and what the terminal shows meanwhile."""

import io
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

import kempe
from kempe.cli import terminal
from kempe.kernels.cache import COMPILING

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs signals and pipes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kept.csv").write_text("a,b\nb,c\n")


def assert_untouched():
    assert os.listdir() == ["kept.csv"]
    assert Path("kept.csv").read_text() == "a,b\nb,c\n"


@pytest.mark.parametrize(
    ("line", "code", "complaint"),
    [
        ("sample missing.col -q 3", 2, "cannot read missing.col"),
        ("sample gird:3x3 -q 3", 2, "did you mean 'grid'"),
        ("sample grid -q 3", 2, "grid:ROWS:COLUMNS"),
        ("sample gnp:1e12:3 -q 3", 2, "at most 100,000,000"),
        ("sample path:3 -q 3 --format csv", 2, "--format does not apply to the generator path:3"),
        ("sample path:3 -q -1", 2, "at least 0"),
        ("sample path:3 -q 1e30", 2, "at most"),
        ("sample path:3 -q inf", 2, "whole number"),
        ("sample path:3 -q four", 2, "whole number, or names"),
        ("sample path:3 -q 1,000", 2, "write 1000 for the number"),
        ("sample path:3 -q a,,b", 2, "empty name"),
        ("sample path:3 -q a,b,a", 2, "named twice"),
        ("sample path:3 -q 3 -n -1", 2, "at least 0"),
        ("sample path:3 -q 3 --seed -1", 2, "at least 0"),
        ("sample path:3 -q 3 --threads 0", 2, "at least 1"),
        ("sample path:3 -q 3 --distance 0", 2, "at least 1"),
        ("sample path:3 -q 3 --eps nan", 2, "eps"),
        ("sample path:3 -q 3 --method best", 2, "must be one of"),
        ("sample path:3 -q 3 --device tpu", 2, "must be one of"),
        ("sample path:3 -q 3 --positions kept.csv", 2, "is for --plot"),
        ("sample star:100000 -q 3 --edges", 2, "the limit is"),
        ("check tree:5 kept.csv", 2, "give the --seed"),
        ("check path:3 kept.csv --fixed kept.csv", 2, "give the colors with -q"),
        ("sample path:3 -q 3 --quota equal", 2, "--quotas"),
        ("sample path:3", 2, "Missing option"),
        ("check - -", 2, "cannot both"),
        ("sample path:3 -q 3 --fixed a.csv --fixed b.csv", 2, "--fixed is given 2 times"),
        ("sample kept.csv -q 3 --header --no-header", 2, "given 2 times"),
        ("sample grid:2x2 -q 3 --layout - --cells", 2, "with --layout, give -o"),
        ("sample grid:2x2 -q 3 --layout - --output-format tsv", 2, "with --layout, give -o"),
        ("sample kept.csv -q 3 --index all", 2, "is for count, color and polynomial"),
        ("count path:3 -q 3 --rel-error 1e-300 --method switching", 4, "gave up"),
        ("list path:3 -q 3 --threads 0", 2, "at least 1"),
        ("sample complete:4 -q 3 -o kept.csv", 3, "no coloring"),
        ("sample path:3 -q 0", 3, "no coloring"),
        ("marginals complete:4 -q 3 -o kept.csv", 3, "no coloring"),
        ("sample regular:300:8 -q 10 --require exact --budget 0.001 -o kept.csv", 4, "gave up"),
        ("sample regular:300:8 -q 13 --require exact", 4, "--require "),
    ],
)
def test_a_failure_is_one_last_line_and_an_exit_code(kempe_cli, line, code, complaint):
    result = kempe_cli(line)
    assert (result.code, result.out) == (code, "")
    assert complaint in result.err.splitlines()[-1]
    assert_untouched()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("-o nowhere/rows.csv", "there is no folder"),
        ("-o .", "not a folder"),
        ("-o rows.docx", "the formats are"),
        ("--output-format docx", "the formats are"),
        ("-o ./kept.csv", "overwrite the input kept.csv"),
        ("--plot picture.doc", "the suffixes are"),
        ("--plot nowhere/picture.png", "there is no folder"),
        ("--plot picture.png", "pip install matplotlib"),
        ("--fixed c.csv -o c.csv", "overwrite the input c.csv"),
        ("--quotas b.xlsx#Seats -o b.xlsx", "overwrite the input b.xlsx"),
        ("--lists c.csv::1,2 --layout c.csv", "overwrite the input c.csv"),
        ("--weights c.csv --layout c.csv", "overwrite the input c.csv"),
        ("--decomposition c.txt -o c.txt", "overwrite the input c.txt"),
        ("--output-format csv -o x.png --plot x.png", "another output"),
    ],
)
def test_bad_outputs_fail_before_the_graph_is_read(kempe_cli, monkeypatch, options, complaint):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = kempe_cli(f"sample kept.csv -q 3 {options}")
    (line,) = result.err.splitlines()
    assert result.code == 2
    assert complaint in line


def test_running_out_of_memory_while_writing_leaves_the_old_file(kempe_cli, monkeypatch):
    rows = kempe.stream([(0, 1)], 3, 3)
    (batch,) = rows

    def batches():
        yield batch[:1]
        yield batch[1:2]
        assert len(os.listdir()) == 2
        raise MemoryError

    monkeypatch.setattr(kempe, "stream", lambda *_, **__: replace(rows, batches=batches()))
    assert kempe_cli("sample path:2 -q 3 -n 3 -o kept.csv").code == 4
    assert_untouched()


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *arguments], text=True, **pipes)


@posix_only
def test_ctrl_c_does_not_wait_for_a_library_call():
    # The sum holds the interpreter's lock for years, so no handler in Python could run.
    program = (
        "import signal, kempe.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "kempe.stream = lambda *_, **__: print(flush=True) or sum(range(10**18))\n"
        "kempe.cli.main('sample path:2 -q 3 -o kept.csv'.split())"
    )
    with start("-c", program) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert_untouched()


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_writing_leaves_the_old_file(name):
    number = getattr(signal, name)
    # A shell makes a background job ignore some signals.
    program = (
        f"import signal, kempe.cli; signal.signal(signal.{name}, signal.SIG_DFL)\n"
        "kempe.cli.main('sample path:9 -q 3 -n 1e9 --threads 1 -o kept.csv'.split())"
    )
    with start("-c", program) as process:
        try:
            while len(os.listdir()) == 1 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(number)
            assert process.wait(60) == -number
        finally:
            process.kill()
    assert_untouched()


@posix_only
@pytest.mark.slow
def test_a_closed_pipe_ends_an_endless_run_quietly():
    with start("-m", "kempe", "sample", "path:9", "-q", "3", "-n", str(10**12)) as process:
        try:
            assert process.stdout.readline() == "sample,vertex,color\n"
            process.stdout.close()
            assert process.wait(120) == 141
        finally:
            process.kill()
        assert process.stderr.read().splitlines()[-1].startswith("guarantee")


def test_help_imports_nothing_heavy():
    with start("-X", "importtime", "-m", "kempe", "--help") as process:
        page, imports = process.communicate()
    assert "sample" in page
    assert "click" in imports
    assert "numpy" not in imports


def test_the_bar_shows_only_on_a_terminal(monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(terminal, "BAR_DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress_bar() as bar:
        assert bar is None
    screen.isatty = lambda: True
    with terminal.progress_bar() as bar:
        bar.timer.join()
        bar.begin("[sampling]", 8)
        bar.advance(2)
        with monkeypatch.context() as patch:
            patch.setattr(COMPILING, "is_set", lambda: True)
            bar.display.refresh()
    assert "compiling" in screen.getvalue()
    assert "[sampling]" in screen.getvalue()
    assert "25%" in screen.getvalue()
