"""`kempe list`."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kempe.cli.files import check_output, writing
from kempe.cli.inputs import Colors, Source
from kempe.cli.options import COLORS, Output, OutputFormat, Seed, option, whole_number
from kempe.cli.terminal import say
from kempe.errors import InputError, NoColoringError
from kempe.text import counted

if TYPE_CHECKING:
    from kempe.typing import Array

# A .npy file begins with its number of rows, which is not known until the end.
FORMATS = ("csv", "tsv", "jsonl", "parquet")

UpToRenaming = Annotated[
    bool, option(COLORS, "Skip those that only exchange equal colors.", "--up-to-renaming")
]
Most = Annotated[
    int | None, Option("-n", "--size", help="Stop after so many.", metavar="N", parser=whole_number)
]


def list(
    source: Source,
    colors: Colors,
    *,
    up_to_renaming: UpToRenaming = False,
    size: Most = None,
    seed: Seed,
    output: Output = None,
    output_format: OutputFormat = None,
) -> None:
    """List every proper coloring.

    They are written as they are found, as csv (sample,vertex,color), tsv, jsonl or parquet.
    They can be exponentially many: ask `kempe count` first, or give -n.
    """
    from kempe import io
    from kempe.io.problems import as_problem
    from kempe.model.results import Guarantee, SampleStream
    from kempe.runtime import make_runtime
    from kempe.structure.backtracking import all_colorings
    from kempe.structure.obstacles import check_obstacles

    check_output(output, FORMATS, output_format, source.graph)
    if size is not None and size < 1:
        raise InputError(f"-n must be at least 1, not {size}")
    graph = source.load(seed)
    problem = as_problem(graph, **colors.arguments(graph))
    check_obstacles(problem.hard)
    batches = all_colorings(problem, up_to_renaming, make_runtime(1))
    # Compilation ends with the first batch, before there is a file to clean up after Ctrl-C.
    if not (first := [*islice(batches, 1)]):
        raise NoColoringError("no coloring exists: a search of all the possibilities found none")
    guarantee = Guarantee("unchecked", None, "a list, in a fixed order")
    rows = _told(chain(first, batches), size)
    stream = SampleStream(rows, 0, graph, problem.palette, guarantee, "listing")
    with writing():
        io.write_samples(stream, output or "-", output_format)


def _told(batches: Iterable["Array"], most: int | None) -> Iterator["Array"]:
    """The first `most` rows. The user is then told how many they were, and whether that is all."""
    done = 0
    for batch in batches:
        if most is not None and done + len(batch) >= most:
            yield batch[: most - done]
            say(f"stopped after {counted(most, 'coloring')}")
            return
        done += len(batch)
        yield batch
    say(f"that is all: {counted(done, 'coloring')}")
