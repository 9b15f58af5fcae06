"""`kempe list`: enumerate every proper coloring."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import kempe
from kempe import io
from kempe.cli.files import check_format
from kempe.cli.model import Colors
from kempe.cli.options import Output, Seed, Threads, UpToRenaming, size_option
from kempe.cli.source import Source
from kempe.cli.terminal import say
from kempe.errors import InputError, NoColoringError
from kempe.text import counted

if TYPE_CHECKING:
    from kempe.typing import Array

# A .npy file begins with its number of rows, which is not known until the end.
FORMATS = ("csv", "tsv", "jsonl", "parquet")


def list(
    source: Source,
    colors: Colors,
    seed: Seed,
    output: Output,
    size: Annotated[int | None, size_option("Stop after so many.")] = None,
    up_to_renaming: UpToRenaming = False,
    threads: Threads = None,
) -> None:
    """List every proper coloring.

    They are written as they are found, as csv (sample,vertex,color), tsv, jsonl or parquet.
    They can be exponentially many: ask `kempe count` first, or give -n.
    """
    from kempe.io.problems import as_problem
    from kempe.runtime import make_runtime
    from kempe.structure.backtracking import all_colorings
    from kempe.structure.obstacles import check_obstacles

    check_format(*output.target, FORMATS)
    if size is not None and size < 1:
        raise InputError(f"-n must be at least 1, not {size}")
    graph = source.load(seed)
    problem = as_problem(graph, **colors.arguments(graph))
    if colors.weights is not None:
        say("note: a list has every coloring, so a weight matters only where it is 0")
    check_obstacles(problem)
    batches = all_colorings(problem, up_to_renaming, make_runtime(threads))
    if not (first := [*islice(batches, 1)]):
        raise NoColoringError("no coloring exists: a search of all the possibilities found none")
    guarantee = kempe.Guarantee("unchecked", None, "a list, in a fixed order")
    rows = _told(chain(first, batches), size)
    stream = kempe.SampleStream(rows, 0, graph, problem.palette, guarantee, "listing")
    io.write_samples(stream, *output.target)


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
