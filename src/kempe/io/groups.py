"""Graphs in which the members of each group are all neighbors, and the tables that give them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.binder import Reading, bind
from kempe.io.cells import BLANKS, read_table
from kempe.io.input_file import InputFile
from kempe.io.kinds import NOTES, Kind, Role, is_named
from kempe.io.labels import NUMBER, mark, vertex_names
from kempe.io.options import OF_TABLES
from kempe.io.vertices import check_labels, labeled, refuse_compound_labels, refuse_ticks
from kempe.model.factors import EdgeValues
from kempe.model.graph import Graph
from kempe.typing import Array

MAX_PAIRS = 2 * 10**8
GROUP = Role("group", "groups", "groups?|students?|blocks?")
MEMBER = Role("member", "members", "members?|vertex|exams?|courses?|plots?|wells?", many=True)
WEIGHTS = "weights?|cost|length|distance|count|value"
_OTHER_FORMATS = "; or give --format toronto if a row has only the members of a group"


class GroupGraph(Graph):
    """A graph in which each group of vertices is a clique, perhaps added to another graph.

    `shared` has the number of groups that hold both ends of each of `edges`, and `group_counts`
    the number of groups that hold each of `nodes`. Groups that are added to a graph and do not
    overlap become its attribute `block`.
    """

    def __init__(
        self, names: Any, groups: Array, nodes: Any, members: Array, base: Graph | None = None
    ) -> None:
        """Group `names[groups[i]]` holds `nodes[members[i]]`. A `base` has the same nodes."""
        from scipy import sparse

        shape = int(groups.max(initial=0)) + 1, len(nodes)
        held = sparse.csr_array((np.ones(len(groups), bool), (groups, members)), shape)
        sizes = np.diff(held.indptr).astype(np.int64)
        if (pairs := int(sizes @ (sizes - 1)) // 2) > MAX_PAIRS:
            raise InputError(f"the groups hold {pairs:,} pairs; the limit is {MAX_PAIRS:,}")
        if isinstance(base, GroupGraph):
            held = sparse.vstack([base._held, held], "csr")
        self._held: Any = held.astype(np.int32)
        self._together = sparse.triu(self._held.T @ self._held, 1, "csr")
        edges = np.column_stack(self._together.nonzero())
        super().__init__(nodes, np.concatenate([base.edges, edges]) if base else edges)
        if base:
            self.inherit(base)
        if base and self.group_counts.max(initial=0) == 1 and "block" not in self.attributes:
            block = {v: names[g] for v, g in zip(members.tolist(), groups.tolist(), strict=True)}
            self.set_attributes({"block": list(map(block.get, range(self.n)))})

    @property
    def shared(self) -> Array:
        """For each of `edges`, the number of groups that hold both its ends."""
        return self._together[*self.edges.T] if self.m else np.zeros(0, np.int32)

    @property
    def group_counts(self) -> Array:
        """For each of `nodes`, the number of groups that hold it."""
        return np.bincount(self._held.indices, minlength=self.n)


def read_toronto(file: InputFile, base: Graph | None = None) -> GroupGraph:
    """Read enrollments as Carter, Laporte and Lee wrote them: a line has one student's exams."""
    file.options.limit(["delimiter", "edge_values"], "the toronto format")
    if (valued := file.options.edge_values) not in (None, "shared"):
        raise file.error(f"its edges have only the values 'shared', not {valued!r}")
    table = read_table(file, BLANKS)
    joined, listed = table.where(re.compile("[,;]").search, table.codes), table.codes > 0
    table.refuse(table.codes, joined, "{} may hold several exams: give the --delimiter")
    if base:
        nodes, members = base.nodes, table.positions(table.codes, vertex_names(base), True)[listed]
    else:
        exams, members = labeled(table, table.codes[listed], False)
        nodes, members = sorted(exams), np.argsort(np.argsort(exams))[members]
    graph = GroupGraph(table.lines.tolist(), listed.nonzero()[0], nodes, members, base)
    graph.edge_values = valued and EdgeValues.of(nodes, graph.edges, graph.shared)
    return graph


