"""A map's shapes and columns, from a file or a data frame, with nothing lost or reinterpreted.

GeoJSON is parsed as JSON, since GDAL guesses types and drops ids. GDAL reads the other formats.
"""

import gc
import json
import os
import re
from collections.abc import Hashable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from kempe.io.formats import require
from kempe.io.input_file import InputFile
from kempe.io.output.spelling import arrow_column
from kempe.model.cells import Regions
from kempe.typing import Array

# What GeoJSON's coordinates are unless it says otherwise: longitude and latitude on WGS 84.
GEOJSON_CRS = "EPSG:4326"
# GDAL opens many other kinds of file, some of which only point elsewhere.
_FOR_GDAL = b"\0\0\x27\x0a", b"PK\x03\x04", b"SQLite format 3"


def read_regions(file: InputFile) -> Regions:
    """Read GeoJSON, a shapefile, zipped or not, or a GeoPackage."""
    require("maps", "shapely", "pyogrio")
    if file.raw.startswith(_FOR_GDAL):
        return _read_layer(file)
    if not re.match(r'(?s)\s*\{.*?"Feature', text := file.text):
        raise file.error("this is not GeoJSON with features, a shapefile or a GeoPackage")
    with file.parsing("GeoJSON"), ExitStack() as stack:
        # Every point is a list, and looking for cycles among them takes longer than the parsing.
        stack.callback(gc.enable if gc.isenabled() else gc.disable)
        gc.disable()
        regions = _from_geojson(text)
    return file.chosen([regions])


def feature_collection(text: str) -> dict[str, Any]:
    """Parse GeoJSON. A lone feature becomes a collection of one."""
    document = json.loads(text)
    is_one = document["type"] == "Feature"
    return {"type": "FeatureCollection", "features": [document]} if is_one else document


def _from_geojson(text: str) -> Regions:
    """Read the shapes, properties, ids and coordinate system of GeoJSON's features."""
    import pyarrow as pa

    document = feature_collection(text)
    features = document["features"]
    rows = [feature.get("properties") or {} for feature in features]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: arrow_column([row.get(name) for row in rows]) for name in names}
    key = "id" if "id" not in names and any("id" in feature for feature in features) else ""
    if key:
        columns = {key: arrow_column([feature.get("id") for feature in features]), **columns}
    shapes = _shapes([feature.get("geometry") or {} for feature in features])
    crs = ((document.get("crs") or {}).get("properties") or {}).get("name", GEOJSON_CRS)
    crs = GEOJSON_CRS if crs.endswith("CRS84") else crs
    return Regions(shapes, pa.table(columns), crs, key, text)


def _shapes(geometries: list[dict[str, Any]]) -> Array:
    """Convert GeoJSON geometries to shapely's. An empty dict gives None."""
    import shapely

    shapes = np.full(len(geometries), None)
    # shapely's `shape` makes a Python call for each point, so polygons are built from flat arrays.
    for kind, depth in (("Polygon", 2), ("MultiPolygon", 3)):
        places = [place for place, x in enumerate(geometries) if x.get("type") == kind]
        parts, offsets = [geometries[place]["coordinates"] for place in places], list[Array]()
        for _ in range(depth):
            offsets.insert(0, np.cumsum([0, *map(len, parts)]))
            parts = list(chain.from_iterable(parts))
        # That call crashes on an empty part. Heights and short rings are left to `shape` too.
        is_whole = all(np.diff(each).all() for each in offsets)
        if is_whole and set(map(len, parts)) == {2} and np.diff(offsets[0]).min() > 3:
            points = np.fromiter(chain.from_iterable(parts), float).reshape(-1, 2)
            type_id = shapely.GeometryType[kind.upper()]
            shapes[places] = shapely.from_ragged_array(type_id, points, offsets)
    for place in np.flatnonzero(shapely.is_missing(shapes)).tolist():
        shapes[place] = shapely.geometry.shape(geometries[place]) if geometries[place] else None
    return shapes


def _read_layer(file: InputFile) -> Regions:
    """Read one layer of a shapefile or a GeoPackage, through GDAL."""
    import pyogrio
    import shapely

    # A shapefile has its columns in a second file, beside it.
    on_disk = Path(file.name).suffix.lower() in (".shp", ".gpkg") and os.path.isfile(file.name)
    source = os.path.abspath(file.name) if on_disk else file.raw
    with file.parsing("a map"):
        layers = {i: name for i, (name, kind) in enumerate(pyogrio.list_layers(source)) if kind}
    layer = file.chosen(list(layers), f" ({', '.join(layers.values())})")
    keyed = file.raw.startswith(b"SQLite")
    # A GeoPackage is always UTF-8, whatever the other files of a call are.
    encoding = None if keyed else file.options.encoding
    options = {"layer": layer, "return_fids": keyed, "datetime_as_string": True}
    with file.parsing("a map"):
        try:
            about, table = pyogrio.read_arrow(source, encoding=encoding, **options)
            table.validate(full=True)
        except ValueError:
            # GDAL decodes a shapefile that declares its encoding. This is the format's default.
            about, table = pyogrio.read_arrow(source, encoding=encoding or "ISO-8859-1", **options)
        column = about["geometry_name"] or "wkb_geometry"
        shapes = shapely.from_wkb(table[column].to_pylist(), on_invalid="fix")
    table, key = table.drop_columns(column), about["fid_column"] if keyed else ""
    if re.fullmatch(r"fid(_\d+)?", key) and np.array_equal(table[key], np.arange(len(table)) + 1):
        # Such keys say nothing, and come back by themselves.
        table, key = table.drop_columns(key), ""
    return Regions(shapes, table, about["crs"], key, None, column * keyed)


def regions_in_memory(polygons: Any) -> tuple[Regions, list[Hashable]]:
    """The regions of a data frame, series, dict or list, and their keys in it."""
    import pyarrow as pa

    require("maps", "shapely")
    crs, index, columns = getattr(polygons, "crs", None), getattr(polygons, "index", None), []
    for level, name in enumerate(getattr(index, "names", ())):
        if name is not None and name not in getattr(polygons, "columns", ()):
            columns.append((name, index.get_level_values(level)))  # type: ignore[union-attr]
    if (geometry := geometry_column(polygons)) is not None:
        columns += polygons.drop(columns=geometry).items()
        polygons = polygons[geometry]
    items = list(polygons.items() if hasattr(polygons, "items") else enumerate(polygons))
    table = pa.table([arrow_column(x) for _, x in columns], [str(name) for name, _ in columns])
    if crs is not None:
        crs = ":".join(crs.to_authority(min_confidence=100) or [crs.to_wkt()])
    shapes = np.fromiter((shape for _, shape in items), object, len(items))
    return Regions(shapes, table, crs), [key for key, _ in items]


def geometry_column(frame: Any) -> Hashable | None:
    """The column of a pandas frame that holds its shapes, if any."""
    if not (hasattr(frame, "columns") and hasattr(frame, "iloc")):
        return None
    found = (name for name, column in frame.items() if any(map(is_shape, column.iloc[:100])))
    return getattr(frame, "active_geometry_name", None) or next(found, None)


def is_shape(value: Any) -> bool:
    """Whether a value is a shapely geometry."""
    return hasattr(type(value), "geom_type")
