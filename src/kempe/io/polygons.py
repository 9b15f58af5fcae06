"""Maps: polygons in memory or in a file, through shapely and pyogrio, and back with colors."""

import json
import logging
import os
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from kempe.arguments import number_between, one_of, suggestion
from kempe.errors import InputError
from kempe.io.atomic import whole_file
from kempe.io.formats import FilePath, suffix_of
from kempe.io.input_file import InputFile, read_file
from kempe.io.options import TableOptions
from kempe.io.spelling import arrow_column
from kempe.model.cells import Regions, regions_of
from kempe.model.contiguity import neighboring_pairs
from kempe.model.graph import Graph
from kempe.typing import Array

_DRIVERS = {"geojson": "GeoJSON", "shapefile": "ESRI Shapefile", "geopackage": "GPKG"}
# GDAL opens many other kinds of file, some of which only point elsewhere.
_SIGNS = rb"(?s)\0\0\x27\x0a|PK\x03\x04|SQLite format 3|(?:\xef\xbb\xbf)?\s*\{.*?\"Feature"
_NO_NAME = ("", "None", "nan", "<NA>")
_COLORS = r"(?i)(color\d*)(?:_\d+)?"


def from_polygons(
    polygons: Any,
    *,
    names: str | None = None,
    contiguity: str = "rook",
    tolerance: float | None = None,
) -> Graph:
    """The graph of a map, with a vertex for each polygon in order. It needs the extra `maps`.

    `polygons` is a GeoDataFrame, a list, series or dict of shapely polygons, a GeoJSON dict, or
    the path of a GeoJSON file, a shapefile or a GeoPackage. `names` is the column of labels: by
    default the index or keys, or the text in a column `name` or in the only column, or else 0, 1,
    2. With `contiguity="rook"` neighbors share a line, and with `"queen"` a point is enough.
    Borders within `tolerance` of each other, in the map's units, count as one. The default only
    absorbs rounding.

    >>> from shapely import box
    >>> plots = {"a": box(0, 0, 1, 1), "b": box(1, 0, 2, 1), "c": box(1, 1, 2, 2)}
    >>> from_polygons(plots).m, from_polygons(plots, contiguity="queen").m
    (2, 3)
    """
    options = TableOptions(names=names, contiguity=contiguity, tolerance=tolerance)
    if isinstance(polygons, str | os.PathLike):
        return read_polygons(read_file(polygons), options)
    if _is_geojson(polygons):
        return read_polygons(InputFile("the map", json.dumps(polygons).encode()), options)
    crs, table = getattr(polygons, "crs", None), None
    if (column := _geometry_column(polygons)) is not None:
        polygons, table = polygons[column], polygons.drop(columns=column)
    keyed = dict(enumerate(polygons)) if not hasattr(polygons, "items") else polygons
    keys, shapes = [key for key, _ in keyed.items()], [shape for _, shape in keyed.items()]
    regions = Regions(np.fromiter(shapes, object, len(shapes)), table, crs and crs.to_wkt())
    return _graph(InputFile("the map", b""), regions, keys, options)


def holds_polygons(value: Any) -> bool:
    """Whether a value is something for `from_polygons`."""
    if isinstance(value, Mapping):
        return _is_geojson(value) or any(map(is_shape, islice(value.values(), 100)))
    listed = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return any(map(is_shape, islice(value, 100))) if listed else _geometry_column(value) is not None


def _is_geojson(value: Any) -> bool:
    return isinstance(value, dict) and str(value.get("type")) == "FeatureCollection"


def _geometry_column(frame: Any) -> Hashable | None:
    """The column of a pandas frame that holds its shapes, if any."""
    if not (hasattr(frame, "columns") and hasattr(frame, "iloc")):
        return None
    found = (name for name, column in frame.items() if any(map(is_shape, column.iloc[:100])))
    return getattr(frame, "active_geometry_name", None) or next(found, None)


def is_shape(value: Any) -> bool:
    return hasattr(type(value), "geom_type")


