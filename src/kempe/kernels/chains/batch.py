"""The chains that one call of a kernel advances."""

from typing import NamedTuple

from kempe.typing import Array


class ChainBatch(NamedTuple):
    """Consecutive chains out of a larger set, from chain number `first` on."""

    # Colors as `state[unit, v, lane]`. A unit is one chain, or a block of them in SIMD lanes.
    state: Array
    # The keys of the whole set, so that a chain's path does not depend on its batch.
    keys: Array
    first: int
    # Their number. The last block may have more lanes.
    chains: int
