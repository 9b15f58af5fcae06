"""Exact counts and polynomials, from residues modulo primes by the Chinese remainder theorem.

Residues fix a number only if it is below the product of their primes. So each result rests on a
proved bound on its size, and is then confirmed modulo one more prime.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import count, islice
from operator import mul
from typing import Any

import numpy as np

from kempe.elimination.evaluating import evaluate, useful_threads
from kempe.elimination.floats import logarithms
from kempe.elimination.matrices import counts_by_matrices, fold, matrix_work
from kempe.elimination.memory import memory_limit
from kempe.elimination.program import Program
from kempe.errors import KempeError, TooExpensiveError
from kempe.kernels.elimination.float_values import VALUES, TermSums
from kempe.kernels.elimination.modular_values import LANES, PRIME_BITS, fill_residues
from kempe.kernels.elimination.scheduling import KEPT, LEFT, RIGHT, VERTEX
from kempe.runtime import Runtime, costs
from kempe.runtime.limits import memory_as_budget
from kempe.runtime.ranges import WORTH_THREADS
from kempe.structure.decomposition import roots_of
from kempe.typing import Array

# Every prime has at least this many bits.
_BITS = PRIME_BITS - 0.01
# Where a polynomial is confirmed: far past the points that it was interpolated from.
_SPARE_POINT = 2**40 + 15


@memory_as_budget()
def exact_count(program: Program, counts: Array, limit: float, threads: int = 1) -> int:
    """The number of colorings as an exact integer, by residues or by transfer matrices.

    `counts` has each component's number in floating point, as from `component_counts`, which bounds
    its size. Raises TooExpensiveError if it needs more than `limit` estimated nanoseconds.
    """
    # Below 2^53 a count is exact in floats: every value that went into it is a smaller integer.
    small = (counts[:, 1] == 0) & (counts[:, 0] < 2**53)
    factors = Counter(counts[small, 0].astype(np.int64).tolist())
    if small.all() and len(counts) < 64:
        return math.prod(factors.elements())
    from flint import fmpz

    # No term is negative, so each rounding is off by a factor within 1 ± 2^-53, and it would
    # take 2^52 of them to lose the bit that is added here.
    bits = logarithms(counts) / math.log(2) + 1
    passes = np.where(small, 0, np.ceil((_prime_count(bits) + 1) / LANES)).astype(np.int64)
    labels, sizes = _components(program)[1:], program.classes.sizes
    by_residues, by_matrices = _work(program, passes[labels]), matrix_work(program, bits.sum())
    check_work("the exact integer", min(by_residues, by_matrices), limit)
    if by_matrices < by_residues:
        return int(fold(counts_by_matrices(program), mul))
    for needed, steps in _groups(passes[labels]):
        primes = _primes(int(_prime_count(bits[passes == needed].max())) + 1)
        lanes = np.broadcast_to(sizes[:, None], (sizes.size, len(primes)))
        residues = _residues(program, steps, np.array(primes), lanes, limit, Runtime(threads))
        numbers = _combined(list(residues.T[:-1].astype(object)), primes[:-1]).tolist()
        _confirm([number % primes[-1] for number in numbers], residues[:, -1].tolist())
        factors.update(numbers)
    return int(fold((fmpz(factor) ** times for factor, times in factors.items()), mul))


def coefficient_bits(degrees: Array, components: Array) -> Array:
    """For each component, bound log2 of the sum of its chromatic coefficients' absolute values.

    `degrees` and `components` have each vertex's degree and component. That sum is the number of
    acyclic orientations (Stanley). One of those is fixed by the directions of the edges, and also
    by the out-degrees: where two orientations have the same out-degrees, the edges on which they
    differ form directed cycles.

    >>> 2 ** coefficient_bits(np.array([2, 2, 2, 2]), np.zeros(4, int))  # the 4-cycle has 14
    array([16.])
    """
    edges = np.bincount(components, degrees) / 2
    return np.minimum(edges, np.bincount(components, np.log2(degrees + 1.0)))


def polynomial(program: Program, degrees: Array, limit: float, runtime: Runtime) -> Any:
    """The chromatic polynomial as an `fmpz_poly`, interpolated from its values modulo primes.

    `program` must be made with at least as many colors as any bag has vertices, so that it lists
    every partition of a bag. The vertices' `degrees` bound the coefficients. Raises
    TooExpensiveError if it needs more than `limit` estimated nanoseconds.
    """
    from flint import fmpz_poly, nmod_poly

    labels, vertices = _components(program)[1:], program.code[1:, VERTEX]
    summed = vertices >= 0
    sizes = np.bincount(labels[summed])
    most_bits = np.zeros(sizes.max() + 1)
    np.maximum.at(most_bits, sizes, coefficient_bits(degrees[vertices[summed]], labels[summed]))
    work = _work(program, polynomial_passes(sizes, most_bits[sizes])[labels])
    check_work("it", work, limit)
    runtime.begin("evaluating the polynomial", work)
    factors = []
    for size, steps in _groups(sizes[labels]):
        *primes, spare = _primes(int(_prime_count(most_bits[size])) + 1)
        moduli = np.append(np.repeat(primes, size), spare)
        points = np.append(np.tile(np.arange(1, size + 1), len(primes)), _SPARE_POINT)
        residues = _residues(program, steps, moduli, points[None], limit, runtime)
        for values, times in Counter(map(tuple, residues.tolist())).items():
            rows = (_interpolated(values[i * size :][:size], p) for i, p in enumerate(primes))
            factor = fmpz_poly([*map(int, _combined(list(rows), primes, signed=True))])
            _confirm([int(nmod_poly(factor, spare)(_SPARE_POINT))], [values[-1]])
            factors.append(factor**times)
    return fold(factors, mul)


def polynomial_passes(vertices: Any, bits: Any) -> Any:
    """How many passes over the elimination tables a chromatic polynomial takes to interpolate.

    Its degree is `vertices`, and its coefficients have at most `bits` bits. A pass evaluates it at
    LANES pairs of a point and a prime. The arguments may be arrays.
    """
    return np.ceil((vertices * _prime_count(bits) + 1) / LANES)


def _prime_count(bits: Any) -> Any:
    """How many primes fix a number of `bits` bits, with one bit for its sign and one to spare."""
    return np.ceil((bits + 2) / _BITS)


def _confirm(rebuilt: list[int], computed: list[int]) -> None:
    """Raise KempeError unless the `rebuilt` results, modulo a spare prime, equal `computed`.

    The residues in `computed` played no part in rebuilding the results.
    """
    if rebuilt != computed:
        raise KempeError("an exact result failed its check modulo a spare prime: a bug in kempe")


def _work(program: Program, passes: Array) -> float:
    return costs.RESIDUE_PASSES * float(passes @ program.step_work[1:])


def check_work(subject: str, work: float, limit: float) -> None:
    if work > limit:
        times = math.ceil(work / limit)
        raise TooExpensiveError(f"{subject} needs a budget {times:,} times as large", work=work)


def _passes_at_once(program: Program, limit: float) -> int:
    """How many modular passes may run at once, each with its own copy of the tables' values.

    All but one must fit in half of the memory that a budget of `limit` nanoseconds allows.
    """
    each = 8 * LANES * program.recycled[1]
    program.check_memory(each, limit)
    return int(1 + memory_limit(limit) / 2 // each)


def _groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Yield each positive value in `keys`, with the array of elimination steps that have it.

    Steps are numbered from 1, so `keys[i]` belongs to step i + 1.
    """
    for key in np.unique(keys[keys > 0]).tolist():
        yield key, np.flatnonzero(keys == key) + 1


