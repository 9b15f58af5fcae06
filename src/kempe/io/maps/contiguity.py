"""Which polygons in the plane are neighbors: rook and queen contiguity, and distance bands."""

import numpy as np

from kempe.typing import Array

# Unless the user says otherwise, a gap of this share of a typical region's size is rounding.
_ROUNDING = 1e-5
_PAIRS_AT_ONCE = 2**13


def neighboring_pairs(shapes: Array, queen: bool, tolerance: float | None = None) -> Array:
    """Find the pairs of positions of polygons that overlap or share a line (rook contiguity).

    With `queen`, a shared point is enough. Borders within `tolerance` of each other count as one,
    so with `queen` any polygons that near are neighbors.
    """
    import shapely

    boxes = shapely.bounds(shapes)
    if not (sizes := np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T))[sizes >= 0].size:
        return np.empty((0, 2), np.int64)
    reach = _ROUNDING * float(np.nanmedian(sizes)) if tolerance is None else tolerance
    boxes += np.array([-reach, -reach, reach, reach]) / 2
    frames = shapely.box(*boxes.T)
    pairs = shapely.STRtree(frames).query(frames).T
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    # In a clean map nearly all neighbors share a segment, which is far quicker to look up.
    joined = np.isin(pairs @ (len(shapes), 1), _sharing_a_segment(shapes) @ (len(shapes), 1))
    doubtful = np.flatnonzero(~joined)
    if not queen:
        ends = boxes[pairs[doubtful]]
        overlap = ends[:, :, 2:].min(axis=1) - ends[:, :, :2].max(axis=1)
        doubtful = doubtful[overlap.max(axis=1) > 1.5 * reach]
    # Ctrl-C waits for each call to shapely.
    for start in range(0, doubtful.size, _PAIRS_AT_ONCE):
        some = doubtful[start : start + _PAIRS_AT_ONCE]
        joined[some] = _touch(shapes[pairs[some, 0]], shapes[pairs[some, 1]], queen, reach)
    return pairs[joined]


def _sharing_a_segment(shapes: Array) -> Array:
    """Find the pairs of positions of polygons whose borders have an identical line segment."""
    import shapely

    rings, owners = shapely.get_parts(shapely.boundary(shapes), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    corners = np.unique(points.view(complex)[:, 0], return_inverse=True)[1]
    low, high = np.minimum(corners[:-1], corners[1:]), np.maximum(corners[:-1], corners[1:])
    real = (ring[:-1] == ring[1:]) & (low < high)
    segments = (low * len(points) + high)[real]
    order = np.argsort(segments, kind="stable")
    owners, again = owners[ring[1:][real]][order], np.diff(segments[order]) == 0
    return np.column_stack([owners[:-1][again], owners[1:][again]])


def _touch(first: Array, second: Array, queen: bool, reach: float) -> Array:
    """Whether each pair of polygons shares a line or, with `queen`, a point.

    Borders that are at most `reach` apart count as one.
    """
    import shapely

    # A prepared polygon has an index of its segments, which a long coastline needs.
    unprepared = first[~shapely.is_prepared(first)]
    shapely.prepare(unprepared)
    near = shapely.dwithin(first, second, reach)
    shapely.destroy_prepared(unprepared)
    if queen:
        return near
    first, second = first[near], second[near]
    if reach:
        first = shapely.snap(first, second, reach)
        second = shapely.snap(second, first, reach)
    common = shapely.intersection(shapely.make_valid(first), shapely.make_valid(second))
    # Snapping can make a line out of a corner, but only a short one.
    near[near] = shapely.length(common) > reach * np.where(shapely.area(common), 2, 1)
    return near
