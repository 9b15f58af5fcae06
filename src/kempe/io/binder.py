"""The second stage of reading a table: matching its columns to roles, such as vertex or color.

A `Kind` lists the combinations of roles, or shapes, that a type of table may have. A *reading* is
one assignment of columns to roles. The readings that best match the header are checked against all
the cells, and the table is accepted only if exactly one passes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, dropwhile, product
from typing import Any

import numpy as np

from kempe.arguments import suggestion
from kempe.errors import InputError
from kempe.io.cells import read_cells
from kempe.io.headers import below_header
from kempe.io.input_file import InputFile, shown
from kempe.io.kinds import ROW_NUMBERS, Kind, Role, are_default_names, is_named
from kempe.io.labels import words
from kempe.io.options import OF_TABLES
from kempe.io.table import Table
from kempe.typing import Array


@dataclass(frozen=True, eq=False)
class Reading:
    """One assignment of a table's columns to roles, such as vertex, color or weight.

    `body` has the rows below the header. `shape` is the combination of roles, among those that
    `kind` allows, and `columns[i]` lists the columns that have the role `shape[i]`.
    """

    body: Table
    kind: Kind
    shape: tuple[Role, ...]
    columns: list[list[int]]
    # For each role, the columns whose names give it to them.
    named: list[list[int]]
    # The columns that the user left in, less the first `numbering`, which hold row numbers.
    offered: list[int]
    numbering: int

    @property
    def places(self) -> list[int]:
        """The indices of the columns that have a role, listed role by role."""
        return list(chain.from_iterable(self.columns))

    @cached_property
    def unused(self) -> list[int]:
        """The columns that have cells but no role."""
        left = sorted(set(self.offered) - set(self.places))
        return [place for place in left if self.body.codes[:, place].any()]

    @property
    def left_over(self) -> list[int]:
        """The unused columns that are not named like notes, and so may hold data that matters."""
        return [p for p in self.unused if not is_named(self.body.name(p), self.kind.notes)]

    @property
    def by_name(self) -> list[bool]:
        """For each role, whether its first column's header is a usual name for that role."""
        return [own[0] in named for own, named in zip(self.columns, self.named, strict=True)]

    @cached_property
    def values(self) -> list[Array]:
        """An array of parsed cells for each role: of shape (rows,), or (rows, columns) if `many`.

        They come from the role's `read`, or are positions among its labels, or else the cells'
        codes.
        """
        values = []
        for role, places in zip(self.shape, self.columns, strict=True):
            codes = self.body.codes[:, places if role.many else places[0]]
            if role.read:
                codes = role.read(self.body, codes)
            elif role.labels:
                codes = self.body.positions(codes, role.labels, role.optional)
            values.append(codes)
        return values

    @cached_property
    def heads(self) -> Array:
        """The position of the label, such as a color, that heads each column of the last role.

        It is empty unless the table is a grid with a column for each label. An unknown or repeated
        header is an InputError.
        """
        if not (labels := self.shape[-1].across):
            return np.zeros(0, np.int64)
        found = labels.find_all(names := list(map(self.body.name, self.columns[-1])))
        for place, name, at in zip(self.columns[-1], names, found, strict=True):
            if at < 0 or found.count(at) > 1:
                fault = labels.complaint(name) if at < 0 else f"two columns are for {shown(name)}"
                others = replace(self, columns=[self.columns[0], self.named[-1]]).how_to_choose()
                raise self.body.file.error(f"column {place + 1}: {fault}; or {others}")
        return np.array(found)

    def unused_column(self) -> str | None:
        """A message about the first unused column that is not a note, or None."""
        for place in self.left_over:
            row = self.body.codes[:, place].nonzero()[0][0]
            where = f"{self.body.file.unit} {self.body.lines[row]} has {self.body.shown(row)}"
            return f"{self.body.listed([place])} is not used, and {where}: {self.how_to_choose()}"
        return None

    def how_to_choose(self) -> str:
        """A clause for an error message that tells the user how to choose the columns."""
        roles, ways, left = ",".join(x.name for x in self.shape), [self.option()], self.left_over
        if left and self.places[0] == 0 and self.body.counts_rows(0):
            others = sorted([*self.places[1:], left[0]])
            ways.append(f"{self.option(others)} if column 1 numbers the rows")
        if left and self.shape[-1].many and not self.shape[-1].across:
            ways.append(f"{self.option(self.places + left)} if all are {self.shape[-1].plural}")
        return f"choose the columns for {roles}, as in {' or '.join(ways)}{self.kind.advice}"

    def option(self, places: Sequence[int] = ()) -> str:
        """The text with which a user selects the columns `places`, by default those with a role.

        It is like "FILE::1,2" for a table about a known graph or palette, and else "--columns 1,2".
        """
        option = f"{self.body.file.name}::" if self.kind.has_labels else "--columns "
        return option + ",".join(str(place + 1) for place in places or self.places)

    def in_words(self, *others: tuple[str, list[int]]) -> str:
        """Describe the reading for a message, as in "vertices in column 1; colors in column 2".

        `others` are further pairs of a description and its columns.
        """
        roles: dict[str, list[int]] = {}
        own = zip((role.plural for role in self.shape), self.columns, strict=True)
        for plural, places in chain(own, others):
            roles.setdefault(plural, []).extend(places)
        return "; ".join(
            f"{x} in {self.body.listed(places)}" for x, places in roles.items() if places
        )

    def tell(self) -> None:
        """Log which columns were given which roles."""
        numbers = "row numbers", list(range(self.numbering))
        self.body.tell(self.in_words(numbers, ("unused cells", self.unused)))


