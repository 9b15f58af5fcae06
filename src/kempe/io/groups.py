"""Tables of memberships, whose rows have a group and one or more of its members."""

from dataclasses import replace
from typing import Any

import numpy as np

from kempe.io.binder import Reading, bind
from kempe.io.cells import read_table
from kempe.io.group_graph import GroupGraph, with_groups
from kempe.io.input_file import InputFile
from kempe.io.kinds import NOTES, Kind, Role, is_named
from kempe.io.labels import NUMBER, mark, vertex_names
from kempe.io.options import OF_TABLES, TableOptions
from kempe.io.vertices import check_labels, labeled, refuse_compound_labels
from kempe.model.graph import Graph
from kempe.typing import Array

GROUP = Role("group", "groups", "groups?|students?|blocks?")
MEMBER = Role("member", "members", "members?|vertex|exams?|courses?|plots?|wells?", many=True)
WEIGHTS = "weights?|cost|length|distance|count|value"
_OTHER_FORMATS = "; or give --format toronto if a row has only the members of a group"


def read_memberships(file: InputFile, options: TableOptions, base: Graph | None) -> GroupGraph:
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
        graph = with_groups(names, groups, members[counted], base)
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
    """A message if unused columns or a missing header make the reading doubtful, or None."""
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
    """Filter out the rows that an unused column marks as absent, by a weight of 0 or a "no".

    Such a row is an error unless `keep_zeros` says what to do with it.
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
