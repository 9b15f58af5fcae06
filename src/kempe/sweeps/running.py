"""Making a parameter sweep's missing rows, here or on an executor."""

from collections.abc import Iterator
from typing import Any

from kempe import __version__
from kempe.arguments import one_of
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.generators import from_spec
from kempe.io.formats import FilePath
from kempe.model.graph import Graph
from kempe.model.problem import MAX_COLORS
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.sweeps.grid import RATIO, Numbers, Row, Values, make_grid
from kempe.sweeps.measures import MEASURES, color_weights
from kempe.sweeps.report import Sweep
from kempe.sweeps.store import VERSION, SweepFile, header_of

_STATUSES = {NoColoringError: "no coloring", BudgetError: "gave up", InputError: "invalid"}


def sweep(
    graphs: str,
    colors: Values | None = None,
    seeds: Values = 1,
    *,
    beta: Numbers | None = None,
    q_per_d: Numbers | None = None,
    measure: str = "mixing",
    output: FilePath | None = None,
    threads: int | None = None,
    executor: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Sweep:
    """Take one measurement at every point of a grid of parameters.

    Parameters
    ----------
    graphs : str
        A generator whose arguments may be lists, such as "gnp:1e3,1e4:5..10". An argument "="
        repeats the one before it.
    colors : int, iterable of int or str, optional
        The numbers of colors, such as 12, [12, 15] or "10..20..2".
    seeds : int, iterable of int or str, default 1
        Each seed makes its own graph and run.
    beta : float, iterable of float or str, optional
        Inverse temperatures. Without them, every edge is hard.
    q_per_d : float, iterable of float or str, optional
        In place of `colors`: q is the nearest whole number to this multiple of the generator's d,
        or else of the graph's mean degree.
    measure : {"mixing", "count", "energy", "staggered", "entropy"}, default "mixing"
        What to measure.
    output : path, optional
        A CSV file that gets each row once it is done. Rows already there are not made again.
    threads : int, optional
        The most threads to use. The default is all cores.
    executor : Executor or Dask client, optional
        Where the rows are made side by side.
    progress : Progress, optional
        An object that is told how the work advances.
    **settings : dict
        The measure's settings, which the manual's page on parameter sweeps lists. For mixing,
        `dynamics` may name several, such as "heat-bath,kempe".

    Returns
    -------
    Sweep
        A row for each point, including those that were refused.

    Examples
    --------
    >>> sweep("grid:2..3x=", [3, 4], measure="count").columns["count"]
    ['18', '84', '246', '9612']
    """
    settings = MEASURES[one_of("measure", measure, MEASURES)].validated(settings)
    grid = make_grid(graphs, colors, seeds, beta, q_per_d, settings.pop("dynamics", None))
    runtime = make_runtime(threads, "cpu", executor, progress)
    constants = {"generator": grid.generator, **settings}
    header = header_of(grid, MEASURES[measure].columns, settings)
    store = None if output is None else SweepFile(output, header, grid.names, constants)
    rows = store.tidy() if store else {}
    points = grid.points
    missing = [point for point in points if point not in rows]
    runtime.begin("sweeping", len(missing))
    tasks = [(grid.spec(point), dict(zip(grid.names, point, strict=True))) for point in missing]
    outcomes: Iterator[tuple[int, Row]]
    if executor is None:
        outcomes = enumerate(_figures((measure, settings), task, runtime) for task in tasks)
    else:
        # Rows differ widely in cost, so none waits for an earlier one.
        outcomes = runtime.as_finished(_figures, (measure, settings), tasks)
    for index, figures in outcomes:
        row = dict.fromkeys(header) | tasks[index][1] | figures | constants
        row[VERSION] = __version__
        rows[missing[index]] = row
        if store:
            store.append(row)
        runtime.advance(1)
    if store and missing:
        store.tidy()
    return Sweep(grid, measure, [rows[point] for point in points], len(points) - len(missing))


def _figures(job: tuple[str, Row], task: tuple[str, Row], runtime: Runtime) -> Row:
    """Measure one point, given as its graph's spec and its coordinates. A refusal is a row too."""
    (measure, settings), (spec, point) = job, task
    options = settings | {name: point[name] for name in point.keys() & {"beta", "seed", "dynamics"}}
    if "weights" in options:
        options["weights"] = color_weights(options["weights"])
    row: Row = {"status": "ok"}
    try:
        graph = from_spec(spec, point["seed"])
        row |= {"vertices": graph.n, "edges": graph.m, "q": _color_count(point, graph)}
        return row | MEASURES[measure].run(graph, row["q"], threads=runtime.threads, **options)
    except (NoColoringError, BudgetError, InputError) as refusal:
        status = next(word for kind, word in _STATUSES.items() if isinstance(refusal, kind))
        if measure == "count" and isinstance(refusal, NoColoringError):
            row["count"] = "0"
        return row | {"status": status, "reason": " ".join(str(refusal).split())}


def _color_count(point: Row, graph: Graph) -> int:
    """The point's q: its own, or its ratio times the degree, rounded."""
    if RATIO not in point:
        return point["q"]
    degree = point.get("d", 2 * graph.m / max(graph.n, 1))
    # Halves go up, also where the product is a rounding error short of one.
    return int(min(point[RATIO] * degree, MAX_COLORS + 1) + 0.5 + 1e-9)
