"""What the parameters that public functions share mean, written once for all their docstrings."""

import inspect
from collections.abc import Callable
from textwrap import indent
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_MEANINGS = {
    "graph": (
        "A `Graph`, a NetworkX, igraph, rustworkx or libpysal graph, a GeoDataFrame, a sparse\n"
        "matrix, a dict of neighbors, pairs of labels, or the path of a file."
    ),
    "colors": "A number q, for the colors 0 to q − 1, or the colors' names.",
    "seed": "An int, a `SeedSequence` or a `Generator`. By default each call is fresh.",
    "eps": "The most total variation between a row's law and the model's.",
    "require": (
        'The weakest guarantee to accept: "exact", "proved", "estimated", "diagnosed" or\n'
        '"unchecked", which makes no claim about the law.'
    ),
    "method": (
        '"auto", or one method for the whole graph, such as "treewidth", "cftp" or "glauber".\n'
        "A named method is held to the same promise."
    ),
    "budget": "Multiplies the work limit, which is about a minute of one core on a small graph.",
    "threads": "How many to use; by default one for each core. It never changes a result.",
    "device": '"cpu", or "cuda" to run plain sweeps on a GPU.',
    "executor": "A `concurrent.futures.Executor` or a Dask client, for independent runs and rows.",
    "decomposition": "Your own `TreeDecomposition` of the graph, or the path of a `.td` file.",
    "progress": "An object with `begin(stage, work)` and `advance(work)`, called from any thread.",
}


def with_shared_parameters(function: Function) -> Function:
    """End a function's docstring with the meaning of each shared parameter that it takes."""
    names = [name for name in inspect.signature(function).parameters if name in _MEANINGS]
    entries = (f"{name}\n{indent(_MEANINGS[name], '    ')}" for name in names)
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *entries])
    return function
