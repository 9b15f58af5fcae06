"""Schemas for input tables: what each column may mean, and which columns may go together."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from kempe.io.labels import Names, words
from kempe.io.table import Table
from kempe.typing import Array

NOTES = "notes?|comments?|remarks?|reasons?|description|sample"
# What pandas and R call a column of row numbers.
ROW_NUMBERS = re.compile(r"|Unnamed: [0-9.]+|index|level_0")
_ORDINAL = re.compile(r"(?:\d|(?<=[ _.])[abAB]|(?<=[a-z])[AB])$")
_TAILS = {"source", "src", "from", "origin", "u", "i"}
_HEADS = {"target", "tgt", "dst", "dest", "destination", "to", "nbr", "v", "j"}


@dataclass(frozen=True, eq=False)
class Role:
    """The role of a column, such as vertex or color: its usual names, and how to parse it."""

    name: str
    # What the role is called when the reading is told.
    plural: str
    # A pattern for the names that give a column this role: see `is_named`.
    usual: str = ""
    # The vertices or colors that its cells must name, if they are known.
    labels: Names | None = None
    # From its cells' codes to their values. By default: positions among `labels`, or the codes.
    read: Callable[[Table, Array], Array] | None = None
    # Whether it takes several columns. Only the last role of a shape may.
    many: bool = False
    # If it is the body of a grid, the labels that its columns are named for.
    across: Names | None = None
    # Whether, under a header, only a usual name or the user's choice gives a column this role.
    needs_name: bool = False
    # Whether a cell may be empty in place of a label. Its position is then -1.
    optional: bool = False


@dataclass(frozen=True)
class Kind:
    """The schema of one type of input table, such as an edge list or a table of quotas.

    Each of `shapes` is an allowed combination of column roles, in the order that a table with no
    header has them.
    """

    shapes: Sequence[tuple[Role, ...]]
    # Why a reading with the right roles is still no good, or None. By default: a column is left.
    fault: Callable[[Any], str | None] | None = None
    # A pattern for the names of columns that take no role while there are others.
    notes: str = NOTES
    # Other ways to read a doubtful file, to be added to a message.
    advice: str = ""
    # From the file's cells as it holds them, and their table, to the table that is to be read.
    prepare: Callable[[Table, Table], Table] | None = None

    @property
    def roles(self) -> list[Role]:
        """The column roles of every allowed combination in `shapes`, in one list with repeats."""
        return [role for shape in self.shapes for role in shape]

    @property
    def has_labels(self) -> bool:
        """Whether the table is about a given graph or palette, and not the source of a graph."""
        return any(role.labels for role in self.roles)

    def is_label(self, text: str, place: int) -> bool:
        """Whether `text` names a known vertex, color or the like that column `place` may hold."""
        roles = (shape[min(place, len(shape) - 1)] for shape in self.shapes)
        return any(text in (role.labels or ()) for role in roles)

    def has_usual_names(self, names: Sequence[str]) -> bool:
        """Whether any of `names`, a row's cells, is a usual header in this type of table."""
        return any(self.named_columns(role, names) for role in self.roles)

    def named_columns(self, role: Role, names: Sequence[str]) -> list[int]:
        """The indices of the headers in `names` that mark their columns as having `role`."""
        if role.across:
            places = [place for place, name in enumerate(names) if name and name in role.across]
            return places if len(places) >= min(2, len(role.across.labels)) else []
        if role.name in ("source", "target"):
            return sorted({pair[role.name == "target"] for pair in named_ends(names)})
        return [place for place, name in enumerate(names) if is_named(name, role.usual)]


def is_named(name: str, usual: str) -> bool:
    """Whether all the words of a column's name match a pattern. `No.`, `ID` or the like may follow.

    >>> [is_named(name, "min|variety") for name in ("Variety No.", "MIN", "duration (min)")]
    [True, True, False]
    """
    pattern = rf"(?:{usual})(?: (?:no|nr|number|id|code|name))?"
    return bool(usual and re.fullmatch(pattern, " ".join(words(name))))


def named_ends(names: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of columns that are named like an edge's ends, or just the first two if they are.

    >>> named_ends(["weight", "ToNode", "FromNode"]), named_ends(["V1", "V2", "V3", "id_a", "id_b"])
    ([(2, 1)], [(3, 4)])
    """
    spelled, pairs = [words(name) for name in names[:100]], []
    stems = [_ORDINAL.sub("#", name) for name in names]
    for (tail, one), (head, other) in permutations(enumerate(spelled), 2):
        own, others = set(one) - set(other), set(other) - set(one)
        directed = len(own) == len(others) == 1 and own <= _TAILS and others <= _HEADS
        numbered = (names[tail][-1:] + names[head][-1:]).lower() in ("12", "ab")
        twins = numbered and stems[tail] == stems[head] and stems.count(stems[tail]) == 2
        neighbor = other and other[0].startswith("neighbo") and other[1:] in ([], one, one[1:])
        if one and not ROW_NUMBERS.fullmatch(names[tail]) and (directed or twins or neighbor):
            pairs.append((tail, head))
    first = sum(map(bool, map(ROW_NUMBERS.fullmatch, names[:2])))
    return [pair for pair in pairs if sorted(pair) == [first, first + 1]] or pairs


def are_default_names(cells: Sequence[str]) -> bool:
    """Whether a row is what pandas or R calls columns that have no names: `0,1` or `V1,V2`."""
    runs = (("", 0), ("V", 1), ("X", 1))
    return any(all(c == f"{stem}{i}" for i, c in enumerate(cells, first)) for stem, first in runs)
