"""What the default `sample` does on each graph in a folder, at χ, χ + 1 and degeneracy + 2.

    python benchmarks/survey.py FOLDER [PATTERN]

FOLDER's subfolders hold the graphs, and its known.tsv any published chromatic numbers. The others
are the least q at which a coloring is found, marked ≤ unless q − 1 is proved impossible.
"""

import csv
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

import kempe
from kempe.model.making import make_problem
from kempe.model.results import LEVELS
from kempe.runtime import SECOND, Runtime
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.first_coloring import first_coloring


def fewest_colors(graph, q):
    """Count down from a q that is enough. Return the last that works, and whether it is χ."""
    least = 1 + max((max(colors) for colors in (graph.lists or {}).values()), default=0)
    try:
        while q > least:
            first_coloring(make_problem(graph, q - 1), np.uint64(1), 2 * SECOND, Runtime())
            q -= 1
    except kempe.KempeError as error:
        return q, isinstance(error, kempe.NoColoringError)
    return q, True


def outcome(graph, q, tally):
    explained = kempe.explain(graph, q)
    start, result = time.process_time(), "**refused**"
    with suppress(kempe.BudgetError):
        result = kempe.sample(graph, q, seed=1, threads=1).guarantee.level
    took = max(time.process_time() - start, 0.001)
    tally["cells"] += 1
    tally["refused"] += result not in LEVELS
    if explained.certain:
        tally["explain commits"] += 1
        tally["and is right"] += (explained.level is None) == (result not in LEVELS)
        if explained.seconds and result in LEVELS:
            tally["it gives a time"] += 1
            tally["within 5×"] += 1 / 5 < max(explained.seconds, 0.001) / took < 5
    return f"{q}: {result}, {float(f'{took:.2g}'):g} s"


def main(folder, pattern="*"):
    warnings.simplefilter("ignore")
    with open(Path(folder, "known.tsv")) as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if "chromatic" in row["kind"]]
    known = {row["graph"]: (int(row["value"]), row["kind"] == "chromatic_number") for row in rows}
    tally = Counter()
    for path in sorted(Path(folder).glob(f"*/{pattern}")):
        if path.suffix == ".td":
            continue
        graph = kempe.read_graph(path, index=1 if ".g6" in path.name else None)
        degeneracy = degeneracy_order(make_problem(graph, graph.n + 1))[1]
        name = path.relative_to(folder).as_posix()
        chi, proved = known.get(name) or fewest_colors(graph, degeneracy + 1)
        cells = {q: outcome(graph, q, tally) for q in {chi, chi + 1, degeneracy + 2}}
        row = [path.name, f"{graph.n:,}", f"{graph.m:,}", "≤ " * (not proved) + cells[chi]]
        print("|", " | ".join([*row, cells[chi + 1], cells[degeneracy + 2]]), "|", flush=True)
    print(*(f"{name}: {number}" for name, number in tally.items()), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
