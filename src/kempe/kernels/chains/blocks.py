"""Growing blocks of vertices, and resampling them given the rest.

Block i is members[starts[i] : starts[i + 1]], ascending.
"""

from kempe.kernels.colorsets import allows, draw_from_list
from kempe.kernels.elimination.draws import draw_colors
from kempe.kernels.elimination.tables import fill_values
from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.rng import below, derive


@kernel
def grow_trees(
    indptr: Array, indices: Array, seeds: Array, most: int, tree_of: Array, touches: Array,
    queue: Array,
) -> None:  # fmt: skip
    """Split the vertices into induced trees of at most `most`, grown breadth first from `seeds`.

    `tree_of` is all -1 and `touches` is zeros.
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
def split_rows(
    indptr: Array, indices: Array, starts: Array, members: Array, place: Array,
    inner_indptr: Array, inner: Array, outer_indptr: Array, outer: Array,
) -> None:  # fmt: skip
    """List each member's neighbors in its block, by place in `members`, and those outside it.

    `place` is all -1.
    """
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
    start: int, stop: int, members: Array, inner_indptr: Array, inner: Array, outer_indptr: Array,
    outer: Array, lists: Array, q: int, key: Word, colors: Array,
) -> None:  # fmt: skip
    """Give each member a color that no outside neighbor has; start over after a clash inside."""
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
    starts: Array, members: Array, inner_indptr: Array, inner: Array, outer_indptr: Array,
    outer: Array, lists: Array, q: int, step_starts: Array, code: Array, ends: Array, terms: Array,
    sizes: Array, bags: Array, palette: Array, no_bits: Array, banned: Array, values: Array,
    limits: Array, spare: Array, chosen: Array, drawn: Array, which: Array, random_scan: bool,
    key: Word, first_chain: int, first_time: int, times: int, colorings: Array,
) -> None:  # fmt: skip
    """Resample blocks of `which`: by their steps of `code`, or by rejection if they have none.

    Each color is a class, and `code` numbers vertices and values afresh in each block.
    """
    for turn in range(len(colorings) * times):
        colors, time = colorings[turn // times], first_time + turn % times
        chain_key = derive(key, first_chain + turn // times)
        block = which[below(chain_key, time, which.size) if random_scan else time % which.size]
        start, stop, stream = starts[block], starts[block + 1], derive(chain_key, time)
        first, last = step_starts[block], step_starts[block + 1]
        if first == last:
            _draw_until_proper(
                start, stop, members, inner_indptr, inner, outer_indptr, outer, lists, q, stream,
                colors,
            )  # fmt: skip
            continue
        for index in range(start, stop):
            for color in range(q):
                banned[index - start, color] = not allows(lists, members[index], color)
            for slot in range(outer_indptr[index], outer_indptr[index + 1]):
                banned[index - start, min(colors[outer[slot]], q - 1)] = True
        fill_values(code, first, last, ends, terms, sizes, banned, values)
        draw_colors(
            code, first, last, ends, terms, sizes, banned, values, bags, palette, palette, no_bits,
            stream, first - 1, limits, spare, chosen, drawn,
        )  # fmt: skip
        for index in range(start, stop):
            colors[members[index]] = drawn[index - start, 0]
