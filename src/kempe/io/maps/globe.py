"""Neighbors on a map in degrees: across the 180th meridian, and by distances in meters.

For a distance the map is cut into overlapping tiles, and each is put in the azimuthal equidistant
projection about its own center, where planar geometry is right to about 0.1%.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from kempe.io.formats import require
from kempe.model.cells import Regions
from kempe.typing import Array

# The pairs of positions that are neighbors among some shapes in the plane.
PairFinder = Callable[[Array], Array]

_TILE_DEGREES = 5
# A degree of latitude is longer than this everywhere.
_METERS_IN_A_DEGREE = 110_000
# A side that is straight in degrees bends when projected. Pieces this long stray by 0.1 m or so.
_PIECE_DEGREES = 0.02


def in_degrees(regions: Regions) -> bool:
    """Whether the coordinates are longitude and latitude."""
    import shapely

    # Projected coordinates are often stored in GeoJSON, which claims degrees by default.
    if regions.crs is None or (abs(shapely.bounds(regions.shapes)) > (361, 91, 361, 91)).any():
        return False
    require("maps", "pyproj")
    from pyproj import CRS

    return CRS(regions.crs).is_geographic


def pairs_across_180(regions: Regions, find: PairFinder) -> Array:
    """Find the pairs of neighboring regions, including those that meet at the 180th meridian.

    `find` returns the pairs of positions of neighbors among shapes in the plane. On a map in
    degrees, it also gets copies of the westernmost regions, moved east by 360°.
    """
    import shapely

    shapes, boxes = regions.shapes, shapely.bounds(regions.shapes)
    western = np.flatnonzero(boxes[:, 0] + 359.99 <= np.fmax.reduce(boxes[:, 2], initial=-np.inf))
    if not (western.size and in_degrees(regions)):
        return find(shapes)
    copies = shapely.transform(shapes[western], lambda points: points + np.array([360, 0]))
    return np.append(np.arange(len(shapes)), western)[find(np.append(shapes, copies))]


def pairs_in_meters(shapes: Array, reach: float, find: PairFinder) -> Array:
    """Find the pairs of neighbors among `shapes` in degrees, by distances in meters.

    The map is projected tile by tile, and `find` returns the neighboring pairs in each. Tiles
    overlap by `reach` meters, the farthest that neighbors may be apart. Pairs may repeat.
    """
    import pyproj
    import shapely

    shapes, earth = shapely.make_valid(shapes), pyproj.Geod(ellps="WGS84")
    tree, found = shapely.STRtree(shapes), [np.empty((0, 2), np.int64)]
    for center, windows in _tiles(shapely.total_bounds(shapes), reach):
        window, owners = tree.query(shapely.box(*windows.T))
        if np.unique(owners).size < 2:
            continue
        clipped = [shapely.clip_by_rect(shapes[owners[window == i]], *windows[i]) for i in range(3)]

        def projected(points: Array, center: Array = center) -> Array:
            azimuth, _, meters = earth.inv(*np.broadcast_to(center, points.shape).T, *points.T)
            turn = np.radians(azimuth)
            return np.column_stack([meters * np.sin(turn), meters * np.cos(turn)])

        pieces = shapely.segmentize(np.concatenate(clipped), max(_PIECE_DEGREES, reach / 1e7))
        found.append(owners[find(shapely.transform(pieces, projected))])
    return np.concatenate(found)


def _tiles(bounds: Array, reach: float) -> Iterator[tuple[Array, Array]]:
    """Cut the box `bounds`, in degrees, into tiles, and yield each one's center and windows.

    A window is a box that holds every point within `reach` meters of the tile. There are three, as
    a (3, 4) array: shifted by −360°, 0° and 360° of longitude.
    """
    west, south, east, north = np.nan_to_num(bounds)
    xs, ys = (
        np.linspace(low, high, 2 + int((high - low) // _TILE_DEGREES))
        for low, high in ((west, east), (max(south, -90), min(north, 90)))
    )
    turns = np.outer([-360, 0, 360], [1, 0, 1, 0])
    rise = 0.01 + reach / _METERS_IN_A_DEGREE
    for i, j in product(range(len(xs) - 1), range(len(ys) - 1)):
        latitude = min(90, abs(ys[j : j + 2]).max() + rise)
        run = min(180, rise / math.cos(math.radians(latitude)))
        window = np.array([xs[i] - run, ys[j] - rise, xs[i + 1] + run, ys[j + 1] + rise])
        yield np.array([xs[i : i + 2].mean(), ys[j : j + 2].mean()]), window + turns
