"""A quick use of each dependency through kempe, for environments that skip the full tests."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx
import numpy as np
import xlsxwriter
from distributed import Client

import kempe
from kempe.cli import terminal
from kempe.model.making import make_problem
from kempe.structure.satisfiability import solve_by_sat

MAP = Path(__file__).resolve().parents[1] / "examples" / "map.csv"


def command(*arguments):
    line = [sys.executable, "-m", "kempe", *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def commands():
    assert "--colors" in command("sample", "--help")
    with xlsxwriter.Workbook("map.xlsx") as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(MAP.read_text("utf-8").splitlines()):
            sheet.write_row(row, 0, line.split(","))
    assert command("count", "map.xlsx", "-q", 4).strip() == "9216"
    for table in ("maps.csv", "maps.parquet"):
        command("sample", MAP, "-q", 4, "-n", 5, "--seed", 1, "-o", table, "--plot", "map.png")
        command("check", MAP, table)
    terminal._Bar("planning").close()


def library():
    grid = kempe.generators.grid(8, 8)
    assert kempe.chromatic_polynomial(grid)(3) == kempe.count(grid, 3).value == 40724629633188
    assert kempe.count(networkx.petersen_graph(), 3).value == 120
    *_, coloring = solve_by_sat(make_problem(grid, 2), np.uint64(1), 1e9)
    assert (coloring[grid.edges[:, 0]] != coloring[grid.edges[:, 1]]).all()
    wide = kempe.generators.delaunay(300, seed=1)
    local = kempe.sample(wide, 30, 4, method="glauber", seed=1)
    assert local.guarantee.level == "proved"
    loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with Client(processes=False, protocol="tcp://", host="127.0.0.1", **loopback) as client:
        remote = kempe.sample(wide, 30, 4, method="glauber", seed=1, executor=client)
    assert np.array_equal(local.array, remote.array)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        commands()
        library()
    print(f"smoke test passed on Python {sys.version.split()[0]} with NumPy {np.__version__}")
