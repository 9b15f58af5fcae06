"""Modular decomposition: a module affects the rest only through the set of colors that it uses.

A part is a module with its lists cut to one set. A module with no edge inside needs no part.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from kempe.errors import NotApplicableError, TooExpensiveError
from kempe.methods.base import Job, Sampler
from kempe.model.graph import Graph
from kempe.model.problem import LISTS, Problem
from kempe.model.renaming import averaged_within
from kempe.model.results import Count, Guarantee
from kempe.reductions import color_sets
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.color_sets import Kinds, Layer, completions, logarithms, sums_by
from kempe.reductions.module_sampling import LayerSampler, ModuleSampler
from kempe.reductions.parts import DistinctParts, groups_of, part_work
from kempe.runtime import Runtime, costs
from kempe.structure.modules import Modules, find_modules, looks_modular
from kempe.typing import Array

NAME = "modules"
_LEAST_MEAN_SIZE = 2
_MOST_CELLS = 2**25
_SMALL_LAYERS_WORK = 3e6
# Marginals are sums of terms of both signs, and lose this factor of float64's precision at most.
_MOST_CANCELLING = 1e5


class _Module:
    """One module's colorings inside a set of each kind. Its colors are in the order of classes."""

    def __init__(self, vertices: Array, allowed: Array, kinds: Kinds) -> None:
        self.vertices, self.allowed, self.kinds = vertices, allowed, kinds
        # The part for each kind that needs one, or None if there is no edge inside.
        self.parts: dict[int, int] | None = None

    def choices(self) -> Array:
        """For each kind of color set (see `color_sets`), how many of its colors each vertex has."""
        return self.kinds.examples.astype(np.int64) @ self.allowed.T

    def inside(self, counts: Sequence[Count]) -> Array:
        table = np.zeros(self.kinds.count, object)
        if self.parts is None:
            for kind, choices in enumerate(self.choices()):
                powers = enumerate(np.bincount(choices).tolist())
                table[kind] = math.prod(base**power for base, power in powers)
        else:
            for kind, part in self.parts.items():
                table[kind] = int(counts[part])
        return table

    def mixed(self, shares: Array, marginals: Sequence[Array]) -> Array:
        """The module's marginals: a mixture over the kinds of color set, weighted by `shares`."""
        sets = self.kinds.examples
        if self.parts is None:
            return self.allowed * ((shares / np.maximum(self.choices().T, 1)) @ sets)
        array = np.zeros(self.allowed.shape)
        for kind in np.flatnonzero(shares).tolist():
            array[:, sets[kind]] += shares[kind] * marginals[self.parts[kind]]
        return array


class ByColorSets(Split):
    weighs = True
    require = "exact"

    def __init__(self, problem: Problem, kinds: Kinds, layers: Sequence[Layer], job: Job) -> None:
        self.problem, self.kinds, self.layers, self.job = problem, kinds, layers, job
        self.summary = f"share out the colors among {len(layers):,} modules"
        self.reason = f"summed over the sets of colors that {len(layers):,} modules use"
        self.colors = np.argsort(problem.color_classes, kind="stable")
        self.row_work = 40.0 * problem.n + 100.0 * problem.q * len(layers)
        self.modules: list[_Module] = []

    def _tables(self, counts: Sequence[Count]) -> tuple[list[Array], list[Array]]:
        """For each layer and kind: the colorings inside a set, and those that a move stands for."""
        inside = [module.inside(counts) for module in self.modules]
        pairs = zip(self.layers, inside, strict=True)
        return inside, [self.kinds.onto(table) if layer.barred else table for layer, table in pairs]

    def count(self, counts: Sequence[Count]) -> Count:
        total = deque(completions(self.layers, self._tables(counts)[1]), 1)[0][0]
        if not total:
            return Count.zero(NAME, str(color_sets.no_sets()))
        return Count.exactly(math.log(total), total.__int__, NAME, self.reason)

    def _shares(self, weights: Sequence[Array]) -> Iterator[tuple[Array, Array, int]]:
        """For each layer: the completions after it, each kind's cofactor in Z, and Z."""
        later = list(completions(self.layers, weights))
        if not (total := later.pop()[0]):
            raise color_sets.no_sets()
        earlier = np.ones(1, object)
        for layer, weight in zip(self.layers, weights, strict=True):
            after, reaching = later.pop(), earlier[layer.sources] * layer.ways
            yield after, sums_by(layer.kinds, reaching * after[layer.targets], weight.size), total
            earlier = sums_by(layer.targets, reaching * weight[layer.kinds], after.size)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        (inside, weights), steps, row_work = self._tables(counts), [], self.row_work
        for number, (after, cofactors, total) in enumerate(self._shares(weights)):
            module, layer, weight = self.modules[number], self.layers[number], weights[number]
            logs = np.log(layer.ways) + logarithms(weight)[layer.kinds]
            logs += logarithms(after)[layer.targets]
            occurring = np.flatnonzero(cofactors * weight).tolist()
            trials = {kind: inside[number][kind] / weight[kind] for kind in occurring}
            inner = {kind: samplers[module.parts[kind]] for kind in occurring if module.parts}
            for kind in occurring:
                work = inner[kind].row_work if inner else 0.0
                draws = cofactors[kind] * inside[number][kind] / total
                row_work += draws * (work + 15.0 * module.vertices.size)
            steps.append(
                LayerSampler.of(layer, logs, module.vertices, module.allowed, trials, inner)
            )
        if self.job.size * row_work > self.job.limit:
            raise TooExpensiveError("too few of a module's colorings use all of its colors")
        guarantee = Guarantee("exact", 0.0, f"drawn from exact counts, {self.reason}")
        colors = self.colors.astype(self.problem.dtype)
        return ModuleSampler(steps, self.kinds, colors, self.problem.n, row_work, guarantee)

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        (inside, weights), array = self._tables(counts), np.empty((self.problem.n, self.problem.q))
        for number, (_, cofactors, total) in enumerate(self._shares(weights)):
            if self.layers[number].barred:
                cofactors = self.kinds.onto(cofactors, transposed=True)
            module, shares = (
                self.modules[number],
                (cofactors * inside[number] / total).astype(float),
            )
            if np.abs(shares).sum() > _MOST_CANCELLING:
                raise NotApplicableError("its sums would lose too many digits")
            array[np.ix_(module.vertices, self.colors)] = module.mixed(shares, marginals)
        return averaged_within(self.problem.color_classes, array).clip(0, 1)


