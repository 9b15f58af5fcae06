"""Tables that give a graph: an edge in each row, a vertex and its neighbors, or just vertices."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.binder import Reading, bind, chosen_columns, unless_named
from kempe.io.building import loopless_graph, numbered_labels
from kempe.io.cells import BLANKS, read_table
from kempe.io.groups import GROUP, MEMBER, WEIGHTS, kept_rows
from kempe.io.input_file import PARQUET, WORKBOOK, InputFile, shown
from kempe.io.kinds import NOTES, Kind, Role, are_default_names, is_named, named_ends
from kempe.io.labels import PLAIN_INTEGER, split_cell, words
from kempe.io.matrix import plain_matrix
from kempe.io.pairs import BULK, LARGEST, PairLines
from kempe.io.table import Table
from kempe.io.vertices import NOTE, UNLIKE, check_labels, labeled, refuse_compound_labels, vertices
from kempe.model.graph import Graph
from kempe.typing import Array

# How NetworkX's `write_adjlist` starts a file.
BY_NETWORKX = rb"#.*\s+# GMT "
_HEAD = 2**14
_COLON = re.compile(rb"^[^#%\n,;\t\0]*:(?:\s|$)", re.MULTILINE)
_VERTEX = Role("vertex", "vertices", "vertex|vertices|nodes?|id|names?")
_NEIGHBORS = Role("neighbors", "neighbors", r"neighbou?r(?:s|ing)?(?: \w+)?", many=True)
_ENDS = Role("source", "edges"), Role("target", "edges")
_OTHER_FORMATS = (
    "; or give --groups if a row has a group and its members, --roster if it describes a vertex, "
    "--format adjlist if it lists a vertex's neighbors, or --format matrix"
)


def read_edge_list(file: InputFile) -> Graph:
    """Read an edge list with any delimiter, with or without a header."""
    options = file.options
    large = len(file.raw) >= BULK and not file.raw.startswith((PARQUET, *WORKBOOK))
    if large and not options.edge_values and (graph := _integer_graph(file)):
        return graph
    table = read_table(file)
    if not options.columns and (graph := plain_matrix(table)):
        return graph
    reading = _bound(table)
    body, codes = reading.body, _vertex_cells(reading)
    tails, heads = codes[:, 0], codes[:, -1] * (len(reading.places) > 1)
    check_labels(body, codes, tails[tails != heads])
    if options.merge_spellings is not False and len(reading.places) > 1:
        _check_rows(reading, tails, heads)
    ends = np.column_stack([tails, np.where(heads, heads, tails)])
    nodes, pairs = labeled(body, ends, options.merge_spellings)
    _check_pairs(reading, nodes, pairs, heads > 0)
    valued = chosen_columns(body, [options.edge_values] if options.edge_values else [])
    if set(valued) & set(reading.places):
        raise file.error(f"column {valued[0] + 1} holds an edge's end, not its value")
    rows = kept_rows(reading, heads > 0, valued)
    values = body.select(rows).numbers(body.codes[rows, valued[0]]) if valued else None
    shape, columns = (*reading.shape, Role("", "couplings")), [*reading.columns, valued]
    replace(reading, shape=shape, columns=columns).tell()
    return loopless_graph(body.file, nodes, pairs.compress(rows, axis=0), values)


def _vertex_cells(reading: Reading) -> Array:
    codes = reading.body.codes[:, reading.places]
    reading.body.refuse(codes, codes[:, :1] == 0, "the first vertex is missing: fill in the cell")
    return codes


def _bound(table: Table) -> Reading:
    """Find a table's header and the two columns of its edges' ends, or its one of vertices."""
    given, columns = table.file.options, None
    header = False if _has_commented_header(table) else given.header
    header = header if (given.edge_values or "1").isdecimal() else True
    if counties := _with_counties_filled_in(table):
        table, header, columns = counties, False, ["2", "4"]
    if table.width == 1 and header is None and not is_named(table.row(0)[0], _VERTEX.usual):
        raise table.file.error(
            "no line has two cells. If each is a vertex with no neighbors, give --header if the "
            f"first, {table.shown(0)}, names the column, or else --no-header. If not, give "
            "--delimiter, such as space, or --format"
        )
    if len(given.columns or range(table.width)) == 1:
        return bind(table, Kind([(_VERTEX,)]), header is not False)
    notes = "|".join(filter(None, [NOTES, WEIGHTS, " ".join(words(given.edge_values or ""))]))
    return bind(table, Kind([_ENDS], _fault_of_edges, notes, _OTHER_FORMATS), header, columns)


def _has_commented_header(table: Table) -> bool:
    """Whether the comment just above the first row names the ends, as `# from to` does."""
    if not (table.delimiter and table.lines[0] > 1):
        return False
    above = next(line for number, line in table.file.lines() if number == table.lines[0] - 1)
    names = re.split(r"[\s,;]+", above.decode().strip("#% \t\n"))
    return named_ends(names) == [(0, 1)] and not named_ends(table.row(0))


def _fault_of_edges(reading: Reading) -> str | None:
    """Return an error message if a table's unused columns may hold an edge's ends, or else None."""
    body = reading.body
    places = [p for p in reading.unused if str(p + 1) != body.file.options.edge_values]
    bare = body.codes[:, [p for p in places if is_named(body.name(p) or "weight", "weights?")]]
    places = [place for place in places if place in reading.left_over]
    (tails, heads), others = reading.values, body.codes[:, places]
    if bare.size and not body.all_numbers(bare):
        doubt = True
    elif any(reading.by_name):
        # The rivals of ends with usual names are two columns before them.
        before = [body.codes[:, place] for place in places if place < min(reading.places)][:2]
        rivals = len(before) == 2 and not body.counts_rows(0)
        doubt = rivals and (body.share(*before) or not body.share(tails, heads))
        doubt = doubt or tuple(reading.places) not in named_ends(body.names)
    else:
        doubt = bool(places) and _may_be_vertices(reading, others, body.name(places[0]))
    return (reading.unused_column() or reading.how_to_choose()) if doubt else None


def _may_be_vertices(reading: Reading, others: Array, name: str) -> bool:
    """Whether the cells `others`, in unused columns, may be vertices and not an edge's data.

    The table's header does not say which columns are an edge's ends. `name` is that of the first
    unused column.
    """
    body, (tails, heads) = reading.body, reading.values
    shared = body.share(others, tails) or body.share(others, heads)
    if not body.all_numbers(others) or not body.all_numbers(heads):
        return shared or body.all_numbers(tails) != body.all_numbers(heads)
    if not all(text.isdigit() for text in body.distinct(others[:200])):
        return False
    if name and not are_default_names(body.names[reading.numbering :]):
        return shared or body.counts_rows(0) > reading.numbering
    # Whole weights look like vertices. But lists of neighbors differ in length, or start apart.
    distinct = body.holds(tails).sum() == len(body) and (shared or body.counts_rows(0))
    constant = body.delimiter == BLANKS and not np.ptp(others)
    return not others[heads > 0].all() or bool(distinct and not constant)


def _integer_graph(file: InputFile) -> Graph | None:
    """Read a large edge list of unsigned integers by the compiled parser, or return None.

    None means that the file has some other form, and must be read as a general table.
    """
    head = replace(file, raw=file.data[: file.data.rfind(b"\n", 0, _HEAD) + 1])
    try:
        body = (reading := _bound(read_table(head))).body
    except InputError:
        return None
    if reading.places != [0, 1] or body.width >= len(body) - 2 or not body.delimiter.isascii():
        return None
    lines, lone = PairLines(file.data, int(body.lines[0])), []
    lines.expect(b"", body.delimiter.encode(), body.width, 0, LARGEST)
    for _, line in lines:
        cell = line.strip(b" \n").removesuffix(body.delimiter.encode())
        if cell.isdigit() and PLAIN_INTEGER.fullmatch(cell.decode()) and int(cell) <= LARGEST:
            lone.append(len(lines.ends) // 2)
            lines.ends.extend([int(cell)] * 2)
        elif cell and not cell.startswith((b"# ", b"%")):
            return None
    nodes, pairs = numbered_labels(lines.pairs())
    paired = np.ones(len(pairs), bool)
    paired[lone] = False
    if not paired[-1] and not file.data.endswith(b"\n"):
        return None
    _check_pairs(reading, nodes, pairs, paired)
    reading.tell()
    return loopless_graph(file, nodes, pairs.compress(paired, axis=0) if lone else pairs)


def _with_counties_filled_in(table: Table) -> Table | None:
    """Fill down the Census Bureau's adjacency layout, which names each county only once."""
    codes = table.codes
    if table.width != 4 or not codes[0].all() or codes[:, 1].all() or not codes[:, 2:].all():
        return None
    if not table.all_numbers(codes[:, 1::2]) or codes[codes[:, 1] == 0, 0].any():
        return None
    own = codes[np.maximum.accumulate(np.arange(len(table)) * (codes[:, 1] > 0)), :2]
    # Each county is listed among its own neighbors.
    return replace(table, codes=np.hstack([own, codes[:, 2:] * (own[:, 1:] != codes[:, 3:])]))


