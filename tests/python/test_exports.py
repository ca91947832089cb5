"""to_json, to_csv, to_parquet and to_sql."""

import bz2
import csv
import datetime
import decimal
import gzip
import io
import json
import lzma
import os
import sqlite3

import datasets
import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import feedmill

PLAIN = {
    "n": [1, None, -(2**63), 2**60 + 1],
    'wo"rd, é': ['a "b"', "x,y;\tz\n", None, "é/😀\\\x01\x7f long enough for words"],
    "x": [0.5, 2.0, None, -123.25],
    "flag": [True, False, None, True],
}
LEAVES = [
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.uint64(), st.integers(0, 2**64 - 1)),
    (pa.int8(), st.integers(-128, 127)),
    (pa.float64(), st.floats()),
    (pa.float32(), st.floats(width=32)),
    (pa.bool_(), st.booleans()),
    (pa.string(), st.text(max_size=30)),
    (pa.large_string(), st.text(' ",\n\r\\/!#a\0', max_size=30)),
]
quickly = settings(max_examples=100, deadline=None, derandomize=True, database=None)


def nest(kinds):
    def lists(kind, make):
        return make(kind[0]), st.lists(st.none() | kind[1], max_size=3)

    def record(first, second):
        values = {"a": st.none() | first[1], "é": st.none() | second[1]}
        return pa.struct({"a": first[0], "é": second[0]}), st.fixed_dictionaries(values)

    makers = st.sampled_from([pa.list_, pa.large_list])
    return st.builds(lists, kinds, makers) | st.builds(record, kinds, kinds)


@st.composite
def drawn_datasets(draw, nested=True):
    kinds = st.sampled_from(LEAVES)
    kinds = st.recursive(kinds, nest, max_leaves=3) if nested else kinds
    rows = draw(st.integers(1, 6))
    columns = {
        f"c{number}": pa.array(
            draw(st.lists(st.none() | values, min_size=rows, max_size=rows)), type
        )
        for number, (type, values) in enumerate(draw(st.lists(kinds, min_size=1, max_size=3)))
    }
    return feedmill.Dataset(pa.table(columns).slice(draw(st.integers(0, rows - 1))))


def exported(dataset, method, **options):
    file = io.BytesIO()
    size = getattr(dataset, method)(file, **options)
    assert size == len(file.getvalue()) or isinstance(dataset, datasets.Dataset)
    return file.getvalue()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("to_json", {}),
        ("to_json", {"force_ascii": False}),
        ("to_json", {"lines": False}),
        ("to_json", {"lines": False, "indent": 2}),
        ("to_json", {"orient": "split"}),
        ("to_json", {"orient": "columns"}),
        ("to_json", {"double_precision": 1}),
        ("to_csv", {}),
        ("to_csv", {"sep": "\t", "header": False}),
        ("to_csv", {"columns": ["x", "n"], "header": ["a", "b"], "lineterminator": "\r\n"}),
        ("to_csv", {"na_rep": "NULL", "quotechar": "'"}),
        ("to_csv", {"quoting": csv.QUOTE_ALL, "float_format": "%.1f"}),
        ("to_csv", {"index": True}),
    ],
)
def test_the_same_bytes_as_datasets(method, options):
    ours, theirs = (library.Dataset.from_dict(PLAIN) for library in (feedmill, datasets))
    assert exported(ours, method, **options) == exported(theirs, method, **options)


@quickly
@given(drawn_datasets(), st.booleans(), st.sampled_from([None, 3]))
def test_json_reads_back_equal(dataset, force_ascii, indent):
    lines = exported(dataset, "to_json", force_ascii=force_ascii)
    assert lines.isascii() or not force_ascii
    assert repr([json.loads(line) for line in lines.split(b"\n")[:-1]]) == repr(list(dataset))
    array = exported(dataset, "to_json", lines=False, indent=indent)
    assert repr(json.loads(array)) == repr(list(dataset))


@quickly
@given(drawn_datasets(nested=False))
def test_csv_cells_are_pythons_spelling(dataset):
    rows = list(csv.reader(io.StringIO(exported(dataset, "to_csv").decode(), newline="")))
    cells = [["" if value is None else str(value) for value in row.values()] for row in dataset]
    assert rows == [dataset.column_names, *cells]


