"""`kempe count`."""

import math
from dataclasses import asdict
from typing import Annotated

from kempe.cli.inputs import Colors, Source
from kempe.cli.options import METHOD, AsJson, Planning, Seed, Workers, option
from kempe.cli.terminal import print_json, say, say_guarantee
from kempe.errors import BudgetError
from kempe.text import scientific

RelError = Annotated[
    float | None,
    option(METHOD, "An estimate's relative error, at 95%. Default: 0.05.", metavar="X"),
]
LogError = Annotated[
    float | None, option(METHOD, "In its place, an error in ln Z, of any size.", metavar="X")
]


def count(
    source: Source,
    colors: Colors,
    *,
    seed: Seed,
    as_json: AsJson = False,
    rel_error: RelError = None,
    log_error: LogError = None,
    planning: Planning,
    workers: Workers,
) -> None:
    """Count the proper colorings.

    An exact count is printed in full, and an estimate to four digits. With --log-error it
    prints ln Z instead.
    """
    from kempe import api

    graph = source.load(seed)
    problem = colors.arguments(graph) | planning.arguments()
    with workers.arguments() as runtime:
        try:
            result = api.count(
                graph,
                seed=seed.number,
                rel_error=rel_error,
                log_error=log_error,
                **problem,
                **runtime,
            )
        except BudgetError as error:
            if error.best is not None:
                say(f"an unreliable guess: {scientific(error.best.log)}")
            raise
        number = str(result) if as_json or log_error is None else ""
    say_guarantee(result.guarantee)
    used_seed = None if result.exact and not source.is_random else seed.value
    half = (result.interval[1] - result.interval[0]) / 2 if result else 0.0
    if log_error is not None and result and graph.n:
        say(f"ln Z for each vertex: {_within(result.log / graph.n, half / graph.n)}")
    elif not result.exact:
        say("95% interval: {} to {}".format(*map(scientific, result.interval)))
    elif result and number and not number.isdecimal():
        # An exact sum of weights is printed to four digits.
        say(f"ln Z = {result.log:.12g}")
    if not as_json:
        print(number if log_error is None else _within(result.log, half).split()[0])
        return
    log, *interval = (x if math.isfinite(x) else None for x in (result.log, *result.interval))
    print_json(
        {
            # Text, since most readers of JSON round large numbers.
            "count": number,
            "exact": result.exact and number.isdigit(),
            "log": log,
            "interval": interval,
            "guarantee": asdict(result.guarantee),
            "method": result.method,
            "seed": used_seed,
        }
    )


def _within(value: float, half: float) -> str:
    """With the digits that the half-width leaves meaningful."""
    if not half:
        return f"{value:.12g}"
    places = max(1 - math.floor(math.log10(half)), 0)
    return f"{value:.{places}f} ± {half:.{places}f}"
