"""What the default `sample` does on each graph in a folder, at χ, χ + 1 and degeneracy + 2.

    python benchmarks/survey.py FOLDER [PATTERN]

FOLDER's subfolders hold the graphs, and its known.tsv any published chromatic numbers. The others
are the least q at which a coloring is found, marked ≤ unless q − 1 is proved impossible.
"""

import csv
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

import kempe
from kempe.model.problem import make_problem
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


def outcome(graph, q):
    start, result = time.process_time(), "**refused**"
    with suppress(kempe.BudgetError):
        result = kempe.sample(graph, q, seed=1, threads=1).guarantee.level
    return f"{q}: {result}, {max(time.process_time() - start, 0.001):.2g} s"


def main(folder, pattern="*"):
    warnings.simplefilter("ignore")
    with open(Path(folder, "known.tsv")) as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if "chromatic" in row["kind"]]
    known = {row["graph"]: (int(row["value"]), row["kind"] == "chromatic_number") for row in rows}
    for path in sorted(Path(folder).glob(f"*/{pattern}")):
        if path.suffix == ".td":
            continue
        graph = kempe.read_graph(path, index=1 if ".g6" in path.name else None)
        degeneracy = degeneracy_order(make_problem(graph, graph.n + 1))[1]
        name = path.relative_to(folder).as_posix()
        chi, proved = known.get(name) or fewest_colors(graph, degeneracy + 1)
        cells = {q: outcome(graph, q) for q in {chi, chi + 1, degeneracy + 2}}
        row = [path.name, f"{graph.n:,}", f"{graph.m:,}", "≤ " * (not proved) + cells[chi]]
        print("|", " | ".join([*row, cells[chi + 1], cells[degeneracy + 2]]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
