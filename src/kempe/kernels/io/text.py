"""The inner loops of reading text: lines of two numbers, and codes for a table's cells."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, interpretable, kernel
from kempe.kernels.machine import prefetch
from kempe.typing import Array

_NEWLINE, _RETURN, _SPACE, _TAB, _ZERO, _QUOTE = b'\n\r \t0"'
# Where a byte of CSV stands: in a cell's leading spaces, in bare text, in quotes, or after a quote.
_LEADING, _BARE, _QUOTED, _CLOSED = range(4)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 12
# The uint32 entries of a slot in a hash table.
SLOT = 3


class LineForm(NamedTuple):
    """The form of a line that holds an edge, such as `e 12 345` or `12,345,0.5`.

    It has the byte `prefix` (unless 0), then `width` fields parted by the byte `delimiter` (runs of
    blanks for a space). The first two are numbers from `low` to `high` with no leading zero. The
    rest are digits, signs, points and exponents, and without a prefix none of them is 0.
    """

    prefix: int
    delimiter: int
    width: int
    low: int
    high: int


@kernel
def scan_pairs(data: Array, at: Word, form: LineForm, out: Array) -> tuple[int, int]:
    """Parse lines of the given form from `data[at:]`, and copy two numbers of each to `out`.

    It stops at the first other line, or when `out` is full. `data` must end in a newline. Returns
    the offset reached and how many numbers were copied.
    """
    prefix, delimiter, width, low, high = form
    filled = 0
    while at < data.size and filled + 2 <= out.size:
        here = np.uint64(at)
        if prefix:
            if data[here] != prefix or data[here + np.uint64(1)] > _SPACE:
                return at, filled
            here += np.uint64(1)
        for field in range(width):
            while data[here] == _SPACE or (delimiter == _SPACE and data[here] == _TAB):
                here += np.uint64(1)
            start, value = here, np.int64(0)
            if field < 2:
                while _ZERO <= data[here] <= _ZERO + 9:
                    value = 10 * value + (np.int64(data[here]) - _ZERO)
                    here += np.uint64(1)
                digits = here - start
                if digits > 18 or (digits > 1 and data[start] == _ZERO) or not low <= value <= high:
                    return at, filled
                out[np.uint64(filled + field)] = value
            else:
                while (43 <= data[here] <= 57 and data[here] != 44) or data[here] | 32 == 101:
                    # The first digit but 0, or the exponent's letter, tells whether this is 0.
                    if not value and data[here] > _ZERO:
                        value = np.int64(data[here])
                    here += np.uint64(1)
                if not prefix and not _ZERO < value <= _ZERO + 9:
                    return at, filled
            if here == start:
                return at, filled
            if field < width - 1:
                if data[here] != delimiter and (delimiter != _SPACE or data[here] != _TAB):
                    return at, filled
                here += np.uint64(1)
        while data[here] == _SPACE:
            here += np.uint64(1)
        if data[here] != _NEWLINE:
            return at, filled
        at, filled = np.int64(here) + 1, filled + 2
    return at, filled


@interpretable
def split_cells(data: Array, delimiter: int, content: Array, offsets: Array, sizes: Array) -> int:
    """Split CSV that ends in a newline. Cell i becomes `content[offsets[i] : offsets[i + 1]]`.

    `sizes` gets the number of cells in the row that starts on each line. A blank line has none, and
    a run of spaces is one delimiter. Returns the number of lines in rows whose quotes are closed.
    """
    cells = start = filled = np.uint64(0)
    line, row, state = 0, 0, _LEADING
    for byte in data:
        line += int(byte == _NEWLINE)
        if byte == _QUOTE and state != _BARE:
            # Two quotation marks within a cell stand for one.
            content[filled] = byte
            filled = start if state == _LEADING else filled + np.uint64(state == _CLOSED)
            state = _CLOSED if state == _QUOTED else _QUOTED
        elif state == _QUOTED or (byte != delimiter and byte != _NEWLINE):
            if state == _CLOSED and line > row and byte != _SPACE:
                # That mark opens a later row's cell, so the earlier one was never closed.
                return row
            content[filled] = byte
            filled += np.uint64(1)
            if state == _CLOSED or (state == _LEADING and byte != _SPACE):
                state = _BARE
        else:
            if filled > start or (delimiter != _SPACE and (byte == delimiter or sizes[row] > 0)):
                cells += np.uint64(1)
                offsets[cells] = filled
                sizes[row] += 1
            start, state, row = filled, _LEADING, line if byte == _NEWLINE else row
    return row


@interpretable
def number_cells(
    data: Array, offsets: Array, slots: Array, pool: Array, sizes: Array, codes: Array
) -> None:
    """Give equal cells equal codes, in order of appearance from 1. An empty cell gets 0.

    Cell i is `data[offsets[i] : offsets[i + 1]]`. Each new text is added to `pool`, followed by a
    CR. `sizes` has the number of texts and of pool bytes. `slots` is a hash table with room for
    every cell to be new: a slot has a text's hash and code, and where it starts in the pool.
    """
    for cell in range(codes.size):
        digest = np.uint64(0)
        for at in range(offsets[cell], offsets[cell + 1]):
            digest = (digest + data[np.uint64(at)]) * _ODD
            digest ^= digest >> np.uint64(29)
        codes[cell] = (digest * _ODD) >> np.uint64(32)
    mask = slots.size // SLOT - 1
    for cell in range(codes.size):
        if cell + 2 * _AHEAD < codes.size:
            prefetch(slots, SLOT * (codes[cell + 2 * _AHEAD] & mask))
            prefetch(pool, slots[SLOT * (codes[cell + _AHEAD] & mask) + 2])
        start = np.int64(offsets[cell])
        length = offsets[cell + 1] - start
        slot = SLOT * (codes[cell] & mask)
        while slots[slot + 1]:
            if slots[slot] == codes[cell]:
                known, same = np.int64(slots[slot + 2]), 0
                while same < length and pool[known + same] == data[start + same]:
                    same += 1
                if same == length and pool[known + same] == _RETURN:
                    break
            slot = slot + SLOT if slot + SLOT < slots.size else 0
        if length and not slots[slot + 1]:
            sizes[0] += 1
            slots[slot], slots[slot + 1], slots[slot + 2] = codes[cell], sizes[0], sizes[1]
            for at in range(length):
                pool[sizes[1] + at] = data[start + at]
            pool[sizes[1] + length] = _RETURN
            sizes[1] += length + 1
        codes[cell] = slots[slot + 1]


@interpretable
def move_slots(slots: Array, larger: Array) -> None:
    """Rehash the open-addressing table `slots` into `larger`, which starts as zeros.

    An entry is three uint32: a text's hash, its code (0 if the entry is empty), and its offset in
    the pool of texts that `number_cells` keeps.
    """
    mask = larger.size // SLOT - 1
    for old in range(0, slots.size, SLOT):
        if slots[old + 1]:
            slot = SLOT * (slots[old] & mask)
            while larger[slot + 1]:
                slot = slot + SLOT if slot + SLOT < larger.size else 0
            for field in range(SLOT):
                larger[slot + field] = slots[old + field]
