"""`explain`'s forecast beside the measured time of `sample`, for every method."""

from harness import report, seconds

import kempe
from kempe import generators as g

CASES = [
    ("4-tree, 10⁵ vertices", lambda: g.k_tree(10**5, 4, seed=1), 6, 100, "auto"),
    ("4-tree, 10⁶ vertices", lambda: g.k_tree(10**6, 4, seed=1), 6, 1, "auto"),
    ("300×300 grid", lambda: g.grid(300, 300), 2, 100, "auto"),
    ("Partial 4-tree, 10⁵ vertices", lambda: g.partial_k_tree(10**5, 4, seed=1), 6, 1, "auto"),
    ("11×11 grid", lambda: g.grid(11, 11), 4, 10**5, "treewidth"),
    ("10-regular, 10⁵ vertices", lambda: g.regular(10**5, 10, seed=1), 40, 5, "cftp"),
    ("G(10⁵, 10/n)", lambda: g.gnp(10**5, 10, seed=1), 32, 64, "glauber"),
    ("3-tree, 10⁴ vertices", lambda: g.k_tree(10**4, 3, seed=1), 5, 10, "kempe"),
    ("G(10³, 10/n)", lambda: g.gnp(1000, 10, seed=1), 15, 10**4, "auto"),
    ("G(10⁵, 10/n)", lambda: g.gnp(10**5, 10, seed=1), 12, 1, "auto"),
    ("G(10⁵, 50/n)", lambda: g.gnp(10**5, 50, seed=1), 75, 1, "auto"),
    ("G(10⁶, 10/n)", lambda: g.gnp(10**6, 10, seed=1), 15, 1, "auto"),
    ("Delaunay map, 10⁴ regions", lambda: g.delaunay(10**4, seed=1), 6, 100, "glauber"),
    ("100×100 torus", lambda: g.torus(100, 100), 5, 20, "kempe"),
    ("G(10⁴, 10/n)", lambda: g.gnp(10**4, 10, seed=1), 15, 20, "switching"),
    ("Latin squares, order 9", lambda: g.rook(9), 9, 1000, "auto"),
    ("Sudoku", g.sudoku, 9, 300, "auto"),
    ("Delaunay map, 200 regions", lambda: g.delaunay(200, seed=1), 4, 10, "switching"),
]

for name, make, q, size, method in CASES:
    options, results = {"graph": make(), "colors": q, "size": size, "method": method}, []
    took = seconds(lambda o=options, r=results: r.append(kempe.sample(seed=1, threads=1, **o)), 2)
    forecast = kempe.explain(**options).seconds
    used = f"{results[0].method}, {results[0].guarantee.level}"
    detail = f"{used}: {forecast:.2g} s forecast, {took:.2g} s measured"
    error = max(forecast / took, took / forecast)
    report(f"{name}, q = {q}, size {size:,}", error, "× off", at_most=3, detail=detail)
