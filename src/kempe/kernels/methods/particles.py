"""Runs of the switching sampler: particles in step, with resampling and Kempe moves.

A plain pass is a run with one particle.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import draw_from_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import prefetch
from kempe.kernels.methods.bonds import Scratch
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


class Particles(NamedTuple):
    """The particles of the run in progress, and their scratch space."""

    colors: Array  # (particles, n)
    weights: Array
    free: Array  # (particles, words of a list)
    chances: Array  # (particles, q) with soft edges or weights, and else (particles, 0)
    offspring: Array
    scratch: Scratch


@inline
def _copy(source: Array, target: Array, start: Word, stop: Word) -> None:
    for index in range(np.uint64(start), np.uint64(stop)):
        target[index] = source[index]


@inline
def _allot(population: Particles, total: float, places: int, offset: float) -> None:
    """Share out places by systematic sampling: in expectation, in proportion to weight."""
    reached, given, last = offset, 0, 0
    scale = places / total
    for particle in range(population.weights.size):
        reached += population.weights[particle] * scale
        due = min(int(reached), places)
        population.offspring[particle] = due - given
        given = due
        last = particle if population.weights[particle] > 0 else last
    # Rounding can leave a place over.
    population.offspring[last] += places - given


@inline
def _resample(population: Particles, total: float, start: int, stop: int, offset: float) -> int:
    """Give the places of light particles to copies of heavy ones. Return the work."""
    particles, vacant, copies = population.weights.size, 0, 0
    _allot(population, total, particles, offset)
    for particle in range(particles):
        population.weights[particle] = total / particles
        for _ in range(1, population.offspring[particle]):
            while population.offspring[vacant]:
                vacant += 1
            _copy(population.colors[particle], population.colors[vacant], start, stop)
            _copy(population.free[particle], population.free[vacant], np.int64(0), population.free.shape[1])
            _copy(
                population.chances[particle], population.chances[vacant], np.int64(0), population.chances.shape[1]
            )
            vacant += 1
            copies += 1
    return 8 * particles + copies * (25 + (stop - start) // 12)


@inline
def _fetch_ahead(recipe: RunRecipe, colors: Array, vertex: int) -> None:
    """Start loading what the next vertices' edges will read."""
    indptr, neighbors = recipe.problem.indptr, recipe.problem.indices
    for slot in range(recipe.direct[vertex + 4], recipe.earlier[vertex + 4]):
        prefetch(indptr, neighbors[np.uint64(slot)])
        prefetch(colors, neighbors[np.uint64(slot)])
    for slot in range(indptr[vertex + 2], recipe.earlier[vertex + 2]):
        prefetch(neighbors, indptr[neighbors[np.uint64(slot)]])


@inline
def _move(recipe: RunRecipe, population: Particles, vertex: int, key: Word) -> int:
    """Give each particle the scheduled Kempe moves, at vertices with edges still to come."""
    first, counter, work = np.int64(recipe.component_starts[vertex]), np.int64(0), 0
    for _ in range(recipe.moves[vertex]):
        while True:
            root = first + below(key, counter, vertex + 1 - first)
            counter += 1
            work += 5
            if recipe.problem.indices[recipe.problem.indptr[root + 1] - 1] > vertex:
                break
        for particle in range(population.weights.size):
            colors = population.colors[particle]
            color = draw_from_list(recipe.problem.lists, recipe.problem.q, root, key, counter)
            counter += 1
            work += 8
            if population.weights[particle] > 0 and color != colors[root]:
                work += kempe_move(
                    recipe.problem, recipe.factors, colors, root, color, vertex + 1, population.scratch,
                    derive(key, counter),
                )  # fmt: skip
    return work


@kernel
def advance_runs(
    recipe: RunRecipe,
    population: Particles,
    key: Word,
    first_run: int,
    step: int,
    most_work: float,
    log_weights: Array,
    rows: Array,
    losses: Array,
) -> tuple[int, int]:
    """Go on from `step`, which is n * run + vertex, until the work passes `most_work`.

    Each run adds to its entry of `log_weights` and fills its row, if `rows` has any. `losses`, if
    not empty, adds up how much each vertex shrinks the effective sample size. Return the step
    reached and the work done.
    """
    particles, n = population.colors.shape
    weights, work = population.weights, 0
    run, vertex = divmod(step, n)
    while run < log_weights.size and work <= most_work:
        first = np.int64(recipe.component_starts[vertex])
        if vertex == first:
            weights[:] = 1.0
        if _LARGEST_CACHED < vertex < n - 4:
            _fetch_ahead(recipe, population.colors[0], vertex)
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
                recipe, recipe.factors, population.colors[particle], np.uint64(vertex),
                population.free[particle], population.chances[particle], rounding_key, particle,
            )  # fmt: skip
            weights[particle] = weight
            total += weight
            squares += weight * weight
        words, edges = population.free.shape[1], slot - recipe.problem.indptr[vertex]
        work += 25 + particles * (8 + 3 * words + edges * min(words, 2))
        work += particles * (population.chances.shape[1] + edges * (population.chances.size > 0))
        unevenness = squares_before / before**2
        while total > 0:
            if losses.size:
                losses[vertex] += squares / total**2 / unevenness - 1
                unevenness = squares / total**2
            if total**2 < _LEAST_SHARE * particles * squares:
                work += _resample(population, total, first, vertex + 1, uniform(vertex_key, counter))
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
                        population.colors[particle, np.uint64(vertex)] = draw_color(
                            recipe.factors, population.free[particle], population.chances[particle],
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
                        recipe, population.colors[particle], vertex, slot, stop, vertex_key, counter,
                        population.scratch,
                    )  # fmt: skip
                    counter += _EDGES_AT_ONCE
                    work += spent
                    weights[particle] *= weight
                    total += weights[particle]
                    squares += weights[particle] ** 2
            slot = stop
        if total == 0:
            log_weights[run] = -math.inf
            vertex = n - 1
        elif recipe.component_starts[vertex + 1] == first:
            work += _move(recipe, population, vertex, derive(vertex_key, MOVES))
        else:
            # The component is finished: one particle, drawn by weight, stands for all.
            log_weights[run] += math.log(total / particles)
            if rows.shape[0]:
                _allot(population, total, np.int64(1), uniform(vertex_key, counter))
                for particle in range(particles):
                    if population.offspring[particle]:
                        _copy(population.colors[particle], rows[run], first, vertex + 1)
        vertex += 1
        if vertex == n:
            run, vertex = run + 1, 0
    return n * run + vertex, work
