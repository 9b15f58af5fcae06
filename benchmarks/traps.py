"""How often each method is right, refuses or is wrong on the families of tests/traps.py.

    python benchmarks/traps.py [FAMILY ...] [--seeds A:B] [--budget X] [--methods NAME ...]
        [--log-error X]

A named method turns the exact routes off, so that the statistical checks alone must hold.
"integration" counts to within --log-error.
"""

import argparse
import runpy
import time
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np

from kempe.methods.registry import names_for

TRAPS = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "traps.py"))
METHODS = "auto", "glauber", "kempe", "penalty", "switching", "annealing", "integration"


def applies(trap, task, method):
    is_known = (trap.log or trap.floor) if task == "count" else trap.event
    has_rules = "quotas" in trap.model or "rules" in trap.model
    suits = method in ("auto", "annealing") or (method == "penalty") == has_rules
    return is_known and suits and method in names_for(task)


def survey(family, asked, totals):
    start, faults = time.process_time(), []
    for seed in range(*map(int, asked.seeds.split(":"))):
        trap = family(np.random.default_rng(seed))
        for task, method in product(("count", "sample"), asked.methods):
            if applies(trap, task, method):
                options = {"log_error": asked.log_error} if method == "integration" else {}
                options |= {"method": method, "seed": seed, "budget": asked.budget}
                totals[method][said := TRAPS["verdict"](trap, task, **options)] += 1
                faults += [(task, method, seed)] * (said == "wrong")
    print(f"{family.__name__}: wrong {faults}, {time.process_time() - start:.0f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--seeds", default="0:10")
    parser.add_argument("--budget", type=float, default=1.0)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--log-error", type=float, default=1.0)
    asked, totals = parser.parse_args(), defaultdict(Counter)
    # A refusal's search for advice would take most of the time.
    with mock.patch("kempe.planning.advice._remedies", return_value=()):
        for family in TRAPS["FAMILIES"]:
            if family.__name__ in asked.families or not asked.families:
                survey(family, asked, totals)
    print("| `method` | Right | Refused | Wrong |\n| --- | --- | --- | --- |")
    for method, tally in totals.items():
        print(f"| `{method}` | {tally['right']} | {tally['refused']} | {tally['wrong']} |")
    raise SystemExit(any(tally["wrong"] for tally in totals.values()))
