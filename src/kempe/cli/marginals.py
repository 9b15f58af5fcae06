"""`kempe marginals`: the probability of each color at each vertex."""

from dataclasses import replace

import kempe
from kempe import io
from kempe.cli import model, options, source
from kempe.cli.declaring import Call
from kempe.cli.files import check_format, save_picture
from kempe.cli.terminal import say

_SAMPLES = (replace(options.SIZE, default=10_000), replace(options.EPS, default=0.001))
_METHOD = (*_SAMPLES, *options.PLANNING)
OPTIONS = (
    *source.OPTIONS,
    *model.OPTIONS,
    *options.TARGET,
    options.PLOT,
    *_METHOD,
    *options.HARDWARE,
)


def run(call: Call) -> None:
    """Find the chance of each color at each vertex.

    It is exact where that is affordable, and otherwise the frequency in -n samples.
    The table is written as csv, tsv, jsonl or parquet. --plot draws a heat map.
    """
    from kempe.io.output.tables import check_table

    check_format(*call.target, io.TABLE_FORMATS)
    graph = source.load(call)
    check_table(graph.n * len(call.colors), *call.target)
    keywords = model.keywords(call, graph) | call.given(*_METHOD)
    with options.runtime(call) as runtime:
        result = kempe.marginals(graph, seed=call.silent_seed, **keywords, **runtime)
    say(f"guarantee: {result.guarantee}")
    if result.guarantee.level != "exact":
        call.announce_seed()
    io.write_marginals(result, *call.target)
    if call.plot is not None:
        save_picture(result.plot(), call.plot)
