"""The options that say which graph to color, and the loading of it."""

import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import kempe
from kempe import io
from kempe.cli.declaring import COMMON, GRAPH, READING, Call, Option, flag_of
from kempe.cli.options import SEED
from kempe.cli.parsing import is_file, names, number, number_or_text, whole_number
from kempe.cli.terminal import progress_bar, say
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.io.formats import MAP_FORMATS, format_of
from kempe.text import counted, vertices

ALL, SHARED = "all", "shared"
_GRAPH = "A file, - for standard input, or a generator such as gnp:1000:10 or grid:8x8."
_INDEX = f"Which graph or layer of many, from 1. count, color and polynomial also take {ALL}."
_WITHIN = "Regions this near are neighbors too: map units, or meters on a map in degrees."

# These are keywords of `read_graph`.
_READING = (
    Option(READING, "--format NAME", "GRAPH's format, whatever its suffix."),
    Option(READING, "--header/--no-header", "Whether the first row names the columns."),
    Option(READING, "--columns A,B", "The columns to read, by name or number from 1.", names),
    Option(READING, "--delimiter C", "The character between columns, or tab."),
    Option(READING, "--sheet NAME", "The sheet of a workbook."),
    Option(READING, "--index N", _INDEX, number_or_text),
    Option(READING, "--keep-zeros/--drop-zeros", "Whether a row of weight 0 is an edge."),
    Option(READING, "--merge-spellings/--keep-spellings", "Whether Peru and PERU are one vertex."),
    Option(READING, "--encoding NAME", "The encoding of all text files, if not UTF-8: cp1252."),
    Option(GRAPH, "--names COLUMN", "The column of names, in a roster or a map."),
    Option(GRAPH, "--contiguity NAME", "rook: neighboring regions share a line. queen: a point."),
    Option(GRAPH, "--within X", _WITHIN, number),
    Option(GRAPH, "--tolerance X", "Borders this near count as one, in the same units.", number),
)
OPTIONS = (
    Option(COMMON, "GRAPH", _GRAPH, file="input"),
    SEED,
    *_READING,
    Option(
        GRAPH, "--roster", "GRAPH is a table with a header and a row for each vertex; no edges."
    ),
    Option(GRAPH, "--add-roster FILE", "Such a table about GRAPH's vertices.", file="input"),
    Option(GRAPH, "--groups", "GRAPH is a table of group,member: a group's members differ."),
    Option(GRAPH, "--add-groups FILE", "Such a table about GRAPH's vertices.", file="input"),
    Option(GRAPH, "--edges", "Color the edges, which are named like a--b."),
    Option(GRAPH, "--distance K", "Vertices up to K edges apart must differ.", whole_number),
)


def is_random(call: Call) -> bool:
    """Whether the graph depends on the seed."""
    from kempe.generators import specs

    return _is_generator(call.graph) and specs.is_random(call.graph)


def load(call: Call, made_before: bool = False) -> "kempe.Graph":
    """The graph to color, whose size is shown to the user.

    `made_before` says that the command is about colorings from an earlier run, for which a fresh
    random graph would be the wrong one.
    """
    if call.index == ALL:
        raise InputError(f"--index {ALL} is for count, color and polynomial")
    if made_before and call.seed is None and is_random(call):
        raise InputError(f"{call.graph} is random: give the --seed that made it")
    if _is_generator(call.graph):
        _allow_only(call, f"the generator {call.graph}", "encoding")
        seed = call.announce_seed() if is_random(call) else None
        graph = kempe.generators.from_spec(call.graph, seed)
    else:
        # Someone may be typing the graph.
        with nullcontext() if call.graph == "-" else progress_bar("reading"):
            graph = _read(call)
    _say_size("standard input" if call.graph == "-" else call.graph, graph)
    derived = _derive(call, graph)
    if (derived.n, derived.m) != (graph.n, graph.m):
        _say_size("the graph to color", derived)
    return derived


