"""`rules`: bounded sums that the user states directly."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from kempe.errors import InputError
from kempe.model.keywords import Rule
from kempe.model.names import positions_of
from kempe.model.sums import NO_POOLS, Source, Sums
from kempe.rules.inputs import RuleInputs


def sums(inputs: RuleInputs) -> Sums:
    """Translate each `Rule` of the keyword `rules` into one bounded sum over its vertices."""
    given, n, q, loads = inputs.model["rules"], inputs.graph.n, inputs.q, inputs.loads
    rules = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for rule in (rule for rule in rules if not isinstance(rule, Rule)):
        raise InputError(f"rules must be a list of kempe.Rule, but has {rule!r}")
    inputs.check_size("rules", len(rules))
    names = list(chain.from_iterable(rule.vertices for rule in rules))
    owners = np.arange(len(rules)).repeat([len(list(rule.vertices)) for rule in rules])
    vertices = positions_of(names, inputs.graph.nodes, "rules: no vertex")
    scopes, members = np.divmod(np.unique((owners * n + vertices)[loads.amounts[vertices] > 0]), n)
    totals = np.bincount(scopes, loads.amounts[members], len(rules)).astype(np.int64)
    lows, highs = np.zeros((len(rules), q), np.int64), totals[:, None].repeat(q, 1)
    columns = np.tile(np.arange(q, dtype=np.int32), (len(rules), 1))
    for scope, rule in enumerate(rules):
        subject, colors = f"rules[{scope}]", np.arange(q)
        low, high = loads.bounds(f"{subject}: a bound", rule.low, rule.high, int(totals[scope]))
        if rule.colors is not None:
            colors = np.unique(inputs.colors(list(rule.colors), f"{subject}: no color"))
            if not colors.size:
                raise InputError(f"{subject} names no color: leave `colors` out to mean all")
        if rule.pooled:
            columns[scope, colors[colors < q]], colors = colors[:1], colors[:1]
        inputs.check_unneeded(colors, low)
        lows[scope, colors[colors < q]], highs[scope, colors[colors < q]] = low, high
    source = Source("rules", "the vertices of rules[{}]".format, loads.unit)
    sizes = np.bincount(scopes, minlength=len(rules))
    unpooled = Sums.of(source, sizes, members, (lows, highs), loads.amounts[members])
    return replace(unpooled, columns=columns if (columns != np.arange(q)).any() else NO_POOLS)
