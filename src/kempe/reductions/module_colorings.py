"""The colorings of one module within a set of colors: their number, marginals and samples.

A module is a set of vertices that all have the same neighbors outside it. A color set's *kind* is
an integer that encodes how many colors it has from each class of interchangeable ones.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kempe.arguments import root_key
from kempe.methods.base import Sampler
from kempe.model.lists import as_bits
from kempe.model.problem import Problem
from kempe.model.results import Count
from kempe.reductions.color_sets import Kinds, Transitions
from kempe.reductions.parts import DistinctParts, part_work
from kempe.runtime import Runtime
from kempe.typing import Array

_CELLS_AT_ONCE = 2**20


class Module:
    """A set of vertices with the same outside neighbors, and its colorings within a color set.

    `allowed` has the whole graph's lists as (n, q) booleans, with the colors sorted by class.
    `kinds` numbers the color sets up to renaming, and `layer` has the sets that it may take.
    """

    def __init__(self, vertices: Array, allowed: Array, kinds: Kinds, layer: Transitions) -> None:
        self.vertices, self.size, self.allowed = vertices, vertices.size, allowed[vertices]
        self.kinds, self.layer = kinds, layer
        # The part for each kind that needs one, or None if there is no edge inside.
        self.parts: dict[int, int] | None = None

    def _choices(self) -> Array:
        """An array whose entry [k, v] counts vertex v's allowed colors in a color set of kind k."""
        return self.kinds.examples.astype(np.int64) @ self.allowed.T

    def add_parts(self, problem: Problem, parts: DistinctParts, task: str, limit: float) -> float:
        """Add to `parts` this module's subproblem for each kind of color set that it may need.

        A subproblem is the induced subgraph, with its lists cut to that set. Return the estimated
        nanoseconds of planning them, or infinity if making them would exceed a quarter of `limit`.
        """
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
        """Count this module's colorings for each kind of color set, in two arrays of integers.

        The first counts colorings that use no color outside the set. The second counts those that
        use all of it, or repeats the first if no neighbor takes its colors later. `counts` has the
        counts of the subproblems from `add_parts`.
        """
        inside = np.zeros(self.kinds.count, object)
        if self.parts is None:
            for kind, choices in enumerate(self._choices()):
                powers = enumerate(np.bincount(choices).tolist())
                inside[kind] = math.prod(base**power for base, power in powers)
        else:
            inside[list(self.parts)] = [int(counts[part]) for part in self.parts.values()]
        return inside, self.kinds.onto(inside) if self.layer.barred else inside

    def mixture(self, shares: Array, marginals: Sequence[Array]) -> Array:
        """The weighted sum of this module's marginals within each kind of color set, (size, q).

        `shares` has a weight for each kind, which may be negative. `marginals` has those of the
        subproblems from `add_parts`.
        """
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
        """Draw `rows` uniform colorings of these vertices that use only a given set of colors.

        `kind` names that set up to renaming, and the result holds indices into it. If a neighboring
        module must later avoid the set, draws that do not use all of it are rejected.
        `trials` is the expected number of draws for each one kept. `samplers` are those
        of the subproblems from `add_parts`.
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
