"""Pictures, drawn with matplotlib. Users' labels are always drawn as plain text."""

from kempe.plotting.canvas import new_axes, require_matplotlib
from kempe.plotting.coloring import draw_coloring
from kempe.plotting.marginals import draw_marginals

__all__ = ["draw_coloring", "draw_marginals", "new_axes", "require_matplotlib"]
