"""`kempe.color` beside GCol's tabu search, on a folder of DIMACS graphs.

python benchmarks/color.py FOLDER [--full]

Both get the same NetworkX graph. kempe is stopped once it has as few colors as GCol ended with.
`--full` also runs it to the end of its default budget.
"""

import re
import sys
import time
import warnings
from pathlib import Path

import gcol
from harness import report

import kempe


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


def main(folder, full):
    warnings.simplefilter("ignore")
    # This loads every kernel.
    kempe.color(kempe.generators.gnp(100, 50, seed=1), seed=1, budget=0.1)
    kempe.color(kempe.generators.delaunay(3000, seed=1), seed=1, budget=0.1)
    for path in sorted(Path(folder).glob("*.c[ol][lq]")):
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


if __name__ == "__main__":
    main(sys.argv[1], "--full" in sys.argv)
