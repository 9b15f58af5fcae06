"""The options that say what to color: the graph, the colors and their tables."""

import csv
import logging
import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context

from kempe.cli.options import COLORS, GRAPH, Seed, a_file, option, whole_number
from kempe.cli.terminal import progress_bar, say
from kempe.errors import InputError
from kempe.text import counted

if TYPE_CHECKING:
    from kempe.model.factors import EdgeValues
    from kempe.model.graph import Graph

SHARED, GROUPS = "shared", "groups"
_QUOTAS = "Sizes of the colors: equal, 4, 2..6, oats=4,rye=..6, or a table."
_LOADS = f"What a vertex counts for in --quotas: a table, or {GROUPS} for its number of groups."
_WEIGHTS = "Like oats=2,rye=1, or a table: color,w or vertex,color,w or vertices by colors."
_COUPLINGS = f"A table u,v,J; a column or attribute of GRAPH; or {SHARED}, for groups."
_COLORS = option(COLORS, "How many, or their names: red,green,blue.", "-q", "--colors", metavar="Q")


@dataclass
class Source:
    context: Context
    graph: Annotated[
        str,
        Argument(
            metavar="GRAPH",
            help="A file, - for standard input, or a generator such as gnp:1000:10 or grid:8x8.",
        ),
    ]
    format: Annotated[
        str | None, option(GRAPH, "The file's format, whatever its suffix.", metavar="NAME")
    ] = None
    header: Annotated[
        bool | None,
        option(GRAPH, "Whether the first row names the columns.", "--header/--no-header"),
    ] = None
    columns: Annotated[
        str | None, option(GRAPH, "The columns of an edge's ends: names or numbers.", metavar="A,B")
    ] = None
    delimiter: Annotated[str | None, option(GRAPH, "What parts the columns.", metavar="C")] = None
    index: Annotated[
        int | None, option(GRAPH, "Which graph or layer of many, from 1.", metavar="N")
    ] = None
    sheet: Annotated[str | None, option(GRAPH, "Which sheet of a workbook.", metavar="NAME")] = None
    keep_zeros: Annotated[
        bool | None,
        option(GRAPH, "Whether a row of weight 0 is an edge.", "--keep-zeros/--drop-zeros"),
    ] = None
    merge_spellings: Annotated[
        bool | None,
        option(GRAPH, "Whether Peru and PERU are one.", "--merge-spellings/--keep-spellings"),
    ] = None
    names: Annotated[
        str | None, option(GRAPH, "For polygons: the column of their names.", metavar="COLUMN")
    ] = None
    contiguity: Annotated[
        str | None, option(GRAPH, "rook: polygons share a line. queen: a point.", metavar="NAME")
    ] = None
    tolerance: Annotated[
        float | None, option(GRAPH, "Borders this near are one, in map units.", metavar="X")
    ] = None
    groups: Annotated[
        bool, option(GRAPH, "GRAPH is a table of group,member: members differ.", "--groups")
    ] = False
    add_groups: Annotated[
        str | None, a_file(GRAPH, "A table of group,vertex: a group's vertices differ too.")
    ] = None
    edges: Annotated[bool, option(GRAPH, "Color the edges, named like a--b.", "--edges")] = False
    distance: Annotated[
        int, option(GRAPH, "Keep equal colors more than K steps apart.", metavar="K")
    ] = 1

    @property
    def is_spec(self) -> bool:
        from kempe.generators.specs import GENERATORS

        # One letter and a colon is a Windows drive.
        looks_so = re.fullmatch(r"[\w-]{2,}:[^/\\]*", self.graph) or self.graph in GENERATORS
        return bool(looks_so) and not os.path.isfile(self.graph)

    @property
    def is_random(self) -> bool:
        from kempe.generators.specs import is_random

        return self.is_spec and is_random(self.graph)

    def load(self, seed: Seed) -> "Graph":
        """The graph to color, whose size the user is told."""
        from kempe.generators.derived import distance_graph, line_graph

        if self.edges and self.add_groups is not None:
            raise InputError("--add-groups joins vertices, so it does not go with --edges")
        _tell_how_tables_are_read()
        if self.is_spec:
            graph = self._generate(seed)
        else:
            # Someone may be typing the graph.
            with nullcontext() if self.graph == "-" else progress_bar("reading"):
                graph = self._read()
        _say_size("standard input" if self.graph == "-" else self.graph, graph)
        original = graph
        if self.edges:
            graph = line_graph(graph)
            graph.nodes = _edge_names(original)
            if len(set(graph.nodes)) < graph.n:
                raise InputError("two edges get the same name: take '--' out of the labels")
        graph = distance_graph(graph, self.distance)
        if self.add_groups is not None:
            from kempe.io import read_groups

            graph = read_groups(self.add_groups, graph)
        if graph is not original:
            _say_size("the graph to color", graph)
            if hasattr(original, "edge_values") and not self.edges:
                vars(graph)["edge_values"] = original.edge_values
        return graph

    @property
    def _coupling_name(self) -> str | None:
        """The column or attribute that --couplings names, which is read along with the graph."""
        name = self.context.params.get("couplings")
        of_groups = name == SHARED and self.add_groups is not None
        return None if name is None or of_groups or _is_file(name) else name

    def _reader_options(self) -> dict[str, Any]:
        from kempe.io.options import TableOptions

        names = ["format", *(field.name for field in fields(TableOptions))]
        options = {name: getattr(self, name, None) for name in names}
        if self.columns is not None:
            options["columns"] = tuple(_split(self.columns))
        return {name: value for name, value in options.items() if value is not None}

    def _read(self) -> "Graph":
        from kempe import io

        options = self._reader_options()
        if not self.groups:
            return io.read_graph(self.graph, **options, edge_values=self._coupling_name)
        if options.pop("format", "csv") not in ("edgelist", "csv", "tsv", "xlsx", "parquet"):
            raise InputError(f"--groups reads a table, not the {self.format} format")
        for name in options.keys() & {"index", "names", "contiguity", "tolerance"}:
            raise InputError(f"--{name} does not apply to --groups")
        return io.read_groups(self.graph, **options)

    def _generate(self, seed: Seed) -> "Graph":
        from kempe.generators import from_spec

        if self.groups:
            raise InputError(f"to add groups to {self.graph}, give --add-groups FILE")
        for name in self._reader_options():
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} is for reading a file, but {self.graph} is a generator")
        return from_spec(self.graph, seed.value if self.is_random else None)


