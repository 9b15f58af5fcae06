"""Output files: checked before the work, and written so that Ctrl-C leaves no trace."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from io import BytesIO
from pathlib import PurePath
from typing import Any

from kempe.cli.terminal import on_interrupt, say
from kempe.errors import InputError

PLOT_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def check_output(
    path: str | None, formats: Sequence[str], format: str | None = None, source: str = "-"
) -> None:
    """Refuse a path that cannot be written in one of `formats`, or that is the input `source`."""
    from kempe.io.formats import TEXT_FORMATS, output_format

    if path is None or path == "-":
        if output_format("-", format, formats) not in TEXT_FORMATS and sys.stdout.isatty():
            raise InputError(f"{format} is not text: name a file with -o")
        return
    _check_writable(path)
    output_format(path, format, formats)
    if os.path.isfile(path) and os.path.isfile(source) and os.path.samefile(path, source):
        raise InputError(f"cannot write {path}: it is the graph's own file")


def check_plot(path: str | None) -> None:
    """Refuse a picture that could not be drawn or written."""
    if path is None:
        return
    if _plot_format(path) not in PLOT_FORMATS:
        raise InputError(f"cannot draw {path}: the suffixes are .{', .'.join(PLOT_FORMATS)}")
    _check_writable(path)
    from kempe.plotting import require_matplotlib

    require_matplotlib()
    import matplotlib

    # No window is wanted, even where there is a screen.
    matplotlib.use("agg")


def writing() -> AbstractContextManager[None]:
    """While a file is open, Ctrl-C raises, so that the unfinished copy is removed."""
    return on_interrupt(signal.default_int_handler)


def save_figure(figure: Any, path: str) -> None:
    from matplotlib import pyplot

    from kempe.io.atomic import whole_file

    picture = BytesIO()
    with warnings.catch_warnings(record=True) as complaints:
        figure.savefig(picture, format=_plot_format(path), dpi=150, bbox_inches="tight")
    pyplot.close(figure)
    # A font that lacks a script complains of each letter.
    for complaint in complaints[:1]:
        say(f"note: {complaint.message}")
    with writing(), whole_file(path) as file:
        file.write(picture.getbuffer())


def _plot_format(path: str) -> str:
    return PurePath(path).suffix[1:].lower()


def _check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not os.path.basename(path):
        raise InputError(f"cannot write {path!r}: name a file, not a folder")
    if not os.path.exists(path) and not os.path.isdir(folder):
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
