"""The options that state the model, and their translation to the library's keywords."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any

import kempe
from kempe import io
from kempe.cli import parsing
from kempe.cli.declaring import COLORS, COMMON, RULES, given, input_file, option
from kempe.cli.source import SHARED, Encoding, edge_names
from kempe.cli.terminal import say
from kempe.errors import InputError
from kempe.text import counted, vertices

if TYPE_CHECKING:
    from kempe.model.factors import EdgeValues

GROUPS = "groups"
_QUOTAS = "The sizes of the colors: equal, 4, 2..6, oats=4,rye=..6, or a table."
_LOADS = f"What a vertex counts for in the sizes: a table, a column, or {GROUPS} for their number."
_WEIGHTS = "Like oats=2,rye=1, or a table: color,w or vertex,color,w or vertices by colors."
_COUPLINGS = f"Each edge's J: a table u,v,J; a column or attribute of GRAPH; or {SHARED} groups."
_BALANCE = "Spread each value evenly over the colors: sex,site,age:4 (age in four bands)."
_SLACK = "Widens --quotas equal and --balance on both sides: 1, or 2%."
_GAP = "Neighbors' colors lie so far apart: 2, a table u,v,gap, or a column of GRAPH."
_HOW_MANY = "How many, or their names: red,green,blue."
_COLORS = option(COMMON, _HOW_MANY, "-q", "--colors", metavar="Q", parse=parsing.colors)


_by_vertex = partial(input_file, COLORS, metavar="FILE|COLUMN")


@dataclass
class Rules:
    """The model's keywords that are passed on as they are, if they are given."""

    balance: Annotated[
        list[str] | None, option(COMMON, _BALANCE, metavar="COLUMNS", parse=parsing.names)
    ] = None
    together: Annotated[
        str | None, option(RULES, "Vertices with one value here take one color.", metavar="COLUMN")
    ] = None
    apart: Annotated[
        list[str] | None,
        option(
            RULES, "Vertices with one value all differ.", metavar="COLUMNS", parse=parsing.names
        ),
    ] = None
    slack: Annotated[
        float | str | None,
        option(RULES, _SLACK, metavar="X", parse=parsing.number_or_text, needs="quotas balance"),
    ] = None
    max_run: Annotated[
        int | None, option(RULES, "At most so many vertices in a row share a color.", metavar="K")
    ] = None
    fixed_may_touch: Annotated[
        bool, option(COLORS, "Fixed vertices of one color may be neighbors.", needs="fixed")
    ] = False
    reserve_fixed: Annotated[
        bool, option(COLORS, "No other vertex takes a fixed vertex's color.", needs="fixed")
    ] = False
    beta: Annotated[
        float | None, option(COLORS, "Allow clashes, each weighing exp(-beta J).", metavar="X")
    ] = None


