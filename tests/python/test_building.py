"""Datasets from Python values and from frames, beside `datasets`."""

import collections
import datetime as dt
import decimal
import enum
import io
import json
import subprocess
import sys
import uuid
import zoneinfo

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import feedmill
from feedmill import Dataset, Features, Json, List, Value

D = decimal.Decimal
PARIS = zoneinfo.ZoneInfo("Europe/Paris")
NOON = dt.datetime(2024, 7, 1, 12, 0, 1, 250)
quickly = settings(max_examples=80, deadline=None, derandomize=True, database=None)


class Level(enum.IntEnum):
    LOW = 1


def assert_same(make):
    """`make(library)` gives the same features and the same stored values in both."""
    ours, theirs = make(feedmill), make(datasets)
    assert repr(ours.features) == repr(theirs.features)
    table = pa.table(ours)
    table.validate(full=True)
    assert repr(table.to_pydict()) == repr(theirs.with_format("arrow")[:].to_pydict())


def column(values, feature=None, **options):
    features = None if feature is None else Features({"x": feature})
    return Dataset.from_dict({"x": values}, features, **options)


@pytest.mark.parametrize(
    "values",
    [
        [],
        [None, None],
        [None, 1, -(2**63), 2**63 - 1, Level.LOW],
        [1, None, 2.5, float("nan"), float("inf")],
        [True, None, False],
        ["", None, "plain", "é", "나무", "🌲"],
        [b"\xff", bytearray(b"ab"), None],
        [[], None, [None], [1, 2]],
        [(1, 2), [3]],
        [[[]], [[1.5], None, [2]]],
        [{"b": 1}, None, {"a": "x", "b": None}, {}],
        [[{"a": [1]}, {"c": {"d": True}}], []],
        [collections.OrderedDict(a=1), {"a": 2}],
        [NOON, None, dt.datetime(1, 1, 1), dt.datetime(1969, 12, 31, 23, 59, 59, 1)],
        [NOON.replace(tzinfo=PARIS), NOON.replace(tzinfo=dt.UTC)],
        [NOON.replace(tzinfo=dt.UTC)],
        [NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=-3, minutes=-30)))],
        [pd.Timestamp(NOON)],
        [NOON.date(), dt.date(1900, 2, 28)],
        [NOON.time(), None],
        [dt.timedelta(days=-2, microseconds=5)],
        [D("1.50"), None, D("-123.4"), D("0.001")],
        [D("1E+3"), D(0)],
        [D("1" * 45)],
        range(4),
        np.arange(6, dtype="uint8"),
        np.arange(6, dtype="float16"),
        np.array([True, False]),
        np.array(["a", "bc"]),
        np.zeros(0, "int16"),
        np.zeros((0, 2, 3), "int16"),
        np.arange(24, dtype="float32").reshape(2, 3, 4),
        np.arange(24).reshape(2, 3, 4).T[::-1],
        np.array(["2024-01-02T03:04:05", "NaT"], "datetime64[ms]"),
        [np.array(["2024-01-02"], "datetime64[D]")],
        [np.datetime64("2024-01-02T03:04:05.000000001")],
        [np.timedelta64(5, "ms")],
        [np.float32(0.1), None],
        [np.int8(1), np.int32(2)],
        [np.bool_(True)],
        [np.arange(2, dtype="int16"), None, np.arange(0, dtype="int16")],
        [{"v": np.ones(2, "float32")}],
        torch.arange(6, dtype=torch.int32).reshape(2, 3),
        torch.ones(2, dtype=torch.bfloat16),
        [torch.ones(2, 2, requires_grad=True)],
        [torch.tensor(3), torch.tensor(4)],
        pd.Series([1.5, None]),
        pd.Series(["a", "b"]),
        pd.Series([NOON]),
        pl.Series(["a", "b"]),
        pl.Series([1, 2]),
        pa.array([1, None], pa.int8()),
        pa.chunked_array([["a"], [], ["b"]], pa.large_string()),
        pa.array(["a", "b", "a"]).dictionary_encode(),
    ],
    ids=lambda values: repr(values)[:40],
)
def test_inferred_types(values):
    assert_same(lambda library: library.Dataset.from_dict({"x": values}))


@pytest.mark.parametrize("name", ["input_ids", "attention_mask", "token_type_ids", "labels"])
@pytest.mark.parametrize(
    "values",
    [[1], [[1, 0], None], [[[1]]], [[[[1]]]], [[1], [2**40]], [[0.5]], np.ones((2, 2), "int64")],
    ids=repr,
)
def test_tokenizer_columns_are_narrow(name, values):
    assert_same(lambda library: library.Dataset.from_dict({name: values}))


