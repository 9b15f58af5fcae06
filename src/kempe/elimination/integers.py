"""Exact counts, from residues modulo primes or from transfer matrices, and exact polynomials.

The Chinese remainder theorem fixes a number only if it is below the product of the primes. So each
result rests on a proved bound on its size, and is then confirmed modulo one more prime.

A polynomial comes from one count, by Kronecker substitution: with q a large power of 2, the digits
of the count in base q are its coefficients.
"""

import math
from collections import Counter
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress, count, islice, pairwise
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
# Nanoseconds to find each prime past the first pass, and to combine its residue with the others.
_PRIME_WORK = 5000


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
    bits = np.where(small, 0, logarithms(counts) / math.log(2) + 1)
    factors.update(_integers("the exact integer", program, bits, limit, Runtime(threads)))
    return int(fold((fmpz(factor) ** times for factor, times in factors.items()), mul))


def _integers(
    subject: str, program: Program, bits: Array, limit: float, runtime: Runtime
) -> Counter[Any]:
    """The components' numbers of colorings as `fmpz`, each with the number of times that it occurs.

    `bits` bounds each one's binary logarithm, or is 0 for a component to leave out.
    """
    passes, labels = np.where(bits > 0, _passes(bits), 0), _components(program)[1:]
    by_residues = costs.RESIDUE_PASSES * float(passes[labels] @ program.step_work[1:])
    by_residues += _PRIME_WORK * LANES * (int(passes.max()) - 1)
    by_matrices = matrix_work(program, bits.sum())
    check_work(subject, work := min(by_residues, by_matrices), limit)
    runtime.begin("counting exactly", work)
    if by_matrices < by_residues:
        return Counter(compress(counts_by_matrices(program), bits))
    numbers = Counter[Any]()
    for needed in np.unique(passes[passes > 0]).tolist():
        primes = _primes(int(_prime_count(bits[passes == needed].max())) + 1)
        steps = 1 + np.flatnonzero(passes[labels] == needed)
        residues = _residues(program, steps, np.array(primes, np.int64), limit, runtime)
        numbers.update(_combined(residues, primes))
    return numbers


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
    """The chromatic polynomial as an `fmpz_poly`, from the count at one large number of colors.

    `program` must be made with at least as many colors as any bag has vertices, so that it lists
    every partition of a bag. The vertices' `degrees` bound the coefficients. Raises
    TooExpensiveError if it needs more than `limit` estimated nanoseconds.
    """
    from flint import fmpz_poly

    vertices = program.code[1:, VERTEX]
    labels = _components(program)[1:][vertices >= 0]
    width = int(_digit_bytes(coefficient_bits(degrees[vertices[vertices >= 0]], labels).max()))
    colors = replace(program.classes, sizes=np.array([256**width], object))
    bits = 8 * width * np.bincount(labels)
    counts, factors = _integers("it", replace(program, classes=colors), bits, limit, runtime), []
    for number, times in counts.items():
        factor = fmpz_poly(_signed_digits(int(number), width))
        # One color colors nothing but a lone vertex. A digit that overflowed would change that sum.
        _confirm(factor(1) == (factor.degree() == 1), "at q = 1")
        factors.append(factor**times)
    return fold(factors, mul)


def polynomial_passes(vertices: Any, bits: Any) -> Any:
    """How many passes over the elimination tables a chromatic polynomial takes, by residues.

    Its degree is `vertices`, and its coefficients have at most `bits` bits. Both may be arrays.
    """
    return _passes(8 * _digit_bytes(bits) * vertices)


def _digit_bytes(bits: Any) -> Any:
    """The bytes that hold a number of `bits` bits, with one bit for its sign and one to spare."""
    return np.ceil((bits + 2) / 8)


def _signed_digits(number: int, width: int) -> list[int]:
    """The digits of `number` in base 256**width that are nearest 0, from the lowest up.

    >>> _signed_digits(256**2 - 3 * 256 + 2, 1)
    [2, -3, 1, 0]
    """
    data = number.to_bytes(number.bit_length() // 8 + 2 * width, "little")
    starts = range(0, len(data), width)
    digits = [int.from_bytes(data[i : i + width], "little", signed=True) for i in starts]
    # A negative digit has borrowed 1 from the next.
    return [digit + (lower < 0) for lower, digit in pairwise([0, *digits])]


def _prime_count(bits: Any) -> Any:
    """How many primes fix a number of `bits` bits, with one bit to spare."""
    return np.ceil((bits + 1) / _BITS)


def _passes(bits: Any) -> Any:
    """How many passes over the tables, of LANES primes each, fix and confirm such a number."""
    return np.ceil((_prime_count(bits) + 1) / LANES)


def _confirm(holds: bool, how: str) -> None:
    if not holds:
        raise KempeError(f"an exact result failed its check {how}: a bug in kempe")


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


def _components(program: Program) -> Array:
    """For each elimination step, the index in `program.roots` of its connected component."""
    steps = np.arange(len(program.code))
    above = steps.copy()
    above[program.code[:, LEFT]] = above[program.code[:, RIGHT]] = steps
    above[0] = 0
    return np.searchsorted(program.roots, roots_of(above))


def _residues(
    program: Program, steps: Array, primes: Array, limit: float, runtime: Runtime
) -> Array:
    """Count the colorings of some components modulo `primes`, as an array [component, prime].

    `steps` has all the elimination steps of those components.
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
            sizes = (program.classes.sizes[:, None] % primes[lanes]).astype(float)
            arrays = starts, sizes[classes] - used, (*moduli, (0.0,) * width), values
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
def _primes(wanted: int) -> list[Any]:
    from flint import fmpz

    return list(islice(filter(fmpz.is_prime, map(fmpz, count(2**PRIME_BITS - 1, -2))), wanted))


def _combined(residues: Array, primes: list[Any]) -> list[Any]:
    """Rebuild an integer from each row of `residues`, by the Chinese remainder theorem.

    The last of the `primes` plays no part in that, and only confirms the result.
    """
    # Modulo each prime, the numerator of Σ residue/prime is the residue times that of Σ 1/prime.
    # The sums are taken by halves, so terms 0/1 fill them up to a power of 2.
    *used, spare = primes
    moduli = np.ones(1 << (len(used) - 1).bit_length(), object)
    numerators = np.zeros((1 + len(residues), moduli.size), object)
    moduli[: len(used)], numerators[:, : len(used)] = used, np.insert(residues[:, :-1], 0, 1, 0)
    while half := moduli.size // 2:
        numerators = numerators[:, :half] * moduli[half:] + numerators[:, half:] * moduli[:half]
        moduli = moduli[:half] * moduli[half:]
    numbers = numerators[1:, 0] * [pow(numerators[0, 0], -1, moduli[0])] % moduli
    _confirm((numbers % [spare] == residues[:, -1]).all(), "modulo a spare prime")
    return list(numbers)
