"""`kempe sample`."""

import sys

from kempe.cli.assignments import Assignments
from kempe.cli.inputs import Colors, Source
from kempe.cli.options import Eps, Machine, Planning, Seed, Size
from kempe.cli.terminal import say_guarantee


def sample(
    source: Source,
    colors: Colors,
    *,
    size: Size = 1,
    seed: Seed,
    outputs: Assignments,
    eps: Eps = 0.01,
    planning: Planning,
    machine: Machine,
) -> None:
    """Draw uniformly random proper colorings.

    They are written as csv (sample,vertex,color), tsv, xlsx, jsonl, npy or parquet, or added to
    a map of polygons as geojson, gpkg or shp. --plot draws the first.
    """
    from kempe import api

    graph = outputs.load(source, seed, size)
    problem = colors.arguments(graph) | planning.arguments()
    with machine.arguments() as runtime:
        rows = api.stream(graph, size=size, seed=seed.value, eps=eps, **problem, **runtime)
        say_guarantee(rows.guarantee)
        bar = runtime["progress"]
        outputs.write(rows, bar.close if bar and sys.stdout.isatty() else None)
