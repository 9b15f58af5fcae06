"""The formats of output files, checked before the work, and the saving of pictures."""

import sys
import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import PurePath
from typing import Any

from kempe.cli.terminal import say
from kempe.errors import InputError
from kempe.io.formats import TEXT_FORMATS, output_format

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_format(path: str, format: str | None, formats: Sequence[str]) -> None:
    """Refuse a format that is not among `formats`, and binary data for a terminal."""
    is_text = output_format(path, format, formats) in TEXT_FORMATS
    if path == "-" and not is_text and sys.stdout.isatty():
        raise InputError(f"{format} is not text: name a file with -o")


def picture_path(path: str) -> str:
    """Return the path, if a picture can be drawn and saved under its suffix."""
    from kempe.plotting.canvas import require_matplotlib

    if PurePath(path).suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"cannot draw {path}: the suffixes are {', '.join(PLOT_SUFFIXES)}")
    # No window is wanted, even where there is a screen.
    require_matplotlib().use("agg")
    return path


def save_picture(axes: Any, path: str) -> None:
    """Write the figure of some matplotlib axes, whole or not at all, and close it."""
    from matplotlib import pyplot

    from kempe.io.output.atomic import whole_file

    picture = BytesIO()
    with warnings.catch_warnings(record=True) as complaints:
        axes.figure.savefig(picture, format=PurePath(path).suffix[1:], dpi=150, bbox_inches="tight")
    pyplot.close(axes.figure)
    # A font that lacks a script complains of each letter.
    for complaint in complaints[:1]:
        say(f"note: {complaint.message}")
    with whole_file(path) as file:
        file.write(picture.getbuffer())