def _components(program: Program) -> Array:
    """For each elimination step, the index in `program.roots` of its connected component."""
    steps = np.arange(len(program.code))
    above = steps.copy()
    above[program.code[:, LEFT]] = above[program.code[:, RIGHT]] = steps
    above[0] = 0
    return np.searchsorted(program.roots, roots_of(above))


def _residues(
    program: Program, steps: Array, primes: Array, sizes: Array, limit: float, runtime: Runtime
) -> Array:
    """Count the colorings of some components modulo primes, as an array [component, j].

    `steps` has all the elimination steps of those components. Column j is modulo `primes[j]`, with
    `sizes[c, j]` colors in class c.
    """
    (sums, rows), starts = program.recycled, program.classes.starts
    roots = sums.code[steps[sums.code[steps, KEPT] == 0], VALUES]
    classes = np.repeat(np.arange(starts.size - 1), np.diff(starts))
    used = (np.arange(starts[-1]) - starts[classes])[:, None]
    width = LANES if 2 * primes.size > LANES else LANES // 2
    found, firsts = np.empty((roots.size, primes.size), np.int64), range(0, primes.size, width)
    work = np.zeros(len(sums.code))
    work[steps] = costs.RESIDUE_PASSES * program.step_work[steps]
    # Threads that large tables cannot keep busy take passes of their own.
    teams = runtime.threads // useful_threads(work) * (work.sum() * len(firsts) > WORTH_THREADS)
    teams = min(max(teams, 1), len(firsts), _passes_at_once(program, limit))

    def fill(arrays: tuple[Any, ...], sums: TermSums, start: int, stop: int) -> None:
        fill_residues(sums, steps[slice(*steps.searchsorted([start, stop]))], *arrays)

    def run_passes(team: int, runtime: Runtime) -> None:
        values = _aligned(rows, width)
        values[0] = 1
        for first in firsts[team::teams]:
            lanes = np.minimum(np.arange(first, first + width), primes.size - 1)
            moduli = tuple(primes[lanes].astype(float)), tuple(1 / primes[lanes])
            factors = np.ascontiguousarray(sizes[:, lanes][classes] - used, float)
            arrays = starts, factors, (*moduli, (0.0,) * width), values
            evaluate(partial(fill, arrays), sums, work, runtime)
            found[:, lanes] = values[roots]

    list(runtime.map_locally(run_passes, range(teams)))
    return found % primes


