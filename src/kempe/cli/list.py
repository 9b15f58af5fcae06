"""`kempe list`: enumerate every proper coloring."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import kempe
from kempe import io
from kempe.cli import model, options, parsing, source
from kempe.cli.declaring import COMMON, Call, Option
from kempe.cli.files import check_format
from kempe.cli.terminal import say
from kempe.errors import NoColoringError
from kempe.text import counted

# A .npy file begins with its number of rows, which is not known until the end.
FORMATS = ("csv", "tsv", "jsonl", "parquet")

_MOST = Option(COMMON, "-n, --size N", "Stop after so many.", parsing.positive_whole_number)
_LISTING = (_MOST, options.UP_TO_RENAMING, options.THREADS)
OPTIONS = (*source.OPTIONS, *model.OPTIONS, *options.TARGET, *_LISTING)


def run(call: Call) -> None:
    """List every proper coloring.

    They are written as they are found, as csv (sample,vertex,color), tsv, jsonl or parquet.
    They can be exponentially many: ask `kempe count` first, or give -n.
    """
    from kempe.io.problems import as_problem
    from kempe.runtime import make_runtime
    from kempe.structure.backtracking import all_colorings
    from kempe.structure.obstacles import check_obstacles

    check_format(*call.target, FORMATS)
    graph = source.load(call)
    problem = as_problem(graph, **model.keywords(call, graph))
    if call.weights is not None:
        say("note: a list has every coloring, so a weight matters only where it is 0")
    check_obstacles(problem)
    batches = all_colorings(problem, bool(call.up_to_renaming), make_runtime(call.threads))
    if not (first := list(islice(batches, 1))):
        raise NoColoringError("no coloring exists: a search of all the possibilities found none")
    guarantee = kempe.Guarantee("unchecked", None, "a list, in a fixed order")
    rows = _first_rows(chain(first, batches), call.size)
    stream = kempe.SampleStream(rows, 0, graph, problem.palette, guarantee, "listing")
    io.write_samples(stream, *call.target)


def _first_rows(batches: Iterable[Any], most: int | None) -> Iterator[Any]:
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