def _check_rows(reading: Reading, tails: Array, heads: Array) -> None:
    """Refuse rows whose shape differs from the others', such as a note or a list of neighbors."""
    body, lone = reading.body, heads == 0
    paired = np.column_stack([tails, heads]).compress(~lone, axis=0)
    strays = tails * (lone & ~body.holds(paired)[tails]) if lone.any() else tails[:0]
    if lone[-1] and not strays[-1] and body.delimiter and not body.file.data.endswith(b"\n"):
        raise body.error("the file ends in half an edge", -1)
    several = "give --format adjlist if it lists neighbors"
    refuse_compound_labels(body, heads * ~body.holds(tails)[heads], paired, several)
    if body.where(lambda text: text.endswith(":"), tails[:100]).all():
        raise body.error(f"{body.shown(0)} ends its first cell in a colon: {several}", 0)
    if strays.any():
        refuse_compound_labels(body, strays, paired, "use one delimiter throughout")
        apart = np.diff(body.lines, prepend=body.lines[0]) > 1
        odd = body.where(NOTE.search, strays) | body.where(re.compile(" ").search, strays * apart)
        if body.all_numbers(paired):
            odd |= body.where(lambda text: not text[-1].isdigit(), strays)
        body.refuse(tails, odd, "{} " + UNLIKE)


