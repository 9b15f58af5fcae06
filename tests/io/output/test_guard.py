import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import kempe
from kempe import InputError, io
from kempe.io.output.guard import check_outputs

openpyxl = pytest.importorskip("openpyxl")
gpd = pytest.importorskip("geopandas")
shapely = pytest.importorskip("shapely")
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and resource limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\na,b\nb,c\n")
    Path("fixed.csv").write_text("vertex,color\na,0\n")


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def plots(count=3, crs="EPSG:3857"):
    boxes = [shapely.box(x, 0, x + 1, 1) for x in range(count)]
    return gpd.GeoDataFrame({"n": range(count)}, geometry=boxes, crs=crs)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


@posix
@pytest.mark.parametrize(
    "line",
    [
        "sample edges.csv -q 3 -o ./edges.csv",
        "sample edges.csv -q 3 -o soft.csv",
        "sample edges.csv -q 3 -o hard.csv",
        "sample edges.csv -q 3 --fixed fixed.csv -o fixed.csv",
        "sample edges.csv -q 3 --fixed fixed.csv::vertex,color -o fixed.csv",
        "sample book.xlsx#Enrol --groups -q 5 -o book.xlsx",
        "sample edges.csv -q 3 --quotas book.xlsx#Seats -o book.xlsx",
        "sample grid:2x2 -q 3 -o new.csv --layout ./new.csv",
        "sample grid:2x2 -q 3 -o - --layout -",
        "sample map.shp -q 3 -o map.dbf --output-format csv",
        "sample map.shp -q 3 -o new.shp --plot new.png",
        "color edges.csv -q 2 -o new.csv --clashes new.csv --allow-clashes",
        "marginals edges.csv -q 3 --fixed fixed.csv -o fixed.csv",
        "list edges.csv -q 3 -o edges.csv",
        "generate edges.csv -o edges.csv",
        "mixing edges.csv -q 3 --fixed fixed.csv -o fixed.csv",
        "sweep cycle:4 -q 3 -o new.dbf --plot new.png",
    ],
)
def test_no_output_is_an_input_or_another_output(kempe_cli, line):
    workbook("book.xlsx", Enrol=[["student", "exam"], ["a", "x"]], Seats=[["color", "n"], [0, 1]])
    plots().to_file("map.shp")
    os.link("edges.csv", "hard.csv")
    os.symlink("edges.csv", "soft.csv")
    os.symlink("new.dbf", "new.png")
    before = {path: path.read_bytes() for path in Path().iterdir() if path.exists()}
    result = kempe_cli(line)
    assert (result.code, "that would overwrite" in result.err) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.exists()} == before


@posix
def test_standard_input_is_an_input_but_a_device_may_serve_twice(monkeypatch):
    with open("edges.csv") as file:
        monkeypatch.setattr("sys.stdin", file)
        with pytest.raises(InputError, match="overwrite standard input"):
            check_outputs(["edges.csv"], ["-"])
    check_outputs([os.devnull, os.devnull], [os.devnull])


def test_no_writer_in_python_replaces_the_graphs_file():
    plots().to_file("map.geojson")
    before, path = files(), "edges.csv"
    for write in (
        lambda: io.write_samples(kempe.sample(path, 3), path),
        lambda: io.write_marginals(kempe.marginals(path, 3), path),
        lambda: io.write_graph(kempe.read_graph(path), path),
        lambda: io.write_graph(kempe.line_graph(kempe.read_graph(path)), path),
        lambda: kempe.Chain(path, 3).save(path),
        lambda: io.write_samples(
            kempe.sample(kempe.from_polygons("map.geojson"), 3), "map.geojson"
        ),
    ):
        with pytest.raises(InputError, match="would overwrite the input"):
            write()
    assert files() == before


def edit_workbook(path):
    book = openpyxl.load_workbook(path)
    book.active["H2"] = 7.5
    book.save(path)


def edit_one_part(path):
    """As a library does that leaves the workbook's properties alone."""
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content.replace(b"<v>0</v>", b"<v>7</v>"))


def add_file(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "mine")


@pytest.mark.parametrize(
    ("path", "add"),
    [
        ("out.xlsx", edit_workbook),
        ("out.xlsx", edit_one_part),
        ("out.gpkg", lambda path: plots().to_file(path, layer="roads")),
        ("out.gpkg", lambda path: plots().to_file(path, layer="out")),
        ("out.gpkg", lambda path: plots().to_file(path, layer="out", mode="a")),
        ("out.zip", add_file),
    ],
)
def test_a_rerun_replaces_its_own_output_but_nothing_that_was_added(path, add):
    samples = kempe.sample(plots(), 3, seed=1)
    io.write_samples(samples, path)
    io.write_samples(samples, path)
    add(path)
    before = files()
    with pytest.raises(InputError, match="would be lost"):
        io.write_samples(samples, path)
    assert files() == before


def test_another_programs_workbook_or_table_stays():
    workbook("other.xlsx", Sheet1=[["a", "b"]])
    Path("map.dbf").write_text("mine")
    with pytest.raises(InputError, match="would be lost"):
        io.write_table({"a": [1]}, "other.xlsx")
    with pytest.raises(InputError, match=r"overwrite map\.dbf"):
        io.write_samples(kempe.sample(plots(), 3), "map.shp")


def test_a_shapefile_keeps_no_part_of_the_one_before():
    io.write_samples(kempe.sample(plots(), 3), "map.shp")
    Path("map.qix").write_text("an index of the old shapes")
    io.write_samples(kempe.sample(plots(4, crs=None), 3), "map.shp")
    assert {path.suffix for path in Path().glob("map.*")} == {".shp", ".shx", ".dbf", ".cpg"}


def test_a_full_disk_leaves_every_part_of_a_shapefile_as_it_was(monkeypatch):
    io.write_samples(kempe.sample(plots(), 3), "map.shp")
    before, opened = files(), []

    def open_three(name, mode):
        opened.append(name)
        if len(opened) > 3:
            raise OSError(28, "No space left on device")
        return open(name, mode)

    monkeypatch.setattr("kempe.io.output.atomic.open", open_three, raising=False)
    with pytest.raises(InputError, match="No space left"):
        io.write_samples(kempe.sample(plots(5), 3), "map.shp")
    assert files() == before


def test_ctrl_c_between_two_renames_waits_for_the_last(monkeypatch):
    io.write_samples(kempe.sample(plots(), 3), "map.shp")
    replace = os.replace
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("os.replace", lambda *ends: (replace(*ends), signal.raise_signal(2)))
        io.write_samples(kempe.sample(plots(5), 3), "map.shp")
    assert list(gpd.read_file("map.shp").n) == list(range(5))


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_partial_file(name):
    program = f"""if True:
        import signal
        from kempe.io.output.atomic import whole_file
        signal.signal(signal.{name}, signal.SIG_DFL)
        with whole_file("edges.csv") as file:
            file.write(b"half")
            signal.raise_signal(signal.{name})
    """
    before = files()
    assert subprocess.run([sys.executable, "-c", program]).returncode == -getattr(signal, name)
    assert files() == before


@pytest.mark.parametrize("line", ["sample grid:9x9 -q 5 -n 20000", "marginals path:2000 -q 1000"])
def test_a_workbooks_row_limit_is_checked_before_the_work(kempe_cli, monkeypatch, line):
    for name in ("api.stream", "api.marginals"):
        monkeypatch.setattr(f"kempe.{name}", None)
    result = kempe_cli(f"{line} -o big.xlsx")
    assert (result.code, "a sheet holds 1,048,576 rows" in result.err) == (2, True)
