"""GAL, the spatial weights of GeoDa and PySAL: each region, its count, then its neighbors."""

from kempe.io.building import loopless_graph, numbers
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import typed
from kempe.model.graph import Graph


def read_gal(file: InputFile) -> Graph:
    """Read a GAL file. The regions keep their ids, and the file's order."""
    split = enumerate(map(str.split, file.text.split("\n")), 1)
    lines = ((number, words) for number, words in split if words)
    number, words = next(lines, (1, [""]))
    (n,) = numbers(file, [words[len(words) > 1].encode()], number)
    regions: dict[str, tuple[int, list[str]]] = {}
    for number, words in lines:
        if len(words) != 2:
            raise file.error(f"expected `ID COUNT`, not {shown(' '.join(words))}", number)
        if words[0] in regions:
            raise file.error(f"region {shown(words[0])} is listed twice", number)
        (degree,) = numbers(file, [words[1].encode()], number)
        number, neighbors = next(lines, (number, [])) if degree else (number, [])
        if len(neighbors) != degree:
            message = f"region {shown(words[0])} needs {degree} neighbors, not {len(neighbors)}"
            raise file.error(message, number)
        regions[words[0]] = number, neighbors
    if len(regions) != n:
        raise file.error(f"the header gives {n:,} regions, but {len(regions):,} follow")
    position = {name: place for place, name in enumerate(regions)}
    ends = []
    for tail, (number, neighbors) in enumerate(regions.values()):
        for name in neighbors:
            if name not in position:
                raise file.error(f"neighbor {shown(name)} is not a region of the file", number)
            ends += [tail, position[name]]
    return loopless_graph(file, typed(list(regions)), ends)