def read_polygons(file: InputFile, options: TableOptions) -> Graph:
    """Read GeoJSON, a shapefile, zipped or not, or a GeoPackage. `index` picks a layer."""
    regions = read_regions(file, options.index)
    if not len(regions.shapes):
        raise file.error("there is no region in it")
    # GDAL gives no shape for coordinates that it cannot read, so its neighbors would be lost.
    for place in (place for place, shape in enumerate(regions.shapes) if not shape):
        raise file.error(f"region {place + 1} has no shape: mend its coordinates, or remove it")
    return _graph(file, regions, range(len(regions.shapes)), options)


def read_regions(file: InputFile, index: int | None = None) -> Regions:
    shapely, pyogrio = _libraries("shapely", "pyogrio")
    if not re.match(_SIGNS, file.raw):
        raise file.error("this is not GeoJSON with features, a shapefile or a GeoPackage")
    # A shapefile has its names in a second file, beside it.
    on_disk = Path(file.name).suffix.lower() in (".shp", ".gpkg") and os.path.isfile(file.name)
    source = os.path.abspath(file.name) if on_disk else file.raw
    with file.parsing("a map"):
        layers = {i: name for i, (name, kind) in enumerate(pyogrio.list_layers(source)) if kind}
    layer = file.chosen(list(layers), index, f" ({', '.join(layers.values())})")
    with file.parsing("a map"):
        about, table = pyogrio.read_arrow(source, layer=layer)
        column = about["geometry_name"] or "wkb_geometry"
        shapes = shapely.from_wkb(table[column].to_pylist(), on_invalid="fix")
    return Regions(shapes, table.drop_columns(column), about["crs"])


def _libraries(*names: str) -> list[Any]:
    try:
        return list(map(import_module, names))
    except ImportError:
        raise InputError("polygons need the extra 'maps' (shapely and pyogrio)") from None


def _graph(file: InputFile, regions: Regions, keys: Sequence[Any], options: TableOptions) -> Graph:
    (shapely,), shapes = _libraries("shapely"), regions.shapes
    queen = one_of("contiguity", options.contiguity or "rook", ("rook", "queen")) == "queen"
    if (tolerance := options.tolerance) not in (None, 0):
        tolerance = number_between("tolerance", tolerance)
    nodes = _labels(file, regions.attributes, keys, options.names)
    odd = ~shapely.is_valid_input(shapes)
    if not odd.any():
        odd = np.isin(shapely.get_dimensions(shapes), (0, 1)) & ~shapely.is_empty(shapes)
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        odd[owners[~np.isfinite(points).all(axis=1)]] = True
    for place in np.flatnonzero(odd)[:1].tolist():
        raise file.error(f"region {nodes[place]!r} is no polygon, but {str(shapes[place])[:40]}")
    centers = np.nan_to_num(shapely.bounds(shapes)).reshape(-1, 2, 2).mean(axis=1)
    graph = Graph(nodes, neighboring_pairs(shapes, queen, tolerance), positions=centers)
    graph.cells = regions
    if (lone := np.flatnonzero(graph.degrees == 0)).size and tolerance is None:
        file.warn(
            f"{lone.size:,} of the regions, such as {nodes[int(lone[0])]!r}, touch no other: if "
            "there are gaps between borders, give --tolerance"
        )
    return graph


def _labels(file: InputFile, table: Any, keys: Sequence[Any], name: str | None) -> Sequence[Any]:
    columns = [] if table is None else list(getattr(table, "column_names", table))
    if name is not None and name not in columns:
        hint = suggestion(name, columns) or f" among {', '.join(map(str, columns)) or 'none'}"
        raise file.error(f"there is no column {name!r}{hint}")
    numbered = list(keys) == list(range(len(keys)))
    usual = [x for x in columns if numbered and (str(x).lower() == "name" or len(columns) == 1)]
    for column in [name] if name is not None else usual:
        labels = table[column].tolist() if hasattr(table, "iloc") else table[column].to_pylist()
        if (fault := _fault(labels)) and name is not None:
            raise file.error(f"in column {name!r}, {fault}")
        if not fault and (name is not None or set(map(type, labels)) == {str}):
            logging.getLogger("kempe.io").info("%s: names in column %r", file.name, column)
            return labels
    if not numbered and (fault := _fault(keys)):
        raise file.error(f"in the index, {fault}")
    return range(len(keys)) if numbered else keys


