"""The switching sampler as sequential Monte Carlo, with resampling and Kempe moves.

With one particle, a run is ordinary sequential importance sampling.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import draw_from_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import prefetch
from kempe.kernels.methods.bonds import ChainScratch
from kempe.kernels.methods.switching import (
    MOVES,
    ROUNDING,
    RunRecipe,
    add_edges,
    draw_color,
    kempe_move,
    weigh_vertex,
)
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array

# So few edges between two rescalings cannot take a squared weight out of float64's range.
_EDGES_AT_ONCE = 16
_SMALLEST_TOTAL, _LARGEST_TOTAL = 1e-30, 1e30
# Up to this many vertices, the graph so far stays in the cache and needs no prefetching.
_LARGEST_CACHED = 20_000
# Resample when the effective sample size falls below this share of the particles.
_LEAST_SHARE = 0.5
_ZERO = np.int64(0)


class Particles(NamedTuple):
    """The particles of the run in progress, and their scratch space."""

    colors: Array  # (particles, n)
    weights: Array
    free: Array  # (particles, words of a list)
    chances: Array  # (particles, q) with soft edges or weights, and else (particles, 0)
    offspring: Array
    scratch: ChainScratch


class RunResults(NamedTuple):
    """Output arrays: each run's log weight and coloring, and the variance that each vertex adds.

    `rows` and `losses` may be empty, and are then not recorded.
    """

    log_weights: Array
    rows: Array
    # How much each vertex shrinks the effective sample size, summed over the runs.
    losses: Array


@inline
def _copy(source: Array, target: Array, start: Word, stop: Word) -> None:
    for index in range(np.uint64(start), np.uint64(stop)):
        target[index] = source[index]


@inline
def _allot(state: Particles, total: float, places: int, offset: float) -> None:
    """Systematic resampling: share out `places` offspring among the particles, by weight.

    `total` is the sum of the weights, and `offset` is uniform in [0, 1). It sets `state.offspring`.
    """
    reached, given, last = offset, 0, 0
    scale = places / total
    for particle in range(state.weights.size):
        reached += state.weights[particle] * scale
        due = min(int(reached), places)
        state.offspring[particle] = due - given
        given = due
        last = particle if state.weights[particle] > 0 else last
    # Rounding can leave a place over.
    state.offspring[last] += places - given


@inline
def _resample(state: Particles, total: float, start: int, stop: int, offset: float) -> int:
    """Resample the particles in place, and equalize their weights, which sum to `total`.

    Only vertices `start` to `stop - 1` are copied. Return the estimated nanoseconds spent.
    """
    particles, vacant, copies = state.weights.size, 0, 0
    _allot(state, total, particles, offset)
    for particle in range(particles):
        state.weights[particle] = total / particles
        for _ in range(1, state.offspring[particle]):
            while state.offspring[vacant]:
                vacant += 1
            _copy(state.colors[particle], state.colors[vacant], start, stop)
            _copy(state.free[particle], state.free[vacant], _ZERO, state.free.shape[1])
            _copy(state.chances[particle], state.chances[vacant], _ZERO, state.chances.shape[1])
            vacant += 1
            copies += 1
    return 8 * particles + copies * (25 + (stop - start) // 12)


@inline
def _fetch_ahead(recipe: RunRecipe, colors: Array, vertex: int) -> None:
    """Prefetch the adjacency rows and colors that inserting the next few vertices will read."""
    indptr, neighbors = recipe.problem.indptr, recipe.problem.indices
    for slot in range(recipe.direct[vertex + 4], recipe.earlier[vertex + 4]):
        prefetch(indptr, neighbors[np.uint64(slot)])
        prefetch(colors, neighbors[np.uint64(slot)])
    for slot in range(indptr[vertex + 2], recipe.earlier[vertex + 2]):
        prefetch(neighbors, indptr[neighbors[np.uint64(slot)]])


@inline
def _move(recipe: RunRecipe, state: Particles, vertex: int, key: Word) -> int:
    """Give each particle the `recipe.moves[vertex]` Kempe moves that follow inserting `vertex`.

    Each starts at a random placed vertex that has a neighbor still to come. Return the estimated
    nanoseconds spent.
    """
    first, counter, work = np.int64(recipe.component_starts[vertex]), np.int64(0), 0
    for _ in range(recipe.moves[vertex]):
        while True:
            root = first + below(key, counter, vertex + 1 - first)
            counter += 1
            work += 5
            if recipe.problem.indices[recipe.problem.indptr[root + 1] - 1] > vertex:
                break
        for particle in range(state.weights.size):
            colors = state.colors[particle]
            color = draw_from_list(recipe.problem.lists, recipe.problem.q, root, key, counter)
            counter += 1
            work += 8
            if state.weights[particle] > 0 and color != colors[root]:
                work += kempe_move(
                    recipe.problem, recipe.factors, colors, root, color, vertex + 1, state.scratch,
                    derive(key, counter),
                )  # fmt: skip
    return work


@kernel
def advance_runs(
    recipe: RunRecipe,
    state: Particles,
    key: Word,
    first_run: int,
    step: int,
    most_work: float,
    results: RunResults,
) -> tuple[int, int]:
    """Continue runs of sequential Monte Carlo, one vertex at a time, writing to `results`.

    It resumes at `step`, which is n * run + vertex, and stops when all runs are done or the cost
    passes `most_work` estimated nanoseconds. Run i uses the random stream `first_run + i` of `key`.
    Return the step reached and the cost.
    """
    particles, n = state.colors.shape
    log_weights, rows, losses = results
    weights, work = state.weights, 0
    run, vertex = divmod(step, n)
    while run < log_weights.size and work <= most_work:
        first = np.int64(recipe.component_starts[vertex])
        if vertex == first:
            weights[:] = 1.0
        if _LARGEST_CACHED < vertex < n - 4:
            _fetch_ahead(recipe, state.colors[0], vertex)
        vertex_key = derive(derive(key, first_run + run), vertex)
        rounding_key = derive(vertex_key, ROUNDING)
        slot, last = np.int64(recipe.direct[vertex]), np.int64(recipe.earlier[vertex])
        counter, colored = np.int64(0), False
        before, squares_before, total, squares = 0.0, 0.0, 0.0, 0.0
        for particle in range(particles):
            weight = weights[particle]
            before += weight
            squares_before += weight * weight
            weight *= weigh_vertex(
                recipe, recipe.factors, state.colors[particle], np.uint64(vertex),
                state.free[particle], state.chances[particle], rounding_key, particle,
            )  # fmt: skip
            weights[particle] = weight
            total += weight
            squares += weight * weight
        words, edges = state.free.shape[1], slot - recipe.problem.indptr[vertex]
        work += 25 + particles * (8 + 3 * words + edges)
        work += particles * (state.chances.shape[1] + edges * (state.chances.size > 0))
        unevenness = squares_before / (before * before)
        while total > 0:
            if losses.size:
                losses[vertex] += squares / (total * total) / unevenness - 1
                unevenness = squares / (total * total)
            if total * total < _LEAST_SHARE * particles * squares:
                work += _resample(state, total, first, vertex + 1, uniform(vertex_key, counter))
                counter += 1
                unevenness = 1 / particles
            if not _SMALLEST_TOTAL < total < _LARGEST_TOTAL:
                log_weights[run] += math.log(total)
                for particle in range(particles):
                    weights[particle] /= total
                total = 1.0
            if not colored:
                # Drawn after resampling, so that copies of a particle part ways at once.
                for particle in range(particles):
                    if weights[particle] > 0:
                        state.colors[particle, np.uint64(vertex)] = draw_color(
                            recipe.factors, state.free[particle], state.chances[particle],
                            recipe.problem.q, vertex_key, counter + particle,
                        )  # fmt: skip
                counter += particles
                colored = True
            if slot == last:
                break
            stop, total, squares = min(last, slot + _EDGES_AT_ONCE), 0.0, 0.0
            for particle in range(particles):
                if weights[particle] > 0:
                    weight, spent = add_edges(
                        recipe, state.colors[particle], vertex, slot, stop, vertex_key, counter,
                        state.scratch,
                    )  # fmt: skip
                    counter += _EDGES_AT_ONCE
                    work += spent
                    weights[particle] *= weight
                    total += weights[particle]
                    squares += weights[particle] * weights[particle]
            slot = stop
        if total == 0:
            log_weights[run] = -math.inf
            vertex = n - 1
        elif recipe.component_starts[vertex + 1] == first:
            work += _move(recipe, state, vertex, derive(vertex_key, MOVES))
        else:
            # The component is finished: one particle, drawn by weight, stands for all.
            log_weights[run] += math.log(total / particles)
            if rows.shape[0]:
                _allot(state, total, np.int64(1), uniform(vertex_key, counter))
                for particle in range(particles):
                    if state.offspring[particle]:
                        _copy(state.colors[particle], rows[run], first, vertex + 1)
        vertex += 1
        if vertex == n:
            run, vertex = run + 1, 0
    return n * run + vertex, work