@dataclass(kw_only=True)
class Colors:
    """The colors, and the model's keywords that may come from tables."""

    colors: Annotated[int | list[str], _COLORS]
    quotas: Annotated[str | None, input_file(COMMON, _QUOTAS, metavar="QUOTAS")] = None
    lists: Annotated[str | None, _by_vertex("The colors that a vertex may take.")] = None
    forbidden: Annotated[str | None, _by_vertex("The colors that it may not take.")] = None
    fixed: Annotated[str | None, _by_vertex("Its one color. The file may be a layout.")] = None
    rules: Rules
    weights: Annotated[str | None, input_file(COLORS, _WEIGHTS, metavar="WEIGHTS")] = None
    couplings: Annotated[str | None, input_file(COLORS, _COUPLINGS, metavar="FILE|NAME")] = None
    sum_couplings: Annotated[
        bool, option(COLORS, "Add up the rows of one edge, such as a,b and b,a.", needs="couplings")
    ] = False
    loads: Annotated[
        str | None, input_file(RULES, _LOADS, metavar="FILE|COLUMN", needs="quotas")
    ] = None
    gap: Annotated[
        Any, input_file(RULES, _GAP, metavar="K|FILE|NAME", parse=parsing.number_or_text)
    ] = None
    encoding: Encoding = None

    def __post_init__(self) -> None:
        from kempe.model.factors import checked_beta
        from kempe.model.making import make_palette

        self.palette: Any = None if self.colors is None else make_palette(self.colors)
        checked_beta(self.rules.beta)

    @property
    def names_colors(self) -> bool:
        """Whether an option speaks of particular colors."""
        by_name = parsing.is_file(self.quotas) or parsing.is_inline(self.quotas or "")
        return by_name or {self.lists, self.forbidden, self.fixed, self.weights} != {None}

    @property
    def needs_palette(self) -> bool:
        """Whether an option's meaning depends on the colors' number or order."""
        return self.names_colors or any((self.quotas, self.gap, self.rules.balance))

    def arguments(self, graph: "kempe.Graph", uses_couplings: bool = False) -> dict[str, Any]:
        """The library's `colors`, and the model's keywords that were given.

        `uses_couplings` says that the command has a use for them at any temperature.
        """
        found = {"colors": self.palette, **given(self.rules)}
        tables = _Tables(graph, self.palette, self.encoding)
        if self.couplings is not None:
            found["couplings"] = tables.by_edge("couplings", self.couplings)
            if self.sum_couplings:
                found["couplings"] = _added_up(found["couplings"])
            if self.rules.beta is None and not uses_couplings:
                say("note: without --beta every edge is hard, unless its coupling is 0")
        if self.gap is not None:
            named = isinstance(self.gap, str)
            found["gap"] = tables.by_edge("gap", self.gap) if named else self.gap
        if self.loads is not None:
            found["loads"] = tables.loads(self.loads)
        if self.quotas is not None:
            found["quotas"] = tables.quotas(self.quotas, found.get("loads", {}))
        if self.lists is not None:
            found["lists"] = tables.lists("lists", self.lists)
        if self.forbidden is not None:
            found |= tables.forbidden(self.forbidden, found.get("lists", {}))
        if self.fixed is not None:
            found["fixed"] = tables.fixed(self.fixed)
        if self.weights is not None:
            found["weights"] = tables.weights(self.weights)
        return found


@dataclass(kw_only=True)
class OptionalColors(Colors):
    """The model's options, for commands that can do without -q."""

    colors: Annotated[int | list[str] | None, _COLORS] = None  # type: ignore[assignment]


