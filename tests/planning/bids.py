"""Stand-in methods, for tests in which only the planner's choice matters."""

import numpy as np
from oracle import HOUSE

import kempe
from kempe.errors import TooExpensiveError
from kempe.evidence import acceptance
from kempe.methods import registry
from kempe.methods.base import STATISTICAL_LEVELS, Method, Offer, StatisticalOffer
from kempe.model.problem import LISTS
from kempe.model.results import Guarantee
from kempe.runtime import SECOND


class Blank:
    row_work = 1.0

    def __init__(self, n, guarantee):
        self.n, self.guarantee = n, guarantee

    def draw(self, key, rows, runtime):
        return np.zeros((rows, self.n), np.uint8)


def bidding(name, level, seconds, needs=0.0, fails=None, turns=None, foresees=False):
    """It forecasts `seconds`, and really `needs` so many. `turns` collects the seconds spent."""

    def offer(problem, job):
        def run(key, limit, runtime, evidence=None):
            if turns is not None:
                turns.append((name, min(limit / SECOND, needs)))
            if evidence is not None:
                evidence.spent += min(limit, needs * SECOND)
            if fails:
                raise fails("it fell over")
            if limit < needs * SECOND:
                raise TooExpensiveError("not yet", work=needs * SECOND if foresees else None)
            return Blank(problem.n, Guarantee(level, job.eps, "because"))

        kind = StatisticalOffer if level in STATISTICAL_LEVELS else Offer
        return kind(seconds * SECOND, "a bid", run)

    return Method(name, level, offer, supports=LISTS)


def choose(patch, *methods, graph=HOUSE, **options):
    """Sample with these methods alone, and accept whatever they claim."""
    patch.setattr(registry, "all_methods", lambda: methods)
    patch.setattr(acceptance, "checked_answer", lambda run, found, *turn: run(*turn, found))
    return kempe.sample(graph, 4, **options)
