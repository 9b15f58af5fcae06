import json
import sqlite3
import tempfile
import warnings
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kempe
from kempe import io

shapely = pytest.importorskip("shapely")
gpd = pytest.importorskip("geopandas")

LOCAL = "+proj=laea +lat_0=47 +lon_0=8 +datum=WGS84"
TEXT = st.sampled_from(
    ["12-03-04", "2020-01-02", "007", "nan", "None", "São", "=1+1", "東京", "a b"]
)
DATES = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(
    lambda x: x.replace(microsecond=0)
)
CELLS = {
    "str": TEXT,
    "object": TEXT,
    "category": TEXT,
    "Int64": st.integers(-(2**40), 2**40),
    "float64": st.integers(-(10**6), 10**6).map(lambda x: x / 8),
    "boolean": st.booleans(),
    "datetime64[ms]": DATES,
}


def region(x, kind):
    square, far = shapely.box(x, 0, x + 1, 1), shapely.box(x, 5, x + 1 / 3, 6)
    holed = square - shapely.box(x + 0.25, 0.25, x + 0.5, 0.5)
    parts = [square, far]
    return [square, holed, shapely.MultiPolygon(parts), shapely.GeometryCollection(parts)][kind]


@st.composite
def frames(draw):
    n = draw(st.integers(2, 5))

    def several(values):
        return draw(st.lists(values, min_size=n, max_size=n))

    columns = {}
    for name in draw(st.sets(st.sampled_from(["a", "id", "fid", "geom", "vertex", "Área"]))):
        dtype = draw(st.sampled_from(list(CELLS)))
        columns[name] = pd.Series(several(CELLS[dtype] | st.none()), dtype=dtype)
    shapes = [region(x, kind) for x, kind in enumerate(several(st.integers(0, 3)))]
    crs = draw(st.sampled_from(["EPSG:4326", "EPSG:2056", LOCAL]))
    frame = gpd.GeoDataFrame(dict(sorted(columns.items())), geometry=shapes, crs=crs)
    if draw(st.booleans()):
        frame.index = pd.Index(draw(st.permutations(range(10, 10 + n))), name="plot")
    return frame


def read(path):
    as_text = {"DATE_AS_STRING": "YES"} if path.suffix == ".geojson" else {}
    return gpd.read_file(path, **as_text)


def cells(column):
    """GeoJSON and a shapefile hold a time as text, and geopandas may give 1.0 for 1 or True."""
    return [None if pd.isna(x) else x.isoformat() if isinstance(x, datetime) else x for x in column]


def assert_same_plus_colors(back, frame, samples):
    assert list(back.pop("color")) == list(samples[0].values())
    assert (list(back), back.crs) == (list(frame), frame.crs)
    for name in frame.columns[:-1]:
        assert cells(back[name]) == cells(frame[name]), name
    assert all(shapely.equals(back.geometry.values, frame.geometry.values))


@pytest.mark.slow
@settings(max_examples=40)
@given(frames(), *[st.sampled_from(["geojson", "gpkg", "shp", "zip"])] * 2)
def test_a_map_comes_back_as_it_went_in(frame, first, second):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        io.write_samples(samples := kempe.sample(frame, 3), path := Path(folder, f"a.{first}"))
        flat = frame.reset_index(drop=frame.index.name is None)
        assert_same_plus_colors(read(path), flat, samples)
        io.write_samples(samples := kempe.sample(path, 3), again := Path(folder, f"b.{second}"))
        back = read(again).drop(columns="color").rename(columns={"color2": "color"})
        assert_same_plus_colors(back, flat, samples)


@pytest.mark.parametrize("ids", [(35, 10, 20), ("x", "y", "z"), (7, "y", 7)])
def test_geojson_keeps_every_member(tmp_path, ids):
    properties = [{"a": "12-03-04", "b": {"c": [1, None]}}, {"a": 1, "d": 10**20}, {}]
    features = [
        {"type": "Feature", "id": key, "properties": own, "title": "t"}
        | {"geometry": json.loads(shapely.to_geojson(region(x, x + 1)))}
        for x, (key, own) in enumerate(zip(ids, properties, strict=True))
    ]
    document = {"type": "FeatureCollection", "license": "CC0", "features": features}
    (tmp_path / "in.geojson").write_text(json.dumps(document))
    samples = kempe.sample(tmp_path / "in.geojson", 2)
    io.write_samples(samples, tmp_path / "out.geojson")
    back = json.loads((tmp_path / "out.geojson").read_text())
    assert [x["properties"].pop("color") for x in back["features"]] == samples.array[0].tolist()
    assert back == document


@pytest.mark.parametrize("key", ["fid", "OBJECTID"])
def test_a_geopackage_keeps_its_keys_and_types(tmp_path, key):
    times = pd.to_datetime(["2020-01-01 10:00", None, "2021-05-06 07:08"])
    columns = {key: [10, 20, 35], "time": times, "zoned": times.tz_localize("+02:00")}
    frame = gpd.GeoDataFrame(columns, geometry=[region(x, 0) for x in range(3)], crs=LOCAL)
    frame.to_file(tmp_path / "in.gpkg", layer="map", FID=key, GEOMETRY_NAME="shape")
    graph = kempe.read_graph(tmp_path / "in.gpkg", names=key, encoding="cp1252")
    assert graph.nodes == [10, 20, 35]
    io.write_samples(kempe.sample(graph, 2), tmp_path / "map.gpkg")

    def content(name):
        with closing(sqlite3.connect(tmp_path / name)) as base:
            rows = base.execute(f"SELECT rowid, {key}, shape, time, zoned FROM map").fetchall()
            return rows, base.execute("PRAGMA table_info(map)").fetchall()[:4]

    assert content("map.gpkg") == content("in.gpkg")


@pytest.mark.parametrize(
    ("encoding", "declared", "told", "name"),
    [
        ("cp1251", True, None, "Юг"),
        ("cp1251", False, "cp1251", "Юг"),
        ("latin1", False, None, "São"),
        ("utf-8", False, None, "São"),
    ],
)
def test_a_shapefiles_own_encoding_is_used(tmp_path, encoding, declared, told, name):
    shapes = [region(0, 0), region(1, 0)]
    frame = gpd.GeoDataFrame({name: [name, "b"]}, geometry=shapes, crs=LOCAL)
    frame.to_file(tmp_path / "in.shp", encoding=encoding)
    if not declared:
        (tmp_path / "in.cpg").unlink()
    graph = kempe.read_graph(tmp_path / "in.shp", encoding=told)
    assert graph.nodes == [name, "b"]
    io.write_samples(kempe.sample(graph, 2), tmp_path / "out.shp")
    assert list(gpd.read_file(tmp_path / "out.shp")[name]) == [name, "b"]


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp"])
def test_a_time_keeps_its_zone_and_a_duration_is_text(tmp_path, suffix):
    moment = pd.Timestamp("2020-01-01 10:00", tz="Europe/Paris")
    columns = {"at": [moment, None], "lasts": pd.to_timedelta([1, None], unit="h")}
    frame = gpd.GeoDataFrame(columns, geometry=[region(0, 0), region(1, 0)], crs=LOCAL)
    io.write_samples(kempe.sample(frame, 2), path := tmp_path / f"out.{suffix}")
    back = read(path)
    assert (pd.Timestamp(back["at"][0]), pd.Timedelta(back.lasts[0])) == (moment, frame.lasts[0])
    assert back[["at", "lasts"]].iloc[1].isna().all()
