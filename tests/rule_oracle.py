"""Brute force under every rule, read straight from its definition. Nothing here imports kempe.

`random_ruled(seed, ["balance", "gap"])` is a `potts_oracle.Potts`, so `assert_law` takes it. Pass
`case.keywords(kempe.Rule)` to kempe.
"""

import math
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from itertools import combinations

import numpy as np
from potts_oracle import Potts, random_potts

KINDS = ("quotas", "loads", "together", "apart", "balance", "max_run", "gap", "rules", "pooled")


def groups(values):
    """The vertices with each value of {vertex: value}."""
    return [[v for v in values if values[v] == value] for value in set(values.values())]


@dataclass(frozen=True)
class Ruled(Potts):
    """`stated` has kempe's keywords. Each of its "rules" is a dict of the arguments of a Rule."""

    stated: dict = field(default_factory=dict)

    def keywords(self, rule):
        rules = {"rules": [rule(**each) for each in self.stated.get("rules", [])]}
        return {**self.model, **self.stated, **(rules if rules["rules"] else {})}

    def log_weights(self, rows):
        rows = np.asarray(rows).astype(int)
        return np.where(self.keeps_rules(rows), super().log_weights(rows), -math.inf)

    def keeps_rules(self, rows):
        stated, kept = self.stated, np.ones(len(rows), bool)
        for members in (g for values in stated.get("together", []) for g in groups(values)):
            kept &= (rows[:, members] == rows[:, members[:1]]).all(axis=1)
        for members in (g for values in stated.get("apart", []) for g in groups(values)):
            for u, v in combinations(members, 2):
                kept &= rows[:, u] != rows[:, v]
        run = np.ones(len(rows), int)
        for v in range(1, self.n):
            run = np.where(rows[:, v] == rows[:, v - 1], run + 1, 1)
            kept &= run <= stated.get("max_run", self.n)
        gap = stated.get("gap", {})
        for (u, v), k in (gap if isinstance(gap, dict) else dict.fromkeys(self.edges, gap)).items():
            kept &= abs(rows[:, u] - rows[:, v]) >= k
        for members, colors, loads, low, high in self._bounds():
            # Loads are whole hundredths.
            total = np.isin(rows[:, members], colors) @ np.array([round(100 * x) for x in loads])
            kept &= (total >= math.ceil(100 * low)) & (total <= math.floor(100 * high))
        return kept

    def _bounds(self):
        stated, everyone = self.stated, list(range(self.n))
        load = {v: Fraction(str(stated.get("loads", {}).get(v, 1))) for v in everyone}
        quotas, slack, total = stated.get("quotas"), stated.get("slack", 0), sum(load.values())
        parts = [Fraction(1, self.q)] * self.q
        if isinstance(quotas, dict):
            if len(quotas) == self.q and all(low == high for low, high in quotas.values()):
                parts = [Fraction(str(quotas[c][0])) / total for c in range(self.q)]
            for color, (low, high) in quotas.items():
                yield everyone, [color], load.values(), Fraction(str(low)), Fraction(str(high))
        for color in range(self.q):
            if quotas == "equal":
                share = total / self.q
                bounds = math.floor(share) - slack, math.ceil(share) + slack
                yield everyone, [color], load.values(), *bounds
            for members in (g for values in stated.get("balance", []) for g in groups(values)):
                share = len(members) * parts[color]
                bounds = math.floor(share) - slack, math.ceil(share) + slack
                yield members, [color], [1] * len(members), *bounds
        for rule in stated.get("rules", []):
            colors = list(rule["colors"] or range(self.q))
            for some in [colors] if rule["pooled"] else [[color] for color in colors]:
                high = total if rule["high"] is None else Fraction(str(rule["high"]))
                loads = [load[v] for v in rule["vertices"]]
                yield rule["vertices"], some, loads, Fraction(str(rule["low"])), high


def random_ruled(seed, kinds, n=7, q=3, edges=0.5, **options):
    """A model with rules of these `KINDS`, and this share of `random_potts`' edges.

    `options` go to `random_potts`. It may have no state.
    """
    base, rng = asdict(random_potts(seed, n, q, **options)), np.random.default_rng([seed, 2])
    base["edges"] = [edge for edge in base["edges"] if rng.random() < edges]
    base["couplings"] = {edge: base["couplings"][edge] for edge in base["edges"]}

    def some(size):
        return sorted(rng.permutation(n)[:size].tolist())

    def values(size, count):
        return {v: f"g{rng.integers(count)}" for v in some(size)}

    stated, loads = {}, np.ones(n, int)
    if "loads" in kinds:
        loads = rng.integers(0, 4, n) if rng.random() < 0.5 else rng.integers(1, 30, n) / 10
        stated["loads"] = dict(enumerate(loads.tolist()))
    if "quotas" in kinds or "loads" in kinds:
        sizes = np.bincount(rng.permutation(n) % q, loads, q).round(1).tolist()
        form = rng.integers(3) if loads.dtype.kind == "i" and loads.any() else 2
        stated["quotas"] = [
            "equal",
            {c: (int(size), int(size)) for c, size in enumerate(sizes)},
            {c: (max(int(size) - 1, 0), int(size) + 1) for c, size in enumerate(sizes[1:])},
        ][form]
    if "together" in kinds:
        stated["together"] = [values(3, 2) for _ in range(rng.integers(1, 3))]
    if "apart" in kinds:
        stated["apart"] = [values(q + 1, 2) for _ in range(rng.integers(1, 3))]
    if "balance" in kinds:
        stated["balance"] = [values(n - 1, 2) for _ in range(rng.integers(1, 3))]
    if ("balance" in kinds or stated.get("quotas") == "equal") and rng.random() < 0.3:
        stated["slack"] = 1
    if "max_run" in kinds:
        stated["max_run"] = int(rng.integers(1, 4))
    if "gap" in kinds:
        by_edge = {edge: int(rng.integers(0, 3)) for edge in base["edges"]}
        stated["gap"] = by_edge if rng.random() < 0.7 else 2
    for pooled in [False] * ("rules" in kinds) + [True, True] * ("pooled" in kinds):
        colors = sorted(
            rng.permutation(q)[: rng.integers(1 + pooled, q + 1) - pooled or 1].tolist()
        )
        low = int(rng.integers(0, 2))
        high = None if low and rng.random() < 0.3 else low + int(rng.integers(1, 3))
        colors = None if not pooled and rng.random() < 0.3 else colors
        rule = {"vertices": some(n - 2), "low": low, "high": high, "colors": colors}
        stated.setdefault("rules", []).append(rule | {"pooled": pooled})
    return Ruled(**base, stated=stated)
