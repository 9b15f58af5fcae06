"""How long the command line takes to answer: its help, a small sample, and the first sample."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import report, seconds

MAP = str(Path(__file__).resolve().parents[1] / "examples" / "map.csv")
SAMPLES = {
    "the example map, q = 4": [MAP, "-q", "4"],
    "G(200, 10/n), q = 15": ["gnp:200:10", "-q", "15"],
}


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def command_seconds(arguments, cache, repeats):
    command = [sys.executable, "-m", "kempe", *arguments]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return seconds(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True),
        repeats,
        children_cpu,
    )


def main():
    for name, arguments in SAMPLES.items():
        sample = ["sample", *arguments, "--seed", "1"]
        with tempfile.TemporaryDirectory() as cache:
            report(f"First sample: {name}", command_seconds(sample, cache, 1), "s", at_most=20)
            report(f"Later samples: {name}", command_seconds(sample, cache, 3), "s", at_most=1.5)
    report("kempe --help", command_seconds(["--help"], "", 5), "s", at_most=0.3)


if __name__ == "__main__":
    main()
