"""Writing a map back as it came, with columns of colors."""

import io
import json
import os
import re
import sqlite3
import tempfile
import warnings
import zipfile
from collections.abc import Hashable, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.formats import FilePath, require
from kempe.io.maps.regions import GEOJSON_CRS, feature_collection
from kempe.io.output.atomic import replace_together, whole_file
from kempe.io.output.guard import SIGNATURE, UNEDITED, layer_name, parts_of
from kempe.io.output.spelling import arrow_column, plain
from kempe.model.cells import Regions, color_columns, regions_of
from kempe.model.graph import Graph
from kempe.typing import Array


def write_map(
    graph: Graph, colorings: Array, palette: Sequence[Hashable], path: FilePath, format: str
) -> None:
    """Write the regions and their columns, and then `color`, or `color_0`, `color_1` and so on."""
    require("maps", "shapely", "pyogrio")
    regions, added = regions_of(graph.cells), dict[str, list[Any]]()
    table, labels = regions.attributes, list(graph.nodes)
    # The keys of a dict, or an index with no name, would otherwise be lost.
    if not isinstance(graph.nodes, range) and not _is_among(labels, table):
        added[_unused("vertex", table.column_names)] = labels
    names = color_columns(table.column_names, len(colorings))
    for name, colors in zip(names, colorings.tolist(), strict=True):
        added[name] = [palette[color] for color in colors]
    if format == "geojson":
        parts = {".geojson": _geojson(regions, added)}
    else:
        parts = _through_gdal(regions, added, path, format)
    if format == "shapefile" and os.fspath(path).lower().endswith(".shp"):
        main, stem = os.fspath(path), os.fspath(path)[:-4]
        contents = {main: parts.pop(".shp")} | {stem + x: part for x, part in parts.items()}
        return replace_together(contents, set(parts_of(path)) - contents.keys())
    with whole_file(path) as file:
        file.write(_zipped(parts, path) if format == "shapefile" else parts.popitem()[1])


def _is_among(labels: list[Hashable], table: Any) -> bool:
    """Whether the labels are a column, or tuples of the first columns, as from a MultiIndex."""
    first = labels[0] if labels else None
    parts = zip(*labels, strict=False) if isinstance(first, tuple) else [labels]
    return all(any(column.to_pylist() == list(part) for column in table) for part in parts)


def _unused(name: str, taken: Sequence[str]) -> str:
    lowered = set(map(str.lower, taken))
    return next(x for i in count() if (x := f"{name}_{i}" if i else name) not in lowered)


def _geojson(regions: Regions, added: dict[str, list[Any]]) -> bytes:
    document = feature_collection(regions.geojson) if regions.geojson else _as_document(regions)
    features = []
    for feature, *values in zip(document.pop("features"), *added.values(), strict=True):
        new = dict(zip(added, map(plain, values), strict=True))
        features.append(feature | {"properties": (feature.get("properties") or {}) | new})
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    lines = ",\n".join(map(encode, features))
    return f'{encode(document)[:-1]},"features":[\n{lines}\n]}}\n'.encode(errors="backslashreplace")


def _as_document(regions: Regions) -> dict[str, Any]:
    document: dict[str, Any] = {"type": "FeatureCollection", "features": []}
    if regions.crs not in (None, GEOJSON_CRS):
        name = re.sub(r"^(\w+):(\w+)$", r"urn:ogc:def:crs:\1::\2", str(regions.crs))
        document["crs"] = {"type": "name", "properties": {"name": name}}
    rows = plain(regions.attributes.to_pylist()) or [{}] * len(regions.shapes)
    for row, shape in zip(rows, regions.shapes, strict=True):
        geometry = getattr(shape, "__geo_interface__", None)
        document["features"].append({"type": "Feature", "properties": row, "geometry": geometry})
    return document


def _through_gdal(
    regions: Regions, added: dict[str, list[Any]], path: FilePath, format: str
) -> dict[str, bytes]:
    """The content of each file that GDAL writes, by its suffix."""
    import pyarrow as pa
    import pyogrio
    import shapely

    table, shapes = regions.attributes, regions.shapes
    if format == "shapefile":
        shapes, suffix, driver, options = _polygons(shapes), ".shp", "ESRI Shapefile", {}
        kinds = {"Polygon" + " Z" * bool(shapely.has_z(shapes).any())}
    else:
        # GDAL would take a column named `fid` for the keys, and sort the rows by it.
        key = (regions.geometry_name and regions.key) or _unused("fid", table.column_names)
        column = regions.geometry_name or _unused("geom", table.column_names)
        options = {"FID": key, "GEOMETRY_NAME": column, "DESCRIPTION": SIGNATURE}
        kinds = {x.geom_type + " Z" * x.has_z for x in shapes if x is not None}
        suffix, driver = ".gpkg", "GPKG"
    # The fields hold what GDAL knows of each column, such as its width. It drops a named time zone.
    fields = (
        x.with_type(pa.timestamp(x.type.unit, "UTC")) if getattr(x.type, "tz", None) else x
        for x in table.schema
    )
    geometry = _unused("geometry", table.column_names)
    new = {name: arrow_column(values) for name, values in added.items()}
    new[geometry] = pa.array(shapely.to_wkb(shapes), pa.binary())
    schema = pa.schema([*fields, *pa.table(new).schema])
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            pyogrio.write_arrow(
                pa.table([*table.columns, *new.values()], schema=schema),
                made := Path(folder, layer_name(path) + suffix),
                driver=driver,
                geometry_name=geometry,
                geometry_type=kinds.pop() if len(kinds) == 1 else "Unknown",
                crs=regions.crs,
                layer_options=options,
            )
            if format == "geopackage":
                with closing(sqlite3.connect(made)) as base, base:
                    base.execute("UPDATE gpkg_contents SET last_change = ?", [UNEDITED])
        except (RuntimeError, ValueError, sqlite3.Error) as error:
            raise InputError(f"cannot write {path}: {error}") from None
        return {part.suffix: part.read_bytes() for part in sorted(Path(folder).iterdir())}


def _polygons(shapes: Array) -> Array:
    """The shapes with each collection reduced to its polygons, which is all a shapefile holds."""
    import shapely

    shapes = shapes.copy()
    for place in np.flatnonzero(shapely.get_type_id(shapes) == 7):
        parts = shapely.get_parts(shapely.get_parts(shapes[place]))
        if not (kept := shapely.get_type_id(parts) == 3).all():
            warnings.warn("a shapefile drops the points and lines in a region", stacklevel=4)
        shapes[place] = shapely.MultiPolygon(list(parts[kept]))
    return shapes


def _zipped(parts: dict[str, bytes], path: FilePath) -> bytes:
    with zipfile.ZipFile(held := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for suffix, content in parts.items():
            archive.writestr(layer_name(path) + suffix, content)
    return held.getvalue()
