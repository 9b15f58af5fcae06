"""Making a parameter sweep's missing rows, here or on an executor."""

from collections.abc import Iterator, Sequence
from typing import Any

from kempe import __version__
from kempe.arguments import one_of
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.generators import from_spec
from kempe.io.formats import FilePath
from kempe.model.graph import Graph
from kempe.model.problem import MAX_COLORS
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.sweeps.grid import RATIO, Numbers, ParameterGrid, Values, make_grid, number
from kempe.sweeps.measures import MEASURES, Row, color_weights
from kempe.sweeps.report import Sweep
from kempe.sweeps.store import VERSION, Store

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
    grid, settings = checked_sweep(measure, graphs, colors, seeds, beta, q_per_d, **settings)
    runtime = make_runtime(threads, "cpu", executor, progress)
    coordinates = [name for name in grid.names if name != "dynamics"]
    parsers: dict[str, Any] = dict.fromkeys([*coordinates, "q"], number)
    parsers |= {"vertices": int, "edges": int, "status": str, **MEASURES[measure].columns}
    # Stored tables have the dynamics among the settings, although it may vary.
    varying = {"dynamics": str} if "dynamics" in grid.names else {}
    header = [*parsers, "reason", "generator", *varying, *settings, VERSION]
    parsers |= {"reason": str, **varying}
    constants = {"generator": grid.generator, **settings}
    store = None if output is None else Store(output, header, grid.names, parsers, constants)
    rows = store.tidy() if store else {}
    points = grid.points
    missing = [point for point in points if point not in rows]
    runtime.begin("sweeping", len(missing))
    tasks = [(grid.spec(point), dict(zip(grid.names, point, strict=True))) for point in missing]
    for index, figures in _outcomes(runtime, (measure, settings), tasks):
        row = dict.fromkeys(header) | tasks[index][1] | figures | constants
        row[VERSION] = __version__
        rows[missing[index]] = row
        if store:
            store.append(row)
        runtime.advance(1)
    if store and missing:
        store.tidy()
    return Sweep(grid, measure, [rows[point] for point in points], len(points) - len(missing))


def checked_sweep(
    measure: str,
    graphs: str,
    colors: Values | None = None,
    seeds: Values = 1,
    beta: Numbers | None = None,
    q_per_d: Numbers | None = None,
    **given: Any,
) -> tuple[ParameterGrid, Row]:
    """Validate the arguments of `sweep`. Return the grid, and the settings that do not vary."""
    measured = MEASURES[one_of("measure", measure, MEASURES)]
    dynamics = given.pop("dynamics", measured.dynamics) if measured.dynamics else None
    return make_grid(graphs, colors, seeds, beta, q_per_d, dynamics), measured.validated(given)


def _outcomes(
    runtime: Runtime, job: tuple[str, Row], tasks: Sequence[tuple[str, Row]]
) -> Iterator[tuple[int, Row]]:
    if runtime.executor is None:
        return enumerate(_figures(job, task, runtime) for task in tasks)
    # Rows differ widely in cost, so none waits for an earlier one.
    return runtime.as_finished(_figures, job, tasks, lead=len(tasks))


def _figures(job: tuple[str, Row], task: tuple[str, Row], runtime: Runtime) -> Row:
    (measure, settings), (spec, place) = job, task
    options = settings | {
        name: place[name] for name in ("beta", "seed", "dynamics") if name in place
    }
    if "weights" in options:
        options["weights"] = color_weights(options["weights"])
    row: Row = {"status": "ok"}
    try:
        graph = from_spec(spec, place["seed"])
        row |= {"vertices": graph.n, "edges": graph.m, "q": _color_count(place, graph)}
        return row | MEASURES[measure].run(graph, row["q"], threads=runtime.threads, **options)
    except (NoColoringError, BudgetError, InputError) as refusal:
        status = next(word for kind, word in _STATUSES.items() if isinstance(refusal, kind))
        if measure == "count" and isinstance(refusal, NoColoringError):
            row["count"] = "0"
        return row | {"status": status, "reason": " ".join(str(refusal).split())}


def _color_count(place: Row, graph: Graph) -> int:
    if RATIO not in place:
        return place["q"]
    degree = place.get("d", 2 * graph.m / max(graph.n, 1))
    # Halves go up, also where the product is a rounding error short of one.
    return int(min(place[RATIO] * degree, MAX_COLORS + 1) + 0.5 + 1e-9)
