"""`kempe explain`."""

from kempe.cli.inputs import Colors, Source
from kempe.cli.options import AsJson, Eps, Planning, Seed, Size, Threads
from kempe.cli.terminal import print_json, progress_bar


def explain(
    source: Source,
    colors: Colors,
    *,
    size: Size = 1,
    seed: Seed,
    as_json: AsJson = False,
    eps: Eps = 0.01,
    planning: Planning,
    threads: Threads = None,
) -> None:
    """Show the graph's structure, and what sampling would do and cost."""
    from kempe import api
    from kempe.runtime import make_runtime

    # The plan and its cost for one core do not depend on `threads`, which `sample` takes too.
    make_runtime(threads)
    graph = source.load(seed)
    with progress_bar():
        result = api.explain(
            graph, size=size, eps=eps, **colors.arguments(graph), **planning.arguments()
        )
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
