"""The options that say which graph to color, and the loading of it."""

import os
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from typer import Context

import kempe
from kempe import io
from kempe.cli import parsing
from kempe.cli.declaring import GRAPH, READING, argument, flag_of, given, input_file, option
from kempe.cli.options import Seed
from kempe.cli.terminal import progress_bar, say_size
from kempe.errors import InputError

ALL, SHARED = "all", "shared"
_GRAPH = "A file, - for standard input, or a generator such as gnp:1000:10 or grid:8x8."
_INDEX = f"Which graph or layer of many, from 1. count, color and polynomial also take {ALL}."
_WITHIN = "Regions this near are neighbors too: map units, or meters on a map in degrees."

Encoding = Annotated[
    str | None, option(READING, "Of all text files, if not UTF-8: cp1252, utf-16.", metavar="NAME")
]


@dataclass
class Reading:
    """The keywords of `read_graph`. Each is passed on as it is, if it is given."""

    format: Annotated[
        str | None, option(READING, "GRAPH's format, whatever its suffix.", metavar="NAME")
    ] = None
    header: Annotated[
        bool | None,
        option(READING, "Whether the first row names the columns.", "--header/--no-header"),
    ] = None
    columns: Annotated[
        list[str] | None,
        option(READING, "Which, by name or number from 1.", metavar="A,B", parse=parsing.names),
    ] = None
    delimiter: Annotated[
        str | None, option(READING, "What parts the columns: a mark, or tab.", metavar="C")
    ] = None
    sheet: Annotated[str | None, option(READING, "Of a workbook.", metavar="NAME")] = None
    index: Annotated[
        int | str | None, option(READING, _INDEX, metavar="N", parse=parsing.number_or_text)
    ] = None
    keep_zeros: Annotated[
        bool | None,
        option(READING, "Whether a row of weight 0 is an edge.", "--keep-zeros/--drop-zeros"),
    ] = None
    merge_spellings: Annotated[
        bool | None,
        option(READING, "Whether Peru and PERU are one.", "--merge-spellings/--keep-spellings"),
    ] = None
    names: Annotated[
        str | None, option(GRAPH, "The column of names, in a roster or a map.", metavar="COLUMN")
    ] = None
    contiguity: Annotated[
        str | None, option(GRAPH, "rook: regions share a line. queen: a point.", metavar="NAME")
    ] = None
    within: Annotated[float | None, option(GRAPH, _WITHIN, metavar="X")] = None
    tolerance: Annotated[
        float | None, option(GRAPH, "Borders this near are one, in the same units.", metavar="X")
    ] = None
    encoding: Encoding = None


