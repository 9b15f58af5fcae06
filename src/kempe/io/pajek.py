"""Read Pajek files, including unnamed vertices and several sections of edges."""

import re

from kempe.io.building import check_size, loopless_graph, named, numbers
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import mark
from kempe.model.graph import Graph

_LABEL = re.compile(r'\s*\S+\s+(?:"(.*?)"(?!\S)|(\S+))')
# A project also holds numbers for the vertices, each part under a `*Vertices` line of its own.
_OTHER_PART = re.compile(rb"(?i)\*(?:partition|vector|permutation|cluster)")
_IN_PART = re.compile(rb"(?i)[^*]|\*vertices")


def read_pajek(file: InputFile) -> Graph:
    """Read a graph from a Pajek network or project file.

    The labels are the vertices' names, if all have distinct ones, or else 1 to n.
    """
    names: dict[int, str] = {}
    ends: list[int] = []
    section, n, row = b"", -1, 0
    skipping: object = False
    for number, line in enumerate(file.text.split("\n"), 1):
        words = line.encode().split()
        if not words or words[0].startswith(b"%") or (words[0].lower() == b"*network" and n < 0):
            continue
        if skipping := _OTHER_PART.fullmatch(words[0]) or (skipping and _IN_PART.match(words[0])):
            continue
        if words[0].startswith(b"*") and not (section == b"*matrix" and row < n):
            section, row = words[0].lower(), 0
            if section == b"*vertices" and n < 0 and len(words) > 1:
                check_size(file, n := numbers(file, words[1:2], number)[0], line=number)
            elif n < 0 or not re.fullmatch(rb"\*(?:(?:edges|arcs)(?:list)?|matrix)", section):
                raise file.error(f"expected one network, and not {shown(line)}", number)
        elif section == b"*vertices":
            if label := _LABEL.match(line):
                names[numbers(file, words[:1], number, n)[0]] = label[2] or label[1]
        elif section == b"*matrix" and len(words) == n and (row := row + 1) <= n:
            ends += [v for j, word in enumerate(words, 1) if mark(word.decode()) for v in (row, j)]
        elif section.endswith(b"list") or (section in (b"*edges", b"*arcs") and len(words) > 1):
            listed = words if section.endswith(b"list") else words[:2]
            tail, *heads = numbers(file, listed, number, n)
            ends += [end for head in heads for end in (tail, head)]
        else:
            raise file.error(f"expected a vertex or an edge, not {shown(line)}", number)
    if n < 0 or (section == b"*matrix" and row < n):
        raise file.error("there is no `*Vertices` line, or the file is cut short")
    labels = named(range(1, n + 1), [names[vertex] for vertex in sorted(names)])
    return loopless_graph(file, labels, [end - 1 for end in ends])
