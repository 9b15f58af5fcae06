from itertools import combinations

import numpy as np
import pytest

import kempe
from kempe import InputError, io

shapely = pytest.importorskip("shapely")
gpd = pytest.importorskip("geopandas")
pyproj = pytest.importorskip("pyproj")
pytestmark = pytest.mark.filterwarnings("ignore::kempe.io.InputWarning")


def edges(shapes, crs="EPSG:4326", **options):
    graph = kempe.from_polygons(gpd.GeoSeries(shapes, crs=crs), **options)
    return set(map(tuple, graph.edges.tolist()))


def geodesic_gap(first, second):
    """The least distance between points that lie densely along two boundaries."""
    if first.intersects(second):
        return 0
    a, b = (shapely.get_coordinates(x.segmentize(x.length / 60)) for x in (first, second))
    ends = np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))
    return pyproj.Geod(ellps="WGS84").inv(*ends[0].T, *ends[1].T)[2].min()


@pytest.mark.parametrize(
    ("longitude", "latitude", "spread", "within"),
    [(10, 0, 0.5, 10_000), (180, 65, 0.5, 10_000), (180, -17, 12, 300_000), (0, 82, 7, 100_000)],
)
def test_within_is_in_meters_on_a_map_in_degrees(longitude, latitude, spread, within):
    rng = np.random.default_rng(1)
    corners = (longitude, latitude) + rng.uniform(-spread, spread, (16, 1, 2)) / 2
    shapes = [shapely.Polygon(x + rng.uniform(0, spread / 20, (3, 2))) for x in corners]
    shapes = [shapely.affinity.translate(x, -360 * (x.bounds[0] > 180)) for x in shapes]
    gaps = {(i, j): geodesic_gap(shapes[i], shapes[j]) for i, j in combinations(range(16), 2)}
    surely, perhaps = ({k for k, x in gaps.items() if x < within * f} for f in (0.997, 1.003))
    assert 5 < len(surely) < 100
    assert surely <= edges(shapes, within=within) <= perhaps


def test_within_is_in_map_units_in_a_projection():
    shapes = [shapely.box(x, 0, x + 1, 1) for x in (0, 1, 4, 9)]
    assert edges(shapes, "EPSG:3857", within=2) == {(0, 1), (1, 2)}
    assert edges(shapes, None, within=4) == {(0, 1), (0, 2), (1, 2), (2, 3)}


@pytest.mark.parametrize("side", [0.01, 4])
def test_a_tolerance_in_meters_closes_slivers_and_not_corners(side):
    sliver = 0.00002
    cells = [(x * side, 50 + y * side) for y in range(2) for x in range(2)]
    shapes = [shapely.box(x, y, x + side - sliver, y + side - sliver) for x, y in cells]
    assert edges(shapes) == set() or side > 1
    assert edges(shapes, tolerance=1) == set()
    assert edges(shapes, tolerance=5) == {(0, 1), (0, 2), (1, 3), (2, 3)}
    assert len(edges(shapes, tolerance=5, contiguity="queen")) == 6


@pytest.mark.filterwarnings("default")
def test_a_distance_never_quietly_does_nothing_or_joins_all():
    shapes = [shapely.box(x, 0, x + 1, 1) for x in range(3)]
    for option in ("within", "tolerance"):
        with pytest.raises(InputError, match="in meters"):
            edges(shapes, **{option: 0.1})
        with pytest.raises(InputError, match="give it a coordinate system"):
            edges(shapes, None, **{option: 10_000})
    with pytest.warns(io.InputWarning, match="adds no pair"):
        edges(shapes, within=5)
    with pytest.warns(io.InputWarning, match="every two regions"):
        edges(shapes, within=200_000)


def test_regions_meet_across_the_180th_meridian_and_are_drawn_together():
    both = shapely.MultiPolygon([shapely.box(179, 5, 180, 6), shapely.box(-180, 5, -179, 6)])
    shapes = [shapely.box(178, 0, 180, 1), shapely.box(-180, 0, -178, 1), both]
    shapes.append(shapely.box(-180, 1, -179, 2))
    assert edges(shapes) == {(0, 1), (1, 3)}
    assert edges(shapes, contiguity="queen") == {(0, 1), (1, 3), (0, 3)}
    assert edges(shapes, "EPSG:3857") == {(1, 3)}
    figure = pytest.importorskip("matplotlib.figure")
    samples = kempe.sample(gpd.GeoSeries(shapes, crs="EPSG:4326"), 3)
    assert np.ptp(samples.plot(ax=figure.Figure().subplots()).get_xlim()) < 5
