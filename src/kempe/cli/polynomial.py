"""`kempe polynomial`: compute the chromatic polynomial."""

from typing import Any

import kempe
from kempe.cli.options import AsJson, Budget, Decomposition, Seed, Threads
from kempe.cli.source import Source
from kempe.cli.streams import answer_each
from kempe.cli.terminal import json_text, progress_bar
from kempe.text import digits


def polynomial(
    source: Source,
    seed: Seed,
    as_json: AsJson = False,
    budget: Budget = 1.0,
    threads: Threads = None,
    decomposition: Decomposition = None,
) -> None:
    """Print the chromatic polynomial: the number of colorings, in q."""

    def line(graph: Any, bar: Any = None) -> str:
        result = kempe.chromatic_polynomial(
            graph, budget=budget, threads=threads, decomposition=decomposition, progress=bar
        )
        if as_json:
            return json_text({"coefficients": list(map(digits, result.coefficients))})
        return str(result)

    if source.is_stream:
        return answer_each(source, line, as_json)
    graph = source.load(seed)
    with progress_bar() as bar:
        answer = line(graph, bar)
    print(answer)
