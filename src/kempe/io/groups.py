"""Memberships: graphs in which the members of each group are all neighbors."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.binder import Reading, bind
from kempe.io.building import with_values
from kempe.io.cells import BLANKS, read_table
from kempe.io.formats import FilePath, format_of
from kempe.io.input_file import InputFile, read_file, sources_of
from kempe.io.kinds import NOTES, Kind, Role, is_named
from kempe.io.labels import NUMBER, mark, vertex_names
from kempe.io.objects import as_graph, flat_pairs, keyed_pairs, numbered
from kempe.io.options import OF_TABLES, TableOptions, located
from kempe.io.vertices import check_labels, labeled, refuse_compound_labels
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.typing import Array

MAX_PAIRS = 2 * 10**8
GROUP = Role("group", "groups", "groups?|students?|blocks?")
MEMBER = Role("member", "members", "members?|vertex|exams?|courses?|plots?|wells?", many=True)
WEIGHTS = "weights?|cost|length|distance|count|value"
_OTHER_FORMATS = "; or give --format toronto if a row has only the members of a group"


class GroupGraph(Graph):
    """A graph made of groups, perhaps added to another graph.

    `shared` has the number of groups that hold both ends of each of `edges`, and `group_counts`
    the number of groups that hold each of `nodes`.
    """

    _held: Any

    def __init__(
        self, groups: Array, members: Array, nodes: Sequence[Hashable], base: Graph | None
    ) -> None:
        from scipy import sparse

        shape = int(groups.max(initial=0)) + 1, len(nodes)
        held = sparse.csr_array((np.ones(len(groups), bool), (groups, members)), shape)
        sizes = np.diff(held.indptr).astype(np.int64)
        if (pairs := int(sizes @ (sizes - 1)) // 2) > MAX_PAIRS:
            raise InputError(f"the groups hold {pairs:,} pairs; the limit is {MAX_PAIRS:,}")
        if isinstance(base, GroupGraph):
            held = sparse.vstack([base._held, held], "csr")
        self._held = held = held.astype(np.int32)
        self._together = sparse.triu(held.T @ held, 1, "csr")
        edges = np.column_stack(self._together.nonzero())
        super().__init__(nodes, np.concatenate([base.edges, edges]) if base else edges)
        if base:
            self.inherit(base)

    @property
    def shared(self) -> Array:
        """For each of `edges`, the number of groups that hold both its ends."""
        return self._together[*self.edges.T] if self.m else np.zeros(0, np.int32)

    @property
    def group_counts(self) -> Array:
        """For each of `nodes`, the number of groups that hold it."""
        return np.bincount(self._held.indices, minlength=self.n)


def _added(names: Sequence[Hashable], groups: Array, members: Array, base: Graph) -> GroupGraph:
    """A graph with groups added. If no vertex is in two, they are its attribute `block`."""
    graph = GroupGraph(groups, members, base.nodes, base)
    if graph.group_counts.max(initial=0) == 1 and "block" not in graph.attributes:
        block = dict(zip(members.tolist(), map(names.__getitem__, groups.tolist()), strict=True))
        graph.set_attributes({"block": list(map(block.get, range(graph.n)))})
    return graph


def from_groups(pairs: Any, graph: Any = None) -> GroupGraph:
    """Make the graph in which the members of each group are all neighbors.

    Parameters
    ----------
    pairs : list, array, data frame, dict or path
        Pairs (group, member), a dict `{group: members}`, or a file for `read_groups`.
    graph : graph-like, optional
        A graph to which the groups are added. Each member must be one of its vertices.

    Returns
    -------
    Graph
        Its `shared` has the number of groups that hold each edge, and its `group_counts` the
        number that hold each vertex.

    Examples
    --------
    >>> exams = from_groups({"Ann": ["Art", "Law"], "Bo": ["Art", "Law", "Logic"]})
    >>> exams.nodes, exams.shared.tolist(), exams.group_counts.tolist()
    (['Art', 'Law', 'Logic'], [2, 1, 1], [2, 2, 1])
    """
    if isinstance(pairs, str | os.PathLike):
        return read_groups(pairs, graph)
    try:
        keyed = isinstance(pairs, Mapping) and not isinstance(pairs, Set)
        labels = flat_pairs(keyed_pairs(pairs) if keyed else pairs)
    except TypeError:
        raise InputError("give (group, member) pairs, or a dict of lists of members") from None
    (names, groups), (nodes, members) = numbered(labels[::2]), numbered(labels[1::2])
    if graph is None:
        return GroupGraph(groups, members, nodes, None)
    graph = as_graph(graph)
    found = positions_of(nodes, graph.nodes, "groups: no vertex")
    return _added(names, groups, found[members], graph)


def read_groups(path: FilePath, graph: Any = None, **options: Any) -> GroupGraph:
    """Read a table whose rows have a group and one or more of its members, or a Toronto file.

    Parameters
    ----------
    path : str or path
        The file, perhaps written `FILE#SHEET::GROUP,MEMBER`.
    graph : graph-like, optional
        A graph to which the groups are added.
    **options
        The options of `read_graph` for tables.

    Returns
    -------
    Graph
        As from `from_groups`.
    """
    (name, given), base = located(path, options), None if graph is None else as_graph(graph)
    file = read_file(name, given.encoding)
    graph = (read_toronto if format_of(name) == "toronto" else _read_table)(file, given, base)
    graph.sources += sources_of(path)
    return graph


def read_toronto(file: InputFile, options: TableOptions, base: Graph | None = None) -> Any:
    """Read enrollments as Carter, Laporte and Lee wrote them: a line has one student's exams."""
    options.limit(["delimiter", "edge_values"], "the toronto format")
    if options.edge_values not in (None, "shared"):
        raise file.error(f"its edges have only the values 'shared', not {options.edge_values!r}")
    table = read_table(file, replace(options, delimiter=options.delimiter or BLANKS))
    joined = table.where(re.compile("[,;]").search, table.codes)
    table.refuse(table.codes, joined, "{} may hold several exams: give the --delimiter")
    groups, codes = table.codes.nonzero()[0], table.codes[table.codes > 0]
    if base:
        members = table.positions(table.codes, vertex_names(base), optional=True)[table.codes > 0]
        return _added(table.lines.tolist(), groups, members, base)
    nodes, members = labeled(table, codes, False)
    graph = GroupGraph(groups, np.argsort(np.argsort(nodes))[members], sorted(nodes), None)
    return with_values(graph, graph.edges, graph.shared) if options.edge_values else graph


