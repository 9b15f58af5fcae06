"""Regenerate the figures of docs/mixing.md: all of them, or those named on the command line."""

import io
import sys
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, NullFormatter, StrMethodFormatter
from PIL import Image

from kempe import generators, theory

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "figures"
COLORS = "#0072B2", "#D55E00", "#009E73", "#555555"


def measure(graph, q, most=2048, **options):
    """Lengthen the run until it is many times the slowest time in it, or has `most` sweeps."""
    sweeps = min(128, most)
    while True:
        found = theory.measure_mixing(graph, q, sweeps=sweeps, exact=False, seed=1, **options)
        if sweeps >= most or max(40 * found.slowest_time, found.sweeps_to_forget) <= sweeps:
            return found
        sweeps = min(4 * sweeps, most)


def panels(title, xlabel, *headings, xscale="linear"):
    figure = Figure((8.6 if len(headings) > 1 else 6.4, 3.9), dpi=100, layout="constrained")
    figure.suptitle(title)
    row = figure.subplots(1, len(headings), squeeze=False)[0]
    for axes, heading in zip(row, headings, strict=True):
        axes.set(xlabel=xlabel, ylabel="sweeps", xscale=xscale, yscale="log")
        axes.set_title(heading, fontsize="medium")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, *row


def draw(axes, x, y, series, label, style="o-"):
    """Plot a series. A time that the run did not see end is a triangle on the top edge."""
    x, y, color = np.array(x), np.array(y, float), COLORS[series]
    print(f"  {label}: {dict(zip(x.tolist(), y.round(1).tolist(), strict=True))}")
    axes.plot(x, np.where(np.isinf(y), np.nan, y), style, color=color, label=label, markersize=4)
    if np.isinf(y).any():
        top = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        axes.plot(x[np.isinf(y)], [1 - 0.03 * series] * np.isinf(y).sum(), "^", color=color, **top)


def by_colors():
    figure, typical, slowest = panels(
        "Heat-bath dynamics on G(2000, d/n)",
        "q / d",
        "Until the overlap with the start is 0.01",
        "Autocorrelation time of the slowest vertex",
    )
    palettes = {5: [4, 5, 6, 7, 8, 10], 10: [5, 6, 7, 8, 9, 10, 12, 15, 20]}
    palettes[20] = [8, 9, 10, 11, 12, 14, 16, 20, 24, 30, 40]
    for series, (d, sizes) in enumerate(palettes.items()):
        graph, ratios = generators.gnp(2000, d, seed=1), np.divide(sizes, d)
        runs = [measure(graph, q, 1024, chains=48, coupling=False) for q in sizes]
        draw(typical, ratios, [run.sweeps_to_forget for run in runs], series, f"d = {d}")
        draw(slowest, ratios, [run.slowest_time for run in runs], series, f"d = {d}")
    for axes in (typical, slowest):
        axes.axvline(1, color="gray", linestyle=":")
        axes.set_ylim(0.8, 2000)
    return figure


def by_size():
    figure, mixing, coupling = panels(
        "Heat-bath dynamics on G(n, 10/n)",
        "vertices n",
        "Estimated mixing time, and overlap time (dotted)",
        "Until two coupled chains agree everywhere",
        xscale="log",
    )
    sizes = [100, 1000, 10**4, 10**5, 10**6]
    graphs = [generators.gnp(n, 10, seed=1) for n in sizes]
    for series, q in enumerate([11, 15]):
        runs = [measure(graph, q, 128, coupling=False) for graph in graphs]
        draw(mixing, sizes, [run.sweeps_to_mix for run in runs], series, f"q = {q}")
        draw(mixing, sizes, [run.sweeps_to_forget for run in runs], series, None, ":")
    for series, q in enumerate([20, 30], 2):
        runs = [measure(graph, q, 64, chains=16 if graph.n < 10**5 else 4) for graph in graphs]
        draw(coupling, sizes, [run.coupling_time for run in runs], series, f"q = {q}")
    for axes in (mixing, coupling):
        axes.set_yscale("linear")
        axes.set_ylim(bottom=0)
    return figure


