"""The options that say where colorings go: a table, a layout, a map or a picture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import kempe
from kempe import io
from kempe.cli.declaring import OUTPUT, input_file, option, output_file
from kempe.cli.files import check_format, check_plot, save_figure
from kempe.cli.options import Output, Plot, Seed
from kempe.cli.source import Source
from kempe.cli.terminal import say
from kempe.errors import InputError
from kempe.text import Preview

if TYPE_CHECKING:
    from kempe.typing import Array


@dataclass
class Assignments(Output):
    """Where colorings go."""

    plot: Plot = None
    layout: Annotated[
        str | None, output_file(OUTPUT, "Write a grid or plate as it lies: .csv, .tsv, .xlsx or -.")
    ] = None
    cells: Annotated[
        bool, option(OUTPUT, "Add each cell's row and column to the table, for a grid or plate.")
    ] = False
    positions: Annotated[
        str | None, input_file(OUTPUT, "For --plot: vertex,x,y or vertex,row,column.", needs="plot")
    ] = None

    @property
    def table(self) -> str | None:
        """Where the table goes. A layout stands in for it, unless a file is named."""
        return self.output or ("-" if self.layout is None else None)

    def load(self, source: Source, seed: Seed, size: int) -> "kempe.Graph":
        """The graph. Whatever could not be written for `size` colorings is refused first."""
        from kempe.io.output.samples import check_layout, check_samples

        check_format(*self.target, io.SAMPLE_FORMATS + io.MAP_FORMATS)
        check_format(self.layout or "-", None, io.LAYOUT_FORMATS)
        check_plot(self.plot)
        if self.table is None and (self.cells or self.output_format):
            raise InputError(
                "--cells and --output-format are for the table: with --layout, give -o"
            )
        if self.plot is not None and size == 0:
            raise InputError("--plot needs a sample to draw, but -n is 0")
        graph, self._places = source.load(seed), None
        fresh = f" --seed {seed.number}" * (source.context.params["seed"] is None)
        self._record = {"command": source.context.meta["command"] + fresh, "seed": seed.number}
        if self.positions is not None:
            drawn = getattr(graph, "base", graph)
            self._places = io.read_positions(
                self.positions, drawn, encoding=source.reading.encoding
            )
        if self.table is not None:
            check_samples(graph, size, self.table, self.output_format, self.cells)
        if self.layout is not None:
            check_layout(graph, size, self.layout, None)
        return graph

    def write(self, rows: "kempe.SampleStream", hide_bar: Callable[[], None] | None = None) -> None:
        """Write and draw the rows. `hide_bar` is called before any go to standard output."""
        from kempe.plotting import draw_coloring

        first, kept = list(islice(rows, 1)), list["Array"]()
        for grouping in rows.balanced if first else ():
            counts = grouping.table(first[0][0], len(rows.palette))
            heading = f"balance of {grouping.name}" + ", in the first sample" * (rows.size > 1)
            say(Preview([heading], "", grouping.values, rows.palette, counts.item, 24).text())
        if hide_bar and "-" in (self.table, self.layout):
            hide_bar()

        def batches() -> Iterator["Array"]:
            for batch in chain(first, rows):
                if self.layout is not None and self.table is not None:
                    kept.append(batch.copy())
                yield batch

        stream = replace(rows, batches=batches())
        if self.table is not None:
            io.write_samples(stream, *self.target, cells=self.cells, record=self._record)
            stream = replace(rows, batches=iter(kept))
        if self.layout is not None:
            io.write_layout(stream, self.layout, record=self._record)
        if self.plot is not None:
            axes = draw_coloring(rows.graph, first[0][0], rows.palette, self._places, None)
            save_figure(axes.figure, self.plot)