def _read_table(file: InputFile, options: TableOptions, base: Graph | None) -> GroupGraph:
    options.limit([*OF_TABLES, "keep_zeros", "merge_spellings"], "memberships")
    known, as_typed = base and vertex_names(base), options.merge_spellings is False
    member = MEMBER
    if known:
        member = replace(
            MEMBER, labels=known, read=lambda x, codes: x.positions(codes, known, True)
        )
    kind = Kind([(GROUP, member)], _fault, f"{NOTES}|{WEIGHTS}", _OTHER_FORMATS)
    reading = bind(read_table(file, options), kind, options)
    body, (groups, members) = reading.body, reading.values
    codes = body.codes[:, reading.places]
    if not (listed := codes[:, 1:] > 0).any():
        raise body.file.error(f"column {reading.places[1] + 1} has no members")
    check_labels(body, codes[:, :1] if known else codes, groups[:0], as_typed)
    message = "the group is missing: fill in the cell, with a group of its own for a lone member"
    body.refuse(groups, (groups == 0) & listed.any(axis=1), message)
    # A member whose row says no is a vertex all the same.
    counted = listed & kept_rows(reading, options, listed.max(axis=1))[:, None]
    names, groups = labeled(body, groups[counted.nonzero()[0]], options.merge_spellings)
    if base:
        graph = _added(names, groups, members[counted], base)
    else:
        if not as_typed:
            refuse_compound_labels(body, members, None, "give each member a cell of its own")
        nodes, found = labeled(body, members[listed], options.merge_spellings)
        graph = GroupGraph(groups, found[counted[listed]], nodes, None)
    if not graph._together.nnz:
        advice = ", or choose other --columns" * (body.width > 2)
        fault = f"no group has two members, as read with {reading.in_words()}"
        raise body.file.error(f"{fault}: write each member's name in a cell of its own{advice}")
    reading.tell()
    return graph


def _fault(reading: Reading) -> str | None:
    """Columns may be left over if the two roles are named. Rows with no header must be clear."""
    body, codes = reading.body, reading.body.codes[:, reading.places]
    if not all(map(body.name, reading.places)) and len(reading.places) > 2:
        # Row numbers, or a group that has many rows, leave just one column for members.
        numbered = body.counts_rows(0) and not (body.names or body.ragged)
        repeats = numbered or body.holds(codes[:, 0]).sum() < len(body)
        kinds = {body.all_numbers(column) for column in codes.T[1:]}
        if repeats or body.share(codes[:, 0], codes[:, 1:]) or len(kinds) > 1:
            return f"a row may hold several members or not: {reading.how_to_choose()}"
    return None if all(reading.by_name) else reading.unused_column()


def kept_rows(reading: Reading, options: TableOptions, rows: Array, valued: Any = ()) -> Array:
    """Some rows less those that an unused column denies, with a weight of 0 or a no.

    The user is asked about such a row. Columns that were left out by choice are not looked at.
    """
    body, keep, weighed = reading.body, options.keep_zeros, False
    others = reading.unused
    if keep is False and options.columns:
        others = sorted(set(range(body.width)) - set(reading.places))
    weights = [place for place in others if is_named(body.name(place), WEIGHTS)]
    others = sorted(
        others, key=lambda place: (place not in (valued or weights), place < max(reading.places))
    )
    for place in () if keep else others:
        texts = body.distinct(column := body.codes[:, place])
        if is_named(body.name(place), "id|key") or (not place and body.counts_rows(0)):
            continue
        if any(map(NUMBER.fullmatch, texts)):
            # Only the first column of numbers is a weight, and a coupling of 0 is no edge anyway.
            asked = not weighed and (place not in valued or keep is False)
            denied, weighed = body.where(lambda text: mark(text) is False, column) & asked, True
        elif texts and None not in map(mark, texts):
            denied = ~body.ticks(column)
        else:
            continue
        for row in np.flatnonzero(denied & rows)[:1] if keep is None else ():
            raise body.error(
                f"column {place + 1} may say that {body.shown(row)} is no edge: give --drop-zeros "
                "if so, or --keep-zeros if every row is an edge",
                row,
            )
        rows = rows & ~denied
    return rows