def partial_k_trees():
    figure, slowest, coupling = panels(
        "Heat-bath dynamics on partial k-trees, each list the first degree + 2 colors",
        "vertices n",
        "Autocorrelation time of the slowest vertex",
        "Until two coupled chains agree everywhere",
        xscale="log",
    )
    sizes = [10, 30, 100, 300, 1000, 3000]
    for series, k in enumerate([1, 2, 4]):
        runs = []
        for n in sizes:
            graph = generators.partial_k_tree(n, k, seed=1)
            lists = {v: range(degree + 2) for v, degree in enumerate(graph.degrees.tolist())}
            options = {"lists": lists, "scan": "random", "chains": 16}
            runs.append(measure(graph, graph.max_degree + 2, 512, **options))
        draw(slowest, sizes, [run.slowest_time for run in runs], series, f"k = {k}")
        draw(coupling, sizes, [run.coupling_time for run in runs], series, f"k = {k}")
    for axes in (slowest, coupling):
        axes.set_yscale("linear")
        axes.set_ylim(0, 1.5 * axes.dataLim.ymax)
    return figure


def chordal():
    figure, slowest, coupling = panels(
        "Random chordal graphs with ω = 4",
        "colors q",
        "Autocorrelation time of the slowest of 300 vertices",
        "Mean coupling time of the Kempe chain at q = 4",
    )
    graph, palettes = generators.chordal(300, 3, seed=1), [4, 6, 8, 9, 10, 12, 14, 16, 20, 24]
    for series, (dynamics, name) in enumerate([("kempe", "Kempe"), ("heat-bath", "heat-bath")]):
        options = {"dynamics": dynamics, "scan": "random", "chains": 16, "coupling": False}
        runs = [measure(graph, q, 1024, **options) for q in palettes]
        draw(slowest, palettes, [run.slowest_time for run in runs], series, name)
    slowest.set_ylim(1, 1000)
    sizes = np.array([30, 100, 300, 1000, 3000, 10_000])
    runs = [theory.kempe_coupling_times(generators.chordal(n, 3, seed=1), 4, seed=1) for n in sizes]
    draw(
        coupling, sizes, [run.paper_bound for run in runs] / sizes, 3, "the paper's ωn² steps", "--"
    )
    draw(coupling, sizes, [run.mean.value for run in runs] / sizes, 0, "measured")
    coupling.set(xlabel="vertices n", xscale="log", ylim=(1, None))
    return figure


def star():
    figure, axes = panels("The star with 4 colors", "leaves", "Relaxation time")
    few, many = range(2, 10), range(6, 21, 2)
    for series, (dynamics, name) in enumerate([("kempe", "Kempe"), ("heat-bath", "heat-bath")]):
        exact = [theory.relaxation_time(generators.star(k), 4, dynamics=dynamics) for k in few]
        draw(axes, few, np.divide(exact, np.add(few, 1)), series, f"{name}, exact", "-")
        options = {"dynamics": dynamics, "scan": "random", "chains": 128, "coupling": False}
        runs = [measure(generators.star(k), 4, 32_768, **options) for k in many]
        # Correlations e^(−lag/T) have the integrated time coth(1/2T).
        times = [run.slowest_time for run in runs]
        times = 0.5 / np.arctanh(np.reciprocal(times))
        draw(axes, many, times, series, f"{name}, measured", "o")
    axes.xaxis.set_major_locator(MultipleLocator(2))
    return figure


def save(figure, name):
    for axes in figure.axes:
        if any(line.get_marker() == "^" for line in axes.lines):
            axes.plot([], [], "^", color="gray", label="too slow to measure")
        axes.legend(frameon=False)
    # A line plot needs few colors, and a palette image is much smaller.
    figure.savefig(buffer := io.BytesIO(), format="png")
    FOLDER.mkdir(exist_ok=True)
    Image.open(buffer).convert("RGB").quantize(128).save(FOLDER / f"{name}.png", optimize=True)


FIGURES = {make.__name__: make for make in (by_colors, by_size, partial_k_trees, chordal, star)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - FIGURES.keys():
        sys.exit(f"no figure is named {min(unknown)}; there are {', '.join(FIGURES)}")
    for name in sys.argv[1:] or FIGURES:
        start = time.process_time()
        save(FIGURES[name](), name)
        print(f"{name}.png: {time.process_time() - start:.0f} CPU seconds", flush=True)