def _layers(found: Modules, kinds: Kinds, limit: float) -> list[Layer]:
    sizes = tuple(np.minimum(np.bincount(found.labels), kinds.classes.size).tolist())
    if found.quotient.n <= 8:
        edges = tuple(map(tuple, found.quotient.edges.tolist()))
        if layers := _small_layers(edges, sizes, kinds.shape):
            return layers
    return color_sets.make_layers(found.quotient, sizes, kinds, limit)


@lru_cache(maxsize=64)
def _small_layers(
    edges: tuple[tuple[int, int], ...], sizes: tuple[int, ...], shape: tuple[int, ...]
) -> list[Layer]:
    """Cached layers for a small quotient graph, shared by parts that differ only in their lists."""
    kinds = Kinds([size - 1 for size in shape])
    return color_sets.make_layers(Graph(len(sizes), edges), sizes, kinds, _SMALL_LAYERS_WORK)


def _summing_work(problem: Problem, kinds: Kinds, layers: Sequence[Layer], task: str) -> float:
    words = 1 + problem.n * math.log2(problem.q) / 30
    product = 150 + 2 * words * min(words / len(layers), 400)
    moves = sum(layer.ways.size for layer in layers) * (1 if task == "count" else 5)
    tables = kinds.count * len(layers) * (4000 + sum(kinds.shape) * (50 + words / len(layers)))
    return 1e5 * len(layers) + moves * product + tables + 2 * kinds.count * problem.n * problem.q


def _cut_to(module: Problem, allowed: Array) -> Problem:
    """The module with only the colors that are the columns of `allowed`."""
    lists = (allowed << np.arange(allowed.shape[1])).sum(axis=1, keepdims=True).astype(np.uint64)
    return replace(module, palette=range(allowed.shape[1])).with_lists(lists)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    if problem.q > color_sets.MAX_COLORS or job.limit < costs.SEEKING_MODULES_ITEM * (
        problem.n + problem.graph.m
    ):
        return None
    found = find_modules(problem) if looks_modular(problem) else None
    if not found or problem.n < _LEAST_MEAN_SIZE * found.quotient.n:
        return None
    kinds = Kinds(np.bincount(problem.color_classes).tolist())
    if kinds.count * max(problem.n, problem.q) > _MOST_CELLS:
        return None
    if not (layers := _layers(found, kinds, job.limit / 10)):
        return None
    split, parts = ByColorSets(problem, kinds, layers, job), DistinctParts()
    split.parts, split.work = parts, _summing_work(problem, kinds, layers, task)
    members = groups_of(found.labels)
    for layer in layers:
        vertices = members[layer.module]
        module = _Module(vertices, problem.allowed(vertices)[:, split.colors], kinds)
        split.modules.append(module)
        if not found.independent[layer.module]:
            split.work += _add_parts(module, problem.restricted(vertices), layer, parts, task, job)
        if split.work > job.limit:
            return None
    return split


def _add_parts(
    module: _Module, inner: Problem, layer: Layer, parts: DistinctParts, task: str, job: Job
) -> float:
    """Add the module's part for each kind of set that it needs, and return their overhead."""
    sets, before = module.kinds.examples, len(parts)
    needed = sets.sum(axis=1) <= inner.n if layer.barred else np.isin(range(len(sets)), layer.kinds)
    needed = np.flatnonzero(needed & module.choices().all(axis=1)).tolist()
    each = part_work(inner.graph, task)
    if len(needed) * each / 10 > job.limit / 4:
        return math.inf
    cut = ((kind, _cut_to(inner, module.allowed[:, sets[kind]])) for kind in needed)
    module.parts = {kind: parts.place_of(part) for kind, part in cut}
    return each * (len(parts) - before + len(needed) / 10)


REDUCTION = Reduction(NAME, When.IF_CHEAPER, _split, LISTS)
