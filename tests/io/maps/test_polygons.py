import json
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

import kempe
from kempe import InputError, io

shapely = pytest.importorskip("shapely")
gpd = pytest.importorskip("geopandas")


def edge_set(graph):
    return set(map(tuple, graph.edges.tolist()))


def tiling(seed, side=9):
    """Unit squares in random groups, with holes and many parts, and the groups that touch."""
    rng = np.random.default_rng(seed)
    owner = rng.integers(30, size=(side, side))
    owner[1:4, 1:4], owner[2, 2] = 30, 31
    owner = np.unique(owner, return_inverse=True)[1].reshape(side, side)
    squares = [
        [shapely.box(x, y, x + 1, y + 1) for x, y in np.argwhere(owner == k)]
        for k in range(owner.max() + 1)
    ]
    # Simplifying leaves corners in the middle of a neighbor's side.
    shapes = [shapely.union_all(own).simplify(0) for own in squares]

    def meeting(*pairs):
        ends = (zip(a.ravel().tolist(), b.ravel().tolist(), strict=True) for a, b in pairs)
        return {(min(u, v), max(u, v)) for some in ends for u, v in some if u != v}

    rook = meeting((owner[1:], owner[:-1]), (owner[:, 1:], owner[:, :-1]))
    corners = meeting((owner[1:, 1:], owner[:-1, :-1]), (owner[1:, :-1], owner[:-1, 1:]))
    return np.array(shapes), {"rook": rook, "queen": rook | corners}


@pytest.mark.parametrize("contiguity", ["rook", "queen"])
@pytest.mark.parametrize("seed", range(8))
def test_neighbors_agree_with_the_squares_that_the_regions_are_made_of(seed, contiguity):
    shapes, truth = tiling(seed)
    rng = np.random.default_rng(seed)

    def found(shapes, tolerance=None):
        return edge_set(kempe.from_polygons(shapes, contiguity=contiguity, tolerance=tolerance))

    assert found(shapes) == found(shapes, 0) == truth[contiguity]
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]]) / 7
    assert found(shapely.transform(shapes, lambda xy: xy @ turn + 1000.1)) == truth[contiguity]
    apart = shapely.buffer(shapes, -0.004, join_style="mitre")
    assert found(apart, 0) == set()
    assert found(apart, 0.02) == truth[contiguity]
    shifted = [
        shapely.affinity.translate(shape, *rng.uniform(-0.004, 0.004, 2)) for shape in shapes
    ]
    assert found(shifted, 0.02) == truth[contiguity]


@pytest.fixture
def frame():
    shapes = [shapely.box(x, y, x + 1, y + 1) for y in (0, 1) for x in (0, 1)]
    columns = {"code": ["01", "02", "03", "04"], "NAME": ["Añ", "=b", "c", "d"], "n": [5, 5, 7, 8]}
    return gpd.GeoDataFrame(columns, geometry=shapes, crs="EPSG:4326")


SQUARE = {(0, 1), (0, 2), (1, 3), (2, 3)}


def test_every_kind_of_object_is_a_map(frame):
    names, codes = list(frame.NAME), list(frame.code)
    two_columns = frame[["code", "geometry"]]
    for polygons, nodes in [
        (frame, names),
        (two_columns, codes),
        (pd.DataFrame(two_columns).astype(object), codes),
        (frame.set_index("code"), codes),
        (frame[["n", "geometry"]], range(4)),
        (frame.geometry, range(4)),
        (list(frame.geometry), range(4)),
        (dict(zip(codes, frame.geometry, strict=True)), codes),
        (json.loads(frame.to_json()), names),
    ]:
        graph = io.as_graph(polygons)
        assert (graph.nodes, edge_set(graph)) == (nodes, SQUARE)
    assert kempe.from_polygons(frame, names="code").nodes == codes
    assert kempe.from_polygons(frame[:0]).n == 0


def test_a_geometry_is_never_a_label(frame, tmp_path):
    frame[["NAME", "geometry"]].to_csv(path := tmp_path / "map.csv", index=False)
    for pairs in (list(zip(frame.NAME, frame.geometry, strict=True)), pd.read_csv(path)):
        with pytest.raises(InputError, match="a geometry, not a label"):
            io.as_graph(pairs)
    with pytest.raises(InputError, match="a geometry, not a label"):
        kempe.read_graph(path, header=True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"names": "n"}, "5 names two regions"),
        ({"names": "cod"}, "did you mean 'code'"),
        ({"contiguity": "bishop"}, "rook"),
        ({"tolerance": -1}, "tolerance"),
    ],
)
def test_bad_options_are_named(frame, options, complaint):
    with pytest.raises(InputError, match=complaint):
        kempe.from_polygons(frame, **options)


