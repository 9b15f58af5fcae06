"""Growing blocks of vertices, and resampling them given the rest."""

from typing import NamedTuple

from kempe.kernels.colorsets import allows, draw_from_list
from kempe.kernels.elimination.float_values import TermSums, fill_values
from kempe.kernels.elimination.sampling import Batch, ClassColors, sample_backward
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.rng import below, derive
from kempe.typing import Array


class BlockRows(NamedTuple):
    """Blocks of vertices, with each member's neighbors inside and outside its block.

    Block i is `members[starts[i] : starts[i + 1]]`, ascending. `inner` and `outer` are CSR
    adjacency lists with a row for each entry of `members`. `inner` holds indices into `members`,
    and `outer` holds vertices.
    """

    starts: Array
    members: Array
    inner_indptr: Array
    inner: Array
    outer_indptr: Array
    outer: Array


class BlockSums(NamedTuple):
    """The variable-elimination plans by which blocks of vertices are sampled exactly.

    Block i has the elimination steps from `step_starts[i]` to `step_starts[i + 1]`, which are none
    if it is drawn by rejection. No two colors are treated as interchangeable, and vertices and
    table entries are numbered afresh in each block.
    """

    step_starts: Array
    sums: TermSums
    classes: ClassColors


class BlockScratch(NamedTuple):
    banned: Array
    values: Array
    batch: Batch


class BlockScan(NamedTuple):
    """Each chain takes `times` steps, each on the next block of `which` or on a random one."""

    which: Array
    random: bool
    key: Word
    first_chain: int
    first_time: int
    times: int


@kernel
def grow_trees(
    indptr: Array, indices: Array, seeds: Array, most: int, tree_of: Array, touches: Array,
    queue: Array,
) -> None:  # fmt: skip
    """Partition the vertices into induced trees of at most `most` vertices each.

    Trees grow breadth first from `seeds`, in order. `tree_of` starts as all -1 and receives each
    vertex's tree. `touches` starts as zeros.
    """
    tree = 0
    for seed in seeds:
        if tree_of[seed] >= 0:
            continue
        head, tail, size, queue[0] = 0, 1, 0, seed
        while head < tail and size < most:
            vertex = queue[head]
            head += 1
            if touches[vertex] > 1:
                continue
            tree_of[vertex] = tree
            size += 1
            for slot in range(indptr[vertex], indptr[vertex + 1]):
                other = indices[slot]
                if tree_of[other] < 0:
                    touches[other] += 1
                    queue[tail] = other
                    tail += touches[other] == 1
        for index in range(tail):
            touches[queue[index]] = 0
        tree += 1


@kernel
def split_rows(indptr: Array, indices: Array, place: Array, blocks: BlockRows) -> None:
    """Fill in, in `blocks`, each member's neighbors inside its block and outside it.

    `place` is scratch space for each vertex, and starts as all -1.
    """
    starts, members, inner_indptr, inner, outer_indptr, outer = blocks
    inside = outside = 0
    for block in range(starts.size - 1):
        for index in range(starts[block], starts[block + 1]):
            place[members[index]] = index
        for index in range(starts[block], starts[block + 1]):
            for slot in range(indptr[members[index]], indptr[members[index] + 1]):
                if place[indices[slot]] >= starts[block]:
                    inner[inside] = place[indices[slot]]
                    inside += 1
                else:
                    outer[outside] = indices[slot]
                    outside += 1
            inner_indptr[index + 1], outer_indptr[index + 1] = inside, outside


@inline
def _draw_until_proper(
    start: int, stop: int, blocks: BlockRows, lists: Array, q: int, key: Word, colors: Array
) -> None:
    """Resample a block by rejection: avoid outside neighbors' colors, restart at an inner clash."""
    _, members, inner_indptr, inner, outer_indptr, outer = blocks
    index, counter = start, 0
    while index < stop:
        color = draw_from_list(lists, q, members[index], key, counter)
        counter += 1
        taken = clash = False
        for slot in range(outer_indptr[index], outer_indptr[index + 1]):
            taken |= colors[outer[slot]] == color
        if not taken:
            for slot in range(inner_indptr[index], inner_indptr[index + 1]):
                clash |= (inner[slot] < index) & (colors[members[inner[slot]]] == color)
            colors[members[index]] = color
            index = start if clash else index + 1


@kernel
def resample_blocks(
    blocks: BlockRows, lists: Array, q: int, tables: BlockSums, scratch: BlockScratch,
    scan: BlockScan, colorings: Array,
) -> None:  # fmt: skip
    """Run the block updates that `scan` specifies on each row of `colorings`, in place.

    A block is drawn exactly given the other vertices: by variable elimination if `tables` has steps
    for it, and else by rejection.
    """
    starts, members, _, _, outer_indptr, outer = blocks
    step_starts, sums, classes = tables
    banned, values, batch = scratch
    which, random_scan, key, first_chain, first_time, times = scan
    for turn in range(len(colorings) * times):
        colors, time = colorings[turn // times], first_time + turn % times
        chain_key = derive(key, first_chain + turn // times)
        block = which[below(chain_key, time, which.size) if random_scan else time % which.size]
        start, stop, stream = starts[block], starts[block + 1], derive(chain_key, time)
        first, last = step_starts[block], step_starts[block + 1]
        if first == last:
            _draw_until_proper(start, stop, blocks, lists, q, stream, colors)
            continue
        for index in range(start, stop):
            for color in range(q):
                banned[index - start, color] = not allows(lists, members[index], color)
            for slot in range(outer_indptr[index], outer_indptr[index + 1]):
                banned[index - start, min(colors[outer[slot]], q - 1)] = True
        fill_values(sums, first, last, banned, values)
        sample_backward(sums, (first, last, first - 1), banned, values, classes, stream, batch)
        for index in range(start, stop):
            colors[members[index]] = batch.colors[index - start, 0]
