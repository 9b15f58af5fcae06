"""A picture of one coloring: a grid of cells, a map, or a drawing of the graph."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kempe.generators.derived import DerivedGraph
from kempe.io.maps.globe import in_degrees
from kempe.model.cells import Grid, Regions, blocks_of
from kempe.model.graph import Graph
from kempe.plotting.canvas import SAFE_PAINTS, ink_on, new_axes, paints
from kempe.plotting.layout import MAX_LAID_OUT, as_cells, computed_positions, known_positions
from kempe.text import shortened
from kempe.typing import Array

_MAX_LABELED = 60
_MAX_LEGEND = 24
_MAX_TICKS = 50
_MAX_LINES = 200_000
_MAX_PIXELS = 2000
# The degrees of width that moving part of a map across the 180th meridian must save.
_WORTH_TURNING = 60
_TEXT = {"ha": "center", "va": "center", "parse_math": False, "zorder": 4}


def draw_coloring(
    graph: Graph, colors: Array, palette: Sequence[Hashable], positions: Any, axes: Any
) -> Any:
    """Draw a grid as cells, a map as regions, and any other graph as dots and lines.

    `colors` has a position in `palette` for each vertex. `positions` and `axes` may be None. The
    axes are returned.
    """
    of_edges = isinstance(graph, DerivedGraph) and graph.of_edges
    graph = graph.base if isinstance(graph, DerivedGraph) else graph
    regions = graph.cells if positions is None and not of_edges else None
    positions = known_positions(graph, positions) if graph.n else None
    axes = new_axes() if axes is None else axes
    axes.set_axis_off()
    if not colors.size:
        return axes
    if isinstance(regions, Regions):
        _draw_regions(axes, graph.nodes, regions, paints(palette, colors))
    elif positions is None and graph.n > MAX_LAID_OUT:
        _draw_in_order(axes, colors, palette)
    elif positions is not None and not of_edges and (found := as_cells(graph, positions)):
        # A well's row and column are its name already.
        cells, grid = found
        labels = range(graph.n) if grid is graph.cells else graph.nodes
        _draw_cells(axes, labels, cells, colors[cells], palette)
        _name_rows_and_columns(axes, grid)
        if blocks := blocks_of(graph.attributes):
            _outline_blocks(axes, np.unique(list(map(str, blocks)), return_inverse=True)[1][cells])
    else:
        places = computed_positions(graph) if positions is None else positions
        _draw_network(axes, graph, places, colors, palette, of_edges)
    _draw_legend(axes, np.unique(colors), palette)
    return axes


def _draw_cells(
    axes: Any, nodes: Sequence[Hashable], cells: Array, colors: Array, palette: Sequence[Hashable]
) -> None:
    """Draw the (rows, columns) array `colors` as an image, with labels where they fit."""
    rows, columns = colors.shape
    side = max(rows, columns)
    aspect = "equal" if side <= 30 * min(rows, columns) else columns / rows / 1.5
    # No picture has room for more cells.
    shown = colors[:: -(-rows // _MAX_PIXELS), :: -(-columns // _MAX_PIXELS)]
    extent = 0, columns, rows, 0
    axes.imshow(paints(palette, shown), interpolation="none", extent=extent, aspect=aspect)
    if side <= 60:
        axes.hlines(range(rows + 1), 0, columns, "white", linewidth=min(2, 20 / side))
        axes.vlines(range(columns + 1), 0, rows, "white", linewidth=min(2, 20 / side))
    if side <= 25:
        centers = np.indices(colors.shape).reshape(2, -1).T[:, ::-1] + 0.5
        colors, room = colors.ravel(), 330 / side
        labels = [nodes[vertex] for vertex in cells.ravel().tolist()]
        named = any(isinstance(label, str) for label in labels)
        grounds = paints(palette, colors)
        if named and _write(axes, centers - (0, 0.18), labels, grounds, room, "bold"):
            centers += (0, 0.2)
        _write(axes, centers, [palette[color] for color in colors.tolist()], grounds, room)


def _outline_blocks(axes: Any, blocks: Array) -> None:
    """Draw a line wherever two cells of a (rows, columns) array differ, and around them all."""
    style = {"color": "0.15", "lw": min(3, 60 / max(blocks.shape)), "capstyle": "projecting"}
    for draw, cells in ((axes.hlines, blocks), (axes.vlines, blocks.T)):
        line, start = np.nonzero(np.diff(cells, axis=0, prepend=-1, append=-1))
        draw(line, start, start + 1, clip_on=False, **style)


def _name_rows_and_columns(axes: Any, grid: Grid) -> None:
    axes.set_axis_on()
    axes.spines[:].set_visible(False)
    axes.xaxis.tick_top()
    side = max(grid.shape)
    axes.tick_params(length=0, labelsize=10 if side <= 16 else 8 if side <= 30 else 5.5)
    for axis, names in ((axes.yaxis, grid.row_names), (axes.xaxis, grid.column_names)):
        ticks = range(0, len(names), 1 if side <= _MAX_TICKS else -(-side // 12))
        labels = [str(names[tick]) for tick in ticks]
        axis.set_ticks(np.add(ticks, 0.5), labels, parse_math=False)


def _draw_regions(axes: Any, nodes: Sequence[Hashable], regions: Regions, paint: Array) -> None:
    """Fill each region with its paint and, on a small map, write its name in its largest part."""
    import shapely
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    # A collection may hold a polygon of many parts. A hole must wind the other way to be seen.
    parts, owners = shapely.get_parts(regions.shapes, return_index=True)
    parts, wholes = shapely.get_parts(parts, return_index=True)
    if degrees := in_degrees(regions):
        parts = _joined_at_180(parts)
    rings, part = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    codes = np.where(np.diff(ring, prepend=-1), Path.MOVETO, Path.LINETO)
    cuts = np.searchsorted(owners[wholes][part][ring], np.arange(1, len(nodes)))
    paths = list(map(Path, np.split(points, cuts), np.split(codes, cuts)))
    width = min(1.0, 12 / math.sqrt(len(nodes))) * (len(nodes) <= MAX_LAID_OUT)
    axes.add_collection(PathCollection(paths, facecolors=paint, edgecolors="white", lw=width))
    axes.margins(0.01)
    axes.autoscale_view()
    # Degrees of longitude shrink toward the poles.
    latitude = points[:, 1].mean() if degrees and points.size else 0
    axes.set_aspect(1 / max(math.cos(math.radians(latitude)), 0.2))
    if points.size and len(nodes) <= _MAX_LABELED and not isinstance(nodes, range):
        scale = 400 / max(np.ptp(points, axis=0).max(), 1e-300)
        by_area = np.argsort(shapely.area(parts), kind="stable")
        largest = dict(zip(owners[wholes][by_area], parts[by_area], strict=True))
        for vertex, shape in largest.items():
            if shape.area > 0 and shape.is_valid:
                radius, name = shapely.maximum_inscribed_circle(shape), shortened(nodes[vertex])
                size = np.clip(3 * scale * radius.length / max(len(name), 2), 5, 10)
                axes.text(*radius.coords[0], name, color=ink_on(paint[vertex]), size=size, **_TEXT)


def _joined_at_180(parts: Array) -> Array:
    """The polygons, with the western ones moved 360° east if the map is then much narrower."""
    import shapely

    wests, _, easts, _ = shapely.bounds(parts).T
    order = np.argsort(wests)
    gaps = np.nan_to_num(wests[order][1:] - np.fmax.accumulate(easts[order])[:-1])
    if not gaps.any() or gaps.max() < 360 - np.nanmax(easts) + np.nanmin(wests) + _WORTH_TURNING:
        return parts
    parts, western = parts.copy(), order[: gaps.argmax() + 1]
    parts[western] = shapely.transform(parts[western], lambda points: points + np.array([360, 0]))
    return parts


def _edge_lines(graph: Graph, places: Array) -> Array:
    """Each edge as a row of points, broken by NaN. One that wraps around is two short halves."""
    tails, heads = places[graph.edges.T]
    gap, periods = np.full(tails.shape, np.nan), graph.periods
    if periods is None or places is not graph.positions:
        return np.stack([tails, heads, gap], axis=1)
    half = (heads - tails - np.round((heads - tails) @ np.linalg.inv(periods)) @ periods) / 2
    return np.stack([tails, tails + half, gap, heads - half, heads, gap], axis=1)


def _draw_in_order(axes: Any, colors: Array, palette: Sequence[Hashable]) -> None:
    """Draw a pixel for each vertex, row by row, for a graph that is too large to lay out."""
    columns = math.isqrt(colors.size - 1) + 1
    pixels = np.zeros((-(-colors.size // columns), columns, 4), np.float32)
    pixels.reshape(-1, 4)[: colors.size] = paints(palette, colors)
    axes.imshow(pixels, interpolation="none")
    note = "Too large to lay out: the colors in order, row by row"
    axes.text(0.5, -0.02, note, transform=axes.transAxes, ha="center", va="top")


def _draw_network(
    axes: Any, graph: Graph, places: Array, colors: Array, palette: Sequence[Any], of_edges: bool
) -> None:
    """Draw the vertices as dots and the edges as lines, with the paints on one or the other."""
    from matplotlib.collections import LineCollection
    from matplotlib.transforms import offset_copy

    diameter = float(np.clip(100 / math.sqrt(graph.n), 1.5, 24))
    paint = paints(palette, colors)
    labeled = graph.n <= _MAX_LABELED
    if of_edges:
        width, lines = np.clip(30 / math.sqrt(graph.m), 0.3, 4), list(_edge_lines(graph, places))
        axes.add_collection(LineCollection(lines, colors=paint, lw=width))
        diameter /= 3
    elif graph.m <= _MAX_LINES:
        # One path, broken by NaN, draws far faster than a collection.
        width = np.clip(12 / math.sqrt(graph.m + 1), 0.1, 1.2)
        axes.plot(*_edge_lines(graph, places).reshape(-1, 2).T, color="0.65", lw=width, zorder=1)
    outline = 0.5 if diameter > 5 else 0
    fill = "0.25" if of_edges else paint
    axes.scatter(*places.T, s=diameter**2, color=fill, edgecolors="0.25", lw=outline, zorder=3)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08 if labeled else 0.03)
    if not labeled:
        return
    below = offset_copy(axes.transData, axes.figure, y=-diameter / 2 - 2, units="points")
    style = _TEXT | {"va": "top", "size": 9 if graph.n <= 25 else 7, "transform": below}
    box = {"color": "white", "alpha": 0.7, "pad": 0.3, "lw": 0}
    for label, place in zip(graph.nodes, places, strict=True):
        axes.text(*place, shortened(label), bbox=box, **style)
    # Past the safe palette, paints alone do not tell colors apart.
    if len(palette) > len(SAFE_PAINTS) and not of_edges:
        _write(axes, places, [palette[color] for color in colors.tolist()], paint, diameter)


def _write(
    axes: Any, places: Array, labels: list[Any], grounds: Array, room: float, weight: str = "normal"
) -> bool:
    """Write each label on its paint if the longest fits in `room` points, and say if it does."""
    names = list(map(shortened, labels))
    fitting = [min(12, 0.55 * room, 1.6 * room / max(1, len(name))) for name in names]
    if min(fitting) < 5:
        return False
    # They share a size, unless a few long ones would make all hard to read.
    most = max(0.875 * min(fitting), 9)
    for name, place, paint, size in zip(names, places, grounds, fitting, strict=True):
        axes.text(*place, name, color=ink_on(paint), size=min(size, most), weight=weight, **_TEXT)
    return True


def _draw_legend(axes: Any, used: Array, palette: Sequence[Hashable]) -> None:
    """Name the paints of the `used` colors: in a legend, or on a color bar if they are many."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
    from matplotlib.patches import Patch

    if used.size > _MAX_LEGEND:
        scale = ScalarMappable(Normalize(0, len(palette) - 1), "viridis")
        bar = axes.figure.colorbar(scale, ax=axes, label="color", shrink=0.8)
        ticks = np.linspace(0, len(palette) - 1, 6).round().astype(int).tolist()
        bar.set_ticks(ticks, labels=[shortened(palette[tick]) for tick in ticks], parse_math=False)
        return
    patches = [Patch(facecolor=paint, edgecolor="0.25", lw=0.5) for paint in paints(palette, used)]
    names = [shortened(palette[color]) for color in used.tolist()]
    legend = axes.legend(patches, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
