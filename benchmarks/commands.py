"""The CPU time of each whole command, at a usual size and at ten times that, on one thread.

    python benchmarks/commands.py [JOB ...]

Each command first runs once at the usual size, so that compiling is left out.
"""

import csv
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

ONE = "--seed 1 --threads 1"
PLATES = "--roster -q 4 --quotas equal --balance sex,site,age:4 --together patient"
TRIAL = "-q 8 --quotas equal"
# A command with a place for its size, and its two sizes.
JOBS = {
    "trial": (f"sample grid:{{}}:diagonals {TRIAL} --layout trial.xlsx {ONE}", "6x8", "20x24"),
    "test": (f"test grid:{{0}}:diagonals {{0}}.csv {TRIAL} --outcome y {ONE}", "6x8", "20x24"),
    "roster": (f"sample roster{{}}.csv {PLATES} -o plates.csv {ONE}", 300, 3000),
    "sequence": (f"sample empty:{{}} -q 4 --quotas equal --max-run 2 -n 40 {ONE}", 200, 2000),
    "sample": (f"sample gnp:{{0}}:10 -q 15 -n 10 -o {{0}}.parquet {ONE}", 10_000, 100_000),
    "check": ("check gnp:{0}:10 {0}.parquet --seed 1", 10_000, 100_000),
    "count": (f"count gnp:{{}}:6 -q 10 {ONE}", 300, 3000),
    "marginals": (f"marginals delaunay:{{}} -q 7 {ONE}", 30, 300),
    "list": (f"list grid:6x6 -q 4 -n {{}} {ONE}", 10_000, 100_000),
    "polynomial": (f"polynomial grid:5x{{}} {ONE}", 5, 50),
    "explain": (f"explain gnp:{{}}:10 -q 15 {ONE}", 10_000, 100_000),
    "generate": ("generate gnp:{}:10 --seed 1", 100_000, 1_000_000),
    "color": (f"color delaunay:{{}} {ONE}", 200, 2000),
    "mixing": (f"mixing gnp:{{}}:5 -q 12 {ONE}", 1000, 10_000),
    "sweep": ("sweep gnp:{}:5 -q 10..12 --threads 1", 100, 1000),
    "stream-polynomial": (f"polynomial {{}}.g6 --index all {ONE}", 1000, 10_000),
    "stream-count": (f"count {{}}.g6 -q 4 --index all {ONE}", 1000, 10_000),
    "stream-color": (f"color {{}}.g6 --index all {ONE}", 1000, 10_000),
}


def run(line):
    """The CPU time of a command, or the last line of its error."""
    before = sum(os.times()[2:4])
    command = [sys.executable, "-m", "kempe", *shlex.split(line)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = f"{sum(os.times()[2:4]) - before:.1f} s"
    return f"{seconds}, {done.stderr.splitlines()[-1][:200]}" if done.returncode else seconds


def make_input(job, size, rng):
    if job.startswith("stream"):
        graphs = (nx.gnp_random_graph(8, 0.5, seed) for seed in range(size))
        Path(f"{size}.g6").write_bytes(
            b"".join(nx.to_graph6_bytes(g, header=False) for g in graphs)
        )
    elif job == "roster":
        with open(f"roster{size}.csv", "w", newline="") as file:
            (writer := csv.writer(file)).writerow(["id", "patient", "sex", "site", "age"])
            traits = rng.integers([2, 5, 60], size=(size, 3)).tolist()
            patients = np.cumsum(rng.random(size) < 0.7) - 1
            writer.writerows([f"s{i}", p, *traits[p]] for i, p in enumerate(patients.tolist()))
    elif job == "test":
        run(f"sample grid:{size}:diagonals {TRIAL} -o {size}.csv {ONE}")
        header, *rows = Path(f"{size}.csv").read_text().splitlines()
        rows = [f"{header},y", *(f"{row},{rng.normal():.3f}" for row in rows)]
        Path(f"{size}.csv").write_text("\n".join(rows))
    elif job == "check" and not os.path.exists(f"{size}.parquet"):
        run(JOBS["sample"][0].format(size))


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    print("| Command | Sizes | Usual | Ten times |\n| --- | --- | --- | --- |")
    for job in sys.argv[1:] or JOBS:
        line, *sizes = JOBS[job]
        for size in sizes:
            make_input(job, size, np.random.default_rng(1))
        _, *times = (run(line.format(size)) for size in (sizes[0], *sizes))
        shown = line.format("N").removesuffix(f" {ONE}")
        print(f"| `{shown}` | {sizes[0]}, {sizes[1]} | {' | '.join(times)} |", flush=True)
