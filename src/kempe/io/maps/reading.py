"""The graph of a map: a vertex for each region, and an edge for each pair of neighbors."""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from kempe.arguments import number_between, one_of, suggestion
from kempe.io.input_file import InputFile, read_file
from kempe.io.maps.contiguity import neighboring_pairs
from kempe.io.maps.globe import in_degrees, pairs_across_180, pairs_in_meters
from kempe.io.maps.regions import geometry_column, is_shape, read_regions, regions_in_memory
from kempe.io.options import ReadOptions
from kempe.model.cells import Regions, regions_of
from kempe.model.graph import Graph
from kempe.text import counted
from kempe.typing import Array

_NO_NAME = ("", "None", "nan", "<NA>")
_COLORS = r"(?i)(color\d*)(?:_\d+)?"
# On a map in degrees, a shorter distance was meant in degrees, and a longer one is distorted.
_LEAST_METERS, _MOST_METERS = 1, 1_000_000
_LOG = logging.getLogger("kempe.io")


def from_polygons(
    polygons: Any,
    *,
    names: str | None = None,
    contiguity: str = "rook",
    tolerance: float | None = None,
    within: float | None = None,
) -> Graph:
    """The graph of a map, with a vertex for each polygon. It needs the extra `maps`.

    Distances are in meters on a map in degrees, and otherwise in the map's own units.

    Parameters
    ----------
    polygons : map or path
        A GeoDataFrame; a list, series or dict of shapely polygons; a GeoJSON dict; or the path of
        a GeoJSON file, a shapefile or a GeoPackage.
    names : str, optional
        The column of labels. The default is the index or the keys, or else the text in a column
        `name` or in the only column, or else 0, 1, 2.
    contiguity : {"rook", "queen"}, default "rook"
        With "rook" neighbors share a line, and with "queen" a point is enough.
    tolerance : float, optional
        Borders this near to each other count as one. The default only absorbs rounding.
    within : float, optional
        Regions whose nearest points are at most this far apart are neighbors too.

    Returns
    -------
    Graph
        Its vertices follow the map's rows, and its `attributes` are the map's columns.

    Examples
    --------
    >>> from shapely import box
    >>> plots = {"a": box(0, 0, 1, 1), "b": box(1, 0, 2, 1), "c": box(1, 1, 2, 2)}
    >>> from_polygons(plots).m, from_polygons(plots, contiguity="queen").m
    (2, 3)
    """
    options = ReadOptions(names=names, contiguity=contiguity, tolerance=tolerance, within=within)
    if isinstance(polygons, str | os.PathLike):
        return read_polygons(read_file(polygons, **vars(options)))
    file = InputFile("the map", options=options)
    if _is_geojson(polygons):
        return read_polygons(file.holding([json.dumps(polygons).encode()]))
    return _graph(file, *regions_in_memory(polygons))


def holds_polygons(value: Any) -> bool:
    """Whether a value is a map in memory: GeoJSON, or a collection or frame of shapely shapes."""
    if isinstance(value, Mapping):
        return _is_geojson(value) or any(map(is_shape, islice(value.values(), 100)))
    listed = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return any(map(is_shape, islice(value, 100))) if listed else geometry_column(value) is not None


def _is_geojson(value: Any) -> bool:
    return isinstance(value, dict) and str(value.get("type")) == "FeatureCollection"


def read_polygons(file: InputFile) -> Graph:
    """Read a map file as a graph with a vertex for each region, and edges between neighbors."""
    regions = read_regions(file)
    import shapely

    if not len(regions.shapes):
        raise file.error("there is no region in it")
    # GDAL gives no shape for coordinates that it cannot read, so its neighbors would be lost.
    for place in np.flatnonzero(shapely.get_num_coordinates(regions.shapes) == 0).tolist():
        raise file.error(f"region {place + 1} has no shape: mend its coordinates, or remove it")
    return _graph(file, regions, range(len(regions.shapes)))


def _graph(file: InputFile, regions: Regions, keys: Sequence[Any]) -> Graph:
    """Check that a map's shapes are polygons, and build its graph. `keys` are fallback labels."""
    import shapely

    shapes, nodes = regions.shapes, _labels(file, regions, keys)
    odd = ~shapely.is_valid_input(shapes)
    if not odd.any():
        odd = np.isin(shapely.get_dimensions(shapes), (0, 1)) & ~shapely.is_empty(shapes)
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        odd[owners[~np.isfinite(points).all(axis=1)]] = True
    for place in np.flatnonzero(odd)[:1].tolist():
        raise file.error(f"region {nodes[place]!r} is no polygon, but {str(shapes[place])[:40]}")
    centers = np.nan_to_num(shapely.bounds(shapes)).reshape(-1, 2, 2).mean(axis=1)
    graph = _with_neighbors(file, regions, nodes)
    graph.cells, graph.positions, graph.sources = regions, centers, file.sources
    graph.set_attributes({x: regions.attributes[x] for x in regions.attributes.column_names})
    lone = np.flatnonzero(graph.degrees == 0)
    if lone.size and file.options.tolerance is None and file.options.within is None:
        file.warn(
            f"{lone.size:,} of the regions, such as {nodes[int(lone[0])]!r}, touch no other: if "
            "there are gaps between borders, give --tolerance"
        )
    return graph


