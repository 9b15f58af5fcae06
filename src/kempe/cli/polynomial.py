"""`kempe polynomial`: compute the chromatic polynomial."""

from typing import Any

import kempe
from kempe.cli import options, source
from kempe.cli.declaring import Call
from kempe.cli.terminal import json_text, progress_bar
from kempe.text import digits

_METHOD = (options.BUDGET, options.DECOMPOSITION, options.THREADS)
OPTIONS = (*source.OPTIONS, *_METHOD, options.JSON)


def run(call: Call) -> None:
    """Print the chromatic polynomial: the number of colorings, as a polynomial in q."""
    keywords = call.given(*_METHOD)

    def line(graph: "kempe.Graph", bar: Any = None) -> str:
        result = kempe.chromatic_polynomial(graph, progress=bar, **keywords)
        if call.json:
            return json_text({"coefficients": list(map(digits, result.coefficients))})
        return str(result)

    if call.index == source.ALL:
        return source.answer_each(call, line)
    graph = source.load(call)
    with progress_bar() as bar:
        answer = line(graph, bar)
    print(answer)
