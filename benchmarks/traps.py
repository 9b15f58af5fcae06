"""How often each method is right, refuses or is wrong on the families of tests/traps.py.

    python benchmarks/traps.py [FAMILY ...] [--seeds A:B] [--budget X] [--methods NAME ...]
        [--log-error X]

A named method turns the exact routes off, so that the statistical checks alone must hold.
"integration" needs --log-error, which leaves out the samples.
"""

import argparse
import runpy
import time
from collections import Counter
from pathlib import Path

import numpy as np

from kempe.methods.registry import names_for

TRAPS = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "traps.py"))


def survey(family, task, method, seeds, **options):
    start, verdicts = time.process_time(), {}
    for seed in seeds:
        trap = family(np.random.default_rng(seed))
        if not (trap.log or trap.floor if task == "count" else trap.event):
            return
        verdicts[seed] = TRAPS["verdict"](trap, task, method=method, seed=seed, **options)
    tally, wrong = (
        Counter(verdicts.values()),
        [s for s, said in verdicts.items() if said == "wrong"],
    )
    cells = [family.__name__, task, method, tally["right"], tally["refused"], wrong or 0]
    print(
        "|", *(f"{cell} |" for cell in cells), f"{time.process_time() - start:.0f} s |", flush=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--seeds", default="0:10")
    parser.add_argument("--budget", type=float, default=1.0)
    parser.add_argument(
        "--methods", nargs="+", default=["auto", "glauber", "kempe", "switching", "annealing"]
    )
    parser.add_argument("--log-error", type=float)
    asked = parser.parse_args()
    seeds = range(*map(int, asked.seeds.split(":")))
    counting = {"log_error": asked.log_error} if asked.log_error else {}
    tasks = ["count"] if counting else ["count", "sample"]
    for family in TRAPS["FAMILIES"]:
        if family.__name__ in asked.families or not asked.families:
            for task, method in ((t, m) for t in tasks for m in asked.methods):
                if method in names_for(task):
                    survey(family, task, method, seeds, budget=asked.budget, **counting)