# A reading, after the number of the header's cells that it explains.
Scored = tuple[int, Reading]


def unless_named(reading: Reading) -> str | None:
    """Return an error message if a reading leaves a column unused, unless headers justify it.

    They do if the last role's column was found by its name and, where the first column may hold row
    numbers, the first role's too. The result is then None. It serves as a `Kind.fault`.
    """
    sure = reading.by_name[-1] and (reading.by_name[0] or not reading.body.counts_rows(0))
    return None if sure else reading.unused_column()


def read_as(file: InputFile, kind: Kind) -> Reading:
    """Read a file as a table that names known vertices or colors, and match its columns.

    `kind` declares the roles that the columns may have. The match is logged and returned.
    """
    file.options.limit(OF_TABLES, "this table")
    raw = read_cells(file, next(role.labels for role in kind.roles if role.labels))
    table = raw.tidied().trimmed()
    table = kind.prepare(raw, table) if kind.prepare and not file.options.columns else table
    (reading := bind(table, kind)).tell()
    return reading


def bind(table: Table, kind: Kind, header: bool | None = None, columns: Any = None) -> Reading:
    """Find a table's header, and the one assignment of its columns to the roles of `kind`.

    If none or several fit the cells, an InputError says why. `header` and `columns` are defaults
    for the user's options of those names.
    """
    given = table.file.options
    header, columns = header if given.header is None else given.header, given.columns or columns
    if not len(body := below_header(table, kind, header, columns or [])):
        raise table.file.error("there is a header but no rows, so there is nothing in it")
    if not (scored := list(_scored_readings(body, kind, columns))):
        shapes = " or ".join(",".join(role.name for role in shape) for shape in kind.shapes[:3])
        raise table.file.error(f"expected the columns {shapes}, and not {table.shown(0)}")
    best, faults = max(score for score, _ in scored), []
    holding: dict[Any, Reading] = {}
    for reading in (reading for score, reading in scored if score == best):
        try:
            _ = reading.heads, reading.values
            if fault := (reading.kind.fault or Reading.unused_column)(reading):
                raise body.file.error(fault)
            # Of two shapes that take the same columns, the first is meant, unless one is a grid.
            holding.setdefault((*reading.places, reading.heads.size), reading)
        except InputError as error:
            faults.append((bool(reading.left_over), reading.numbering, error))
    if not holding:
        raise min(faults, key=lambda fault: fault[:2])[2]
    first, *others = holding.values()
    # Only a header can vouch for row numbers.
    if others or (first.numbering and not body.names):
        ways = ", or as ".join(f"{x.in_words()} ({x.option()})" for x in [first, *others][:3])
        raise table.file.error(
            f"it may be read as {ways}{', or with no row numbers' * (not others)}: choose the "
            f"columns, or name them in a header, such as {first.shape[0].name},...{kind.advice}"
        )
    return first


def chosen_columns(body: Table, columns: Sequence[str], by_name: bool = False) -> list[int]:
    """The indices from 0 of the `columns` that a user gave by number from 1, or by name.

    With `by_name`, digits that are also a column's name mean that name.
    """
    places = []
    for column in columns:
        numbered = column.isdecimal() and not (by_name and column in body.names)
        if numbered and int(column) <= body.width and "0" not in columns:
            places.append(int(column) - 1)
        elif body.names.count(column) != 1:
            hint = suggestion(column, body.names) or f" among {body.listed(range(body.width))}"
            fault = f"there is no column {column!r}{hint}"
            raise body.file.error(f"two columns are {column!r}" if column in body.names else fault)
        elif _may_lack_first_name(body):
            raise body.file.error("the header is one cell short: choose the columns as numbers")
        else:
            places.append(body.names.index(column))
    return places


def _may_lack_first_name(body: Table) -> bool:
    """Whether the header is one cell short, above a first column that counts the rows, as in R."""
    short = body.name(0) and body.width == len(body.names) + 1
    return bool(short) and body.counts_rows(0) and 0 not in body.codes[:, -1]