def _fault(labels: Sequence[Any]) -> str | None:
    """Why some values cannot be the regions' labels, if they cannot."""
    for place, label in enumerate(labels):
        if not isinstance(label, Hashable) or is_shape(label) or str(label) in _NO_NAME:
            return f"region {place + 1} has no name"
    twice = (label for label, times in Counter(labels).items() if times > 1)
    return next(
        (f"{x!r} names two regions: merge them, or give other --names" for x in twice), None
    )


def write_map(
    graph: Graph, rows: Array, palette: Sequence[Any], path: FilePath, format: str
) -> None:
    """Write the regions and their columns, and then `color`, or `color_0`, `color_1` and so on."""
    import pyarrow as pa

    (shapely, pyogrio), regions = _libraries("shapely", "pyogrio"), regions_of(graph.cells)
    table, columns = regions.attributes, dict[str, Any]()
    if not isinstance(table, pa.Table) and not isinstance(graph.nodes, range):
        columns["vertex"] = arrow_column(graph.nodes)
    for name in () if table is None else getattr(table, "column_names", table):
        values = table[name]
        columns[str(name)] = arrow_column(values.tolist()) if hasattr(values, "iloc") else values
    taken = {name.lower().partition("_")[0] for name in columns}
    stem = next(
        x for i in range(len(taken) + 1) if (x := f"color{i + 1 if i else ''}") not in taken
    )
    if stem != "color":
        warnings.warn(f"the map has colors already, so the new ones are in {stem}", stacklevel=2)
    for number, row in enumerate(rows.tolist()):
        name = f"{stem}_{number}" if len(rows) > 1 else stem
        columns[name] = arrow_column([palette[color] for color in row])
    columns["kempe_wkb"] = pa.array(shapely.to_wkb(regions.shapes), pa.binary())
    suffix = {"geojson": ".geojson", "geopackage": ".gpkg"}.get(format) or (
        ".shp.zip" if suffix_of(path) != ".shp" else ".shp"
    )
    layer = re.sub(r"\W", "_", Path(path).name.partition(".")[0])
    kinds = {x.geom_type + " Z" * x.has_z for x in regions.shapes if x is not None}
    kind = kinds.pop() if len(kinds) == 1 else "Unknown"
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        made = Path(folder, layer + suffix)
        options = {"geometry_name": "kempe_wkb", "geometry_type": kind, "crs": regions.crs}
        try:
            pyogrio.write_arrow(pa.table(columns), made, driver=_DRIVERS[format], **options)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"cannot write {path}: {error}") from None
        for part in Path(folder).iterdir():
            with whole_file(path if part == made else Path(path).with_suffix(part.suffix)) as file:
                file.write(part.read_bytes())


def colors_on_map(file: InputFile, graph: Graph) -> list[list[Any]]:
    """The colorings that `write_map` added last to a map of the graph's own regions."""
    (shapely,), read = _libraries("shapely"), read_regions(file)
    own, theirs = (shapely.bounds(each.shapes) for each in (regions_of(graph.cells), read))
    if own.shape != theirs.shape or not np.allclose(own, theirs, 1e-9, 1e-6, equal_nan=True):
        raise file.error("its regions are not those of the graph, in the same order")
    found = [x for name in read.attributes.column_names if (x := re.fullmatch(_COLORS, name))]
    columns = (read.attributes[x[0]].to_pylist() for x in found if x[1] == found[-1][1])
    return [["" if color is None else color for color in column] for column in columns]