def answer_each(call: Call, answer: Callable[["kempe.Graph"], str]) -> None:
    """Print `answer(graph)`, one line, for each graph of a graph6 or sparse6 stream.

    The line is "none" if the graph has no coloring, and "?" (in JSON, null) if it is refused.
    """
    _allow_only(call, f"--index {ALL}", "index", "format")
    refused = 0
    for place, graph in enumerate(io.read_graphs(call.graph, call.format), 1):
        try:
            line = answer(_derive(call, graph))
        except NoColoringError:
            line = "none"
        except BudgetError as error:
            say(f"graph {place}: {error}")
            line, refused = "null" if vars(call).get("json") else "?", refused + 1
        except InputError as error:
            raise InputError(f"graph {place}: {error}") from None
        print(line, flush=True)
    if refused:
        raise BudgetError(f"no answer for {refused:,} of {place:,} graphs")


def _say_size(name: str, graph: "kempe.Graph") -> None:
    say(f"{name}: {vertices(graph.n)}, {counted(graph.m, 'edge')}")


def _is_generator(text: str) -> bool:
    from kempe.generators.specs import GENERATORS

    # One letter and a colon is a Windows drive, and two colons choose a file's columns.
    looks_so = re.fullmatch(r"[\w-]{2,}:(?!:)[^/\\]*", text) or text in GENERATORS
    return bool(looks_so) and not os.path.isfile(text)


def _reading(call: Call) -> dict[str, Any]:
    """Return the options that say how to read the graph's file, as keywords for its reader.

    --names picks a column of vertex labels. It goes to the table of --add-roster instead, unless
    the graph's file is itself a map or a table of vertices.
    """
    keywords = call.given(*_READING)
    is_map = (call.format or format_of(call.graph)) in MAP_FORMATS
    if call.add_roster is not None and not (is_map or call.roster):
        keywords.pop("names", None)
    return keywords


def _allow_only(call: Call, kind: str, *allowed: str) -> None:
    """Refuse the options for reading GRAPH that this `kind` of graph would ignore."""
    switches = [name for name in ("groups", "roster") if getattr(call, name)]
    for name in (name for name in (*switches, *_reading(call)) if name not in allowed):
        advice = f": --add-{name} FILE adds to a graph" * (name in switches)
        raise InputError(f"{flag_of(name)} does not apply to {kind}{advice}")


def _read(call: Call) -> "kempe.Graph":
    """Read GRAPH. Its `edge_columns` are the columns that --couplings and --gap name."""
    keywords = _reading(call)
    if call.roster or (call.groups and call.format != "toronto"):
        kind = "roster" if call.roster else "groups"
        # A table's format shows in its content. The readers refuse what else does not apply.
        is_table = keywords.pop("format", "csv") in ("edgelist", "csv", "tsv", "xlsx", "parquet")
        _allow_only(call, f"--{kind}", kind, *keywords, *["format"] * is_table)
        return (io.from_roster if call.roster else io.read_groups)(call.graph, **keywords)
    # A number is a column's for --couplings, where it stays text, and the gap itself for --gap.
    columns: list[Any] = [
        text
        for text in dict.fromkeys(map(vars(call).get, ("couplings", "gap")))
        if isinstance(text, str) and not is_file(text) and not (text == SHARED and call.add_groups)
    ]
    if len(columns) > 1 and call.graph == "-":
        raise InputError("to take both --couplings and --gap from GRAPH, give it as a file")
    reads: list[Any] = [
        io.read_graph(call.graph, **keywords, edge_values=name) for name in columns or [None]
    ]
    reads[0].edge_columns = {x: read.edge_values for x, read in zip(columns, reads, strict=False)}
    return reads[0]


def _derive(call: Call, original: "kempe.Graph") -> "kempe.Graph":
    """Apply --edges, --distance, --add-roster and --add-groups, in that order."""
    graph = original
    if call.edges:
        if call.add_groups is not None:
            raise InputError("--add-groups joins vertices, so it does not go with --edges")
        graph, labels = kempe.line_graph(graph), list(graph.nodes)
        graph.nodes = [f"{labels[u]}--{labels[v]}" for u, v in original.edges.tolist()]
        if len(set(graph.nodes)) < graph.n:
            raise InputError("two edges get the same name: take '--' out of the labels")
    if call.distance is not None:
        graph = kempe.distance_graph(graph, call.distance)
    if call.add_roster is not None:
        column = None if "names" in _reading(call) else call.names
        graph = io.from_roster(call.add_roster, graph, names=column, encoding=call.encoding)
    if call.add_groups is not None:
        graph = io.read_groups(call.add_groups, graph, encoding=call.encoding)
    if not call.edges:
        vars(graph)["edge_columns"] = getattr(original, "edge_columns", {})
    return graph