@dataclass
class Colors:
    colors: Annotated[str, _COLORS]
    lists: Annotated[str | None, a_file(COLORS, "A table of the colors a vertex may take.")] = None
    forbidden: Annotated[str | None, a_file(COLORS, "A table of those it may not take.")] = None
    fixed: Annotated[str | None, a_file(COLORS, "A table of the color a vertex must take.")] = None
    fixed_may_touch: Annotated[
        bool, option(COLORS, "Fixed vertices of one color may be neighbors.", "--fixed-may-touch")
    ] = False
    reserve_fixed: Annotated[
        bool, option(COLORS, "Keep their colors from all other vertices.", "--reserve-fixed")
    ] = False
    weights: Annotated[str | None, option(COLORS, _WEIGHTS, metavar="WEIGHTS")] = None
    beta: Annotated[
        float | None, option(COLORS, "Allow clashes, each weighing exp(-beta J).", metavar="X")
    ] = None
    couplings: Annotated[str | None, option(COLORS, _COUPLINGS, metavar="FILE|NAME")] = None
    quotas: Annotated[str | None, option(COLORS, _QUOTAS, metavar="QUOTAS")] = None
    loads: Annotated[str | None, a_file(COLORS, _LOADS)] = None

    def __post_init__(self) -> None:
        from kempe.model.factors import checked_beta
        from kempe.model.making import make_palette

        self.palette = None if self.colors is None else make_palette(parse_colors(self.colors))
        checked_beta(self.beta)
        if self.loads is not None and self.quotas is None:
            raise InputError("--loads is for --quotas, which is missing")
        for name in self._controls if self.fixed is None else ():
            raise InputError(f"--{name.replace('_', '-')} is for --fixed, which is missing")

    @property
    def _controls(self) -> dict[str, bool]:
        return {name: True for name in ("fixed_may_touch", "reserve_fixed") if getattr(self, name)}

    @property
    def names_colors(self) -> bool:
        """Whether an option speaks of particular colors."""
        by_name = self.quotas is not None and (_is_file(self.quotas) or _is_inline(self.quotas))
        return by_name or {self.lists, self.forbidden, self.fixed, self.weights} != {None}

    @property
    def needs_palette(self) -> bool:
        return self.names_colors or self.quotas is not None

    def arguments(self, graph: "Graph", allow_clashes: bool = False) -> dict[str, Any]:
        """The library's `colors`, and the model's keywords that were given. Tables are told."""
        from kempe.model.graph import Graph

        arguments: dict[str, Any] = {"colors": self.palette, **self._controls}
        if self.beta is not None:
            arguments["beta"] = self.beta
        if not self.needs_palette and self.couplings is None:
            return arguments
        meant = _edges_meant(graph)
        named = Graph(list(meant)) if meant else graph
        if self.couplings is not None:
            arguments["couplings"] = _couplings(self.couplings, named, meant)
            if self.beta is None and not allow_clashes:
                say("note: without --beta every edge is hard, unless its coupling is 0")
        return arguments | (self._about_colors(named, meant) if self.needs_palette else {})

    def _about_colors(self, named: "Graph", meant: dict[str, Any] | None) -> dict[str, Any]:
        from kempe import io

        arguments: dict[str, Any] = {}
        if self.quotas is not None:
            arguments["quotas"] = _quotas(self.quotas, self.palette)
        if self.loads is not None:
            arguments["loads"] = loads = _by_vertex(_loads(self.loads, named), self.loads, meant)
            say(f"loads: {_vertices(len(loads))}, {sum(loads.values()):,} in all")
        if self.palette is None:
            return arguments
        for name, path in (("lists", self.lists), ("forbidden", self.forbidden)):
            if path is not None:
                read = io.read_lists(path, named, self.palette, forbidden=name != "lists")
                table, lists = _by_vertex(read, path, meant), arguments.setdefault("lists", {})
                sense = "forbidden" if read.inverted else "allowed"
                say(f"{name}: {_vertices(len(table))}, read as {sense} colors")
                for vertex in table.keys() & lists.keys():
                    table[vertex] = list(filter(set(lists[vertex]).__contains__, table[vertex]))
                lists.update(table)
        if self.fixed is not None:
            fixed = io.read_fixed(self.fixed, named, self.palette)
            arguments["fixed"] = _by_vertex(fixed, self.fixed, meant)
            say(f"fixed: {_vertices(len(arguments['fixed']))}")
        if self.weights is not None:
            if _is_inline(self.weights):
                weights = _by_color("--weights", self.weights, self.palette, float)
            else:
                weights = io.read_weights(self.weights, named, self.palette)
            if isinstance(next(iter(weights.values())), dict):
                weights = _by_vertex(weights, self.weights, meant)
                say(f"weights: {_vertices(len(weights))}")
            else:
                say(f"weights: {counted(len(weights), 'color')}")
            arguments["weights"] = weights
        return arguments