@dataclass
class _Tables:
    """Reads the tables about one graph and palette, and tells the user what each gave."""

    graph: "kempe.Graph"
    palette: Sequence[Hashable]
    encoding: str | None

    @cached_property
    def _aliases(self) -> dict[Any, Any]:
        """In an edge coloring, the edge that each name stands for: either end may come first."""
        if not getattr(self.graph, "of_edges", False):
            return {}
        names = [*edge_names(vars(self.graph)["base"], backward=True), *self.graph.nodes]
        return dict(zip(names, [*self.graph.nodes] * 2, strict=True))

    def _read(self, reader: Callable[..., Any], path: str, *others: Any, **options: Any) -> Any:

        named = kempe.Graph(list(self._aliases)) if self._aliases else self.graph
        return reader(path, named, *others, encoding=self.encoding, **options)

    def _by_vertex(self, name: str, read: dict[Any, Any], remark: str = "") -> dict[Any, Any]:
        table: dict[Any, Any] = {}
        for label, value in read.items():
            if table.setdefault(self._aliases.get(label, label), value) != value:
                raise InputError(f"--{name}: edge {label} is given from both ends, differently")
        say(f"{name}: {vertices(len(table))}{remark}")
        return table

    def lists(self, name: str, text: str) -> dict[Any, Any]:
        from kempe.rules.columns import named_colors

        if not parsing.is_file(text):
            return named_colors(self.graph, self.palette, name, text)
        read = self._read(io.read_lists, text, self.palette, forbidden=name == "forbidden")
        sense = "forbidden" if read.inverted else "allowed"
        return self._by_vertex(name, read, f", read as {sense} colors")

    def forbidden(self, text: str, lists: dict[Any, Any]) -> dict[str, Any]:
        if not parsing.is_file(text):
            return {"forbidden": text}
        # The reader gives the colors that remain.
        remaining = self.lists("forbidden", text)
        for vertex in remaining.keys() & lists.keys():
            remaining[vertex] = list(filter(set(lists[vertex]).__contains__, remaining[vertex]))
        return {"lists": lists | remaining}

    def fixed(self, text: str) -> Any:

        if not parsing.is_file(text):
            return text
        return self._by_vertex("fixed", self._read(io.read_fixed, text, self.palette))

    def weights(self, text: str) -> dict[Any, Any]:

        if parsing.is_inline(text):
            weights = parsing.by_color("--weights", text, self.palette, float)
        else:
            weights = self._read(io.read_weights, text, self.palette)
        if isinstance(next(iter(weights.values())), dict):
            return self._by_vertex("weights", weights)
        say(f"weights: {counted(len(weights), 'color')}")
        return weights

    def loads(self, text: str) -> Any:

        if parsing.is_file(text):
            loads = self._read(io.read_loads, text)
        elif text != GROUPS or text in self.graph.attributes:
            return text
        elif (counts := getattr(self.graph, "group_counts", None)) is not None:
            loads = dict(zip(self.graph.nodes, counts.tolist(), strict=True))
        else:
            raise InputError(f"--loads {GROUPS} needs --add-groups, or --groups with no --distance")
        return self._by_vertex("loads", loads, f", {sum(loads.values()):,.12g} in all")

    def quotas(self, text: str, loads: Any) -> Any:
        from kempe.io.factors import QUOTA, parse_quota
        from kempe.rules.columns import cells_of, numbers_of

        if text == "equal":
            return text
        if QUOTA.fullmatch(text) and text != "..":
            return parse_quota(text.removesuffix(".0"))
        if parsing.is_inline(text):
            return parsing.by_color("--quotas", text, self.palette, parse_quota)
        if not parsing.is_file(text):
            choices = "equal, 4, 2..6, oats=4,rye=2..6 or a file"
            raise InputError(f"--quotas takes {choices}, not {text!r}")
        # A vertex that has no load counts for 1.
        known = numbers_of(self.graph, "loads", cells_of(self.graph, "loads", loads)).tolist()
        total = parsing.number(f"{sum(1 if math.isnan(x) else x for x in known):.15g}")
        quotas = io.read_quotas(text, self.palette, total, encoding=self.encoding)
        say(f"quotas: {counted(len(quotas), 'color')}")
        return quotas

    def by_edge(self, name: str, text: str) -> "EdgeValues":
        from kempe.io.problems import with_edge_values

        if parsing.is_file(text):
            read = self._read(io.read_couplings, text)
            tails, heads = ([*map(self._aliases.get, x, x)] for x in (read.tails, read.heads))
            read = replace(read, tails=tails, heads=heads)
        elif text in (columns := getattr(self.graph, "edge_columns", {})):
            read = columns[text]
        elif hasattr(self.graph, "group_counts") and text == SHARED:
            read = with_edge_values(self.graph, text)[1]
        else:
            raise InputError(
                f"--{name}: there is no file {text!r}, and the graph to color has no values of "
                f"that name (a graph file's may be named, or '{SHARED}' if groups came last)"
            )
        say(f"{name}: {counted(len(read.values), 'value')}")
        return read


def _added_up(read: "EdgeValues") -> "EdgeValues":
    """Give each row the sum of all the rows that name its edge, from either end."""
    edges = list(map(frozenset, zip(read.tails, read.heads, strict=True)))
    sums = dict.fromkeys(edges, 0.0)
    for edge, value in zip(edges, read.values, strict=True):
        if value < 0:
            raise InputError(f"--couplings: a coupling must be at least 0, not {value:g}")
        sums[edge] += value
    return replace(read, values=[sums[edge] for edge in edges])
