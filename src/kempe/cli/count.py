"""`kempe count`: count the colorings, exactly or by estimation."""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import kempe
from kempe.cli.declaring import METHOD, given, option
from kempe.cli.model import Colors
from kempe.cli.options import AsJson, Planning, Seed, UpToRenaming, Workers
from kempe.cli.source import Source
from kempe.cli.streams import answer_each
from kempe.cli.terminal import json_text, say, say_guarantee
from kempe.errors import BudgetError
from kempe.text import scientific


@dataclass
class Counting:
    """The keywords that only a count has."""

    up_to_renaming: UpToRenaming = False
    rel_error: Annotated[
        float | None,
        option(METHOD, "An estimate's relative error, at 95%. Default: 0.05.", metavar="X"),
    ] = None
    log_error: Annotated[
        float | None, option(METHOD, "In its place, an error in ln Z, of any size.", metavar="X")
    ] = None


def count(
    source: Source,
    colors: Colors,
    seed: Seed,
    counting: Counting,
    planning: Planning,
    workers: Workers,
    as_json: AsJson = False,
) -> None:
    """Count the proper colorings.

    An exact count is printed in full, and an estimate to four digits. With --log-error it
    prints ln Z instead.
    """

    options, in_logs = given(counting) | planning.arguments(), counting.log_error is not None

    def counted(graph: "kempe.Graph", runtime: dict[str, Any]) -> "kempe.Count":
        return kempe.count(graph, seed=seed.number, **colors.arguments(graph), **options, **runtime)

    def line(result: "kempe.Count") -> str:
        used_seed = None if result.exact and not source.is_random else seed.value
        if as_json:
            return json_text(_as_data(result) | {"seed": used_seed})
        number = _within(result).split()[0] if in_logs else str(result)
        return f"~{number}" if source.is_stream and not result.exact else number

    if source.is_stream:
        with workers.arguments(bar=False) as runtime:
            return answer_each(source, lambda graph: line(counted(graph, runtime)), as_json)
    graph = source.load(seed)
    with workers.arguments() as runtime:
        try:
            result = counted(graph, runtime)
        except BudgetError as error:
            if error.best is not None:
                say(f"an unreliable guess: {scientific(error.best.log)}")
            raise
        # The exact digits may take long, so they are found while the bar shows.
        answer = line(result)
    say_guarantee(result.guarantee)
    if in_logs and result and graph.n:
        say(f"ln Z for each vertex: {_within(result, graph.n)}")
    elif not result.exact:
        say("95% interval: {} to {}".format(*map(scientific, result.interval)))
    elif result and (result.weighted or not (as_json or answer.isdecimal())):
        # An exact sum of weights is printed to four digits.
        say(f"ln Z = {result.log:.12g}")
    print(answer)


def _as_data(result: "kempe.Count") -> dict[str, Any]:
    log, *interval = (x if math.isfinite(x) else None for x in (result.log, *result.interval))
    return {
        # Text, since most readers of JSON round large numbers.
        "count": (number := str(result)),
        "exact": result.exact and number.isdigit(),
        "log": log,
        "interval": interval,
        "guarantee": asdict(result.guarantee),
        "method": result.method,
    }


def _within(result: "kempe.Count", divisor: int = 1) -> str:
    """ln Z over `divisor`, with the digits that its error leaves meaningful."""
    value, (low, high) = result.log / divisor, result.interval
    if low == high:
        return f"{value:.12g}"
    half = (high - low) / 2 / divisor
    places = max(1 - math.floor(math.log10(half)), 0)
    return f"{value:.{places}f} ± {half:.{places}f}"
