"""One module's colorings inside a set of colors: their number, marginals and samples."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kempe.arguments import root_key
from kempe.methods.base import Sampler
from kempe.model.problem import Problem
from kempe.model.results import Count
from kempe.reductions.color_sets import Kinds, Transitions
from kempe.reductions.parts import DistinctParts, as_bits, part_work
from kempe.runtime import Runtime
from kempe.typing import Array

_CELLS_AT_ONCE = 2**20


class Module:
    """`allowed` has the whole graph's lists, with the colors in the order of their classes."""

    def __init__(self, vertices: Array, allowed: Array, kinds: Kinds, layer: Transitions) -> None:
        self.vertices, self.size, self.allowed = vertices, vertices.size, allowed[vertices]
        self.kinds, self.layer = kinds, layer
        # The part for each kind that needs one, or None if there is no edge inside.
        self.parts: dict[int, int] | None = None

    def _choices(self) -> Array:
        """For each kind of set, how many of its colors each vertex has."""
        return self.kinds.examples.astype(np.int64) @ self.allowed.T

    def add_parts(self, problem: Problem, parts: DistinctParts, task: str, limit: float) -> float:
        """Add the part for each kind of set that it needs, and return the work of planning them."""
        sets, before, inner = self.kinds.examples, len(parts), problem.restricted(self.vertices)
        offered = np.isin(range(len(sets)), self.layer.kinds)
        needed = sets.sum(axis=1) <= self.size if self.layer.barred else offered
        needed = np.flatnonzero(needed & self._choices().all(axis=1)).tolist()
        each, self.parts = part_work(inner.graph, task), {}
        if len(needed) * each / 10 > limit / 4:
            return math.inf
        for kind in needed:
            part = replace(inner, palette=range(sets[kind].sum()))
            self.parts[kind] = parts.place_of(part.with_lists(as_bits(self.allowed[:, sets[kind]])))
        return each * (len(parts) - before + len(needed) / 10)

    def tables(self, counts: Sequence[Count]) -> tuple[Array, Array]:
        """For each kind: the colorings inside a set, and those that a move to it stands for."""
        inside = np.zeros(self.kinds.count, object)
        if self.parts is None:
            for kind, choices in enumerate(self._choices()):
                powers = enumerate(np.bincount(choices).tolist())
                inside[kind] = math.prod(base**power for base, power in powers)
        else:
            inside[list(self.parts)] = [int(counts[part]) for part in self.parts.values()]
        return inside, self.kinds.onto(inside) if self.layer.barred else inside

    def mixture(self, shares: Array, marginals: Sequence[Array]) -> Array:
        """The marginals of a mixture over the kinds of set, whose weights are `shares`."""
        sets = self.kinds.examples
        if self.parts is None:
            return self.allowed * ((shares / np.maximum(self._choices().T, 1)) @ sets)
        array = np.zeros(self.allowed.shape)
        for kind in np.flatnonzero(shares).tolist():
            array[:, sets[kind]] += shares[kind] * marginals[self.parts[kind]]
        return array

    def draw(
        self,
        kind: int,
        samplers: Sequence[Sampler],
        trials: float,
        rows: int,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> Array:
        """Colorings as indices into a set of this kind. One in `trials` draws is kept.

        If the module has waiting neighbors, those that do not use the whole set are rejected.
        """
        kept, missing, allowed = [], rows, self.allowed[:, self.kinds.examples[kind]]
        choices, sizes = np.argsort(~allowed, axis=1, kind="stable"), allowed.sum(axis=1)
        while missing > 0:
            draws = math.ceil(min(missing * trials, _CELLS_AT_ONCE / self.size))
            if self.parts:
                drawn = samplers[self.parts[kind]].draw(root_key(rng), draws, runtime)
            else:
                drawn = choices[np.arange(self.size), rng.integers(sizes, size=(draws, self.size))]
                runtime.advance(15.0 * drawn.size)
            if self.layer.barred:
                used = np.bitwise_or.reduce(np.int64(1) << drawn.astype(np.int64), axis=1)
                drawn = drawn[np.bitwise_count(used) == allowed.shape[1]]
            kept.append(drawn.astype(np.uint8))
            missing -= len(drawn)
        return np.concatenate(kept)[:rows]
