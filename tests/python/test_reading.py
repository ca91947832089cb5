"""Indexing and iteration in the default format, and conversion to other libraries' tables."""

import datetime
import decimal
import gc
import json
import uuid

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import feedmill

DAY = 86_400_000
TEXTS = ["", "a", None, "plain and longer than a view", "é", "日本語 and 😀", "nul\0"]
BYTES = [None if text is None else text.encode() for text in TEXTS]
TICKS = [0, 1, None, -1, 1_700_000_000, -2_000_000_001, 86_399]
LISTS = [[1, 2], [], None, [None, -5], [300_000], [7, 7, 7], [0]]
PAIRS = [[1, 2], None, [3, None], [5, 6], [7, 8], [9, 0], [1, 1]]
DECIMALS = [text and decimal.Decimal(text) for text in ["1.5", None, "-0.01", "0", "9", "1", "2"]]
RECORD = pa.struct({"n": pa.int8(), "tags": pa.list_(pa.string()), "none": pa.null()})
RECORDS = [{"n": 1, "tags": ["a", None]}, None, {}, {"n": 2}, {"tags": []}, {"n": 3}, {"n": 4}]


def integers(name):
    limits = np.iinfo(name)
    return pa.array([0, 1, None, limits.min, limits.max, 100, 2], name)


ARRAYS = [
    pa.nulls(7),
    pa.array([True, False, None, True, True, False, False]),
    *(integers(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *(pa.array([0.1, None, -2.0, np.inf, 6e4, 1e-7, 0], f"float{bits}") for bits in (16, 32, 64)),
    *(pa.array(TEXTS, type) for type in (pa.string(), pa.large_string(), pa.string_view())),
    *(pa.array(BYTES, type) for type in (pa.binary(), pa.large_binary(), pa.binary_view())),
    pa.array([b"ab", None, b"\0\0", b"cd", b"ef", b"gh", b"ij"], pa.binary(2)),
    *(
        pa.array(DECIMALS, make(7, 2))
        for make in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)
    ),
    pa.array([0, -1, None, -719_162, 2_932_896, 19_000, 59], pa.date32()),
    pa.array([0, -DAY, None, DAY, 19_000 * DAY, 2 * DAY, 3 * DAY], pa.date64()),
    *(
        pa.array([0, 1, None, 86_399, 3_600, 61, 1_001], type)
        for type in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))
    ),
    *(pa.array(TICKS, pa.duration(unit)) for unit in ("s", "ms", "us", "ns")),
    *(
        pa.array(TICKS, pa.timestamp(unit, zone))
        for unit in ("s", "ms", "us", "ns")
        for zone in (None, "UTC", "America/New_York", "-03:30")
    ),
    *(
        pa.array(LISTS, make(pa.int32()))
        for make in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    ),
    pa.array(PAIRS, pa.list_(pa.int64(), 2)),
    pa.array(RECORDS, RECORD),
    pa.array([RECORDS[:count] for count in range(7)], pa.list_(RECORD)),
    pa.array(
        [pair and [("k", pair[0]), ("k", pair[1])] for pair in PAIRS], pa.map_(pa.utf8(), pa.int8())
    ),
    pa.array(TEXTS).dictionary_encode(),
    pa.array([(month, 2, 3) for month in range(7)], pa.month_day_nano_interval()),
    pa.array([uuid.UUID(int=number).bytes for number in range(7)], pa.uuid()),
    pa.RunEndEncodedArray.from_arrays([2, 3, 7], ["a", None, "b"]),
    pa.UnionArray.from_sparse(
        pa.array([0, 1, 0, 1, 1, 0, 0], pa.int8()), [pa.array(TICKS), pa.array(TEXTS)]
    ),
]

ROWS = {
    "n": list(range(10)),
    "text": [f"row {n}" for n in range(10)],
    "ids": [list(range(n)) for n in range(10)],
    "meta": [{"a": n, "inner": {"b": str(n)}} for n in range(10)],
}


@pytest.fixture(scope="module", params=["stored", "shuffled"])
def pair(request):
    both = [library.Dataset.from_dict(ROWS) for library in (feedmill, datasets)]
    if request.param == "stored":
        return both
    # A view of datasets takes fewer kinds of key.
    return both[0].shuffle(seed=1), both[1].shuffle(seed=1).flatten_indices()


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.type))
def test_every_type_gives_what_pyarrow_gives(array):
    values = pa.chunked_array([array.slice(2), array])
    ds = feedmill.Dataset(pa.table({"x": values}))
    expected = values.to_pylist()
    assert repr(ds[:]["x"]) == repr(expected)
    assert list(ds) == [ds[row] for row in range(len(ds))] == [{"x": x} for x in expected]
    assert ds[::-3]["x"] == expected[::-3]
    assert ds.with_format("arrow")[::-1]["x"].to_pylist() == expected[::-1]


