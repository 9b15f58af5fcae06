"""`kempe explain`: show the plan and its forecast cost, without running it."""

import kempe
from kempe.cli import model, options, sample, source
from kempe.cli.declaring import Call
from kempe.cli.terminal import json_text, progress_bar

# The plan and its cost for one core do not depend on --threads, but `sample` takes it.
OPTIONS = (*source.OPTIONS, *model.OPTIONS, *sample.DRAWING, options.JSON, options.THREADS)


def run(call: Call) -> None:
    """Show the graph's structure, and what sampling would do and cost."""
    graph = source.load(call)
    with progress_bar():
        result = kempe.explain(graph, **model.keywords(call, graph), **call.given(*sample.DRAWING))
    print(json_text(result.to_dict()) if call.json else result)