def _check_pairs(reading: Reading, nodes: Any, pairs: Array, paired: Array) -> None:
    """Refuse a table that may not be an edge list, with an InputError that asks the user.

    Its header may suggest groups and members or a roster, or its first row may be the graph's size.
    `pairs` has each row's positions in `nodes`, and `paired` marks the rows with two ends.
    """
    body, names = reading.body, list(map(reading.body.name, reading.places))
    given, worded = body.file.options, all(re.search(r"[^\W\d]{2}", name) for name in names)
    if worded and len(names) > 1 and not (given.columns or reading.by_name[0]):
        tails, heads = pairs[paired].T
        usual = [{is_named(name, role.usual) for name in names} for role in (GROUP, MEMBER)]
        repeats = any(len(np.unique(ends)) < len(ends) for ends in (tails, heads))
        roster = is_named(names[0], _VERTEX.usual) and len(np.unique(tails)) == len(tails)
        if usual == [{True, False}] * 2 or roster or (repeats and not np.isin(tails, heads).any()):
            raise body.file.error(
                f"{shown(names[0])} and {shown(names[1])} may not be an edge's ends: give --header "
                f"{reading.option()} if they are{_OTHER_FORMATS}"
            )
    if body.names or given.header is not None or len(pairs) < 3 or not isinstance(nodes[0], int):
        return
    n, m = (nodes[end] for end in pairs[0].tolist())
    rows, edges = len(pairs) - 1, np.count_nonzero(paired[1:])
    if paired[0]:
        # METIS lists each edge from both ends.
        sizes = m in (edges, (rows + edges) / 2) and nodes[pairs[1:].max()] <= n
    else:
        counts = (edges, len(nodes) - 1 if nodes[0] == 0 else None)
        sizes = rows == edges and n in counts and not (pairs[1:] == pairs[0, 0]).any()
    if sizes:
        raise body.error(
            "this may be the graph's size rather than a part of it: give --no-header to read it "
            "as a row, or --header to skip it (or --format metis, if that is the format)",
            0,
        )


def read_adjacency_list(file: InputFile) -> Graph:
    """Read a graph whose rows have a vertex and then its neighbors, in a cell each or in one."""
    colons = b"\0" not in file.raw[:100] and len(_COLON.findall(file.raw[:10000])) > 1
    table = read_table(file, ":" if colons else None, folding=True)
    if len(table) > 1 and table.width == 2 and table.where("0".__eq__, table.codes[:, 1]).all():
        raise file.error(
            "this may be NetworkX's multiline adjacency list, with no edges: if so, save it with "
            "write_adjlist; if each row is an edge, give --format edgelist"
        )
    kind = Kind([(_VERTEX, _NEIGHBORS)[: table.width]], unless_named)
    reading = bind(table, kind, False if (by_networkx := re.match(BY_NETWORKX, file.raw)) else None)
    body, codes = reading.body, _vertex_cells(reading)
    check_labels(body, codes, codes[:, 0])
    texts, tails = body.in_order_of_appearance(codes[:, 0])
    known, position = set(texts), {text: place for place, text in enumerate(texts)}
    if by_networkx and len(known) < len(body.distinct(codes)):
        raise file.error("each vertex needs one row: does a label contain the delimiter?")
    rows, places = codes[:, 1:].nonzero()
    listed = body.parsed(codes[rows, places + 1], lambda cell: split_cell(cell, known)).tolist()
    heads = [position.setdefault(name, len(position)) for names in listed for name in names]
    # A neighbor with no row of its own may be punctuation, as in `a -> b`, or `2(5)` with a weight.
    label = re.compile(r"^[\w.+]+$" if body.all_numbers(codes[:, 0]) else r"\w")
    for name in list(position)[len(known) :] if file.options.merge_spellings is not False else ():
        if not label.search(name):
            advice = "remove it, or give it a row of its own, or give --keep-spellings"
            raise file.error(f"the neighbor {shown(name)} is unlike the vertices: {advice}")
    nodes, merged = vertices(file, list(position), file.options.merge_spellings)
    reading.tell()
    ends = np.column_stack([tails[rows].repeat(list(map(len, listed))), np.array(heads, int)])
    return loopless_graph(file, nodes, merged.take(ends))
