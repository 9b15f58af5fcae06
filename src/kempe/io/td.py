"""Tree decompositions in the `.td` format of the PACE challenge."""

import numpy as np

from kempe.errors import InputError
from kempe.io.building import numbers
from kempe.io.formats import FilePath
from kempe.io.input_file import read_file, shown
from kempe.io.output.atomic import whole_file
from kempe.model.graph import Graph
from kempe.model.tree_decomposition import TreeDecomposition
from kempe.typing import Array

_HEADER = "'s td BAGS LARGEST_BAG VERTICES'"


def read_decomposition(path: FilePath, graph: Graph) -> TreeDecomposition:
    """Read a `.td` file and check that it decomposes `graph`.

    Its vertex i is the one labeled i if the graph's labels are 1 to n, else the graph's i-th.
    """
    file = read_file(path)
    lines = ((number, line.split()) for number, line in file.lines())
    lines = ((number, words) for number, words in lines if words and words[0][:1] != b"c")
    number, words = next(lines, (0, []))
    if words[:2] != [b"s", b"td"] or len(words) != 5:
        raise file.error(f"a tree decomposition starts with {_HEADER}", number)
    count, _, n = numbers(file, words[2:], number)
    if n != graph.n:
        raise file.error(f"this is for {n:,} vertices, but the graph has {graph.n:,}", number)
    bags: dict[int, list[int]] = {}
    tree = []
    for number, words in lines:
        if words[0] == b"b" and len(words) > 1:
            (bag,) = numbers(file, words[1:2], number, count, "bag")
            if bag in bags:
                raise file.error(f"bag {bag} is given twice", number)
            bags[bag] = numbers(file, words[2:], number, n)
        elif len(words) == 2:
            tree.append(numbers(file, words, number, count, "bag"))
        else:
            found = shown(b" ".join(words))
            raise file.error(f"expected 'b BAG VERTEX...' or 'BAG BAG', not {found}", number)
    if len(bags) < count:
        missing = next(bag for bag in range(1, count + 1) if bag not in bags)
        raise file.error(f"the header promises {count:,} bags, but bag {missing} is missing")
    decomposition = TreeDecomposition((bags[bag] for bag in sorted(bags)), np.array(tree, int) - 1)
    decomposition.members = np.argsort(_vertex_numbers(graph))[decomposition.members - 1]
    try:
        decomposition.validate(graph, first_bag=1)
    except InputError as error:
        raise file.error(str(error)) from None
    return decomposition


def write_decomposition(path: FilePath, decomposition: TreeDecomposition, graph: Graph) -> None:
    """Write a decomposition of `graph` as a `.td` file, numbered as `read_decomposition` reads."""
    decomposition.validate(graph)
    names = list(map(str, _vertex_numbers(graph).tolist()))
    lines = [f"s td {len(decomposition)} {decomposition.width + 1} {graph.n}"]
    for number, bag in enumerate(decomposition.bags, 1):
        lines.append(" ".join(["b", str(number), *map(names.__getitem__, bag)]))
    lines += [f"{first} {second}" for first, second in (decomposition.tree + 1).tolist()]
    with whole_file(path) as file:
        file.write("\n".join([*lines, ""]).encode())


def _vertex_numbers(graph: Graph) -> Array:
    usual = np.arange(1, graph.n + 1)
    if isinstance(graph.nodes, range) or not all(str(x).isdecimal() for x in graph.nodes):
        return usual
    labels = [int(str(label)) for label in graph.nodes]
    return np.array(labels, int) if sorted(labels) == usual.tolist() else usual
