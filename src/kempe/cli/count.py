"""`kempe count`: count the colorings, exactly or by estimation."""

import math
from dataclasses import asdict
from typing import Any

import kempe
from kempe.cli import model, options, source
from kempe.cli.declaring import METHOD, Call, Option
from kempe.cli.parsing import number
from kempe.cli.terminal import json_text, say
from kempe.errors import BudgetError
from kempe.text import scientific

ERRORS = (
    Option(METHOD, "--rel-error X", "An estimate's relative error at 95%. Default: 0.05.", number),
    Option(METHOD, "--log-error X", "In its place, the error in ln Z, of any size.", number),
)
_COUNTING = (options.UP_TO_RENAMING, *ERRORS, *options.PLANNING)
_HARDWARE = (options.THREADS, options.SCHEDULER)
OPTIONS = (*source.OPTIONS, *model.OPTIONS, *_COUNTING, *_HARDWARE, options.JSON)


def run(call: Call) -> None:
    """Count the proper colorings.

    An exact count is printed in full, and an estimate to four digits. With --log-error it
    prints ln Z instead.
    """
    counting, is_stream = call.given(*_COUNTING), call.index == source.ALL

    def count(graph: "kempe.Graph") -> "kempe.Count":
        keywords = model.keywords(call, graph) | counting | runtime
        return kempe.count(graph, seed=call.silent_seed, **keywords)

    def line(result: "kempe.Count") -> str:
        is_repeatable = result.exact and (is_stream or not source.is_random(call))
        seed = None if is_repeatable else call.announce_seed()
        if call.json:
            return json_text(_as_data(result) | {"seed": seed})
        text = _log_with_error(result).split()[0] if call.log_error else str(result)
        return f"~{text}" if is_stream and not result.exact else text

    if is_stream:
        with options.runtime(call, bar=False) as runtime:
            return source.answer_each(call, lambda graph: line(count(graph)))
    graph = source.load(call)
    with options.runtime(call) as runtime:
        try:
            result = count(graph)
        except BudgetError as error:
            if error.best is not None:
                say(f"an unreliable guess: {scientific(error.best.log)}")
            raise
        # The exact digits may take long, so they are found while the bar shows.
        answer = line(result)
    say(f"guarantee: {result.guarantee}")
    if call.log_error and result and graph.n:
        say(f"ln Z for each vertex: {_log_with_error(result, graph.n)}")
    elif not result.exact:
        say("95% interval: {} to {}".format(*map(scientific, result.interval)))
    elif result and (result.weighted or not (call.json or answer.isdecimal())):
        # An exact sum of weights is printed to four digits.
        say(f"ln Z = {result.log:.12g}")
    print(answer)


def _as_data(result: "kempe.Count") -> dict[str, Any]:
    log, *interval = (x if math.isfinite(x) else None for x in (result.log, *result.interval))
    return {
        # Text, since most readers of JSON round large numbers.
        "count": (text := str(result)),
        "exact": result.exact and text.isdigit(),
        "log": log,
        "interval": interval,
        "guarantee": asdict(result.guarantee),
        "method": result.method,
    }


def _log_with_error(result: "kempe.Count", divisor: int = 1) -> str:
    """ln Z over `divisor`, with the digits that its error leaves meaningful."""
    value, (low, high) = result.log / divisor, result.interval
    if low == high:
        return f"{value:.12g}"
    half = (high - low) / 2 / divisor
    places = max(1 - math.floor(math.log10(half)), 0)
    return f"{value:.{places}f} ± {half:.{places}f}"
