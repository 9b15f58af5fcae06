"""Random small problems, for hypothesis."""

from itertools import combinations

from hypothesis import strategies as st
from oracle import Case


@st.composite
def cases(draw, most_vertices=8, most_colors=4):
    n, q = draw(st.integers(1, most_vertices)), draw(st.integers(1, most_colors))
    edges = [pair for pair in combinations(range(n), 2) if draw(st.booleans())]
    some_colors = st.sets(st.integers(0, q - 1), min_size=1)
    return Case(n, edges, q, draw(st.dictionaries(st.integers(0, n - 1), some_colors)))
