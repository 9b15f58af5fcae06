"""`kempe.color` beside GCol's tabu search, and each of its searches alone, on public instances.

python benchmarks/color.py FOLDER [--full | --searches | --exams]

FOLDER has DIMACS graphs or, with `--exams`, Toronto `.stu` files. GCol and kempe get the same
NetworkX graph, and kempe is stopped once it has as few colors as GCol ended with. `--full` also
runs it to the end of its default budget. `--searches` shows which search is the first to settle
each of some problems: one that never is should go.
"""

import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from harness import report

import kempe
from kempe.io.problems import as_problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.satisfiability import solve_by_sat
from kempe.structure.tabu import evolve, tabu_search
from kempe.structure.turns import results

SEARCHES = {
    "tabu": tabu_search,
    "crossing": evolve,
    "SAT": lambda problem, key: solve_by_sat(problem, key, 60 * SECOND),
}
PROBLEMS = [
    ("DSJC250.5.col", 29),
    ("r250.1c.col", 64),
    ("ash331GPIA.col", 4),
    ("myciel5.col", 5),
    ("delaunay:30000", 4),
    ("grid:100:100:diagonals", 4),
]
# Each instance's slots, and the score for each student to aim at.
EXAMS = {"hec-s-92": (18, 10.2), "sta-f-83": (13, 157.04)}


class StopAt:
    """Presses Ctrl-C when the search has a coloring with so many colors."""

    def __init__(self, colors):
        self.colors = colors

    def begin(self, stage, work):
        found = re.match(r"found (\d+) colors", stage)
        if found and int(found[1]) <= self.colors:
            raise KeyboardInterrupt

    def advance(self, work):
        pass


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def beside_gcol(folder, full):
    import gcol

    for path in sorted(folder.glob("*.c[ol][lq]")):
        graph = kempe.read_graph(path).to_networkx()
        theirs, their_time = timed(gcol.node_coloring, graph, opt_alg=2, it_limit=8000)
        colors = len(set(theirs.values()))
        ours, our_time = timed(kempe.color, graph, seed=1, progress=StopAt(colors))
        detail = f"GCol {colors} colors in {their_time:.3g} s, kempe {ours.q} in {our_time:.3g} s"
        if full and ours.interrupted:
            ours, whole_time = timed(kempe.color, graph, seed=1)
            detail += f", then {ours.q} in {whole_time:.3g} s"
        detail += f", lower bound {ours.lower_bound}"
        ratio = their_time / our_time if ours.q <= colors else 0
        report(path.stem, ratio, "× GCol", at_least=5, detail=detail)


def settles(search):
    try:
        return next(results(search, Runtime(), SECOND), None) is not None
    except kempe.NoColoringError:
        return True


def each_search(folder):
    for name, q in PROBLEMS:
        graph = kempe.generators.from_spec(name, 1) if ":" in name else folder / name
        problem = as_problem(graph, q)
        times = {who: timed(settles, run(problem, np.uint64(1))) for who, run in SEARCHES.items()}
        times = {who: seconds if settled else np.inf for who, (settled, seconds) in times.items()}
        detail = ", ".join(f"{who} {seconds:.2g} s" for who, seconds in times.items())
        print(f"{name} with {q} colors: {min(times, key=times.get)} wins ({detail})")


def exams(folder):
    for name, (slots, target) in EXAMS.items():
        path = folder / f"{name}.stu"
        options = {"couplings": "shared", "spread": [16, 8, 4, 2, 1], "seed": 1}
        found, seconds = timed(kempe.color, kempe.read_graph(path), slots, **options)
        students = sum(bool(line.split()) for line in path.read_text().splitlines())
        score = found.score / students
        report(name, score, "a student", at_most=target, detail=f"{score:.3f} in {seconds:.0f} s")


def main(folder, options):
    warnings.simplefilter("ignore")
    # This loads every kernel.
    kempe.color(kempe.generators.gnp(100, 50, seed=1), spread=[1], seed=1, budget=0.02)
    if "--searches" in options:
        each_search(folder)
    elif "--exams" in options:
        exams(folder)
    else:
        beside_gcol(folder, "--full" in options)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