@dataclass
class OptionalColors(Colors):
    colors: Annotated[str | None, _COLORS] = None  # type: ignore[assignment]


def parse_colors(text: str) -> int | list[str]:
    """The number of colors, or their names.

    >>> parse_colors("4"), parse_colors("oats, winter rye")
    (4, ['oats', 'winter rye'])
    """
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        raise InputError(
            f"-q {text} is ambiguous: write {text.replace(',', '')} for the number, "
            f"or '{text.replace(',', ', ')}' for names"
        )
    if "," in text:
        names = _split(text.strip().removesuffix(","))
        if not all(names):
            raise InputError(f"-q {text!r} has an empty name")
        return names
    try:
        return whole_number(text)
    except ValueError:
        complaint = f"-q takes a whole number, or names with commas between, not {text!r}"
        raise InputError(complaint) from None


def _is_file(text: str) -> bool:
    from kempe.io.formats import format_of
    from kempe.io.input_file import IN_WORKBOOK

    there = os.path.exists(text) and not os.path.isdir(text)
    return there or text == "-" or bool(IN_WORKBOOK.fullmatch(text) or format_of(text))


def _is_inline(text: str) -> bool:
    return "=" in text and not _is_file(text)


def _by_color(flag: str, text: str, palette: Any, parse: Callable[[str], Any]) -> dict[Any, Any]:
    """The values of a text such as `oats=2,rye=1`."""
    from kempe.io.labels import Names

    colors, values = Names("color", palette), dict[Any, Any]()
    for item in filter(None, _split(text)):
        name, equals, value = map(str.strip, item.rpartition("="))
        if not (equals and value):
            raise InputError(f"{flag}: expected COLOR=NUMBER, not {item!r}")
        if (place := colors.find(name)) < 0:
            raise InputError(f"{flag}: {colors.complaint(name)}")
        if palette[place] in values:
            raise InputError(f"{flag}: color {name!r} is given twice")
        try:
            values[palette[place]] = parse(value)
        except ValueError:
            raise InputError(f"{flag}: cannot read the number in {item!r}") from None
    return values