def _with_neighbors(file: InputFile, regions: Regions, nodes: Sequence[Hashable]) -> Graph:
    """Build the graph of the regions that touch, or that lie within the distance `within`."""
    queen = one_of("contiguity", file.options.contiguity or "rook", ("rook", "queen")) == "queen"
    touching = Graph(nodes, _pairs(file, regions, queen, "tolerance"))
    if (within := file.options.within) is None:
        return touching
    graph = Graph(nodes, np.vstack([touching.edges, _pairs(file, regions, True, "within")]))
    if graph.m == touching.m:
        file.warn(f"--within {within:,.10g} adds no pair of neighbors")
    elif graph.m == graph.n * (graph.n - 1) // 2:
        file.warn(f"--within {within:,.10g} makes every two regions neighbors")
    else:
        _LOG.info("%s: --within adds %s", file.name, counted(graph.m - touching.m, "edge"))
    return graph


def _pairs(file: InputFile, regions: Regions, queen: bool, name: str) -> Array:
    """Find the pairs of positions of regions that touch, once small spaces between them are closed.

    The option `name`, "tolerance" or "within", gives the widest such space: in meters on a map in
    degrees, and else in the map's units. With `queen` a shared point is enough.
    """
    if (distance := getattr(file.options, name)) not in (None, 0):
        distance = number_between(name, distance)
    find = partial(neighboring_pairs, queen=queen, tolerance=distance)
    if distance and in_degrees(regions):
        if not _LEAST_METERS <= distance <= _MOST_METERS:
            raise file.error(
                f"the map is in degrees, so --{name} is in meters, from {_LEAST_METERS} to "
                f"{_MOST_METERS:,}, not {distance:,.10g}: a degree is about 111,000 meters"
            )
        _LOG.info("%s: the map is in degrees, so --%s is in meters", file.name, name)
        pairs = pairs_in_meters(regions.shapes, distance, find)
    elif distance and distance > (extent := _diagonal(regions.shapes)):
        raise file.error(
            f"--{name} {distance:,.10g} is in the map's units, and the whole map measures only "
            f"{extent:,.4g}: if it is in degrees, give it a coordinate system"
        )
    else:
        pairs = pairs_across_180(regions, find)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _diagonal(shapes: Array) -> float:
    import shapely

    points = shapely.get_coordinates(shapes)
    return float(np.hypot(*np.ptp(points, axis=0))) if len(points) else np.inf


def _labels(file: InputFile, regions: Regions, keys: Sequence[Any]) -> Any:
    """Choose the regions' labels: the column `names`, else `keys`, else a column of names."""
    name, columns = file.options.names, regions.attributes.column_names
    if name is not None and str(name) not in columns:
        hint = suggestion(name, columns) or f" among {', '.join(columns) or 'none'}"
        raise file.error(f"there is no column {name!r}{hint}")
    numbered = list(keys) == list(range(len(keys)))
    others = [column for column in columns if column != regions.key] or columns
    usual = [x for x in others if numbered and (x.lower() == "name" or len(others) == 1)]
    for column in [str(name)] if name is not None else usual:
        labels = regions.attributes[column].to_pylist()
        if (fault := _fault(labels)) and name is not None:
            raise file.error(f"in column {name!r}, {fault}")
        if not fault and (name is not None or set(map(type, labels)) == {str}):
            _LOG.info("%s: names in column %r", file.name, column)
            return labels
    if not numbered and (fault := _fault(keys)):
        raise file.error(f"in the index, {fault}")
    return range(len(keys)) if numbered else keys


def _fault(labels: Sequence[Any]) -> str | None:
    """Return an error message if some region's label is missing or repeated, or else None."""
    for place, label in enumerate(labels):
        if not isinstance(label, Hashable) or is_shape(label) or str(label) in _NO_NAME:
            return f"region {place + 1} has no name"
    twice = [label for label, times in Counter(labels).items() if times > 1]
    return f"{twice[0]!r} names two regions: merge them, or give other --names" if twice else None


def colors_on_map(file: InputFile, graph: Graph) -> list[list[Any]]:
    """Read the newest colorings from a map file that has the same regions as `graph`."""
    read = read_regions(file)
    import shapely

    own, theirs = (shapely.bounds(each.shapes) for each in (regions_of(graph.cells), read))
    if own.shape != theirs.shape or not np.allclose(own, theirs, 1e-9, 1e-6, equal_nan=True):
        raise file.error("its regions are not those of the graph, in the same order")
    found = [x for name in read.attributes.column_names if (x := re.fullmatch(_COLORS, name))]
    columns = (read.attributes[x[0]].to_pylist() for x in found if x[1] == found[-1][1])
    return [["" if color is None else color for color in column] for column in columns]
