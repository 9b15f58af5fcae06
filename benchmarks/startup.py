"""How long the command line takes to answer: its help, a small sample, and the first sample."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import report, seconds

ROOT = Path(__file__).resolve().parents[1]
MAP = str(ROOT / "examples" / "map.csv")
KEMPE = [sys.executable, "-m", "kempe"]
EXAMPLES = """
import pytest
pages = ["README.md", "docs/examples.md"]
test = "tests/test_console_examples.py::test_console_examples"
commands = [f"{test}[README.md]", f"{test}[examples.md]"]
class AsForUsers:
    def pytest_collection_finish(self):
        import kempe.kernels.interpreter
        kempe.kernels.interpreter.ENABLED = True
raise SystemExit(pytest.main(["-q", *pages, *commands], plugins=[AsForUsers()]))
"""
# A name, the arguments, and the seconds to aim at for the first run and for later ones.
SAMPLES = [
    ("the example map, q = 4", [MAP, "-q", "4"], 4, 0.6),
    ("G(200, 10/n), q = 15", ["gnp:200:10", "-q", "15"], 20, 1.5),
]


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def command_seconds(command, cache, repeats):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return seconds(
        lambda: subprocess.run(command, env=environment, cwd=ROOT, check=True, capture_output=True),
        repeats,
        children_cpu,
    )


def compiling_seconds():
    """What an empty cache adds to the examples of the README and of the worked examples."""
    command = [sys.executable, "-c", EXAMPLES]
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (command_seconds(command, cache, 1) for _ in range(2))
    return cold - warm


def main():
    for name, arguments, first, later in SAMPLES:
        sample = [*KEMPE, "sample", *arguments, "--seed", "1"]
        with tempfile.TemporaryDirectory() as cache:
            report(f"First sample: {name}", command_seconds(sample, cache, 1), "s", at_most=first)
            report(f"Later samples: {name}", command_seconds(sample, cache, 3), "s", at_most=later)
    report("Compiling for the README and the worked examples", compiling_seconds(), "s", at_most=12)
    report("kempe --help", command_seconds([*KEMPE, "--help"], "", 5), "s", at_most=0.3)


if __name__ == "__main__":
    main()