def _scored_readings(body: Table, kind: Kind, chosen: Sequence[str] | None) -> Iterator[Scored]:
    """Yield each way to assign columns to the roles of `kind`, as (score, reading).

    The score counts the header's cells that the reading explains. Only the user's `chosen` columns
    are used, if any; otherwise all are, with and without leading columns of row numbers.
    """
    if chosen:
        kind = replace(kind, notes="", fault=None)
        yield from _of_shapes(body, kind, chosen_columns(body, chosen), 0, chosen=True)
        return
    places = [p for p in range(body.width) if body.name(p) or body.codes[:, p].any()]
    yield from _of_shapes(body, kind, places, 0)
    if _may_lack_first_name(body):
        yield from _of_shapes(replace(body, names=("", *body.names)), kind, places[1:], 1)
    for place, name in enumerate(body.names):
        if not (ROW_NUMBERS.fullmatch(name) and body.all_numbers(body.codes[:, place])):
            break
        for score, reading in _of_shapes(body, kind, places[place + 1 :], place + 1):
            # A blank may also stand above vertices that are an index of pandas.
            sure = name or not kind.has_labels or (all(reading.by_name) and body.counts_rows(0))
            yield score + place + bool(sure), reading
    # A program that numbers rows also pads the short ones, and has no cause to repeat one.
    if kind.has_labels and not (body.names or body.ragged) and body.counts_rows(0):
        distinct = len(np.unique(rest := body.codes[:1000, 1:], axis=0)) == len(rest)
        yield from _of_shapes(body, kind, places[1:], 1) if distinct else ()


def _of_shapes(
    body: Table, kind: Kind, places: list[int], numbering: int, chosen: bool = False
) -> Iterator[Scored]:
    """Yield (score, reading) for each way to give the columns `places` the roles of `kind`.

    The score counts the columns whose names fit their roles. `numbering` leading columns hold row
    numbers, and `chosen` says that the user picked `places`.
    """
    # Without a header, or under one such as `0,1,2`, no name is evidence.
    has_names = not are_default_names(list(dropwhile(ROW_NUMBERS.fullmatch, body.names)))
    for shape in kind.shapes:
        named = [[p for p in kind.named_columns(x, body.names) if p in places] for x in shape]
        ways = list(_by_names(body, kind, shape, named, places))
        if chosen:
            ways = [way for way in ways if kind.has_labels and set(chain(*way)) == set(places)]
            if not ways and len(places) >= len(shape):
                ways = [[[place] for place in places[: len(shape)]]]
                ways[0][-1] += places[len(shape) :] * shape[-1].many
        for columns in ways if named[-1] or not shape[-1].across else ():
            reading = Reading(body, kind, shape, columns, named, places, numbering)
            unnamed = [x for x, found in zip(shape, reading.by_name, strict=True) if not found]
            if chosen or not has_names or not any(role.needs_name for role in unnamed):
                score = sum(len({*x} & {*y}) for x, y in zip(columns, named, strict=True))
                # The name `vertex` outweighs all its synonyms.
                score += 2 * any(body.name(own[0]).lower() == "vertex" for own in columns)
                yield score * has_names, reading


def _by_names(
    body: Table, kind: Kind, shape: tuple[Role, ...], named: list[list[int]], places: list[int]
) -> Iterator[list[list[int]]]:
    """Yield each way to divide `places` among the roles of `shape`, as columns for each role.

    Role i takes from `named[i]`, the columns whose headers fit it. Roles with no such column take
    the others, in order.
    """
    taken, wanted, last = set(chain(*named)), named.count([]), shape[-1]
    if len(plain := [place for place in places if place not in taken]) > wanted:
        plain = [place for place in plain if not is_named(body.name(place), kind.notes)]
    choices = [own[: 1 if role.many else 3] or [-1] for role, own in zip(shape, named, strict=True)]
    for picks in product(*choices) if len(plain) >= wanted else ():
        rest = iter(plain)
        columns = [[next(rest) if pick < 0 else pick] for pick in picks]
        if last.many:
            first, more = columns[-1][0], sorted([*named[-1][1:], *rest])
            # Columns belong together if they are named alike, or if their cells must be labels.
            proved = last.labels and not named[-1] and not body.all_numbers(body.codes[:, more])
            names = words(body.name(first)), list[str]()
            alike = [p for p in more if p > first and words(body.name(p)) in names]
            columns[-1] += more if last.across or proved else alike
        # Of three columns or more, only the first can be the key without a name for it.
        used = list(chain(*columns))
        if len(set(used)) == len(used) and (named[0] or len(used) < 3 or used[0] == min(used)):
            yield columns