def of_one_shape(inner):
    members = st.dictionaries(st.sampled_from("abc"), inner, min_size=1)
    return inner.map(lambda item: st.lists(st.none() | item, max_size=3)) | members.map(
        lambda fields: st.fixed_dictionaries({}, optional=fields)
    )


INTEGERS = st.integers(-(2**63), 2**63 - 1)
NUMBERS = st.integers(-1000, 1000) | st.floats()
LEAVES = [INTEGERS, NUMBERS, st.booleans(), st.text(), st.binary(), st.dates(), st.datetimes()]
SHAPES = st.recursive(st.sampled_from(LEAVES), of_one_shape, max_leaves=5)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=6,
)


@quickly
@given(SHAPES.flatmap(lambda shape: st.lists(st.none() | shape, max_size=6)))
def test_drawn_columns(values):
    assert_same(lambda library: library.Dataset.from_dict({"x": values}))
    if values:
        assert_same(lambda library: library.Dataset.from_list([{"x": value} for value in values]))


@quickly
@given(st.lists(JSON_VALUES, max_size=4))
def test_mixed_values_come_back_as_given(values):
    values = [*values, "5", 5]
    mixed = column(values)
    assert mixed.features["x"] == Json()
    assert json.dumps(list(mixed["x"]), sort_keys=True) == json.dumps(values, sort_keys=True)


@pytest.mark.parametrize(
    ("values", "feature"),
    [
        ([2**53 + 1, 0.5], Json()),
        ([0.5, 2**53 + 1], Json()),
        ([2**63, -1], Json()),
        ([2**70], Json()),
        ([1, True], Json()),
        ([2**64 - 1, 0], Value("uint64")),
        ([[1, "a"], None], List(Json())),
        ([{"a": 1, "b": 1}, {"a": [2], "b": 2}], {"a": Json(), "b": Value("int64")}),
        ([uuid.UUID(int=7), None], Features.from_arrow_schema(pa.schema({"x": pa.uuid()}))["x"]),
    ],
    ids=repr,
)
def test_no_value_changes_to_fit(values, feature):
    made = column(values)
    assert made.features["x"] == feature
    assert repr(list(made["x"])) == repr(values)


@pytest.mark.parametrize(
    ("values", "feature", "expected"),
    [
        ([np.float32(0.5), 0.1], Value("float64"), [0.5, 0.1]),
        ([np.uint8(200), np.int8(-1)], Value("int16"), [200, -1]),
        ([np.array([]), [1]], List(Value("int64")), [[], [1]]),
        ([np.ones(1, "int8"), np.full(1, 0.5)], List(Value("float64")), [[1.0], [0.5]]),
        ([np.arange(2), "a"], Json(), [[0, 1], "a"]),
        (["a", np.arange(2)], Json(), ["a", [0, 1]]),
        (np.arange(2, dtype=">i4"), Value("int64"), [0, 1]),
        (np.ma.array([1, 2], mask=[0, 1]), Value("int64"), [1, None]),
        ([NOON.date(), NOON], Value("timestamp[us]"), [dt.datetime(2024, 7, 1), NOON]),
        ([1, D("0.5"), 2], Value("decimal128(21, 1)"), [1, D("0.5"), 2]),
        ([pd.NaT, pd.Timestamp(1)], Value("timestamp[ns]"), [None, pd.Timestamp(1)]),
        (pd.Series(["a", None]), Value("string"), ["a", None]),
        (pd.Series([2**60 + 1, None], dtype="Int64"), Value("int64"), [2**60 + 1, None]),
        (pl.Series([1, None]), Value("int64"), [1, None]),
        ((n for n in range(2)), Value("int64"), [0, 1]),
        ([collections.UserDict(a={1})], {"a": List(Value("int64"))}, [{"a": [1]}]),
    ],
)
def test_promotions(values, feature, expected):
    made = column(values)
    assert made.features["x"] == feature
    assert list(made["x"]) == expected


