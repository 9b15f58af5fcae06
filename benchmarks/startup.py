"""How long the README's jobs take from an empty cache of kernels, and later. CPU time."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import report, seconds

ROOT = Path(__file__).resolve().parents[1]
CONTROLS = (
    "sample plate:96:diagonals -q blank,positive,A,B,C,D,E,F,G,H --quotas equal "
    "--fixed examples/controls.csv --fixed-may-touch --reserve-fixed"
)


def readme_jobs():
    first_block = (ROOT / "README.md").read_text("utf-8").split("```console")[1].split("```")[0]
    return re.findall(r"(?m)^\$ kempe (.*?) *(?:#.*)?$", first_block)


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def command_seconds(line, cache, repeats=1):
    command = [sys.executable, "-m", "kempe", *shlex.split(line)]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return seconds(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True),
        repeats,
        children_cpu,
    )


def main():
    compiling = command_seconds("compile", "filled")
    for number, job in enumerate([*readme_jobs(), CONTROLS]):
        line, cache = f"{job} --seed 1", f"empty-{number}"
        first, later = command_seconds(line, cache), command_seconds(line, cache, 2)
        detail = (
            f"later {later:.2g} s; after `kempe compile` {command_seconds(line, 'filled'):.2g} s"
        )
        report(job, first, "s", at_most=4, detail=detail)
    report("kempe compile", compiling, "s")
    report("kempe --help", command_seconds("--help", "", 5), "s", at_most=0.3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        os.chdir(folder)
        main()
        os.chdir(ROOT)