def _quotas(text: str, palette: Any) -> Any:
    from kempe.io.factors import QUOTA, parse_quota, read_quotas

    if text == "equal":
        return text
    if QUOTA.fullmatch(text) and text != "..":
        return parse_quota(text.removesuffix(".0"))
    if _is_inline(text):
        return _by_color("--quotas", text, palette, parse_quota)
    if not _is_file(text):
        raise InputError(f"--quotas takes equal, 4, 2..6, oats=4,rye=2..6 or a file, not {text!r}")
    quotas = read_quotas(text, palette)
    say(f"quotas: {counted(len(quotas), 'color')}")
    return quotas


def _loads(text: str, graph: "Graph") -> dict[Any, int]:
    from kempe.io import read_loads
    from kempe.io.groups import GroupGraph

    if text != GROUPS or _is_file(text):
        return read_loads(text, graph)
    if not isinstance(graph, GroupGraph):
        raise InputError(f"--loads {GROUPS} needs --add-groups, or --groups with no --distance")
    return dict(zip(graph.nodes, graph.group_counts.tolist(), strict=True))


def _couplings(text: str, graph: "Graph", meant: dict[str, Any] | None) -> "EdgeValues":
    from kempe.io import read_couplings
    from kempe.io.groups import GroupGraph
    from kempe.io.problems import with_edge_values

    if _is_file(text):
        given = read_couplings(text, graph)
        if meant:
            tails, heads = ([meant[name] for name in ends] for ends in (given.tails, given.heads))
            given = replace(given, tails=tails, heads=heads)
    elif hasattr(graph, "edge_values"):
        given = graph.edge_values
    elif isinstance(graph, GroupGraph) and text == SHARED:
        given = with_edge_values(graph, text)[1]
    else:
        raise InputError(
            f"--couplings: there is no file {text!r}, and the graph to color has no values of that "
            f"name (a graph file's may be named, or '{SHARED}' if groups were the last step)"
        )
    say(f"couplings: {counted(len(given.values), 'value')}")
    return given


@cache
def _tell_how_tables_are_read() -> None:
    class Teller(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    logger = logging.getLogger("kempe.io")
    logger.addHandler(Teller())
    logger.setLevel(logging.INFO)


def _split(text: str) -> list[str]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [word.strip() for row in rows for word in row]


def _edge_names(graph: "Graph", backward: bool = False) -> list[str]:
    labels = list(map(str, graph.nodes))
    tails, heads = graph.edges.T[:: -1 if backward else 1].tolist()
    return [f"{labels[u]}--{labels[v]}" for u, v in zip(tails, heads, strict=True)]


def _edges_meant(graph: "Graph") -> dict[str, Any] | None:
    """In an edge coloring, the edge that each name stands for: a table may use either end first."""
    from kempe.generators.derived import DerivedGraph

    if not (isinstance(graph, DerivedGraph) and graph.of_edges):
        return None
    names = [*_edge_names(graph.base, backward=True), *map(str, graph.nodes)]
    return dict(zip(names, [*graph.nodes] * 2, strict=True))


def _by_vertex(read: dict[Any, Any], path: str, meant: dict[str, Any] | None) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for name, value in read.items():
        if table.setdefault(meant[name] if meant else name, value) != value:
            raise InputError(f"{path}: edge {name} is given from both ends, differently")
    return table


def _vertices(number: int) -> str:
    return counted(number, "vertex", "vertices")


def _say_size(name: str, graph: "Graph") -> None:
    say(f"{name}: {_vertices(graph.n)}, {counted(graph.m, 'edge')}")
