"""`--index all`: one line of answer for each graph of a stream."""

from collections.abc import Callable

import kempe
from kempe.cli.source import Source
from kempe.cli.terminal import say
from kempe.errors import BudgetError, InputError, NoColoringError


def answer_each(
    source: Source, answer: Callable[["kempe.Graph"], str], as_json: bool = False
) -> None:
    """Print each graph's answer. One that has none still gets its line, so that lines match."""
    refused = 0
    for number, graph in enumerate(source.stream(), 1):
        try:
            line = answer(graph)
        except NoColoringError:
            line = "none"
        except BudgetError as error:
            say(f"graph {number}: {error}")
            line, refused = "null" if as_json else "?", refused + 1
        except InputError as error:
            raise InputError(f"graph {number}: {error}") from None
        print(line, flush=True)
    if refused:
        raise BudgetError(f"no answer for {refused:,} of {number:,} graphs")
