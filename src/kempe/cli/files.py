"""The formats of output files, checked before the work, and the saving of pictures."""

import sys
import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import PurePath
from typing import Any

from kempe.cli.terminal import say
from kempe.errors import InputError

PLOT_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def check_format(path: str, format: str | None, formats: Sequence[str]) -> None:
    """Refuse a format that is not among `formats`, and binary data for a terminal."""
    from kempe.io.formats import TEXT_FORMATS, output_format

    is_text = output_format(path, format, formats) in TEXT_FORMATS
    if path == "-" and not is_text and sys.stdout.isatty():
        raise InputError(f"{format} is not text: name a file with -o")


def check_plot(path: str | None) -> None:
    """Refuse a picture that could not be drawn."""
    if path is None:
        return
    if _plot_format(path) not in PLOT_FORMATS:
        raise InputError(f"cannot draw {path}: the suffixes are .{', .'.join(PLOT_FORMATS)}")
    from kempe.plotting import require_matplotlib

    require_matplotlib()
    import matplotlib

    # No window is wanted, even where there is a screen.
    matplotlib.use("agg")


def save_figure(figure: Any, path: str) -> None:
    """Write a matplotlib figure whole or not at all, and close it."""
    from matplotlib import pyplot

    from kempe.io.output.atomic import whole_file

    picture = BytesIO()
    with warnings.catch_warnings(record=True) as complaints:
        figure.savefig(picture, format=_plot_format(path), dpi=150, bbox_inches="tight")
    pyplot.close(figure)
    # A font that lacks a script complains of each letter.
    for complaint in complaints[:1]:
        say(f"note: {complaint.message}")
    with whole_file(path) as file:
        file.write(picture.getbuffer())


def _plot_format(path: str) -> str:
    return PurePath(path).suffix[1:].lower()
