"""The options that state the model, and their translation to the library's keywords."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import kempe
from kempe import io
from kempe.cli import parsing
from kempe.cli.declaring import COLORS, COMMON, RULES, Call, Option
from kempe.cli.parsing import is_file, is_inline, names, number_or_text, whole_number
from kempe.cli.source import SHARED
from kempe.cli.terminal import say
from kempe.errors import InputError
from kempe.text import counted, vertices

GROUPS = "groups"
_HOW_MANY = "The number of colors, or their names: red,green,blue."
_QUOTAS = "How many vertices each color gets: equal, 4, 2..6, oats=4,rye=..6, or a table."
_BALANCE = "Spread each value evenly over the colors: sex,site,age:4 (age in four bands)."
_SLACK = "Widens --quotas equal and --balance on both sides: 1, or 2%."
_LOADS = f"What a vertex counts for in the quotas: a table, a column, or {GROUPS} for their number."
_WEIGHTS = "Like oats=2,rye=1, or a table: color,w or vertex,color,w or vertices by colors."
_COUPLINGS = f"Each edge's J: a table u,v,J; a column or attribute of GRAPH; or {SHARED} groups."
_GAP = "Neighbors' colors lie so far apart: 2, a table u,v,gap, or a column of GRAPH."

_COLORS = Option(COMMON, "-q, --colors Q", _HOW_MANY, parsing.palette)
# The library takes these values as they are.
_PASSED_ON = (
    Option(COMMON, "--balance COLUMNS", _BALANCE, names),
    Option(RULES, "--together COLUMN", "Vertices with the same value take one color."),
    Option(RULES, "--apart COLUMNS", "Vertices with the same value all differ.", names),
    Option(RULES, "--slack X", _SLACK, number_or_text, needs="quotas balance"),
    Option(RULES, "--max-run K", "At most K vertices in a row share a color.", whole_number),
    Option(COLORS, "--fixed-may-touch", "Fixed neighbors may share a color.", needs="fixed"),
    Option(COLORS, "--reserve-fixed", "No other vertex takes a fixed one's color.", needs="fixed"),
    Option(COLORS, "--beta X", "Allow clashes, each with the weight exp(-beta J).", parsing.beta),
)
WITH_OPTIONAL_COLORS = (
    _COLORS,
    Option(COMMON, "--quotas QUOTAS", _QUOTAS, file="input"),
    Option(COLORS, "--lists FILE|COLUMN", "The colors that each vertex may take.", file="input"),
    Option(COLORS, "--forbidden FILE|COLUMN", "The colors that it may not take.", file="input"),
    Option(COLORS, "--fixed FILE|COLUMN", "Its one color. The file may be a layout.", file="input"),
    *_PASSED_ON,
    Option(COLORS, "--weights WEIGHTS", _WEIGHTS, file="input"),
    Option(COLORS, "--couplings FILE|NAME", _COUPLINGS, file="input"),
    Option(COLORS, "--sum-couplings", "Add up rows such as a,b and b,a.", needs="couplings"),
    Option(RULES, "--loads FILE|COLUMN", _LOADS, file="input", needs="quotas"),
    Option(RULES, "--gap K|FILE|NAME", _GAP, number_or_text, "input"),
)
OPTIONS = (*WITH_OPTIONAL_COLORS, replace(_COLORS, required=True))


def names_colors(call: Call) -> bool:
    """Whether some option refers to particular colors."""
    by_name = is_file(call.quotas) or is_inline(call.quotas or "")
    return by_name or {call.lists, call.forbidden, call.fixed, call.weights} != {None}


def keywords(call: Call, graph: "kempe.Graph", uses_couplings: bool = False) -> dict[str, Any]:
    """The library's `colors` and the model's keywords, with the tables read that options name.

    `uses_couplings` says that the command has a use for them at any temperature.
    """
    found = {"colors": call.colors, **call.given(*_PASSED_ON)}
    tables = _Tables(call, graph)
    if call.couplings is not None:
        found["couplings"] = tables.by_edge("couplings", call.couplings)
        if call.sum_couplings:
            found["couplings"] = _added_up(found["couplings"])
        if call.beta is None and not uses_couplings:
            say("note: without --beta every edge is hard, unless its coupling is 0")
    if call.gap is not None:
        found["gap"] = tables.by_edge("gap", call.gap) if isinstance(call.gap, str) else call.gap
    if call.loads is not None:
        found["loads"] = tables.loads(call.loads)
    if call.quotas is not None:
        found["quotas"] = tables.quotas(call.quotas, found.get("loads", {}))
    if call.lists is not None:
        found["lists"] = tables.lists("lists", call.lists)
    if is_file(call.forbidden):
        found["lists"] = _in_both(found.get("lists", {}), tables.lists("forbidden", call.forbidden))
    elif call.forbidden is not None:
        found["forbidden"] = call.forbidden
    if call.fixed is not None:
        found["fixed"] = tables.fixed(call.fixed)
    if call.weights is not None:
        found["weights"] = tables.weights(call.weights)
    return found


class _Tables:
    """Reads the tables about one graph and palette, and tells the user what each gave."""

    def __init__(self, call: Call, graph: Any) -> None:
        self.graph, self.palette, self.encoding = graph, call.colors, call.encoding

    def _read(self, reader: Callable[..., Any], path: str, *others: Any, **options: Any) -> Any:
        return reader(path, self.graph, *others, encoding=self.encoding, **options)

    def lists(self, name: str, text: str) -> dict[Any, Any]:
        """The colors that each vertex may take, also if the table gives the forbidden ones."""
        from kempe.io.problems import named_colors

        if not is_file(text):
            return named_colors(self.graph, self.palette, name, text)
        read = self._read(io.read_lists, text, self.palette, forbidden=name == "forbidden")
        sense = "forbidden" if read.inverted else "allowed"
        return _told(name, read, f", read as {sense} colors")

    def fixed(self, text: str) -> Any:
        if not is_file(text):
            return text
        return _told("fixed", self._read(io.read_fixed, text, self.palette))

    def weights(self, text: str) -> dict[Any, Any]:
        if is_inline(text):
            weights = parsing.by_color("--weights", text, self.palette, float)
        else:
            weights = self._read(io.read_weights, text, self.palette)
        if isinstance(next(iter(weights.values())), dict):
            return _told("weights", weights)
        say(f"weights: {counted(len(weights), 'color')}")
        return weights

    def loads(self, text: str) -> Any:
        if is_file(text):
            loads = self._read(io.read_loads, text)
        elif text != GROUPS or text in self.graph.attributes:
            return text
        elif hasattr(self.graph, "group_counts"):
            loads = dict(zip(self.graph.nodes, self.graph.group_counts.tolist(), strict=True))
        else:
            raise InputError(f"--loads {GROUPS} needs --add-groups, or --groups with no --distance")
        return _told("loads", loads, f", {sum(loads.values()):,.12g} in all")

    def quotas(self, text: str, loads: Any) -> Any:
        """Parse --quotas, or read its file. Exact sizes there must add up to the total load."""
        from kempe.io.factors import QUOTA, parse_quota
        from kempe.rules.columns import cells_of, numbers_of

        if text == "equal":
            return text
        if QUOTA.fullmatch(text) and text != "..":
            return parse_quota(text.removesuffix(".0"))
        if is_inline(text):
            return parsing.by_color("--quotas", text, self.palette, parse_quota)
        if not is_file(text):
            choices = "equal, 4, 2..6, oats=4,rye=2..6 or a file"
            raise InputError(f"--quotas takes {choices}, not {text!r}")
        # A vertex that has no load counts for 1.
        known = numbers_of(self.graph, "loads", cells_of(self.graph, "loads", loads)).tolist()
        total = parsing.number(f"{sum(1 if math.isnan(x) else x for x in known):.15g}")
        quotas = io.read_quotas(text, self.palette, total, encoding=self.encoding)
        say(f"quotas: {counted(len(quotas), 'color')}")
        return quotas

    def by_edge(self, name: str, text: str) -> Any:
        """The `EdgeValues` of a table, of a column of GRAPH, or of the groups that edges share."""
        from kempe.io.problems import with_edge_values

        if is_file(text):
            read = self._read(io.read_couplings, text)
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


def _told(name: str, table: dict[Any, Any], remark: str = "") -> dict[Any, Any]:
    """Tell the user how many vertices the table of the option `name` has, and return it."""
    say(f"{name}: {vertices(len(table))}{remark}")
    return table


def _in_both(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    """The lists of the colors that two sets of lists both allow."""
    shared = first.keys() & second.keys()
    return first | second | {v: [*filter(set(first[v]).__contains__, second[v])] for v in shared}


def _added_up(read: Any) -> Any:
    """Give each row of `EdgeValues` the sum of all the rows that name its edge, from either end."""
    edges = list(map(frozenset, zip(read.tails, read.heads, strict=True)))
    sums = dict.fromkeys(edges, 0.0)
    for edge, value in zip(edges, read.values, strict=True):
        if value < 0:
            raise InputError(f"--couplings: a coupling must be at least 0, not {value:g}")
        sums[edge] += value
    return replace(read, values=[sums[edge] for edge in edges])
