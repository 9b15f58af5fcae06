"""`kempe sample`: draw random colorings."""

import sys

import kempe
from kempe.cli import assignments, model, options, source
from kempe.cli.declaring import Call
from kempe.cli.terminal import say

DRAWING = (options.SIZE, options.EPS, *options.PLANNING)
OPTIONS = (*source.OPTIONS, *model.OPTIONS, *DRAWING, *assignments.OPTIONS, *options.HARDWARE)


def run(call: Call) -> None:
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
    outputs = assignments.Assignments(call, call.size)
    keywords = model.keywords(call, outputs.graph) | call.given(*DRAWING)
    with options.runtime(call) as runtime:
        rows = kempe.stream(outputs.graph, seed=call.announce_seed(), **keywords, **runtime)
        say(f"guarantee: {rows.guarantee}")
        bar = runtime["progress"]
        outputs.write(rows, bar.close if bar and sys.stdout.isatty() else None)
