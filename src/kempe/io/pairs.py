"""Fast parsing of lines that hold two numbers. Other lines are left to the caller."""

from array import array
from collections.abc import Iterator

import numpy as np

from kempe.kernels.io.text import LineForm, scan_pairs
from kempe.typing import Array

# Below this many bytes, plain Python is quicker than compiling the kernel once.
BULK = 2**18
LARGEST = 2**32 - 1
_BLOCK = 2**16


class PairLines:
    """An iterator over (line number, line) that can parse lines of two numbers in bulk.

    After `expect`, lines of the expected form in a large file are not yielded: their two numbers
    are appended to `ends`.
    """

    def __init__(self, data: bytes, first_line: int = 1) -> None:
        self.ends = array("I")
        # The kernel stops at a newline, so the last line needs one too.
        self._data = data if data.endswith(b"\n") else data + b"\n"
        self._first = first_line
        self._form: LineForm | None = None

    def expect(self, prefix: bytes, delimiter: bytes, width: int, low: int, high: int) -> None:
        """Set the form of the lines to parse in bulk, if the data is large enough to gain by it.

        They have `prefix`, then `width` numeric fields parted by `delimiter`, of which the first
        two are integers from `low` to `high`.
        """
        if len(self._data) >= BULK:
            self._form = LineForm(
                ord(prefix or b"\0"), ord(delimiter), width, low, min(high, LARGEST)
            )

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        data, at, number = self._data, 0, self._first - 1
        for _ in range(number):
            at = data.index(b"\n", at) + 1
        bytes_ = np.frombuffer(data, np.uint8)
        block = np.empty(_BLOCK, np.uint32)
        while at < len(data):
            if self._form:
                at, filled = scan_pairs(bytes_, at, self._form, block)
                if filled:
                    self.ends.frombytes(block[:filled].data.cast("B"))
                    number += filled // 2
                    continue
            end = data.index(b"\n", at) + 1
            number += 1
            yield number, data[at:end]
            at = end

    def pairs(self) -> Array:
        """The vertex numbers collected in `ends`, as an (m, 2) array with a row for each edge."""
        return np.frombuffer(self.ends, np.uint32).reshape(-1, 2)
