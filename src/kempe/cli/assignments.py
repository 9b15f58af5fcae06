"""The options that say where colorings go: a table, a layout, a map or a picture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

from kempe.cli.files import check_output, check_plot, save_figure, writing
from kempe.cli.inputs import Source
from kempe.cli.options import OUTPUT, Output, OutputFormat, Plot, Seed, a_file, option
from kempe.errors import InputError

if TYPE_CHECKING:
    from kempe.model.graph import Graph
    from kempe.model.results import SampleStream
    from kempe.typing import Array


@dataclass
class Assignments:
    output: Output = None
    output_format: OutputFormat = None
    cells: Annotated[
        bool, option(OUTPUT, "Add each cell's row and column, for a grid or plate.", "--cells")
    ] = False
    layout: Annotated[
        str | None, a_file(OUTPUT, "Write a grid or plate as it lies: .csv, .tsv, .xlsx or -.")
    ] = None
    plot: Plot = None
    positions: Annotated[
        str | None, a_file(OUTPUT, "For --plot: vertex,x,y or vertex,row,column.")
    ] = None

    @property
    def _table(self) -> str | None:
        """Where the table goes. A layout stands in for it, unless a file is named."""
        return self.output or ("-" if self.layout is None else None)

    def load(self, source: Source, seed: Seed, size: int) -> "Graph":
        """The graph. Whatever could not be written for `size` colorings is refused first."""
        from kempe import io
        from kempe.io.writing import check_layout, check_samples

        check_output(
            self.output, io.SAMPLE_FORMATS + io.MAP_FORMATS, self.output_format, source.graph
        )
        check_output(self.layout, io.LAYOUT_FORMATS, None, source.graph)
        check_plot(self.plot)
        if self.layout is not None and self.layout == self.output:
            raise InputError(f"-o and --layout cannot both be {self.layout}")
        if self.plot is not None and size == 0:
            raise InputError("--plot needs a sample to draw, but -n is 0")
        if self.plot is None and self.positions is not None:
            raise InputError("--positions is for --plot, which is missing")
        graph, self._places = source.load(seed), None
        if self.positions is not None:
            self._places = io.read_positions(self.positions, getattr(graph, "base", graph))
        if self._table is not None:
            check_samples(graph, size, self._table, self.output_format, self.cells)
        if self.layout is not None:
            check_layout(graph, size, self.layout, None)
        return graph

    def write(self, rows: "SampleStream", hide_bar: Callable[[], None] | None = None) -> None:
        """Write and draw the rows. `hide_bar` is called before any go to standard output."""
        from kempe import io
        from kempe.plotting import draw_coloring

        # Compilation ends with the first batch, before there is a file to clean up after Ctrl-C.
        first, kept = list(islice(rows, 1)), list["Array"]()
        if hide_bar and "-" in (self._table, self.layout):
            hide_bar()

        def batches() -> Iterator["Array"]:
            for batch in chain(first, rows):
                if self.layout is not None and self._table is not None:
                    kept.append(batch.copy())
                yield batch

        stream = replace(rows, batches=batches())
        with writing():
            if self._table is not None:
                io.write_samples(stream, self._table, self.output_format, cells=self.cells)
                stream = replace(rows, batches=iter(kept))
            if self.layout is not None:
                io.write_layout(stream, self.layout)
        if self.plot is not None:
            axes = draw_coloring(rows.graph, first[0][0], rows.palette, self._places, None)
            save_figure(axes.figure, self.plot)
