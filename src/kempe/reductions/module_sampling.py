"""Sampling by modules: draw each one's set of colors, then by rejection a coloring onto it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kempe.methods.base import Sampler
from kempe.model.results import Guarantee
from kempe.reductions.color_sets import Kinds, Layer, first_state
from kempe.runtime import Runtime
from kempe.typing import Array

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class LayerSampler:
    """Samples one module's color set and coloring. Its colors are sorted by class."""

    layer: Layer
    # Each state's moves end before `ends`, and `chances` is their running total within a state.
    ends: Array
    chances: Array
    vertices: Array
    allowed: Array
    # For each kind of set: the draws inside it for each that is kept, and their sampler. A module
    # with no edge inside has no samplers.
    trials: Mapping[int, float]
    samplers: Mapping[int, Sampler]

    @classmethod
    def of(
        cls,
        layer: Layer,
        logs: Array,
        vertices: Array,
        allowed: Array,
        trials: Mapping[int, float],
        samplers: Mapping[int, Sampler],
    ) -> "LayerSampler":
        """`logs` has the logarithm of the number of colorings that go on from each move."""
        possible = np.isfinite(logs)
        moves = ("sources", "targets", "sets", "kinds", "ways")
        layer = layer._replace(**{name: getattr(layer, name)[possible] for name in moves})
        sources, logs, most = layer.sources, logs[possible], np.full(layer.states, -np.inf)
        np.maximum.at(most, sources, logs)
        chances = np.exp(logs - most[sources])
        chances /= np.bincount(sources, chances)[sources]
        # Summing by doubling strides keeps one state's rounding out of the next.
        stride = 1
        while (same := sources[stride:] == sources[:-stride]).any():
            chances[stride:] += chances[:-stride] * same
            stride *= 2
        ends = np.bincount(sources, minlength=layer.states).cumsum()
        return cls(layer, ends, chances, vertices, allowed, trials, samplers)

    def moves(self, states: Array, rng: np.random.Generator) -> Array:
        """A move from each state, by bisection."""
        low, high = np.where(states, self.ends[states - 1], 0), self.ends[states] - 1
        goals = rng.random(states.size)
        while (open_ := low < high).any():
            middle = (low + high) // 2
            later = open_ & (self.chances[middle] <= goals)
            low, high = np.where(later, middle + 1, low), np.where(later, high, middle)
        return low

    def colorings(
        self, kind: int, colors: Array, rows: int, rng: np.random.Generator, runtime: Runtime
    ) -> Array:
        """Draw the module's colorings, as indices into `colors`.

        If the layer requires it, those that do not use every color of the set are rejected.
        """
        kept, missing, allowed = [], rows, self.allowed[:, colors]
        choices, sizes = np.argsort(~allowed, axis=1, kind="stable"), allowed.sum(axis=1)
        while missing > 0:
            draws = math.ceil(min(missing * self.trials[kind], _CELLS_AT_ONCE / sizes.size))
            if self.samplers:
                key = np.uint64(rng.bit_generator.random_raw())
                drawn = self.samplers[kind].draw(key, draws, runtime)
            else:
                drawn = choices[
                    np.arange(sizes.size), rng.integers(sizes, size=(draws, sizes.size))
                ]
                runtime.advance(15.0 * drawn.size)
            if self.layer.barred:
                used = np.bitwise_or.reduce(np.int64(1) << drawn.astype(np.int64), axis=1)
                drawn = drawn[np.bitwise_count(used) == allowed.shape[1]]
            kept.append(drawn.astype(np.uint8))
            missing -= len(drawn)
        return np.concatenate(kept)[:rows]


@dataclass(frozen=True)
class ModuleSampler:
    steps: Sequence[LayerSampler]
    kinds: Kinds
    # The problem's colors in the order of their classes.
    colors: Array
    n: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng, array = np.random.default_rng(key), np.empty((rows, self.n), self.colors.dtype)
        words, names = np.tile(first_state(self.kinds), (rows, 1)), np.tile(self.colors, (rows, 1))
        states = np.zeros(rows, np.int64)
        for step in self.steps:
            # A move takes the first of equal colors, so those are put in random order.
            order = np.lexsort((rng.random(words.shape), words))
            words, names = np.take_along_axis(words, order, 1), np.take_along_axis(names, order, 1)
            layer, moves = step.layer, step.moves(states, rng)
            sets, kinds = layer.sets[moves], layer.kinds[moves]
            for kind in np.unique(kinds).tolist():
                chosen = np.flatnonzero(kinds == kind)
                taken = names[chosen][sets[chosen]].reshape(chosen.size, -1)
                places = step.colorings(kind, self.kinds.examples[kind], chosen.size, rng, runtime)
                array[np.ix_(chosen, step.vertices)] = np.take_along_axis(taken, places, 1)
            words, states = layer.after(words, sets), layer.targets[moves]
        return array