def test_odd_shapes():
    box = shapely.box(0, 0, 1, 1)
    endless = shapely.Polygon([(0, 0), (1, 0), (np.inf, 1)])
    for odd in (shapely.Point(0, 0), shapely.LineString([(0, 0), (1, 1)]), "text", endless):
        with pytest.raises(InputError, match="region 1 is no polygon"):
            kempe.from_polygons([box, odd])
    bow_tie = shapely.Polygon([(1, 0.2), (2, 1), (2, 0), (1, 0.8)])
    inside = shapely.GeometryCollection([shapely.box(0.4, 0.4, 0.6, 0.6), shapely.Point(9, 9)])
    with pytest.warns(io.InputWarning, match="2 of the regions, such as 1, touch no other"):
        graph = kempe.from_polygons([box, None, bow_tie, shapely.Polygon(), inside])
    assert edge_set(graph) == {(0, 2), (0, 4)}
    figure = pytest.importorskip("matplotlib.figure")
    (painted,) = kempe.color(graph).plot(ax=figure.Figure().subplots()).collections
    assert [len(path) for path in painted.get_paths()] == [5, 0, 5, 0, 5]


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp", "zip"])
def test_a_map_comes_back_with_its_columns_and_colors(frame, suffix, tmp_path, kempe_cli):
    source, target = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    frame.to_file(source.with_suffix(".shp") if suffix == "zip" else source)
    if suffix == "zip":
        parts = list(tmp_path.iterdir())
        with zipfile.ZipFile(source, "w") as packed:
            for part in parts:
                packed.write(part, part.name)
    result = kempe_cli(f"sample {source} -q a,b,c,d --contiguity queen -o {target}")
    assert "4 vertices, 6 edges" in result.err
    back = gpd.read_file(target)
    assert sorted(back.pop("color")) == list("abcd")
    assert back.iloc[:, :-1].to_dict() == frame.iloc[:, :-1].to_dict()
    assert back.geometry.geom_equals(frame.geometry).all()
    assert back.crs == frame.crs
    again = tmp_path / f"again.{suffix}"
    assert "in color2" in kempe_cli(f"sample {target} -q 2 -n 3 -o {again}").err
    assert list(gpd.read_file(again))[3:-1] == ["color", "color2_0", "color2_1", "color2_2"]
    assert kempe_cli(f"check {source} {again}").out == "ok: no fault in 3 colorings\n"
    assert kempe_cli(f"check {source} {again} --contiguity queen").code == 1


def test_a_map_in_memory_is_written_with_its_labels(frame, tmp_path):
    samples = kempe.sample(kempe.distance_graph(frame.set_index("code"), 2), 4)
    io.write_samples(samples, path := tmp_path / "map.gpkg")
    back = gpd.read_file(path)
    assert dict(zip(back.code, back.color, strict=True)) == samples[0]
    assert list(back.n) == list(frame.n)


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp"])
def test_a_map_with_no_columns_is_written(frame, suffix, tmp_path):
    samples = kempe.sample(list(frame.geometry), 3)
    io.write_samples(samples, path := tmp_path / f"map.{suffix}")
    assert list(gpd.read_file(path).color) == samples.array[0].tolist()


def test_files_that_are_no_single_map(frame, tmp_path, kempe_cli):
    path = tmp_path / "two.gpkg"
    frame.to_file(path, layer="all")
    frame[:2].to_file(path, layer="some")
    with pytest.raises(InputError, match=r"2 graphs \(all, some\): give --index"):
        kempe.read_graph(path)
    assert kempe.read_graph(path, index=2).n == 2
    assert kempe_cli("count - -q 2", stdin=frame.to_json()).out == "2\n"
    spoiled = (frame.to_json().replace("2.0", bad, 1) for bad in ('"x"', "null", "NaN"))
    for text in (frame.to_json()[:200], "a,b\n", "", frame[:0].to_json(), *spoiled):
        (tmp_path / "bad.geojson").write_text(text)
        with pytest.raises(InputError, match=r"bad\.geojson"):
            kempe.read_graph(tmp_path / "bad.geojson")
    assert "made from polygons" in kempe_cli(f"sample path:3 -q 3 -o {tmp_path}/x.gpkg").err


@pytest.mark.slow
def test_libpysal_weights_and_dicts_of_neighbors():
    with warnings.catch_warnings(action="ignore"):
        libpysal = pytest.importorskip("libpysal")
        neighbors = {"b": ["a", "c"], "island": [], "a": ["b"], "c": ["b"]}
        weights = libpysal.weights.W(neighbors, id_order=list(neighbors))
        kinds = neighbors, weights, libpysal.graph.Graph.from_dicts(neighbors)
    for graph in map(io.as_graph, kinds):
        assert (graph.nodes, edge_set(graph)) == (list(neighbors), {(0, 2), (0, 3)})
    assert io.as_graph({3: {1}, 2: ()}).nodes == [3, 2, 1]
    with pytest.raises(InputError, match="a list of its neighbors"):
        io.as_graph({"a": "bc"})


@pytest.mark.parametrize("odd", ["none", "open ring", "height", "collection"])
def test_geojson_gives_the_shapes_that_shapely_makes_one_by_one(odd):
    holed = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
    parts = shapely.MultiPolygon([shapely.box(3, 0, 4, 3), shapely.box(1, 1, 2, 2)])
    ring = [[0, 3], [4, 3], [4, 4], [0, 4]]
    rings = {"open ring": ring, "height": [[*point, 9] for point in ring]}
    last = {"type": "Polygon", "coordinates": [rings.get(odd, [*ring, ring[0]])]}
    last = {"type": "GeometryCollection", "geometries": [last]} if odd == "collection" else last
    geometries = [holed.__geo_interface__, parts.__geo_interface__, last]
    features = [{"type": "Feature", "geometry": each} for each in geometries]
    graph = kempe.from_polygons({"type": "FeatureCollection", "features": features})
    assert list(graph.cells.shapes) == list(map(shapely.geometry.shape, geometries))
    assert graph.m == 3
    for kind, empty in (("Polygon", []), ("MultiPolygon", []), ("MultiPolygon", [[]])):
        features[0]["geometry"] = {"type": kind, "coordinates": empty}
        with pytest.raises(InputError, match="region 1 has no shape"):
            kempe.from_polygons({"type": "FeatureCollection", "features": features})
