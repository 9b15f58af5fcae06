"""Shared by the tests of files."""

import pytest

from kempe import InputError


def content(graph):
    """A graph as a set of labels and a set of edges."""
    nodes = list(graph.nodes)
    assert len(set(nodes)) == len(nodes)
    return set(nodes), {frozenset((nodes[u], nodes[v])) for u, v in graph.edges.tolist()}


def expected(edges, lone=()):
    return {end for edge in edges for end in edge} | set(lone), set(map(frozenset, edges))


def saved(folder, name, data):
    path = folder / name
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def refusal(function, *arguments, **options):
    """The one-line message of the InputError that a call must raise."""
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
