"""Fisher's randomization test of an experiment that was laid out by `sample`.

Under the sharp null hypothesis, that no color changes any outcome, the outcomes are fixed and the
assignment is one draw from the design. Its statistic is ranked among those of further draws, which
gives a valid Monte Carlo p-value however the outcomes of neighbors are correlated.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kempe import api
from kempe.arguments import Seed, generator, whole_number
from kempe.errors import InputError
from kempe.io.labels import Names, typed_cells
from kempe.io.problems import as_problem
from kempe.model.faults import find_faults
from kempe.model.graph import Graph
from kempe.model.keywords import Model
from kempe.model.problem import Colors
from kempe.model.results import Guarantee
from kempe.rules.columns import cells_of, numbers_of, whose
from kempe.typing import Array

MAX_DRAWS = 10**8
# Statistics that differ by less than this share are tied: only rounding tells them apart.
_TIE = 1e-10
# How R, spreadsheets, pandas and SAS write a missing number. "none" and "-" may mean zero.
_MISSING = {"na", "n/a", "nan", "."}
_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class RandomizationTest:
    """The result of `randomization_test`.

    Parameters
    ----------
    statistic : float
        The statistic of the experiment's own assignment.
    pvalue : float
        (1 + the number of draws with at least that statistic) / (1 + the number of draws).
    null : numpy.ndarray
        The statistic of each draw.
    guarantee : Guarantee
        How near to the model's law the draws are. Their error in total variation can add to
        the test's rate of false positives.
    missing : int
        The number of vertices that have no outcome.
    """

    statistic: float
    pvalue: float
    null: Array = field(repr=False)
    guarantee: Guarantee
    missing: int


def randomization_test(
    graph: Any,
    colors: Colors,
    assignment: Mapping[Hashable, Hashable] | str,
    outcomes: Mapping[Hashable, float | None] | str,
    size: int = 9999,
    statistic: Callable[[Array, Array], float] | None = None,
    *,
    seed: Seed = None,
    **design: Any,
) -> RandomizationTest:
    """Test whether the colors of an experiment had any effect, by drawing its design again.

    The F table of the usual analysis of variance assumes an unrestricted randomization. This test
    uses the one that was made, so give the graph, the colors and the rules that `sample` was given.

    Parameters
    ----------
    graph : Graph or graph-like
        The graph that was sampled.
    colors : int or sequence
        The number of treatments, or their names.
    assignment : mapping or str
        `{vertex: color}` for every vertex, or the name of a vertex attribute.
    outcomes : mapping or str
        `{vertex: number}`, or the name of a vertex attribute. A vertex that is absent, or has None,
        NaN or "NA", keeps its place in the design and is left out of the statistic. That is valid
        if the colors had no effect on which outcomes were lost.
    size : int
        The number of further draws. The least p-value is 1 / (size + 1).
    statistic : callable, optional
        Maps two arrays, the colors and the outcomes of the vertices that have one, to a number
        that is large when there is an effect. The default is the one-way F statistic.
    seed : int, SeedSequence or Generator, optional
        Makes the draws repeatable. They are independent of a layout made with the same seed.
    **design
        The other keywords of `sample`, such as `quotas` and `balance`. `eps` defaults to 0.001.

    Returns
    -------
    RandomizationTest
        The statistic, the p-value, the null distribution and the draws' guarantee.

    Raises
    ------
    InputError
        If the design could not have given the assignment.

    Examples
    --------
    >>> import kempe
    >>> field = kempe.generators.grid(4, 6)
    >>> layout = kempe.sample(field, ["oats", "rye", "flax"], quotas="equal", seed=1)[0]
    >>> harvest = {plot: plot % 2 + 5 * (crop == "rye") for plot, crop in layout.items()}
    >>> test = randomization_test(field, ["oats", "rye", "flax"], layout, harvest, quotas="equal")
    >>> test.pvalue < 0.01
    True
    """
    size = whole_number("size", size, 1, MAX_DRAWS)
    if design.get("require") == "unchecked":
        raise InputError('a p-value needs fair draws, which require="unchecked" does not give')
    graph = list(graph) if isinstance(graph, Iterator) else graph
    model = {name: design[name] for name in design.keys() & Model.__annotations__.keys()}
    problem = as_problem(graph, colors, **model)
    units, palette = problem.stated.graph, problem.palette
    assigned = _color_positions(units, palette, assignment)
    if (faults := find_faults(problem, assigned[None], 1)).count:
        fault = faults.first[0].removeprefix("sample 0: ")
        raise InputError(f"this design cannot have given the assignment: {fault}")
    values = outcome_values(units, outcomes)
    if (seen := np.flatnonzero(~np.isnan(values))).size < 2:
        raise InputError("at least two vertices need an outcome")

    def of_rows(rows: Array) -> Array:
        if statistic is None:
            return one_way_f(rows[:, seen], values[seen])
        named = (np.array([palette[place] for place in row]) for row in rows[:, seen].tolist())
        return np.array([statistic(row, values[seen]) for row in named], float)

    (observed,), step = of_rows(assigned[None]), 1 + _CELLS_AT_ONCE // units.n
    design = {"eps": 0.001, "seed": generator(seed).spawn(1)[0], **design}
    draws = api.stream(graph, colors, size, **design)
    blocks = (batch[top : top + step] for batch in draws for top in range(0, len(batch), step))
    null = np.concatenate([of_rows(block) for block in blocks])
    if np.isnan(observed) or np.isnan(null).any():
        raise InputError("the statistic is NaN for some assignment: it must always be a number")
    margin = _TIE * np.nan_to_num(np.median(np.abs(null)), posinf=0)
    reached = (null >= observed) | np.isclose(null, observed, rtol=_TIE, atol=margin)
    pvalue = (1 + int(reached.sum())) / (size + 1)
    return RandomizationTest(float(observed), pvalue, null, draws.guarantee, units.n - seen.size)


def one_way_f(rows: Array, outcomes: Array) -> Array:
    """The F statistic of the one-way analysis of variance, for each row of colors.

    Colors that a row does not use take no degree of freedom. Where the mean squares between and
    within the colors are both zero or undefined, it is 0.
    """
    # Each pair of a row and a color is one group.
    keys = rows.astype(np.int64) + (np.arange(len(rows))[:, None] << 32)
    used, groups, sizes = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    centered = outcomes - outcomes[0]
    centered = (centered - centered.mean()) / (np.abs(centered).max() or 1)
    means = np.bincount(groups, np.tile(centered, len(rows))) / sizes
    fitted, k = means[groups].reshape(rows.shape), np.bincount(used >> 32)
    between, within = (np.square(part).sum(axis=1) for part in (fitted, centered - fitted))
    # A perfect fit leaves residuals of rounding alone.
    within[within < 1e-24 * between] = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = between / within * (outcomes.size - k) / (k - 1)
    return np.where(np.isnan(ratio) | (k == 1), 0, ratio)


def _color_positions(units: Graph, palette: Any, assignment: Any) -> Array:
    """Each vertex's assigned color, as a position in the palette."""
    known, cells = Names("color", palette), cells_of(units, "assignment", assignment)
    positions = np.array(known.find_all(list(map(str, cells))), np.int64)
    for vertex, cell in enumerate(cells):
        if cell is None:
            raise InputError(f"{whose(units, vertex)} has no color: it needs one, outcome or not")
        if positions[vertex] < 0:
            raise InputError(f"{whose(units, vertex)}: {known.complaint(str(cell))}")
    return positions


def outcome_values(units: Graph, outcomes: Any) -> Array:
    """Each vertex's outcome, or NaN. Text may have decimal commas, and True counts as 1."""
    cells = [int(x) if isinstance(x, bool) else x for x in cells_of(units, "outcomes", outcomes)]
    texts = (x.strip() if isinstance(x, str) else "" for x in cells)
    # In a file with semicolons, 1.200 may be a thousand and two hundred.
    delimiter = units.roster.delimiter if units.roster and isinstance(outcomes, str) else ""
    typed = typed_cells(["" if text.lower() in _MISSING else text for text in texts], delimiter)
    cells = [new if isinstance(old, str) else old for old, new in zip(cells, typed, strict=True)]
    return numbers_of(units, "outcomes", cells)
