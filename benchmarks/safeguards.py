"""Switch each safeguard of tests/safeguard_table.py off in turn, and name the trap that notices.

    python benchmarks/safeguards.py [WORD ...]

With words, only the safeguards whose names contain one. It fails if no seed of a trap is answered
wrongly with its safeguard off, or if that seed is with it on.
"""

import sys
import time
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    faults = 0
    print("| Safeguard | Trap | Method | Wrong seed when off | When on | Seconds |")
    print("| --- " * 6 + "|")
    for name, safeguard in import_module("safeguard_table").SAFEGUARDS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            start, seed = time.process_time(), safeguard.noticing_seed()
            on = None if seed is None else safeguard.verdict(seed, on=True)
            faults += on in (None, "wrong")
            took = f"{time.process_time() - start:.1f}"
            cells = name, safeguard.family.__name__, safeguard.method, seed, on, took
            print("|", *(f"{cell} |" for cell in cells), flush=True)
    sys.exit(faults > 0)
