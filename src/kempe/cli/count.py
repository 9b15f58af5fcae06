"""`kempe count`."""

import math
from dataclasses import asdict
from typing import Annotated

from kempe.cli.inputs import Colors, Source
from kempe.cli.options import METHOD, AsJson, Planning, Seed, Workers, option
from kempe.cli.terminal import print_json, say, say_guarantee
from kempe.errors import BudgetError
from kempe.text import scientific

RelError = Annotated[float, option(METHOD, "An estimate's relative error, at 95%.", metavar="X")]


def count(
    source: Source,
    colors: Colors,
    *,
    seed: Seed,
    as_json: AsJson = False,
    rel_error: RelError = 0.05,
    planning: Planning,
    workers: Workers,
) -> None:
    """Count the proper colorings.

    An exact count is printed in full, and an estimate to four digits.
    """
    from kempe import api

    graph = source.load(seed)
    problem = colors.arguments(graph) | planning.arguments()
    with workers.arguments() as runtime:
        try:
            result = api.count(graph, seed=seed.number, rel_error=rel_error, **problem, **runtime)
        except BudgetError as error:
            if error.best is not None:
                say(f"an unreliable guess: {scientific(error.best.log)}")
            raise
        number = str(result)
    say_guarantee(result.guarantee)
    used_seed = None if result.exact and not source.is_random else seed.value
    if not result.exact:
        say("95% interval: {} to {}".format(*map(scientific, result.interval)))
    if not as_json:
        print(number)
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