def test_values_that_python_cannot_hold_are_errors():
    with pytest.raises(OverflowError):
        feedmill.Dataset(pa.table({"x": pa.array([2_932_897], pa.date32())}))[0]
    with pytest.raises(OverflowError):
        feedmill.Dataset(pa.table({"x": pa.array([2**62], pa.duration("s"))}))[:]
    assert gc.isenabled()


def test_json_is_parsed_at_any_depth():
    values = [{"a": [1, 2.5, None, True], "é": "x"}, 2**70, 2**63, None, [], -0.0, float("inf")]
    texts = pa.array([None if x is None else json.dumps(x) for x in values], pa.json_())
    nested = pa.ListArray.from_arrays(list(range(len(values) + 1)), texts)
    ds = feedmill.Dataset(pa.table({"x": texts, "nested": nested}))
    assert repr(ds.to_dict()) == repr({"x": values, "nested": [[x] for x in values]})
    assert ds.to_pandas().to_dict("list") == ds.to_dict()


def test_json_that_is_not_to_be_decoded_stays_text():
    features = feedmill.Features(x=feedmill.Json(decode=False))
    assert json.loads(feedmill.Dataset.from_dict({"x": [[1]]}, features)[0]["x"]) == [1]


def test_media_are_not_decoded():
    stored = {"bytes": b"\x89PNG", "path": "a.png"}

    def images(decode):
        features = datasets.Features(image=datasets.Image(decode=decode))
        return feedmill.Dataset(pa.Table.from_pylist([{"image": stored}], features.arrow_schema))

    assert images(False)[0] == images(True).data.to_pylist()[0] == {"image": stored}
    for format in (None, "numpy"):
        with pytest.raises(NotImplementedError, match="'image'"):
            images(True).with_format(format)[0]


KEYS = [
    0,
    -1,
    np.int32(3),
    slice(None),
    slice(8, 2, -2),
    slice(20, 30),
    range(2, 5),
    range(-2, 2),
    range(0),
    [],
    [3, -1, 3],
    (1, 2),
    [1.0, 2.0],
    [np.int8(4)],
    np.array([9, 0], np.uint8),
    torch.tensor([2]),
    torch.tensor([5, -5]),
    pd.Series([7, 1]),
]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: " ".join(repr(key).split()[:1]))
def test_keys(pair, key):
    ours, theirs = pair
    assert ours[key] == theirs[key]
    assert type(ours[key]) is dict
    assert ours["ids"][key] == theirs["ids"][key]


def test_keys_that_datasets_refuses(pair):
    ours, theirs = pair
    assert ours[torch.tensor(4)] == ours[np.array(4)] == ours[pa.scalar(4)] == theirs[4]
    assert ours[pa.array([4, 2])] == ours[pl.Series([4, 2])] == ours[iter([4, 2])] == theirs[4, 2]


@pytest.mark.parametrize(
    "key", [10, -11, 2**70, [0, 10], range(11), np.array([-11]), True, 1.0, None, ["n"], [[0]], "?"]
)
def test_bad_keys_raise_what_datasets_raises(pair, key):
    ours, theirs = pair
    with pytest.raises((IndexError, TypeError, ValueError)) as expected:
        theirs[key]
    with pytest.raises(expected.type):
        ours[key]


@pytest.mark.parametrize("key", [[True, False], np.arange(10) > 4, [0.5]])
def test_masks_and_fractions_are_not_taken_for_row_numbers(pair, key):
    with pytest.raises(TypeError, match="row number"):
        pair[0][key]


def test_columns(pair):
    ours, theirs = pair
    for path in (["n"], ["meta"], ["meta", "a"], ["meta", "inner", "b"]):
        column, expected = ours, theirs
        for name in path:
            column, expected = column[name], expected[name]
        assert isinstance(column, feedmill.Column)
        assert (repr(column), str(column), len(column)) == (repr(expected), str(expected), 10)
        assert column == list(expected)
        assert list(expected) == column
        assert column != list(expected)[::-1]
        assert [column[key] for key in (-1, slice(2, 5), [4, 1])] == [
            expected[key] for key in (-1, slice(2, 5), [4, 1])
        ]
    assert ours["n"] == ours["meta"]["a"]
    assert ours["n"].features == feedmill.Value("int64")
    assert (3 in ours["n"], ours["n"].index(3)) == (True, theirs["n"].index(3))
    assert np.array(ours["n"]).tolist() == torch.tensor(ours["n"]).tolist() == list(theirs["n"])
    for column in (ours["meta"], ours["n"], ours["ids"]):
        with pytest.raises(ValueError, match="missing"):
            column["missing"]


@pytest.mark.parametrize("drop_last_batch", [False, True])
@pytest.mark.parametrize("batch_size", [1, 3, 5, 11])
def test_batches(pair, batch_size, drop_last_batch):
    ours, theirs = (list(ds.iter(batch_size, drop_last_batch)) for ds in pair)
    assert ours == theirs


