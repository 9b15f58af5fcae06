"""From the user's graph, colors and keywords to the problem that methods solve."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kempe.arguments import suggestion
from kempe.errors import InputError, NoColoringError
from kempe.model.cells import Regions
from kempe.model.graph import Graph
from kempe.model.keywords import Model
from kempe.model.lists import full_list
from kempe.model.making import make_problem
from kempe.model.problem import Colors, Problem, Statement
from kempe.model.sums import NO_SUMS, Sums
from kempe.rules import apart, balance, controls, gap, general, max_run, quotas, together
from kempe.rules.columns import each_of, grouping_of
from kempe.rules.inputs import RuleInputs
from kempe.typing import Array

# Quotas come first, where `Problem.quotas` looks for them.
SUM_RULES: dict[str, Callable[[RuleInputs], Sums]] = {
    "quotas": quotas.sums,
    "max_run": max_run.sums,
    "rules": general.sums,
}
_RULE_KEYWORDS = ("together", "apart", "balance", "gap", *SUM_RULES)
_KEYWORDS = frozenset(Model.__annotations__)


def translated(graph: Graph, colors: Colors, model: Mapping[str, Any]) -> Problem:
    """Validate the keywords of `Model`, and return the problem to solve.

    `lists`, `fixed`, `forbidden`, `couplings` and `gap` must hold their values, and not the name of
    a column.
    """
    for name in model.keys() - _KEYWORDS:
        raise TypeError(f"unexpected keyword argument {name!r}{suggestion(name, _KEYWORDS)}")
    model = {name: value for name, value in model.items() if value is not None}
    if "loads" in model and not model.keys() & {"quotas", "rules"}:
        raise InputError("loads count only toward quotas and rules, but no quotas are given")
    if "slack" in model and not ("balance" in model or quotas.is_equal(model.get("quotas"))):
        raise InputError('slack widens quotas="equal" and balance, but neither is given')
    if isinstance(model.get("rules"), Iterator):
        model["rules"] = list(model["rules"])
    problem, reserved = controls.with_controls(make_problem(graph, colors, **model), model)
    return _stated(problem, RuleInputs(graph, problem.palette, problem.q, model, reserved))


def refuse_rules(graph: Graph | None, model: Mapping[str, Any], subject: str) -> None:
    """Raise InputError if `model` or `graph` has any rule but quotas, such as `apart` or gaps.

    `subject` names, for the message, the function that does not support them.
    """
    names = [name for name in _RULE_KEYWORDS if name != "quotas" and model.get(name) is not None]
    if getattr(graph, "gaps", None) is not None:
        names.append("the gaps that came with the graph")
    if names:
        raise InputError(f"{subject} does not support {', '.join(names)}: use kempe.sample")


def _stated(unruled: Problem, inputs: RuleInputs) -> Problem:
    """Add the rules in `inputs.model` to `unruled`, and return the problem to solve.

    `unruled` has the lists, weights and couplings. Only the first `inputs.q` colors are kept. The
    result's `statement` maps it back to the user's vertices and rules.
    """
    graph, model, restate = inputs.graph, inputs.model, partial(_restated, unruled, inputs)
    stated = _narrowed(unruled, inputs.q) if inputs.q < unruled.q else unruled
    if graph.gaps is None and not model.keys() & _RULE_KEYWORDS:
        return stated.stated_as(Statement(restate=restate))
    joined, separate = (
        tuple(grouping_of(graph, name, each) for each in each_of(model.get(name)))
        for name in ("together", "apart")
    )
    merged_into = together.merged_vertices(graph.n, joined) if joined else None
    if merged_into is not None and isinstance(graph.cells, Regions):
        ends = stated.graph.tails, stated.graph.indices
        stated = stated.with_slots(merged_into[ends[0]] != merged_into[ends[1]])
    couplings = stated.couplings
    if "gap" in model or graph.gaps is not None:
        stated = gap.with_gaps(stated, graph, model.get("gap"))
    parts = [translate(inputs) for name, translate in SUM_RULES.items() if name in model]
    balanced = tuple(balance.strata_of(graph, each) for each in each_of(model.get("balance")))
    stated = stated.with_sums(Sums.joined(parts + [balance.sums(inputs, x) for x in balanced]))
    problem, contradiction = _to_solve(stated, inputs, separate, merged_into)
    groups, slack = (joined, separate, balanced), model.get("slack")
    return problem.stated_as(
        Statement(stated, merged_into, couplings, *groups, slack, contradiction, restate)
    )


def _restated(unruled: Problem, inputs: RuleInputs, q: int | None, slack: Any) -> Problem | None:
    """Translate the same rules again with q colors or another slack, to try a remedy.

    None leaves that setting as it was. The result is None if the rules do not allow the change.
    """
    palette, q = inputs.palette, inputs.q if q is None else q
    model = {**inputs.model, "slack": inputs.model.get("slack") if slack is None else slack}
    if q <= len(palette):
        with suppress(NoColoringError):
            return _stated(unruled, replace(inputs, q=q, model=model))
        return None
    more = (object() for _ in range(len(palette), q))
    colors = q if palette == range(len(palette)) else (*palette, *more)
    # An array of weights has no column for a new color.
    with suppress(InputError):
        return translated(inputs.graph, colors, model)
    return None


def _narrowed(problem: Problem, q: int) -> Problem:
    narrow = replace(problem, palette=problem.palette[:q])
    if problem.has_lists:
        narrow = narrow.with_lists(problem.lists[:, : full_list(q).size] & full_list(q))
    return narrow.with_log_weights(problem.log_weights[:, :q])


def _to_solve(
    stated: Problem, inputs: RuleInputs, separate: Any, merged_into: Array | None
) -> tuple[Problem, str | None]:
    """Apply `apart` as edges or bounded sums, and `together` by merging vertices.

    `separate` has the groupings of `apart`, and `merged_into` each vertex's merged vertex. Return
    the problem, and a message if the rules contradict each other, or else None.
    """
    reasons = [_empty_range(stated.sums), *(apart.contradiction(g, inputs.q) for g in separate)]
    problem, pairs = stated, [np.empty((0, 2), np.int64)]
    for groups in separate if not any(reasons) else ():
        cliques, sums = apart.cliques_and_sums(inputs, groups, stated.has_sums)
        problem = problem.with_sums(Sums.joined([problem.sums, sums]))
        pairs.append(cliques)
    if merged_into is not None or any(map(len, pairs)):
        positions = np.arange(stated.n) if merged_into is None else merged_into
        problem, reason = together.contracted(problem, positions, np.vstack(pairs))
        reasons.append(reason)
    contradiction = next((f"no coloring exists: {each}" for each in reasons if each), None)
    if contradiction and problem.n:
        # An empty list keeps every method right, whether or not it reads the statement.
        lists = problem.editable_lists()
        lists[0] = 0
        problem = replace(problem, stored_lists=lists, sums=NO_SUMS)
    return problem, contradiction


def _empty_range(sums: Sums) -> str | None:
    """A message for bounds that no sum of the loads can meet, or None."""
    for scope in np.flatnonzero((sums.lows > sums.highs).any(axis=1))[:1].tolist():
        return (
            f"under {sums.source(scope).name}, no sum of the loads of {sums.scope_name(scope)} "
            "lies between the bounds"
        )
    return None
