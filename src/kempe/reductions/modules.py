"""Modular decomposition: a module affects the rest only through the set of colors that it uses.

A module is a set of vertices that all have the same neighbors outside it. A part is a module with
its lists cut to one set of colors, and a module with no edge inside needs no part. `color_sets` has
the dynamic program that gives disjoint sets to adjacent modules. A set's *kind* is how many colors
it has from each class of interchangeable ones.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from kempe.errors import NoColoringError, NotApplicableError, TooExpensiveError
from kempe.methods.base import FunctionSampler, Job, Sampler
from kempe.methods.categorical import Categoricals
from kempe.model.problem import LISTS, Problem
from kempe.model.renaming import averaged_within
from kempe.model.results import Count, Guarantee
from kempe.reductions import color_sets
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.color_sets import Kinds, Transitions, completions, logarithms, sums_by
from kempe.reductions.module_colorings import Module
from kempe.reductions.parts import DistinctParts, groups_of
from kempe.runtime import Runtime, costs
from kempe.structure.modules import find_modules, looks_modular
from kempe.typing import Array

NAME = "modules"
_LEAST_MEAN_SIZE = 2
_MOST_CELLS = 2**25
_LEAST_SEARCH = 3e6
# Marginals are sums of terms of both signs, and lose this factor of float64's precision at most.
_MOST_CANCELLING = 1e5


class ByColorSets(Split):
    """A split that sums over the set of colors that each module uses.

    `labels` has each vertex's module, and `layers` each module's choices of a set.
    """

    weighs = True
    require = "exact"

    def __init__(
        self, problem: Problem, labels: Array, kinds: Kinds, layers: Sequence[Transitions], job: Job
    ) -> None:
        super().__init__(problem)
        self.kinds, self.layers, self.job = kinds, layers, job
        self.summary = f"share out the colors among {len(layers):,} modules"
        self.reason = f"summed over the sets of colors that {len(layers):,} modules use"
        self.row_work = 40.0 * problem.n + 100.0 * problem.q * len(layers)
        # The colors in the order of their classes.
        self.colors = np.argsort(problem.color_classes, kind="stable").astype(self.dtype)
        members, allowed = groups_of(labels), problem.allowed()[:, self.colors]
        self.modules = [Module(members[each.module], allowed, kinds, each) for each in layers]

    def count(self, counts: Sequence[Count]) -> Count:
        weights = [module.tables(counts)[1] for module in self.modules]
        if total := deque(completions(self.layers, weights), 1)[0][0]:
            return Count.exactly(math.log(total), total.__int__, NAME, self.reason)
        return Count.zero(NAME, color_sets.TOO_FEW_COLORS)

    def _forward(self, weights: Sequence[Array]) -> Iterator[tuple[Array, Array, int]]:
        """Run the forward–backward algorithm over the modules' choices of color sets.

        `weights[i][kind]` counts module i's colorings for one set of that kind. For each module,
        yield the probability of each transition given its source state, the derivative of Z by each
        of the module's weights, and Z, the number of colorings of the whole graph.
        """
        later, earlier = list(completions(self.layers, weights)), np.ones(1, object)
        if not (total := later[-1][0]):
            raise NoColoringError(color_sets.TOO_FEW_COLORS)
        for layer, weight in zip(self.layers, weights, strict=True):
            before, after, reaching = later.pop(), later[-1], earlier[layer.sources] * layer.ways
            logs = logarithms(weight)[layer.kinds] + logarithms(after)[layer.targets]
            chances = layer.ways * np.exp(logs - logarithms(np.maximum(before, 1))[layer.sources])
            yield chances, sums_by(layer.kinds, reaching * after[layer.targets], weight.size), total
            earlier = sums_by(layer.targets, reaching * weight[layer.kinds], after.size)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        tables = [module.tables(counts) for module in self.modules]
        forward, steps, row_work = self._forward([each[1] for each in tables]), [], self.row_work
        for module, (inside, weight) in zip(self.modules, tables, strict=True):
            (chances, cofactors, total), layer, trials = next(forward), module.layer, {}
            for kind in np.flatnonzero(cofactors * weight).tolist():
                work = samplers[module.parts[kind]].row_work if module.parts else 0.0
                row_work += cofactors[kind] * inside[kind] / total * (work + 15.0 * module.size)
                trials[kind] = inside[kind] / weight[kind]
            starts = np.searchsorted(layer.sources, np.arange(layer.states + 1))
            steps.append((Categoricals(starts, chances), trials))
        if self.job.size * row_work > self.job.limit:
            raise TooExpensiveError("too few of a module's colorings use all of its colors")
        guarantee = Guarantee("exact", 0.0, f"drawn from exact counts, {self.reason}")
        return FunctionSampler(partial(self._draw, steps, samplers), row_work, guarantee)

    def _draw(
        self,
        steps: Sequence[tuple[Categoricals, dict[int, float]]],
        samplers: Sequence[Sampler],
        key: np.uint64,
        rows: int,
        runtime: Runtime,
    ) -> Array:
        """Draw a (rows, n) array of colorings, one module of the decomposition at a time.

        Each module draws its set of colors, and then a coloring with that set. Its entry in `steps`
        has the law of its set in each state, and the expected rejection trials by kind of set.
        """
        rng, array = np.random.default_rng(key), np.empty((rows, self.n), self.dtype)
        words, names = np.tile(self.kinds.first_state, (rows, 1)), np.tile(self.colors, (rows, 1))
        states = np.zeros(rows, np.int64)
        for module, (table, trials) in zip(self.modules, steps, strict=True):
            # A move takes the first of equal colors, so those are put in random order.
            order = np.lexsort((rng.random((rows, self.q)), words))
            words, names = np.take_along_axis(words, order, 1), np.take_along_axis(names, order, 1)
            layer, moves = module.layer, table.draw(states, rng)
            sets, kinds, states = layer.sets[moves], layer.kinds[moves], layer.targets[moves]
            for kind in np.unique(kinds).tolist():
                chosen = np.flatnonzero(kinds == kind)
                taken = names[chosen][sets[chosen]].reshape(chosen.size, -1)
                places = module.draw(kind, samplers, trials[kind], chosen.size, rng, runtime)
                array[np.ix_(chosen, module.vertices)] = np.take_along_axis(taken, places, 1)
            words = color_sets.next_states(words, sets, layer.own, layer.barred)
        return array

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        tables = [module.tables(counts) for module in self.modules]
        forward, array = self._forward([each[1] for each in tables]), np.empty((self.n, self.q))
        for module, (inside, _) in zip(self.modules, tables, strict=True):
            _, cofactors, total = next(forward)
            if module.layer.barred:
                cofactors = self.kinds.onto(cofactors, transposed=True)
            shares = (cofactors * inside / total).astype(float)
            if np.abs(shares).sum() > _MOST_CANCELLING:
                raise NotApplicableError("its sums would lose too many digits")
            array[np.ix_(module.vertices, self.colors)] = module.mixture(shares, marginals)
        return averaged_within(self.problem.color_classes, array).clip(0, 1)


def _summing_work(
    problem: Problem, kinds: Kinds, layers: Sequence[Transitions], task: str
) -> float:
    words = 1 + problem.n * math.log2(problem.q) / 30
    product = 150 + 2 * words * min(words / len(layers), 400)
    moves = sum(layer.ways.size for layer in layers) * (1 if task == "count" else 5)
    tables = kinds.count * len(layers) * (4000 + sum(kinds.shape) * (50 + words / len(layers)))
    return 1e5 * len(layers) + moves * product + tables + 2 * kinds.count * problem.n * problem.q


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    seeking = costs.SEEKING_MODULES_ITEM * (problem.n + problem.graph.m)
    if problem.q > color_sets.MAX_COLORS or job.limit < seeking or not looks_modular(problem):
        return None
    if not (found := find_modules(problem)) or problem.n < _LEAST_MEAN_SIZE * found.quotient.n:
        return None
    kinds = Kinds(np.bincount(problem.color_classes).tolist())
    if kinds.count * max(problem.n, problem.q) > _MOST_CELLS:
        return None
    sizes, limit = np.bincount(found.labels).tolist(), max(job.limit / 10, _LEAST_SEARCH)
    if not (layers := color_sets.make_layers(found.quotient, sizes, kinds, limit)):
        return None
    split, parts = ByColorSets(problem, found.labels, kinds, layers, job), DistinctParts()
    split.parts, split.work = parts, _summing_work(problem, kinds, layers, task)
    for module in split.modules:
        if split.work <= job.limit and not found.independent[module.layer.module]:
            split.work += module.add_parts(problem, parts, task, job.limit)
    return split if split.work <= job.limit else None


REDUCTION = Reduction(NAME, When.IF_CHEAPER, _split, LISTS)
