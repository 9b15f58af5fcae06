"""Making a sweep's missing rows, here or on an executor."""

from collections.abc import Iterator, Sequence
from typing import Any

from kempe import __version__
from kempe.arguments import one_of
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.generators import from_spec
from kempe.io.formats import FilePath
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.sweeps.grid import Point, Values, make_grid, number
from kempe.sweeps.measures import MEASURES, Row
from kempe.sweeps.report import Sweep
from kempe.sweeps.store import VERSION, Store

_STATUSES = {NoColoringError: "no coloring", BudgetError: "gave up", InputError: "invalid"}


def sweep(
    graphs: str,
    colors: Values,
    seeds: Values = 1,
    *,
    measure: str = "mixing",
    output: FilePath | None = None,
    threads: int | None = None,
    executor: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Sweep:
    """Measure "mixing" or "count" for every graph, number of colors and seed.

    `graphs` is a generator whose arguments may be lists, such as "gnp:1e3,1e4:5..10"; "=" repeats
    the argument before it. `settings` go to `theory.measure_mixing` or to `count`. Each row is
    added to the CSV file `output` once it is done, and rows already there are not made again.

    >>> sweep("grid:2..3x=", [3, 4], measure="count").columns["count"]
    ['18', '84', '246', '9612']
    """
    grid = make_grid(graphs, colors, seeds)
    measured = MEASURES[one_of("measure", measure, MEASURES)]
    settings = measured.validated(settings)
    runtime = make_runtime(threads, "cpu", executor, progress)
    parsers: dict[str, Any] = dict.fromkeys(grid.names, number)
    parsers |= {"vertices": int, "edges": int, "status": str, **measured.columns, "reason": str}
    constants = {"generator": grid.generator, **settings}
    store = None if output is None else Store(output, grid.names, parsers, constants)
    rows = store.tidy() if store else {}
    points = grid.points
    missing = [point for point in points if point not in rows]
    runtime.begin("sweeping", len(missing))
    tasks = [(grid.spec(point), point) for point in missing]
    for index, figures in _outcomes(runtime, (measure, settings), tasks):
        place = dict(zip(grid.names, missing[index], strict=True))
        row = dict.fromkeys(parsers) | place | figures | constants | {VERSION: __version__}
        rows[missing[index]] = row
        if store:
            store.append(row)
        runtime.advance(1)
    if store and missing:
        store.tidy()
    return Sweep(grid, [rows[point] for point in points], len(points) - len(missing))


def _outcomes(
    runtime: Runtime, job: tuple[str, Row], tasks: Sequence[tuple[str, Point]]
) -> Iterator[tuple[int, Row]]:
    if runtime.executor is None:
        return enumerate(_figures(job, task, runtime) for task in tasks)
    # Rows differ widely in cost, so none waits for an earlier one.
    return runtime.as_finished(_figures, job, tasks, lead=len(tasks))


def _figures(job: tuple[str, Row], task: tuple[str, Point], runtime: Runtime) -> Row:
    (measure, settings), (spec, (*_, q, seed)) = job, task
    row: Row = {"status": "ok"}
    try:
        graph = from_spec(spec, int(seed))
        row |= {"vertices": graph.n, "edges": graph.m}
        return row | MEASURES[measure].run(graph, q, seed=seed, threads=runtime.threads, **settings)
    except (NoColoringError, BudgetError, InputError) as refusal:
        status = next(word for kind, word in _STATUSES.items() if isinstance(refusal, kind))
        if measure == "count" and isinstance(refusal, NoColoringError):
            row["count"] = "0"
        return row | {"status": status, "reason": " ".join(str(refusal).split())}