def test_a_batch_has_at_least_one_row(pair):
    with pytest.raises(ValueError, match="batch_size"):
        pair[0].iter(0)


def test_rows_are_the_readers_own(pair):
    ours, theirs = pair
    for row in ours:
        row["ids"].append(-1)
        row["meta"].clear()
        del row["n"]
    assert list(ours) == list(theirs)
    assert ours.__getitems__([4, 0, 4]) == theirs.__getitems__([4, 0, 4])


def test_datasets_with_no_rows():
    for columns in ({}, {"x": []}):
        ds = feedmill.Dataset.from_dict(columns)
        assert (list(ds), list(ds.iter(2)), ds[:], ds.to_list()) == ([], [], columns, [])
        assert list(ds.to_pandas()) == ds.data.column_names == list(columns)
        with pytest.raises(IndexError):
            ds[0]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(0, 700), min_size=1, max_size=4), st.slices(1500), st.randoms())
def test_reads_cross_chunks_and_views(sizes, key, random):
    chunks = [pa.array([f"{size}:{n}" for n in range(size)], pa.string()) for size in sizes]
    table = pa.table({"text": pa.chunked_array(chunks), "n": np.arange(sum(sizes))})
    order = np.random.default_rng(random.getrandbits(8)).permutation(len(table))[key]
    ds = feedmill.Dataset(table)
    assert list(ds) == ds.to_list() == table.to_pylist()
    view, expected = ds.select(order), table.take(order)
    assert list(view) == ds.__getitems__(order) == expected.to_pylist()
    assert list(view["text"]) == ds[order]["text"] == expected["text"].to_pylist()
    assert view[key] == {name: values[key] for name, values in expected.to_pydict().items()}
    assert pa.table(view).equals(expected)


def test_conversions_ignore_the_format(pair):
    ours, theirs = (ds.with_format("numpy", columns="n") for ds in pair)
    assert ours.to_list() == theirs.to_list()
    assert ours.to_dict() == theirs.to_dict()
    assert list(ours.to_dict(4, batched=True)) == list(theirs.to_dict(4, batched=True))
    pd.testing.assert_frame_equal(ours.to_pandas(), theirs.to_pandas())
    for frames in zip(ours.to_pandas(4, True), theirs.to_pandas(4, True), strict=True):
        pd.testing.assert_frame_equal(*frames)
    narrow = {"schema_overrides": {"n": pl.Int8}}
    assert ours.to_polars(**narrow).equals(theirs.to_polars(**narrow))
    assert ours.to_polars(**narrow)["n"].dtype == pl.Int8
    assert [len(frame) for frame in ours.to_polars(4, batched=True)] == [4, 4, 2]


def test_pandas_gets_exact_integers_and_its_own_memory():
    columns = {"big": [2**60 + 1, None], "small": [1, None], "n": [1, 2]}
    ds = feedmill.Dataset.from_dict(columns | {"day": [datetime.date(2020, 1, 2)] * 2})
    frame = ds.to_pandas()
    assert list(frame) == ds.column_names
    assert (frame["big"].tolist(), frame["small"].dtype) == (columns["big"], np.float64)
    alone = ds.select_columns("n").to_pandas()
    alone.loc[0, "n"] = frame.loc[0, "n"] = 5
    assert ds["n"] == [1, 2]


def test_data_acts_as_a_pyarrow_table(pair):
    ours, theirs = pair
    expected = theirs.with_format("arrow")[:]
    assert isinstance(ours.data.table, pa.Table)
    assert ours.data.table.equals(expected)
    assert ours.data == ours.data.slice(0)
    assert (len(ours.data), ours.data.num_rows, ours.data["n"]) == (10, 10, expected["n"])
    assert ours.data.select(["n"]).table.column_names == ["n"]
    assert feedmill.Dataset(ours.data).to_list() == theirs.to_list()


def test_stored_rows_reach_pyarrow_with_no_copy():
    table = pa.table({"n": np.arange(2_000_000)})
    ds = feedmill.Dataset(table)
    for shared in (ds.data.table, pa.table(ds)):
        addresses = {chunk.buffers()[1].address for chunk in shared["n"].chunks}
        assert addresses == {table["n"].chunk(0).buffers()[1].address}


def test_duckdb_and_polars_read_a_dataset_in_place(pair):
    ours, theirs = pair
    assert duckdb.sql("select n from ours").fetchall() == [(n,) for n in theirs["n"]]
    assert pl.DataFrame(ours).to_dicts() == theirs.to_list()


def test_the_stream_of_a_view_is_gathered_piece_by_piece():
    ds = feedmill.Dataset.from_dict({"text": ["x" * 100_000, "y" * 100_000]})
    stream = pa.RecordBatchReader.from_stream(ds.select([1, 0] * 500_000))  # 100 GB.
    batch = stream.read_next_batch()
    assert batch.nbytes < 64 << 20
    assert batch["text"][0].as_py() == "y" * 100_000
