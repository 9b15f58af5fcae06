"""Memberships: graphs in which the members of each group are all neighbors."""

import os
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.cells import read_table
from kempe.io.columns import chosen_columns, edge_rows, label_columns
from kempe.io.formats import FilePath
from kempe.io.headers import GROUPS, MEMBERS, below_header
from kempe.io.input_file import read_file, shown
from kempe.io.labels import Names, split_cell, words
from kempe.io.objects import as_graph, flat_pairs, keyed_pairs, numbered
from kempe.io.options import TableOptions
from kempe.io.table import Table
from kempe.io.vertices import check_labels, labeled
from kempe.model.graph import Graph
from kempe.typing import Array

MAX_PAIRS = 2 * 10**8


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
        return self._together[*self.edges.T] if self.m else np.zeros(0, np.int32)

    @property
    def group_counts(self) -> Array:
        return np.bincount(self._held.indices, minlength=self.n)


def from_groups(pairs: Any, graph: Any = None) -> GroupGraph:
    """The graph whose vertices are the members, with an edge between any two that share a group.

    `pairs` holds (group, member) pairs, as a list, an array, a two-column data frame or a file, or
    is a dict `{group: members}`. The groups are added to `graph`, if one is given: each member must
    then be one of its vertices.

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
    (_, groups), (nodes, members) = numbered(labels[::2]), numbered(labels[1::2])
    if graph is None:
        return GroupGraph(groups, members, nodes, None)
    graph = as_graph(graph)
    position = {label: place for place, label in enumerate(graph.nodes)}
    for label in (label for label in nodes if label not in position):
        raise InputError(f"the member {label!r} is not a vertex of the graph")
    found = np.array([position[label] for label in nodes], np.int64)
    return GroupGraph(groups, found[members], graph.nodes, graph)


def read_groups(path: FilePath, graph: Any = None, **options: Any) -> GroupGraph:
    """`from_groups` for a table of `group,member`, with `read_graph`'s options for tables."""
    given, graph = TableOptions(**options), None if graph is None else as_graph(graph)
    known = Names("vertex", graph.nodes) if graph else None

    def settle(body: Table) -> bool:
        names = [word for name in body.names for word in words(name)]
        if len(body) and (GROUPS | MEMBERS).intersection(names):
            return True
        if known:
            return not any(name in known for name in body.names)
        # A word above labels of one pattern, such as s1 and s2, names their column.
        first = body.distinct(body.column(0)[:200])
        one_kind = len(first) > 1 and body.alike(set(first) - {body.row(0)[0]}, body.column(0)[:1])
        return one_kind and not body.alike([body.name(0)], body.column(0))

    table = read_table(read_file(path, given.sheet), given.delimiter)
    body = below_header(table, given.header, given.chosen, settle)
    group, member = chosen_columns(body, given.chosen) or _columns(body, known)
    rows = edge_rows(body, [group, member], given.keep_zeros)
    groups, members = body.column(group), body.column(member)
    # A member with no group, or whose row says no, is a vertex all the same.
    rows, listed = rows & (groups > 0), members > 0
    if not listed.any():
        raise body.file.error(f"column {member + 1} has no members")
    check_labels(body, np.append(groups, members[:0] if known else members), groups[:0])
    body.tell(groups=[group], members=[member])
    groups = labeled(body, groups[rows], given.merge_spellings)[1]
    if graph and known:
        found = body.without(np.flatnonzero(~listed)).positions(member, known)
        return GroupGraph(groups, found[rows[listed]], graph.nodes, graph)
    nodes, found = labeled(body, members[listed], given.merge_spellings)
    texts = [] if given.columns else body.distinct(members)
    for text, times in Counter(x for t in texts for x in {t, *split_cell(t, set())}).items():
        if times > 1:
            raise body.file.error(
                f"{shown(text)} is in a cell with other members: give each a row (--columns "
                f"{group + 1},{member + 1} reads the cells as they stand)"
            )
    return GroupGraph(groups, found[rows[listed]], nodes, None)


def _columns(body: Table, known: Names | None) -> list[int]:
    """The groups' column and the members': by their names or labels, or else in that order."""
    places = label_columns(body)
    groups, members = (
        [place for place in places if usual.intersection(words(body.name(place)))]
        for usual in (GROUPS, MEMBERS)
    )
    if len(groups) == len(members) == 1 and groups != members:
        return groups + members
    if len(places) > 2:
        raise body.file.error(
            "give a row to each member, and --columns GROUP,MEMBER if there are more than two"
        )
    if known and not any(text in known for text in body.distinct(body.column(places[1]))):
        return places[::-1]
    return places[::-1] if groups == places[1:] or members == places[:1] else places
