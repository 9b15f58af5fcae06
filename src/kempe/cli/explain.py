"""`kempe explain`: show the plan and its forecast cost, without running it."""

import kempe
from kempe.cli.model import Colors
from kempe.cli.options import AsJson, Drawing, Seed, Threads
from kempe.cli.source import Source
from kempe.cli.terminal import print_json, progress_bar


def explain(
    source: Source,
    colors: Colors,
    seed: Seed,
    drawing: Drawing,
    as_json: AsJson = False,
    threads: Threads = None,
) -> None:
    """Show the graph's structure, and what sampling would do and cost."""
    from kempe.runtime import make_runtime

    # The plan and its cost for one core do not depend on `threads`, which `sample` takes too.
    make_runtime(threads)
    graph = source.load(seed)
    with progress_bar():
        result = kempe.explain(graph, **colors.arguments(graph), **drawing.arguments())
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
