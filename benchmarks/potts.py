"""The table and the figures of docs/potts.md: all of them, or those named on the command line."""

import math
import sys
import time

import numpy as np
from figures import COLORS, save
from harness import report
from matplotlib.figure import Figure
from scipy.special import ellipk

import kempe
from kempe.generators import from_spec
from kempe.sweeps import sweep

LIEB = 1.5 * math.log(4 / 3)
BAXTER = math.log(3 * math.gamma(1 / 3) ** 3 / (4 * math.pi**2))


def onsager(betas):
    """ln Z and the energy of the infinite square lattice with two colors, for each vertex."""
    modulus = 2 * np.sinh(betas) / np.cosh(betas) ** 2
    angles = (np.arange(2000)[:, None] + 0.5) * np.pi / 4000
    roots = np.sqrt(1 - (modulus * np.sin(angles)) ** 2)
    logs = np.log(2 * np.cosh(betas)) + np.log((1 + roots) / 2).mean(axis=0) / 2 - betas
    bracket = 1 + 2 / np.pi * (2 * np.tanh(betas) ** 2 - 1) * ellipk(modulus**2)
    return logs, 1 - bracket / np.tanh(betas) / 2


def table():
    for spec, q, tolerance, published in (
        ("torus:128x128", 3, 2e-4, LIEB),
        ("torus:512x512", 3, 2e-4, LIEB),
        ("triangular_torus:96x96", 4, 5e-4, BAXTER),
    ):
        graph, start = from_spec(spec), time.process_time()
        count = kempe.count(graph, q, log_error=tolerance * graph.n, seed=1, threads=1)
        detail = (
            f"{count.log / graph.n:.6f} against {published:.6f} for the infinite lattice, "
            f"in {time.process_time() - start:.0f} s"
        )
        half, name = np.ptp(count.interval) / 2 / graph.n, f"{spec}, q = {q}"
        report(name, half, "for each vertex", at_most=tolerance, detail=detail)


def panels(title, *labels):
    figure = Figure((3.3 + 2.7 * len(labels), 3.6), dpi=100, layout="constrained")
    figure.suptitle(title)
    row = figure.subplots(1, len(labels), squeeze=False)[0]
    for axes, label in zip(row, labels, strict=True):
        axes.set(xlabel="inverse temperature β", ylabel=f"{label} per vertex")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, row


def measure(spec, q, betas):
    result = sweep(spec, q, beta=betas, measure="entropy", threads=1)
    print(f"  {spec}: {result}")
    return result.columns


def draw(axes, columns, name, series, label, style="o"):
    betas, values, errors = (
        np.array(columns[column], float) for column in ("beta", name, f"{name}_error")
    )
    axes.errorbar(betas, values, errors, fmt=style, color=COLORS[series], ms=4, label=label)


def ising():
    title = "Two colors on the square lattice"
    figure, row = panels(title, "ln Z", "clashes", "specific heat")
    columns, betas = measure("torus:64x64", 2, "0..1.6..0.1"), np.linspace(1e-3, 1.6, 800)
    logs, energies = onsager(betas)
    curves = logs, energies, -(betas**2) * np.gradient(energies, betas)
    names = "log_per_vertex", "energy", "specific_heat"
    for axes, name, curve in zip(row, names, curves, strict=True):
        axes.plot(betas, curve, color=COLORS[3], linewidth=1, label="Onsager")
        draw(axes, columns, name, 0, "kempe, 64×64")
    for name, exact in zip(names, onsager(np.array(columns["beta"][1:], float)), strict=False):
        print(f"  {name}: at most {np.abs(columns[name][1:] - exact).max():.2g} from Onsager's")
    return figure


def entropy():
    figure, (axes,) = panels("The Potts antiferromagnet, cooled", "entropy")
    for series, (spec, q, name, author, published) in enumerate(
        [
            ("torus:48x48", 3, "square", "Lieb", LIEB),
            ("triangular_torus:48x48", 4, "triangular", "Baxter", BAXTER),
        ]
    ):
        columns = measure(spec, q, "0..4..0.5,5..9")
        draw(axes, columns, "entropy", series, f"48×48 {name} lattice, q = {q}", "o-")
        label = f"{author}'s {published:.4f} at β = ∞"
        axes.axhline(published, color=COLORS[series], linestyle=":", label=label)
    return figure


PARTS = {make.__name__: make for make in (table, ising, entropy)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"nothing is named {min(unknown)}; there are {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        if made := PARTS[part]():
            save(made, part)
