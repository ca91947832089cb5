"""Parquet and Arrow files."""

import datetime
import decimal
import gzip
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import feedmill
from loading import assert_as_peer, columns, load

TABLE = pa.table(
    {
        "n": pa.array([1, 2, None, 4], pa.int16()),
        "word": ["a", None, "c", "d"],
        "box": [{"x": 1.5, "y": [1]}, None, {"x": None, "y": []}, {"x": 0.0, "y": None}],
        "day": [datetime.date(2020, 1, n) for n in range(1, 5)],
        "price": [decimal.Decimal("1.50")] * 4,
    }
)


@pytest.fixture
def save(write):
    def _save(kind, table, name="in", rows=2):
        sink = pa.BufferOutputStream()
        if kind == "parquet":
            pq.write_table(table, sink, row_group_size=rows)
        else:
            new = pa.ipc.new_file if name == "indexed" else pa.ipc.new_stream
            with new(sink, table.schema) as writer:
                writer.write_table(table, max_chunksize=rows)
        return write(f"{name}.{kind}", sink.getvalue().to_pybytes())

    return _save


both = pytest.mark.parametrize("kind", ["parquet", "arrow"])


@both
def test_rows_and_features_are_the_peers(save, cache, kind):
    assert_as_peer(kind, [save(kind, TABLE), save(kind, TABLE, "indexed")], cache)


@both
def test_stored_features_are_kept(save, cache, kind):
    features = datasets.Features(
        label=datasets.ClassLabel(names=["no", "yes"]),
        tags=datasets.List(datasets.ClassLabel(names=["x"])),
        grid=datasets.Array2D((1, 2), "int32"),
        free=datasets.Json(),
    )
    rows = {"label": [1], "tags": [[0]], "grid": [[[1, 2]]], "free": [{"k": 1}]}
    table = datasets.Dataset.from_dict(rows, features=features).data.table
    assert_as_peer(kind, save(kind, table), cache)


@both
def test_any_type_passes_through(save, kind):
    table = pa.table(
        {
            "pairs": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())),
            "code": pa.array([b"ab", None, b"cd"], pa.binary(2)),
            "kind": pa.array(["x", "y", "x"]).dictionary_encode(),
        }
    )
    assert list(load(kind, save(kind, table))) == table.to_pylist()


@pytest.mark.parametrize(
    "options",
    [
        {"columns": ["day", "box"], "batch_size": 3},
        {"filters": [("n", ">", 1)], "columns": ["word"]},
        {"filters": [[("word", "in", ["a", "c"])], [("n", "==", 4)]]},
        {"filters": pc.field("box", "x") > 1},
    ],
)
def test_parquet_options_are_the_peers(save, cache, options):
    assert_as_peer("parquet", save("parquet", TABLE), cache, **options)


@both
def test_features_convert_and_errors_name_the_row(save, kind):
    path = save(kind, TABLE.select(["n", "word"]))
    word = feedmill.ClassLabel(names=["a", "c", "d"])
    features = feedmill.Features(word=word, n=feedmill.Value("float32"))
    assert columns(kind, path, features=features) == {"word": [0, None, 1, 2], "n": [1, 2, None, 4]}
    features["word"] = feedmill.ClassLabel(names=["a", "d"])
    with pytest.raises(Exception, match=rf"in\.{kind}, row 3"):
        load(kind, path, features=features)
    with pytest.raises(Exception, match="'word' is not among the features"):
        load(kind, path, features=feedmill.Features(n=feedmill.Value("int64")))


@both
def test_types_are_decided_by_all_files(save, kind):
    tables = [
        pa.table({"n": [1], "w": [None]}),
        TABLE.select(["n"])[:0],
        pa.table({"n": [0.5], "w": ["x"], "z": [1]}),
    ]
    files = [save(kind, table, str(n)) for n, table in enumerate(tables)]
    assert repr(columns(kind, files)) == repr({"n": [1.0, 0.5], "w": [None, "x"], "z": [None, 1]})


@both
def test_many_batches_keep_their_order_and_are_found_again(save, cache, kind):
    table = pa.table(
        {"n": range(400_000), "w": pc.cast(pa.array(range(400_000)), pa.large_string())}
    )
    table = table.append_column("pad", pc.utf8_lpad(table["w"], 40))
    path = save(kind, table, rows=70_000)
    first = load(kind, path)
    twice = load(kind, [path, path])
    assert twice.with_format("arrow")[:].equals(pa.concat_tables([table, table]))
    assert twice.cache_files == first.cache_files


@both
def test_compressed_and_damaged_files(save, write, kind):
    content = Path(save(kind, TABLE)).read_bytes()
    assert list(load(kind, write(f"packed.{kind}.gz", gzip.compress(content)))) == TABLE.to_pylist()
    for rest in (content[:-30], b""):
        with pytest.raises(Exception, match=rf"cut\.{kind}: .* damaged"):
            load(kind, write(f"cut.{kind}", rest))


@both
@pytest.mark.parametrize("values", [[b"\xff"], [b"\xc3", b"\xa9"]])
def test_strings_that_are_not_utf8_are_damage(save, kind, values):
    with pytest.raises(Exception, match="damaged"):
        load(kind, save(kind, pa.table({"w": pa.array(values).view(pa.string())})))


def test_bad_parquet_files_can_be_passed_over(save, write):
    files = [write("bad.parquet", "not parquet"), save("parquet", TABLE)]
    assert len(load("parquet", files, on_bad_files="skip")) == 4
    with pytest.warns(UserWarning, match=r"bad\.parquet"):
        assert len(load("parquet", files, on_bad_files="warn")) == 4
    with pytest.raises(Exception, match=r"in\.parquet: no column 'm' among \[n, word"):
        load("parquet", files[1], columns=["m"], on_bad_files="skip")
