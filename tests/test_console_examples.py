"""Runs each `$ kempe ...` line of the manual's console blocks, and compares what follows it.

The lines shown are standard error and then standard output, or standard output alone; `...`
stands for anything. A command shown with no output need only succeed.
"""

import doctest
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples_in(page):
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text(encoding="utf-8")):
        for example in re.split(r"(?m)^\$ ", block.replace("\\\n", " ")):
            command, _, shown = example.partition("\n")
            if command.startswith("kempe "):
                yield re.sub(r"\s+#.*", "", command), shown


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples_in(p))], ids=lambda p: p.name)
def test_console_examples(page, kempe_cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for command, shown in examples_in(page):
        out = err = ""
        for stage in command.split(" | "):
            assert stage.startswith("kempe "), "only kempe's own commands can be piped here"
            result = kempe_cli(stage.removeprefix("kempe "), stdin=out)
            out, err = result.out, err + result.err
        if shown.strip():
            matches = (
                doctest.OutputChecker().check_output(shown, s, FLAGS) for s in (err + out, out)
            )
            assert any(matches), f"$ {command}\n{err}{out[:2000]}"
        else:
            assert result.code == 0, f"$ {command}\n{err}"
