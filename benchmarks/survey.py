"""What the default `sample` does on each graph in a folder, at χ, χ + 1 and degeneracy + 2.

    python benchmarks/survey.py FOLDER [CELL ...] [--log FILE]

FOLDER's subfolders hold the graphs, and its known.tsv any published chromatic numbers. The others
are the least q at which a coloring is found, marked ≤ unless q − 1 is proved impossible.

A CELL is a pattern for a file's name, such as 'queen*', and perhaps a q, as in myciel7.col:8.
With none it runs all. Each cell that it measures is appended to the log, and one that is there
already is not run again. It prints the rows of docs/public-graphs.md whose cells are all known.
"""

import argparse
import csv
import json
import time
import warnings
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import kempe
from kempe.io.problems import as_problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.first_coloring import valid_coloring

REFUSED = "**refused**"


def fewest_colors(graph, q):
    """Count down from a q that is enough. Return the last that works, and whether it is χ."""
    least = 1 + max((max(colors) for colors in (graph.lists or {}).values()), default=0)
    try:
        while q > least:
            valid_coloring(as_problem(graph, q - 1), np.uint64(1), 2 * SECOND, Runtime())
            q -= 1
    except kempe.KempeError as error:
        return q, isinstance(error, kempe.NoColoringError)
    return q, True


def measure(graph, q):
    explained, level = kempe.explain(graph, q), REFUSED
    # A quick call is repeated, since the first may have loaded kernels.
    for _ in range(2):
        start = time.process_time()
        with suppress(kempe.BudgetError):
            level = kempe.sample(graph, q, seed=1, threads=1).guarantee.level
        if (took := max(time.process_time() - start, 0.001)) > 1:
            break
    return {
        "level": level,
        "took": took,
        "certain": explained.certain,
        "forecast": explained.seconds,
    }


def in_words(cell):
    return f"{cell['q']}: {cell['level']}, {float(format(cell['took'], '.2g')):g} s"


def summarize(cells):
    certain = [cell for cell in cells if cell["certain"]]
    right = [cell for cell in certain if (cell["forecast"] is None) == (cell["level"] == REFUSED)]
    ratios = [max(cell["forecast"], 0.001) / cell["took"] for cell in right if cell["forecast"]]
    print(f"{len(cells)} cells, {sum(cell['level'] == REFUSED for cell in cells)} refused")
    print(f"explain commits itself in {len(certain)}, and is right in {len(right)}")
    print(f"its time is within 5× in {sum(1 / 5 < ratio < 5 for ratio in ratios)} of {len(ratios)}")


def main(folder, chosen, log):
    warnings.simplefilter("ignore")
    with open(folder / "known.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if "chromatic" in row["kind"]]
    known = {row["graph"]: (int(row["value"]), row["kind"] == "chromatic_number") for row in rows}
    logged = map(json.loads, log.read_text().splitlines() if log and log.exists() else ())
    cells = {(cell["graph"], cell["q"]): cell for cell in logged}
    for path in sorted(folder.glob("*/*")):
        wanted = {
            q for name, _, q in (cell.partition(":") for cell in chosen) if fnmatch(path.name, name)
        }
        if not wanted or path.suffix in (".td", ".stu"):
            continue
        graph = kempe.read_graph(path, index=1 if ".g6" in path.name else None)
        # A band file's separations are no part of the survey.
        graph.gaps = None
        spare = degeneracy_order(as_problem(graph, graph.n + 1))[1] + 2
        earlier = [cell["chi"] for (name, _), cell in cells.items() if name == path.name]
        published = known.get(path.relative_to(folder).as_posix())
        chi, proved = published or (earlier[0] if earlier else fewest_colors(graph, spare - 1))
        for q in {chi, chi + 1, spare} if "" in wanted else map(int, wanted):
            if (path.name, q) not in cells:
                cell = {"graph": path.name, "q": q, "chi": (chi, proved), **measure(graph, q)}
                cells[path.name, q] = cell
                print(" ", path.name, in_words(cell), flush=True)
                if log:
                    with open(log, "a") as file:
                        print(json.dumps(cell), file=file)
        with suppress(KeyError):
            first, *others = (in_words(cells[path.name, q]) for q in (chi, chi + 1, spare))
            row = [path.name, f"{graph.n:,}", f"{graph.m:,}", "≤ " * (not proved) + first, *others]
            print("|", " | ".join(row), "|", flush=True)
    summarize(list(cells.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("chosen", nargs="*", default=["*"], metavar="cell")
    parser.add_argument("--log", type=Path)
    main(**vars(parser.parse_intermixed_args()))
