"""Parsing and printing the bulk of large text files."""

import numpy as np

from kempe.kernels.jit import Array, Word, kernel

_NEWLINE, _SPACE, _TAB, _ZERO = b"\n \t0"


@kernel
def scan_pairs(
    data: Array, at: Word, prefix: int, gap: int, width: int, low: int, high: int, out: Array
) -> tuple[int, int]:
    """Copy the two numbers that start each plain line to `out`, up to the first other line.

    A plain line has the byte `prefix` (unless 0), then `width` fields parted by the byte `gap`
    (runs of blanks for a space). The first two are numbers from `low` to `high` with no leading
    zero; the rest are digits, signs, points and exponents. `data` must end in a newline.
    Returns the offset reached and how many numbers were copied.
    """
    filled = 0
    while at < data.size and filled + 2 <= out.size:
        here = np.uint64(at)
        if prefix:
            if data[here] != prefix or data[here + np.uint64(1)] > _SPACE:
                return at, filled
            here += np.uint64(1)
        for field in range(width):
            while data[here] == _SPACE or (gap == _SPACE and data[here] == _TAB):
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
                    here += np.uint64(1)
            if here == start:
                return at, filled
            if field < width - 1:
                if data[here] != gap and (gap != _SPACE or data[here] != _TAB):
                    return at, filled
                here += np.uint64(1)
        while data[here] == _SPACE:
            here += np.uint64(1)
        if data[here] != _NEWLINE:
            return at, filled
        at, filled = np.int64(here) + 1, filled + 2
    return at, filled