@quickly
@given(drawn_datasets(), st.sampled_from([None, 1, 2]))
def test_parquet_reads_back_equal(dataset, batch_size):
    table = pq.read_table(io.BytesIO(exported(dataset, "to_parquet", batch_size=batch_size)))
    assert repr(table.to_pylist()) == repr(list(dataset))


@pytest.mark.parametrize("kind", ["json", "csv", "parquet"])
def test_feedmill_reads_its_exports_back(kind, tmp_path):
    moment = datetime.datetime(2020, 2, 3, 4, 5, 6, 789012)
    columns = {
        "n": [2**60 + 1, None, 4],
        "x": [0.1 + 0.2, 1e-320, None],
        "text": ["", None, 'a,"b"\r\n'],
        "moment": [moment, None, moment],
        "day": [None, moment.date(), moment.date()],
    }
    dataset = feedmill.Dataset.from_dict(columns)
    getattr(dataset, f"to_{kind}")(tmp_path / "out")
    read = getattr(feedmill.Dataset, f"from_{kind}")
    assert read(tmp_path / "out", features=dataset.features)[:] == columns
    assert repr(read(tmp_path / "out").select_columns(["n", "x", "text"])[:]) == repr(
        dataset.select_columns(["n", "x", "text"])[:]
    )


def test_rare_types_as_text():
    table = pa.table(
        {
            "at": pa.array([1_000_001], pa.timestamp("us", "UTC")),
            "price": [decimal.Decimal("1.10")],
            "bytes": [b"ok"],
            "map": pa.array([[("k", [1])]], pa.map_(pa.string(), pa.list_(pa.int8()))),
            "kind": pa.array(["x"]).dictionary_encode(),
            "pair": pa.array([[1.5, None]], pa.list_(pa.float16(), 2)),
            "wait": pa.array([7], pa.duration("s")),
            "none": [None],
        }
    )
    assert exported(feedmill.Dataset(table), "to_json") == (
        b'{"at":"1970-01-01T00:00:01.000001Z","price":"1.10","bytes":"ok","map":[["k",[1]]],'
        b'"kind":"x","pair":[1.5,null],"wait":7,"none":null}\n'
    )
    assert exported(feedmill.Dataset(table), "to_csv", header=False) == (
        b'1970-01-01 00:00:01.000001Z,1.10,ok,"[[""k"",[1]]]",x,"[1.5,null]",7,\n'
    )


@pytest.mark.parametrize("options", [{}, {"date_format": "iso"}])
def test_json_features_are_written_as_values(options):
    rows = [{"v": value, "vs": [value]} for value in (5, "five", {"é": [None]})]
    features = feedmill.Features({"v": feedmill.Json(), "vs": feedmill.List(feedmill.Json())})
    lines = exported(feedmill.Dataset.from_list(rows, features), "to_json", **options)
    assert [json.loads(line) for line in lines.decode("ascii").splitlines()] == rows


@pytest.fixture(scope="module")
def long():
    rows = range(40_000)
    columns = {
        "n": list(rows),
        "text": [f"{n * n:x}, " * 8 for n in rows],
        "few": [n % 3 for n in rows],
    }
    return feedmill.Dataset.from_dict(columns).shuffle(seed=0)


@pytest.mark.parametrize("method", ["to_json", "to_csv", "to_parquet"])
def test_bytes_do_not_depend_on_threads(long, method, monkeypatch):
    outputs = set()
    for threads in ("1", "5"):
        monkeypatch.setenv("FEEDMILL_THREADS", threads)
        outputs.add(exported(long, method, batch_size=7000))
    assert len(outputs) == 1


def test_an_array_of_many_units(long):
    assert json.loads(exported(long, "to_json", lines=False)) == list(long)


