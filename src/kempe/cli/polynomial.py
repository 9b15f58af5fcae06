"""`kempe polynomial`."""

from kempe.cli.inputs import Source
from kempe.cli.options import AsJson, Budget, Decomposition, Seed, Threads
from kempe.cli.terminal import print_json, progress_bar
from kempe.text import digits


def polynomial(
    source: Source,
    *,
    seed: Seed,
    as_json: AsJson = False,
    budget: Budget = 1.0,
    threads: Threads = None,
    decomposition: Decomposition = None,
) -> None:
    """Print the chromatic polynomial: the number of colorings, in q."""
    from kempe.api import chromatic_polynomial

    graph = source.load(seed)
    with progress_bar() as bar:
        result = chromatic_polynomial(
            graph, budget=budget, threads=threads, decomposition=decomposition, progress=bar
        )
    if as_json:
        print_json({"coefficients": list(map(digits, result.coefficients))})
    else:
        print(result)
