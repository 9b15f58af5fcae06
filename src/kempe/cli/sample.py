"""`kempe sample`: draw random colorings."""

import sys

import kempe
from kempe.cli.assignments import Assignments
from kempe.cli.model import Colors
from kempe.cli.options import Drawing, Machine, Seed
from kempe.cli.source import Source
from kempe.cli.terminal import say_guarantee


def sample(
    source: Source,
    colors: Colors,
    seed: Seed,
    drawing: Drawing,
    outputs: Assignments,
    machine: Machine,
) -> None:
    """Draw uniformly random proper colorings: assignments in which neighbors differ.

    A field trial, in which no variety touches itself:
      kempe sample grid:6x8:diagonals -q 8 --quotas equal --layout trial.xlsx

    Samples on four plates, balanced on two columns of their table:
      kempe sample samples.csv --roster -q 4 --balance sex,site -o plates.csv

    A thousand colorings of a graph in a file:
      kempe sample graph.col -q 12 -n 1000 --seed 1 -o colorings.parquet

    The table is written as csv (sample,vertex,color), tsv, xlsx, jsonl, npy or parquet. A roster
    or a map comes back with a column of colors.
    """

    graph = outputs.load(source, seed, drawing.size)
    problem = colors.arguments(graph) | drawing.arguments()
    with machine.arguments() as runtime:
        rows = kempe.stream(graph, seed=seed.value, **problem, **runtime)
        say_guarantee(rows.guarantee)
        bar = runtime["progress"]
        outputs.write(rows, bar.close if bar and sys.stdout.isatty() else None)