@pytest.mark.parametrize(("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compression_follows_the_name(long, extension, module, tmp_path):
    dataset = long if module is gzip else long.take(50)
    for method in ("to_json", "to_csv"):
        path = tmp_path / "new" / f"out.{extension}"
        size = getattr(dataset, method)(path)
        assert module.decompress(path.read_bytes()) == exported(dataset, method)
        assert size == len(exported(dataset, method))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zstd", "compression_level": 3},
        {"compression": None},
        {"write_page_index": True},
    ],
)
def test_other_programs_read_the_row_groups(long, options, tmp_path):
    path = tmp_path / "out.parquet"
    assert long.to_parquet(path, batch_size=9000, **options) == path.stat().st_size
    assert polars.read_parquet(path).to_dict(as_series=False) == long[:]
    assert duckdb.read_parquet(str(path)).filter("n = 77").fetchall() == [(77, "1729, " * 8, 2)]
    footer = pq.read_metadata(path)
    last = footer.row_group(4).column(0)
    assert (footer.num_row_groups, last.statistics.max) == (5, max(long[36_000:]["n"]))
    assert last.compression == (options.get("compression", "snappy") or "uncompressed").upper()


def test_parquet_keeps_the_features(tmp_path):
    features = feedmill.Features(
        label=feedmill.ClassLabel(names=["a", "b"]),
        grid=feedmill.Array2D((1, 2), "int8"),
        any=feedmill.Json(),
    )
    dataset = feedmill.Dataset.from_dict(
        {"label": [1], "grid": [[[1, 2]]], "any": [{"k": 1}]}, features
    )
    dataset.to_parquet(tmp_path / "out.parquet")
    read = datasets.Dataset.from_parquet(str(tmp_path / "out.parquet"), cache_dir=str(tmp_path))
    assert (read[:], read.features.to_dict()) == (dataset[:], features.to_dict())


def test_no_rows():
    empty = feedmill.Dataset.from_dict(PLAIN).select_columns(["n", "x"]).select([])
    assert exported(empty, "to_json") == b""
    assert exported(empty, "to_json", lines=False) == b"[]\n"
    assert exported(empty, "to_csv") == b"n,x\n"
    assert pq.read_table(io.BytesIO(exported(empty, "to_parquet"))).to_pydict() == empty[:]


def test_a_failed_export_leaves_the_old_file(write, tmp_path):
    path = write("folder/out.json", "old")
    with pytest.raises(ValueError, match="blob"):
        feedmill.Dataset.from_dict({"blob": [b"\xff"]}).to_json(path)
    assert os.listdir(tmp_path / "folder") == ["out.json"]
    assert (tmp_path / "folder/out.json").read_text() == "old"


def test_links_and_pipes_are_written_through(tmp_path):
    dataset = feedmill.Dataset.from_dict({"n": [1]})
    (tmp_path / "link").symlink_to("file")
    dataset.to_csv(tmp_path / "link")
    assert (tmp_path / "file").read_bytes() == b"n\n1\n"
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        dataset.to_csv(tmp_path / "pipe")
        assert pipe.read() == b"n\n1\n"


def test_an_error_of_the_file_comes_through(long):
    class Full:
        def write(self, data):
            raise OSError("no room")

    with pytest.raises(OSError, match="no room"):
        long.to_json(Full())


@pytest.mark.parametrize(
    ("method", "options", "error"),
    [
        ("to_json", {"compression": "zip"}, NotImplementedError),
        ("to_json", {"colour": 1}, TypeError),
        ("to_csv", {"mode": "a"}, NotImplementedError),
        ("to_csv", {"sep": "::"}, TypeError),
        ("to_csv", {"header": ["one"]}, ValueError),
        ("to_parquet", {"compression": "rar"}, ValueError),
        ("to_parquet", {"compression_level": 3}, ValueError),
        ("to_parquet", {"batch_size": -1}, ValueError),
    ],
)
def test_bad_options(method, options, error):
    with pytest.raises(error):
        exported(feedmill.Dataset.from_dict(PLAIN), method, **options)


def test_sql_reads_back_equal():
    columns = {"n": [2**60 + 1, None, 3], "text": ["a", "b", None], "x": [None, 0.1, 2.0]}
    with sqlite3.connect(":memory:") as connection:
        assert feedmill.Dataset.from_dict(columns).to_sql("rows", connection, batch_size=2) == 3
        assert feedmill.Dataset.from_sql("select * from rows", connection)[:] == columns
