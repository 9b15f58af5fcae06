"""What `explain` reports: structure, theorems, and the plan with its cost."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from kempe.errors import BudgetError, NoColoringError
from kempe.model.problem import Problem
from kempe.model.results import LEVELS
from kempe.planning.choosing import ask, make_plan, methods_for, ways_for
from kempe.planning.refusals import duration, refusal, sure_budget
from kempe.planning.tree import Branch, Leaf, Request, leaves_of, nodes_of
from kempe.reductions.peeling import Peeled
from kempe.runtime import SECOND, costs
from kempe.structure.chordal import perfect_order
from kempe.structure.components import bipartite_components, components
from kempe.structure.degeneracy import degeneracy_order, slack_order


@dataclass(frozen=True)
class MethodForecast:
    """The predicted cost and guarantee of one method on one part of a problem.

    `seconds` is its time on one core, or None if it cannot run. `detail` says what it would do or
    why it cannot, and `chosen` whether it would be tried first.
    """

    method: str
    level: str
    seconds: float | None
    detail: str
    chosen: bool

    def __str__(self) -> str:
        cost = "-" if self.seconds is None else duration(self.seconds * SECOND)
        mark = "*" if self.chosen else " "
        return f"{mark} {self.method:<11}{self.level:<10}{cost:>9}  {self.detail}"


@dataclass(frozen=True)
class PartPlan:
    """The size of one part of a problem, and the methods that were considered for it."""

    vertices: int
    edges: int
    options: list[MethodForecast]


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `explain` found: the graph's structure, and what `sample` would do at what cost.

    Attributes
    ----------
    structure : dict
        Figures of the graph, such as its degeneracy and whether it is chordal.
    theorems : list of str
        The known results whose conditions hold.
    verdict : str
        The expected outcome, in words.
    level : str or None
        The guarantee that `sample` should reach, or None if it would raise an error.
    seconds : float or None
        Its forecast time on one core, or None if it would raise an error.
    peeled : int
        The number of vertices that are set aside and colored last, exactly.
    parts : list of PartPlan
        Each part that is left to solve, with every method's forecast or reason for refusing.
    least_colors : dict
        For each stronger level that more colors would earn, how many are needed.
    reductions : list of str
        What splits the problem into its parts.
    certain : bool
        False where only a run can tell. `level` and `seconds` are then the most hopeful case.
    """

    structure: dict[str, Any]
    theorems: list[str]
    verdict: str
    level: str | None = None
    seconds: float | None = None
    peeled: int = 0
    parts: list[PartPlan] = field(default_factory=list)
    least_colors: dict[str, int] = field(default_factory=dict)
    reductions: list[str] = field(default_factory=list)
    certain: bool = True

    def to_dict(self) -> dict[str, Any]:
        """The explanation as plain data, ready for JSON.

        Returns
        -------
        dict
            Each attribute under its name, with the parts and their options as dicts too.
        """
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
        lines += [f"  {reduction}" for reduction in self.reductions]
        for part in self.parts:
            lines.append(f"  a part of {part.vertices:,} vertices and {part.edges:,} edges")
            lines += [f"    {option}" for option in part.options]
        lines.append(f"  {self.verdict}")
        lines += [f"  {level} needs q ≥ {q:,}" for level, q in self.least_colors.items()]
        return "\n".join(lines)


def explain(request: Request) -> Explanation:
    """Describe the plan, or the error that comes instead of one, without running anything."""
    problem = request.problem
    try:
        plan = make_plan(request)
    except (NoColoringError, BudgetError) as error:
        return Explanation(_structure(problem), [], str(error))
    structure = _structure(problem)
    leaves = leaves_of(plan)
    splits = [node.split for node in nodes_of(plan) if isinstance(node, Branch)]
    refused = next((leaf for leaf in leaves if not leaf.chosen), None)
    work = plan.work + 3e5 + costs.PLANNING_ITEM * (problem.n + problem.graph.m)
    certain = bool(refused) or all(map(_is_foreseeable, leaves))
    if refused:
        budget = sure_budget(plan)
        verdict = str(refusal(refused)) + (f". It fits with budget={budget:g}" if budget else "")
    elif not certain:
        verdict = (
            f"only a run can tell: at best {plan.level}, in about {duration(work)} of one core, "
            "but it may take far longer, or be refused"
        )
    else:
        verdict = f"expected: {plan.level}, in about {duration(work)} of one core"
    level = None if refused else plan.level
    return Explanation(
        structure,
        _theorems(problem, structure),
        verdict,
        level,
        None if refused else work / SECOND,
        sum(split.peeling.order.size for split in splits if isinstance(split, Peeled)),
        [PartPlan(x.request.problem.n, x.request.problem.graph.m, _options(x)) for x in leaves],
        _least_colors(leaves, level) if problem.interchangeable else {},
        list(dict.fromkeys(split.summary for split in splits)),
        certain,
    )


def _is_foreseeable(leaf: Leaf) -> bool:
    offer = leaf.chosen and leaf.chosen.offer
    return leaf.sure or bool(offer and offer.is_likely())


def _options(leaf: Leaf) -> list[MethodForecast]:
    options, request, chosen = [], leaf.request, leaf.chosen
    # Methods that are too weak are shown too, for their cost.
    weakest = min(request.require, "diagnosed", key=LEVELS.index)
    ways = ways_for(replace(request, require=weakest))
    if chosen and getattr(chosen.way, "reads_short_lists", False):
        # The others would spell the lists out, which can cost far more than the sample.
        ways = [chosen.way]
    for way in reversed(ways):
        taken = chosen is not None and way is chosen.way
        candidate = chosen if chosen and taken else ask(way, request, request.job.limit)
        source = candidate.branch.split if candidate.branch else candidate.offer
        if detail := source.summary if source else str(candidate.refusal or ""):
            seconds = candidate.work / SECOND if source else None
            options.append(MethodForecast(way.name, candidate.level, seconds, detail, taken))
    return options


def _least_colors(leaves: Sequence[Leaf], level: str | None) -> dict[str, int]:
    least: dict[str, int] = {}
    for method in methods_for(replace(leaves[0].request, require=LEVELS[0])) if leaves else ():
        if method.least_colors and (not level or LEVELS.index(method.level) > LEVELS.index(level)):
            needs = [method.least_colors(leaf.request.problem) for leaf in leaves]
            known = [q for q in needs if q is not None]
            if len(known) == len(needs) and max(known) > leaves[0].request.problem.q:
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
    if problem.has_rules:
        return []
    if not problem.is_uniform:
        irreducible = (
            "Single-site chains are irreducible: on the hard edges alone, vertices can be removed "
            "in turn with two colors to spare."
        )
        if not problem.hard.graph.m:
            return ["Single-site chains are irreducible: no edge is hard."]
        return [irreducible] * (slack_order(problem.hard, 2) is not None)
    graph, q, equal = problem.graph, problem.q, problem.interchangeable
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