def _aligned(rows: int, width: int) -> Array:
    """An uninitialized (rows, width) array of floats in which no row spans two cache lines."""
    flat = np.empty(rows * width + LANES)
    start = -flat.ctypes.data // flat.itemsize % LANES
    return flat[start : start + rows * width].reshape(rows, width)


@lru_cache(64)
def _primes(wanted: int) -> list[int]:
    from flint import fmpz

    candidates = count(2**PRIME_BITS - 1, -2)
    return list(islice((odd for odd in candidates if fmpz(odd).is_prime()), wanted))


def _combined(residues: list[Array], primes: list[int], signed: bool = False) -> Array:
    """Rebuild integers from their residues, one array for each prime, by Chinese remaindering.

    With `signed` they are the solutions nearest 0, and otherwise the least that are not negative.
    """
    from flint import fmpz

    def merged(first: tuple[Array, Any], second: tuple[Array, Any]) -> tuple[Array, Any]:
        (low, p), (high, q) = first, second
        return low + (high - low) * [pow(p, -1, q)] % [q] * [p], p * q

    numbers, modulus = fold(list(zip(residues, map(fmpz, primes), strict=True)), merged)
    return np.where(2 * numbers > [modulus], numbers - [modulus], numbers) if signed else numbers


def _interpolated(values: Sequence[int], prime: int) -> Array:
    """Interpolate the polynomial with p(0) = 0 and p(i + 1) = `values[i]`, modulo `prime`.

    Return its coefficients from the constant term up.
    """
    from flint import nmod_poly

    degree, factorials = len(values), [1]
    for point in range(1, degree + 1):
        factorials.append(factorials[-1] * point % prime)
    # Lagrange's formula is the numerator of a sum of fractions.
    fractions = []
    for point, value in enumerate([0, *values]):
        scale = (-1) ** (degree - point) * factorials[point] * factorials[degree - point]
        weight = value * pow(scale, -1, prime) % prime
        fractions.append((nmod_poly([weight], prime), nmod_poly([-point, 1], prime)))
    numerator, _ = fold(fractions, lambda a, b: (a[0] * b[1] + b[0] * a[1], a[1] * b[1]))
    return np.array([int(numerator[power]) for power in range(degree + 1)], object)
