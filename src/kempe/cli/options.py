"""The options that several commands share: the seed, the method, the machine and the output."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kempe.cli.declaring import COLORS, COMMON, MACHINE, METHOD, OUTPUT, Call, Option
from kempe.cli.files import picture_path
from kempe.cli.parsing import number, positive_whole_number, whole_number
from kempe.cli.terminal import progress_bar
from kempe.methods import registry

_LEVELS = "unchecked, diagnosed (the default), estimated (that of a count), proved or exact"

SEED = Option(COMMON, "--seed N", "Makes the run repeatable.", whole_number)
SIZE = Option(COMMON, "-n, --size N", "The number of samples.", whole_number, default=1)
EPS = Option(
    METHOD, "--eps X", "The most bias of a sample, in total variation.", number, default=0.01
)
BUDGET = Option(METHOD, "--budget X", "Multiplies the work limit of about a minute.", number)
DECOMPOSITION = Option(
    METHOD, "--decomposition FILE", "A tree decomposition, as .td.", file="input"
)
CHOICE_OF_METHOD = (
    Option(METHOD, "--require LEVEL", f"The weakest guarantee to accept: {_LEVELS}."),
    Option(METHOD, "--method NAME", f"One of: {', '.join(registry.NAMES)}."),
    BUDGET,
)
PLANNING = (*CHOICE_OF_METHOD, DECOMPOSITION)
UP_TO_RENAMING = Option(COLORS, "--up-to-renaming", "Colorings that only rename colors are one.")

THREADS = Option(MACHINE, "--threads N", "Default: one for each core.", positive_whole_number)
DEVICE = Option(MACHINE, "--device NAME", "cpu (the default), or cuda to run chains on a GPU.")
SCHEDULER = Option(MACHINE, "--scheduler ADDRESS", "Run on this Dask cluster.")
HARDWARE = (THREADS, SCHEDULER, DEVICE)

JSON = Option(OUTPUT, "--json", "Print JSON.")
PLOT = Option(COMMON, "--plot FILE", "Draw a .png, .svg, .pdf or .jpg.", picture_path, "output")
FILE = Option(COMMON, "-o, --output FILE", "Write here, in the suffix's format.", file="output")
TARGET = (FILE, Option(OUTPUT, "--output-format NAME", "The format, whatever the suffix."))


@contextmanager
def runtime(call: Call, bar: bool = True) -> Iterator[dict[str, Any]]:
    """The library's keywords `threads`, `device`, `executor` and `progress`, for a block's span."""
    keywords = call.given(*HARDWARE)
    with ExitStack() as stack:
        if "scheduler" in keywords:
            from kempe.runtime.executors import connect

            keywords["executor"] = stack.enter_context(connect(keywords.pop("scheduler")))
        yield keywords | {"progress": stack.enter_context(progress_bar()) if bar else None}
