"""The options that say where colorings go: a table, a layout, a map or a picture."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import kempe
from kempe import io
from kempe.cli import options, source
from kempe.cli.declaring import OUTPUT, Call, Option
from kempe.cli.files import check_format, save_picture
from kempe.cli.terminal import say
from kempe.errors import InputError
from kempe.text import Preview

_LAYOUT = "Write a grid or plate in its own rows and columns: .csv, .tsv, .xlsx or -."
_POSITIONS = "Where to draw the vertices: a table vertex,x,y or vertex,row,column."

OPTIONS = (
    *options.TARGET,
    options.PLOT,
    Option(OUTPUT, "--layout FILE", _LAYOUT, file="output"),
    Option(OUTPUT, "--cells", "Add each cell's row and column to the table, for a grid or plate."),
    Option(OUTPUT, "--positions FILE", _POSITIONS, file="input", needs="plot"),
)


class Assignments:
    """Loads the `graph`, and refuses before the work what could not hold `size` colorings of it."""

    def __init__(self, call: Call, size: int) -> None:
        from kempe.io.output.samples import check_layout, check_samples

        self._call, self._has_table = call, call.output is not None or call.layout is None
        self.uses_standard_output = call.layout == "-" or (
            self._has_table and call.target[0] == "-"
        )
        check_format(*call.target, io.SAMPLE_FORMATS + io.MAP_FORMATS)
        check_format(call.layout or "-", None, io.LAYOUT_FORMATS)
        if not self._has_table and (call.cells or call.output_format):
            raise InputError(
                "--cells and --output-format are for the table: with --layout, give -o"
            )
        if call.plot is not None and size == 0:
            raise InputError("--plot needs a sample to draw, but -n is 0")
        self.graph, self._positions = source.load(call), None
        if call.positions is not None:
            drawn = getattr(self.graph, "base", self.graph)
            self._positions = io.read_positions(call.positions, drawn, encoding=call.encoding)
        if self._has_table:
            check_samples(self.graph, size, *call.target, bool(call.cells))
        if call.layout is not None:
            check_layout(self.graph, size, call.layout, None)

    def write(self, rows: "kempe.SampleStream", hide_bar: Callable[[], None] | None = None) -> None:
        """Write and draw the rows. `hide_bar` is called before any go to standard output."""
        call, first, kept = self._call, list(islice(rows, 1)), list[Any]()
        for grouping in rows.balanced if first else ():
            counts = grouping.table(first[0][0], len(rows.palette))
            heading = f"balance of {grouping.name}" + ", in the first sample" * (rows.size > 1)
            say(Preview([heading], "", grouping.values, rows.palette, counts.item, 24).text())
        if hide_bar and self.uses_standard_output:
            hide_bar()

        def batches() -> Iterator[Any]:
            for batch in chain(first, rows):
                if call.layout is not None and self._has_table:
                    kept.append(batch.copy())
                yield batch

        line = call.line + f" --seed {call.silent_seed}" * (call.seed is None)
        stream, record = (
            replace(rows, batches=batches()),
            {"command": line, "seed": call.silent_seed},
        )
        if self._has_table:
            io.write_samples(stream, *call.target, cells=bool(call.cells), record=record)
            stream = replace(rows, batches=iter(kept))
        if call.layout is not None:
            io.write_layout(stream, call.layout, record=record)
        if call.plot is not None:
            from kempe.plotting import draw_coloring

            axes = draw_coloring(rows.graph, first[0][0], rows.palette, self._positions, None)
            save_picture(axes, call.plot)
