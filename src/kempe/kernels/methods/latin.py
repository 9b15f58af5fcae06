"""Jacobson and Matthews' chain on Latin squares.

`squares[k]` is one square as three tables: the symbol at [row, column], the column at
[row, symbol] and the row at [column, symbol].
"""

import numpy as np

from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.rng import below, bits, derive
from kempe.typing import Array


@inline
def _shuffled(first: Word, second: Word, coin: Word) -> tuple[Word, Word]:
    change = (first ^ second) * (coin & np.uint64(1))
    return first ^ change, second ^ change


@inline
def _excursion(square: Array, key: Word) -> int:
    """Move to the chain's next proper square, and return the number of steps that it took.

    See the square as a cube of 0s and 1s, with one 1 in each line. A step adds 1 at (r, c, s) and
    restores the lines' sums on the box with the far corner (r1, c1, s1). If that corner falls to
    -1, each line through it has two 1s. The next step starts there, and takes one from each line
    at random; r2, c2 and s2 are the ones that stay.
    """
    symbol, column, row = square[0], square[1], square[2]
    side = len(symbol)
    r, c = np.uint64(below(key, -1, side)), np.uint64(below(key, -2, side))
    s1, s = np.uint64(symbol[r, c]), np.uint64(below(key, -3, side - 1))
    s += np.uint64(s >= s1)
    r1, c1, r2, c2, s2 = np.uint64(row[c, s]), np.uint64(column[r, s]), r, c, s
    steps = 1
    while True:
        symbol[r, c], column[r, s], row[c, s] = s2, c2, r2
        symbol[r, c1] = symbol[r1, c] = s1
        column[r, s1] = column[r1, s] = c1
        row[c, s1] = row[c1, s] = r1
        if symbol[r1, c1] == s1:
            symbol[r1, c1], column[r1, s1], row[c1, s1] = s, c, r
            return steps
        coins = bits(key, steps)
        rows = _shuffled(r, np.uint64(row[c1, s1]), coins)
        columns = _shuffled(c, np.uint64(column[r1, s1]), coins >> np.uint64(1))
        symbols = _shuffled(s, np.uint64(symbol[r1, c1]), coins >> np.uint64(2))
        r, c, s = r1, c1, s1
        (r1, r2), (c1, c2), (s1, s2) = rows, columns, symbols
        steps += 1


@kernel
def walk(squares: Array, keys: Array, steps: Array, first: int, last: int) -> None:
    """Advance each Latin square, of side 2 or more, by moves `first` to `last - 1`, in place.

    A move runs the Jacobson–Matthews chain to its next proper square. `steps[k]` grows by the
    number of elementary steps that square k took.
    """
    for index in range(keys.size):
        for move in range(first, last):
            steps[index] += _excursion(squares[index], derive(keys[index], move))
