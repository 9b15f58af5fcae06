"""What `explain` reports: structure, theorems, and the plan with its cost."""

from dataclasses import asdict, dataclass, field
from typing import Any

from kempe.errors import KempeError
from kempe.methods import peeling
from kempe.model.problem import Problem
from kempe.model.results import LEVELS
from kempe.plan import Candidate, Part, Plan, duration
from kempe.runtime import SECOND
from kempe.structure.chordal import perfect_order
from kempe.structure.components import bipartite_components, components
from kempe.structure.degeneracy import degeneracy_order, slack_order

# Peeling and making the offers, for each vertex and edge.
_PLANNING_WORK = 80


@dataclass(frozen=True)
class Option:
    """One method on one part. `seconds` is its forecast for one core; None if it cannot run."""

    method: str
    level: str
    seconds: float | None
    detail: str
    chosen: bool

    def __str__(self) -> str:
        cost = "-" if self.seconds is None else duration(self.seconds * SECOND)
        mark = "*" if self.chosen else " "
        return f"{mark} {self.method:<10}{self.level:<10}{cost:>9}  {self.detail}"


@dataclass(frozen=True)
class PartPlan:
    vertices: int
    edges: int
    options: list[Option]


@dataclass(frozen=True, repr=False)
class Explanation:
    """`level` and `seconds` are what `sample` should reach and cost; None if it would raise."""

    structure: dict[str, Any]
    theorems: list[str]
    verdict: str
    level: str | None = None
    seconds: float | None = None
    peeled: int = 0
    parts: list[PartPlan] = field(default_factory=list)
    # For each stronger level that more colors would earn, how many are needed.
    least_colors: dict[str, int] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The same as plain data, ready for JSON."""
        return asdict(self)

    def __repr__(self) -> str:
        words = {True: "yes", False: "no"}
        lines = ["Structure"] + [
            f"  {name.replace('_', ' ')}: {words[value] if type(value) is bool else f'{value:,}'}"
            for name, value in self.structure.items()
        ]
        if self.theorems:
            lines += ["Theorems", *(f"  {theorem}" for theorem in self.theorems)]
        lines.append("Plan")
        if self.peeled:
            lines.append(f"  peel {self.peeled:,} of the vertices, exactly")
        for part in self.parts:
            lines.append(f"  a part of {part.vertices:,} vertices and {part.edges:,} edges")
            lines += [f"    {option}" for option in part.options]
        lines.append(f"  {self.verdict}")
        lines += [f"  {level} needs q ≥ {q:,}" for level, q in self.least_colors.items()]
        return "\n".join(lines)


def describe(problem: Problem, plan: Plan | KempeError) -> Explanation:
    """Explain a plan, or the error that came instead of one."""
    structure = _structure(problem)
    if isinstance(plan, KempeError):
        return Explanation(structure, [], str(plan))
    parts, levels, refusal = [], ["exact"], ""
    planning = 3e5 + _PLANNING_WORK * (problem.n + problem.graph.m)
    work = planning + plan.job.size * peeling.row_work(plan.peeling)
    for part, candidates in plan.schedule():
        chosen = candidates[0] if candidates and candidates[0].work <= part.job.limit else None
        if chosen:
            levels.append(chosen.method.level)
            work += chosen.work
        else:
            refusal = refusal or plan.refusal(part, candidates)
        parts.append(PartPlan(part.problem.n, part.problem.graph.m, _options(plan, part, chosen)))
    level = None if refusal else min(levels, key=LEVELS.index)
    return Explanation(
        structure,
        _theorems(problem, structure),
        refusal or f"expected: {level}, in about {duration(work)} of one core",
        level,
        None if refusal else work / SECOND,
        plan.peeling.order.size,
        parts,
        _least_colors(plan, level),
    )


def _options(plan: Plan, part: Part, chosen: Candidate | None) -> list[Option]:
    options = []
    for method in reversed(plan.methods):
        taken = chosen if chosen and method is chosen.method else None
        candidate = taken or plan.ask(method, part, part.job.limit)
        offer = candidate.offer
        seconds, detail = (
            (offer.work / SECOND, offer.summary) if offer else (None, candidate.refusal)
        )
        options.append(Option(method.name, method.level, seconds, detail, taken is not None))
    return options


def _least_colors(plan: Plan, level: str | None) -> dict[str, int]:
    least: dict[str, int] = {}
    if plan.problem.has_lists or not plan.parts:
        return least
    for method in plan.methods:
        if method.least_colors and (not level or LEVELS.index(method.level) > LEVELS.index(level)):
            needs = [method.least_colors(part.problem) for part in plan.parts]
            known = [q for q in needs if q is not None]
            if len(known) == len(needs) and max(known) > plan.problem.q:
                least[method.level] = min(max(known), least.get(method.level, max(known)))
    return least


def _structure(problem: Problem) -> dict[str, Any]:
    return {
        "vertices": problem.n,
        "edges": problem.graph.m,
        "colors": problem.q,
        "vertices_with_lists": int((problem.list_sizes < problem.q).sum()),
        "components": components(problem)[0],
        "max_degree": problem.graph.max_degree,
        "degeneracy": degeneracy_order(problem)[1],
        "bipartite": bool(bipartite_components(problem).all()),
        "chordal": perfect_order(problem) is not None,
    }


def _theorems(problem: Problem, structure: dict[str, Any]) -> list[str]:
    graph, q, equal = problem.graph, problem.q, not problem.has_lists
    chordal = equal and structure["chordal"]
    mean_degree = 2 * graph.m / max(graph.n, 1)
    poisson_like = mean_degree > 1 and 0.5 < graph.degrees.var() / mean_degree < 2 and not chordal
    statements = {
        "Single-site chains are irreducible: vertices can be removed in turn with two colors "
        "to spare.": slack_order(problem, 2) is not None,
        "Every list has degree + 2 colors, so Glauber dynamics mixes in n^O(treewidth³) steps; "
        "the bound gives no usable step count.": (problem.list_sizes >= graph.degrees + 2).all(),
        "The graph is chordal with q ≥ ω, so Kempe dynamics mixes in nq/(q − ω + 1) · ln(n/ε) "
        "steps.": chordal,
        "The graph is chordal with q > Δ + 1, so Glauber dynamics mixes in polynomial time for a "
        "fixed ratio q/(Δ + 1).": chordal and q > graph.max_degree + 1,
        f"If the graph is G(n, d/n), then d = {mean_degree:.3g} and q = "
        f"{q / max(mean_degree, 1):.3g}d: for large d Glauber dynamics mixes in polynomial time, "
        "with no usable step count.": equal and poisson_like and q - 1 > mean_degree,
    }
    return [statement for statement, applies in statements.items() if applies]
