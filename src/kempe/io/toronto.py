"""The Toronto format of exam timetabling instances."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.io.building import with_values
from kempe.io.cells import BLANKS, read_table
from kempe.io.group_graph import GroupGraph, with_groups
from kempe.io.input_file import InputFile
from kempe.io.labels import vertex_names
from kempe.io.options import TableOptions
from kempe.io.vertices import labeled
from kempe.model.graph import Graph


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
        return with_groups(table.lines.tolist(), groups, members, base)
    nodes, members = labeled(table, codes, False)
    graph = GroupGraph(groups, np.argsort(np.argsort(nodes))[members], sorted(nodes), None)
    return with_values(graph, graph.edges, graph.shared) if options.edge_values else graph
