"""Shared by the tests of files."""

import csv
from io import BytesIO

import pandas as pd
import pytest
import xlsxwriter

from kempe import InputError


def content(graph):
    """A graph as a set of labels and a set of edges."""
    nodes = list(graph.nodes)
    assert len(set(nodes)) == len(nodes)
    return set(nodes), {frozenset((nodes[u], nodes[v])) for u, v in graph.edges.tolist()}


def expected(edges, lone=()):
    return {end for edge in edges for end in edge} | set(lone), set(map(frozenset, edges))


def saved(folder, name, data):
    path = folder / name
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def refusal(function, *arguments, **options):
    """The one-line message of the InputError that a call must raise."""
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def workbook(sheets):
    with xlsxwriter.Workbook(data := BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def r_layouts(frame):
    """`write.csv` and `write.table`, with and without row names and quotation marks."""
    frame = frame.set_axis([str(i + 1) for i in range(len(frame))])
    if list(frame) == list(range(frame.shape[1])):
        frame.columns = [f"V{i + 1}" for i in frame]
    quoted = {"quoting": csv.QUOTE_NONNUMERIC}
    yield "R.csv", frame.to_csv(**quoted).replace("100000", "1e+05")
    yield "R no names.csv", frame.to_csv(index=False, **quoted)
    yield "R.txt", frame.to_csv(sep=" ", index_label=False, **quoted)
    yield "R csv2.csv", frame.to_csv(sep=";", **quoted)
    yield "R bare.tsv", frame.to_csv(sep="\t", index_label=False)


def frame_layouts(frame):
    yield "default.csv", frame.to_csv()
    yield "no index.csv", frame.to_csv(index=False)
    yield "no index.tsv", frame.to_csv(index=False, sep="\t")
    yield "bare.csv", frame.to_csv(index=False, header=False)
    yield "shuffled.csv", frame.sample(frac=1, random_state=1).to_csv()
    yield "reset.csv", frame.reset_index().to_csv(index=False)
    yield "twice.csv", pd.read_csv(BytesIO(frame.to_csv().encode())).to_csv()
    yield "default.parquet", frame.rename(columns=str).sample(frac=1, random_state=1).to_parquet()
    yield "default.xlsx", workbook({"Sheet1": [["", *frame], *frame.itertuples()]})
    yield from r_layouts(frame)


def outcomes(folder, files, read, truth):
    """The names of the files that were asked about. Any other must be read right."""
    asked, misread = [], []
    for name, data in files:
        try:
            if read(saved(folder, name, data)) != truth:
                misread.append((name, data[:200]))
        except InputError:
            asked.append(name)
    assert not misread, misread
    return asked