@pytest.mark.parametrize(
    ("feature", "values"),
    [
        ("Value('int8')", [1, None, "12", True, 3.0, np.int64(4)]),
        ("Value('uint64')", [7]),
        ("Value('float32')", [0.1, 3, "1.5", D("0.25"), np.float64(0.3)]),
        ("Value('float32')", np.linspace(0, 1, 7)),
        ("Value('float16')", [0.1]),
        ("Value('float64')", [2**60, 10**20]),
        ("Value('bool')", [0, 2, True, None]),
        ("Value('string')", ["a", 1, 1.0, True, np.float32(0.1), NOON, [1], {"a": 1}]),
        ("Value('large_string')", ["a", None]),
        ("Value('string_view')", ["a", None]),
        ("Value('large_binary')", [b"a", None]),
        ("Value('binary')", ["é"]),
        ("Value('fixed_size_binary[2]')", [b"ab", None]),
        ("Value('timestamp[s]')", [NOON.replace(microsecond=0)]),
        ("Value('timestamp[ms, tz=UTC]')", [5]),
        ("Value('timestamp[s]')", ["2024-01-02 03:04:05"]),
        ("Value('date64')", [NOON.date()]),
        ("Value('time32[s]')", [dt.time(1, 2, 3)]),
        ("Value('duration[ns]')", [dt.timedelta(1)]),
        ("Value('decimal128(5, 2)')", [D("1.5"), None]),
        ("Value('decimal256(40, 2)')", [1]),
        ("Value('null')", [None]),
        ("ClassLabel(names=['no', 'yes'])", ["yes", 0, None, -1, " no ", "1", np.int8(1)]),
        ("List(ClassLabel(names=['no', 'yes']))", [["yes"], [0, 1], None]),
        ("List(Value('int32'), length=2)", [[1, 2], None, (3, None)]),
        ("List(Value('int32'))", np.arange(4).reshape(2, 2)),
        ("LargeList({'a': Value('float32')})", [[{"a": 1}], []]),
        ("{'b': Value('string'), 'a': Value('int8')}", [{"a": 1, "z": 0}, None, {"b": "x"}]),
        ("Sequence({'a': Value('int8')})", [{"a": [1]}]),
        ("Array2D((2, 2), 'float32')", [np.eye(2), None]),
        ("Array2D((None, 1), 'int8')", [[[1]], [[2], [3]]]),
        ("Array3D((1, 1, 2), 'bool')", np.ones((2, 1, 1, 2), bool)),
        ("Json()", [{"a": [1, None]}, "word", '{"b": 2}', {1: 2}, 1.5, None]),
        ("{'a': List(Json())}", [{"a": [1, "x"]}]),
        ("Translation(['fr', 'en'])", [{"fr": "chat", "en": "cat"}]),
        ("TranslationVariableLanguages(['fr', 'en'])", [{"fr": ["z", "chat"], "en": "cat"}]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_declared_features(feature, values):
    def make(library):
        features = library.Features({"x": eval(feature, dict(vars(library)))})
        return library.Dataset.from_dict({"x": values}, features)

    assert_same(make)


def test_media_are_stored_as_given():
    values = ["a.png", b"PNG", {"bytes": b"1", "path": "b.png"}, None]
    stored = [{"bytes": None, "path": "a.png"}, {"bytes": b"PNG", "path": None}, *values[2:]]
    assert list(column(values, feedmill.Image(decode=False))["x"]) == stored


def nest(depth):
    return [nest(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("values", "feature", "error"),
    [
        ([object()], None, TypeError),
        ([{1: 2}], None, TypeError),
        (["a", b"a"], None, TypeError),
        ([b"a", "a"], None, TypeError),
        ([NOON, NOON.replace(tzinfo=PARIS)], None, TypeError),
        ([NOON, 1], None, TypeError),
        ([1j], None, TypeError),
        (np.ones(1, "complex64"), None, TypeError),
        ("abc", None, TypeError),
        (5, None, TypeError),
        (["\ud800"], None, ValueError),
        ([D("NaN")], None, ValueError),
        ([dt.timedelta.max], None, ValueError),
        ([nest(100)], None, ValueError),
        ([300], Value("int8"), ValueError),
        (np.array([-1]), Value("uint8"), ValueError),
        ([1.5], Value("int64"), ValueError),
        (["one"], Value("int64"), ValueError),
        ([2**53 + 1], Value("float64"), ValueError),
        ([10**400], Value("float64"), ValueError),
        (["maybe"], Value("bool"), TypeError),
        ([[1]], Value("int64"), TypeError),
        (["ab"], List(Value("string")), TypeError),
        ([[1]], List(Value("int64"), length=2), TypeError),
        ([[[1, 2]]], feedmill.Array2D((1, 3), "int8"), ValueError),
        (["c"], feedmill.ClassLabel(names=["a"]), ValueError),
        ([1], feedmill.ClassLabel(names=["a"]), ValueError),
        ([{"de": "x"}], feedmill.TranslationVariableLanguages(["en"]), ValueError),
    ],
)
def test_bad_values_name_their_column(values, feature, error):
    with pytest.raises(error, match="column 'x'"):
        column(values, feature)


def test_bad_arguments():
    features = Features({"a": Value("int8")})
    with pytest.raises(ValueError, match="'b' has 2 rows"):
        Dataset.from_dict({"a": [1], "b": [1, 2]})
    with pytest.raises(KeyError, match="'b'"):
        Dataset.from_dict({"a": [1], "b": [1]}, features)
    with pytest.raises(ValueError, match="'a'"):
        Dataset.from_dict({"b": [1]}, features)
    with pytest.raises(TypeError, match="row 1"):
        Dataset.from_list([{"a": 1}, [1]])
    with pytest.raises(TypeError, match=r"pyarrow\.Table"):
        Dataset({"a": [1]})
    with pytest.raises(ValueError, match="two columns"):
        Dataset(pa.table([[1], [2]], names=["a", "a"]))
    with pytest.raises(NotImplementedError, match="media"):
        column([np.ones((2, 2))], feedmill.Image())


def test_from_list_takes_the_keys_of_all_rows():
    made = Dataset.from_list([{"a": 1}, {"b": "x", "a": 2}, collections.UserDict(b="y"), {}])
    assert made[:] == {"a": [1, 2, None, None], "b": [None, "x", "y", None]}
    features = Features({"a": Value("int8")})
    assert Dataset.from_list([], features).features == features
    assert Dataset.from_list([]).shape == Dataset.from_dict({}).shape == (0, 0)


@pytest.mark.parametrize("values", [[{"a": 1}, {"b": 2}], [{"a": 1}, {"a": 2}], [[{}]], [1, "a"]])
def test_use_json(values):
    assert_same(lambda lib: lib.Dataset.from_dict({"x": values}, on_mixed_types="use_json"))


def test_values_are_copied():
    array, items = np.arange(3), [[1], [2], [3]]
    made = Dataset.from_dict({"a": array, "b": items})
    array[0] = items[0][0] = 9
    assert made[0] == {"a": 0, "b": [1]}


FRAME = {"n": [1, 2, 3], "word": ["a", None, "b"], "items": [[1.5], [], None]}


@pytest.mark.parametrize("preserve_index", [None, True, False])
def test_from_pandas(preserve_index):
    frame = pd.DataFrame(FRAME).assign(kind=pd.Categorical(["u", "v", "u"])).iloc[[2, 0, 1]]
    assert_same(lambda library: library.Dataset.from_pandas(frame, preserve_index=preserve_index))


def test_frames_with_features():
    def features(library):
        return library.Features(
            word=library.ClassLabel(names=["a", "b"]),
            items=library.List(library.Value("float32")),
            n=library.Value("string"),
        )

    assert_same(lambda lib: lib.Dataset.from_polars(pl.DataFrame(FRAME).lazy()))
    assert_same(lambda lib: lib.Dataset.from_polars(pl.DataFrame(FRAME), features(lib)))
    assert_same(lambda lib: lib.Dataset.from_pandas(pd.DataFrame(FRAME), features(lib)))
    with pytest.raises(ValueError, match="'more'"):
        Dataset.from_pandas(pd.DataFrame(FRAME).assign(more=1), features(feedmill))


def test_from_arrow():
    def stream(table):
        sink = io.BytesIO()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return pa.py_buffer(sink.getvalue())

    table, indices = pa.table(FRAME), pa.table({"indices": pa.array([2, 0, 2], pa.uint64())})
    assert_same(lambda lib: lib.Dataset(table, indices_table=indices, fingerprint="abc"))
    assert_same(lambda lib: lib.Dataset.from_buffer(stream(table), indices_buffer=stream(indices)))
    assert Dataset(datasets.table.InMemoryTable(table))[:] == FRAME
    shared = pa.table(Dataset(table))["n"].chunk(0)
    assert shared.buffers()[1].address == table["n"].chunk(0).buffers()[1].address
    with pytest.raises(ValueError, match="unsigned"):
        Dataset(table, indices_table=pa.table({"indices": [0]}))
    with pytest.raises(IndexError):
        Dataset(table.slice(1), indices_table=indices)


def test_slices_of_one_buffer_have_their_own_fingerprints():
    numbers = np.arange(100_000)
    table = pa.table({"n": numbers})
    edited = pa.table({"n": np.where(numbers == 50_000, 0, numbers)})
    tables = [table, table[:-1], table[1:], edited]
    sliced = [pa.Table.from_batches(each.to_batches(30_000)) for each in tables]
    assert len({Dataset(each)._fingerprint for each in sliced}) == len(tables)


def test_column_past_2_gib():
    text = "x" * 2**24
    made = column([[text]] * 129 + [None, [text, "end"]])
    assert made.features["x"] == List(Value("string"))
    assert made[129:]["x"] == [None, [text, "end"]]


def test_plain_values_import_nothing_heavy():
    script = (
        "import sys, feedmill as f;"
        "f.Dataset.from_dict({'a': [1]}, f.Features(a=f.ClassLabel(2))).features;"
        "sys.exit(bool({'numpy', 'pyarrow', 'pandas'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
