"""The neighbors among 100,000 polygons, beside the faster of libpysal's two ways."""

import warnings
from functools import partial

import geopandas
import numpy as np
import shapely
from harness import report, seconds
from libpysal import graph, weights

import kempe


def maps(n):
    points = shapely.multipoints(np.random.default_rng(1).random((n, 2)))
    yield "Voronoi cells", shapely.get_parts(shapely.voronoi_polygons(points))
    x, y = np.divmod(np.arange(n), 316)
    yield "squares", shapely.box(x, y, x + 1, y + 1)


def main():
    warnings.simplefilter("ignore")
    for name, shapes in maps(10**5):
        frame = geopandas.GeoDataFrame(geometry=shapes)
        for contiguity, older in (("rook", weights.Rook), ("queen", weights.Queen)):
            ours = partial(kempe.from_polygons, frame, contiguity=contiguity)
            newer = partial(graph.Graph.build_contiguity, frame, rook=contiguity == "rook")
            theirs = min(seconds(newer, 1), seconds(partial(older.from_dataframe, frame), 1))
            mine = seconds(ours, 2)
            edges = f"{ours().m:,} and {newer().n_edges // 2:,} edges"
            detail = f"{mine:.2f} s and {theirs:.2f} s, {edges}"
            report(f"{name}, {contiguity}", theirs / mine, "× libpysal", at_least=1, detail=detail)


if __name__ == "__main__":
    main()