@dataclass
class Source:
    """The graph: a file or a generator, and what is derived from it or added to it."""

    context: Context
    graph: Annotated[str, argument("GRAPH", _GRAPH)]
    reading: Reading
    roster: Annotated[
        bool, option(GRAPH, "GRAPH is a table with a header and a row for each vertex; no edges.")
    ] = False
    add_roster: Annotated[
        str | None, input_file(GRAPH, "Such a table about GRAPH's vertices, for the rules to name.")
    ] = None
    groups: Annotated[
        bool, option(GRAPH, "GRAPH is a table of group,member: a group's members differ.")
    ] = False
    add_groups: Annotated[
        str | None, input_file(GRAPH, "A table of group,vertex: a group's vertices differ too.")
    ] = None
    edges: Annotated[bool, option(GRAPH, "Color the edges, named like a--b.")] = False
    distance: Annotated[
        int, option(GRAPH, "Vertices up to K steps apart must differ.", metavar="K")
    ] = 1

    @property
    def is_spec(self) -> bool:
        """Whether GRAPH names a generator."""
        from kempe.generators.specs import GENERATORS

        # One letter and a colon is a Windows drive, and two colons choose a file's columns.
        looks_so = re.fullmatch(r"[\w-]{2,}:(?!:)[^/\\]*", self.graph) or self.graph in GENERATORS
        return bool(looks_so) and not os.path.isfile(self.graph)

    @property
    def is_random(self) -> bool:
        """Whether the graph depends on the seed."""
        from kempe.generators.specs import is_random

        return self.is_spec and is_random(self.graph)

    @property
    def is_stream(self) -> bool:
        """Whether the user wants an answer for every graph of the file."""
        return self.reading.index == ALL

    def needs_seed(self, seed: Seed) -> None:
        """Refuse a fresh random graph, for a command about colorings that were made earlier."""
        if self.is_random and seed.seed is None:
            raise InputError(f"{self.graph} is random: give the --seed that made it")

    def load(self, seed: Seed) -> "kempe.Graph":
        """The graph to color, whose size the user is told."""
        if self.is_stream:
            raise InputError(f"--index {ALL} is for count, color and polynomial")
        if self.is_spec:
            graph = self._generate(seed)
        else:
            # Someone may be typing the graph.
            with nullcontext() if self.graph == "-" else progress_bar("reading"):
                graph = self._read()
        say_size("standard input" if self.graph == "-" else self.graph, graph)
        derived = self._derive(graph)
        if (derived.n, derived.m) != (graph.n, graph.m):
            say_size("the graph to color", derived)
        return derived

    def stream(self) -> Iterator["kempe.Graph"]:
        """Each graph of a graph6 or sparse6 file, as it arrives."""

        self._only(f"--index {ALL}", "index", "format")
        return map(self._derive, io.read_graphs(self.graph, self.reading.format))

    @cached_property
    def _options(self) -> dict[str, Any]:
        """The keywords for GRAPH's reader. --names is an added roster's, unless GRAPH is a map."""
        from kempe.io.formats import MAP_FORMATS, format_of

        options = given(self.reading)
        is_map = (self.reading.format or format_of(self.graph)) in MAP_FORMATS
        if self.add_roster is not None and not (is_map or self.roster):
            options.pop("names", None)
        return options

    def _only(self, kind: str, *allowed: str) -> None:
        switches = ["groups"] * self.groups + ["roster"] * self.roster
        for name in (name for name in (*switches, *self._options) if name not in allowed):
            advice = f": --add-{name} FILE adds to a graph" * (name in switches)
            raise InputError(f"{flag_of(name)} does not apply to {kind}{advice}")

    def _generate(self, seed: Seed) -> "kempe.Graph":
        from kempe.generators import from_spec

        self._only(f"the generator {self.graph}", "encoding")
        return from_spec(self.graph, seed.value if self.is_random else None)

    def _read(self) -> "kempe.Graph":

        options = self._options
        if self.roster or (self.groups and options.get("format") != "toronto"):
            kind = "roster" if self.roster else "groups"
            # A table's format shows in its content. The readers refuse what else does not apply.
            if options.get("format") in ("edgelist", "csv", "tsv", "xlsx", "parquet"):
                del options["format"]
            self._only(f"--{kind}", kind, *options.keys() - {"format"})
            return (io.from_roster if self.roster else io.read_groups)(self.graph, **options)
        named = [self.context.params.get(name) for name in ("couplings", "gap")]
        names = list(dict.fromkeys(filter(self._names_edge_column, named)))
        if len(names) > 1 and self.graph == "-":
            raise InputError("to take both --couplings and --gap from GRAPH, give it as a file")
        reads: list[Any] = [
            io.read_graph(self.graph, **options, edge_values=name) for name in names or [None]
        ]
        reads[0].edge_columns = {x: read.edge_values for x, read in zip(names, reads, strict=False)}
        return reads[0]

    def _names_edge_column(self, text: str | None) -> bool:
        if text is None or parsing.is_file(text) or (text == SHARED and self.add_groups):
            return False
        # A number is a column's for --couplings, and the gap itself for --gap.
        is_word = isinstance(parsing.number_or_text(text), str)
        return is_word or text == self.context.params.get("couplings")

    def _derive(self, original: "kempe.Graph") -> "kempe.Graph":
        from kempe.generators.derived import distance_graph, line_graph

        graph, encoding = original, self.reading.encoding
        if self.edges:
            if self.add_groups is not None:
                raise InputError("--add-groups joins vertices, so it does not go with --edges")
            graph = line_graph(graph)
            graph.nodes = edge_names(original)
            if len(set(graph.nodes)) < graph.n:
                raise InputError("two edges get the same name: take '--' out of the labels")
        graph = distance_graph(graph, self.distance)
        if self.add_roster is not None:
            names = None if "names" in self._options else self.reading.names
            graph = io.from_roster(self.add_roster, graph, names=names, encoding=encoding)
        if self.add_groups is not None:
            graph = io.read_groups(self.add_groups, graph, encoding=encoding)
        if not self.edges:
            vars(graph)["edge_columns"] = getattr(original, "edge_columns", {})
        return graph


def edge_names(graph: "kempe.Graph", backward: bool = False) -> list[str]:
    """The name `a--b` of each edge, or `b--a`."""
    labels = list(map(str, graph.nodes))
    tails, heads = graph.edges.T[:: -1 if backward else 1].tolist()
    return [f"{labels[u]}--{labels[v]}" for u, v in zip(tails, heads, strict=True)]
