"""Multiply many probability distributions at once by sparse transition matrices."""

import numpy as np

from kempe.kernels.jit import kernel
from kempe.typing import Array

# A panel of this many laws stays in the cache while it takes several steps.
PANEL = 16


@kernel
def push_panels(
    indptr: Array,
    indices: Array,
    data: Array,
    first: int,
    panels: Array,
    spare: Array,
    sums: Array,
    norms: Array,
) -> None:
    """Take `norms.size` steps, an even number; raise each of `norms` to the largest ℓ₁ norm.

    The rows are those of symmetric matrices stacked in the order of use, and `first` is the
    number of the first step. `panels` is (count, states × PANEL), and `spare` is one more.
    """
    states = spare.size // PANEL
    matrices = (indptr.size - 1) // states
    for panel in range(panels.shape[0]):
        old, new = panels[panel], spare
        for step in range(norms.size):
            top = (first + step) % matrices * states
            for law in range(PANEL):
                sums[law] = 0.0
            for state in range(states):
                row = new[state * PANEL : (state + 1) * PANEL]
                for law in range(PANEL):
                    row[law] = 0.0
                for slot in range(indptr[top + state], indptr[top + state + 1]):
                    chance, source = data[np.uint64(slot)], np.uint64(indices[np.uint64(slot)])
                    for law in range(PANEL):
                        row[law] += chance * old[source * np.uint64(PANEL) + np.uint64(law)]
                for law in range(PANEL):
                    sums[law] += abs(row[law])
            for law in range(PANEL):
                norms[step] = max(norms[step], sums[law])
            old, new = new, old
