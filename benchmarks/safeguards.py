"""Switch each safeguard of tests/safeguard_table.py off in turn, and name the trap that notices.

    python benchmarks/safeguards.py [WORD ...]

With words, only the safeguards whose names contain one. It fails if a trap is answered wrongly with
its safeguard on, or is not with it off.
"""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    faults = 0
    print("| Safeguard | Trap | Seed | Method | Off | On |\n| --- | --- | --- | --- | --- | --- |")
    for name, safeguard in import_module("safeguard_table").SAFEGUARDS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            off, on = safeguard.verdict(on=False), safeguard.verdict(on=True)
            faults += off != "wrong" or on == "wrong"
            cells = name, safeguard.family.__name__, safeguard.seed, safeguard.method, off, on
            print("|", *(f"{cell} |" for cell in cells), flush=True)
    sys.exit(faults > 0)