def read_memberships(file: InputFile, base: Graph | None) -> GroupGraph:
    """Read a table whose rows have a group and one or more of its members."""
    file.options.limit([*OF_TABLES, "keep_zeros", "merge_spellings"], "memberships")
    known, merge = vertex_names(base) if base else None, file.options.merge_spellings
    member = replace(MEMBER, labels=known, optional=True)
    kind = Kind([(GROUP, member)], _fault, f"{NOTES}|{WEIGHTS}", _OTHER_FORMATS)
    reading = bind(read_table(file), kind)
    body, (groups, members) = reading.body, reading.values
    codes = body.codes[:, reading.places]
    if not (listed := codes[:, 1:] > 0).any():
        raise body.file.error(f"column {reading.places[1] + 1} has no members")
    check_labels(body, codes[:, :1] if known else codes, groups[:0])
    refuse_ticks(body, codes[:, 1:], "write the members' names in place of ticks")
    message = "the group is missing: fill in the cell, with a group of its own for a lone member"
    body.refuse(groups, (groups == 0) & listed.any(axis=1), message)
    # A member whose row says no is a vertex all the same.
    counted = listed & kept_rows(reading, listed.max(axis=1))[:, None]
    names, groups = labeled(body, groups[counted.nonzero()[0]], merge)
    if not base and merge is not False:
        refuse_compound_labels(body, members, None, "give each member a cell of its own")
    nodes, found = (base.nodes, members[listed]) if base else labeled(body, members[listed], merge)
    graph = GroupGraph(names, groups, nodes, found[counted[listed]], base)
    if not graph._together.nnz:
        advice = ", or choose other --columns" * (body.width > 2)
        fault = f"no group has two members, as read with {reading.in_words()}"
        raise body.file.error(f"{fault}: write each member's name in a cell of its own{advice}")
    reading.tell()
    return graph


def _fault(reading: Reading) -> str | None:
    """A message if it is doubtful which columns hold a group's members, or else None.

    The doubt comes from unused columns, or from several columns of members with no header.
    """
    body, codes = reading.body, reading.body.codes[:, reading.places]
    if not all(map(body.name, reading.places)) and len(reading.places) > 2:
        # Row numbers, or a group that has many rows, leave just one column for members.
        numbered = body.counts_rows(0) and not (body.names or body.ragged)
        repeats = numbered or body.holds(codes[:, 0]).sum() < len(body)
        kinds = {body.all_numbers(column) for column in codes.T[1:]}
        if repeats or body.share(codes[:, 0], codes[:, 1:]) or len(kinds) > 1:
            return f"a row may hold several members or not: {reading.how_to_choose()}"
    return None if all(reading.by_name) else reading.unused_column()


def kept_rows(reading: Reading, rows: Array, valued: Any = ()) -> Array:
    """Narrow the mask `rows` to the table's rows that no weight of 0 or "no" marks as absent.

    Such marks are sought in the columns with no role. The option `keep_zeros` keeps those rows if
    True, and drops them if False; if it is None, they are an InputError. `valued` lists the column
    that the user reads as couplings, if any, whose zeros raise no error.
    """
    body, options, others = reading.body, reading.body.file.options, reading.unused
    keep, weighed = options.keep_zeros, False
    if keep is False and options.columns:
        others = sorted(set(range(body.width)) - set(reading.places))
    weights = [place for place in others if is_named(body.name(place), WEIGHTS)]
    others = sorted(others, key=lambda p: (p not in (valued or weights), p < max(reading.places)))
    for place in () if keep else others:
        texts = body.distinct(column := body.codes[:, place])
        if is_named(body.name(place), "id|key") or (not place and body.counts_rows(0)):
            continue
        # Under a name that is no weight's, a 1 beside empty cells is a tick.
        ticked = texts == ["1"] and body.name(place) and place not in (*weights, *valued)
        if any(map(NUMBER.fullmatch, texts)) and not ticked:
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
