"""`cast` and `cast_column`, beside `datasets`."""

import datetime as dt

import datasets
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import feedmill
from feedmill import ClassLabel, Dataset, Features, Json, List, Value


def cast_in(library, values, feature):
    """The feature and the stored values, or the builtin kind of the error."""
    try:
        source = library.Dataset(pa.table({"x": values}))
        cast = source.cast(library.Features(x=eval(feature, dict(vars(library)))))
    except (TypeError, ValueError) as error:
        return TypeError if isinstance(error, TypeError) else ValueError
    table = cast.with_format("arrow")[:]
    table.validate(full=True)
    return repr(cast.features), repr(table.to_pydict())


@pytest.mark.parametrize(
    ("values", "feature"),
    [
        ([1, None, 300], "Value('int16')"),
        ([300], "Value('int8')"),
        ([1, 0], "Value('bool')"),
        ([1, 2], "Value('float32')"),
        ([2**53 + 1], "Value('float64')"),
        ([0.1], "Value('float32')"),
        ([2.0], "Value('uint8')"),
        ([2.5], "Value('int64')"),
        ([1.5, None], "Value('string')"),
        (["12"], "Value('int32')"),
        (["twelve"], "Value('int32')"),
        (["é", None, ""], "Value('large_string')"),
        (["é", None], "Value('string_view')"),
        (pa.array(["a", None, "bc"], pa.large_string())[1:], "Value('string')"),
        ([b"\xff"], "Value('large_string')"),
        (pa.array([b"\xff"], pa.large_binary()), "Value('string')"),
        (["2024-01-02"], "Value('date32')"),
        ([dt.datetime(2024, 1, 2, 3, 4, 5, 6)], "Value('timestamp[s]')"),
        ([dt.datetime(2024, 1, 2)], "Value('timestamp[s, tz=UTC]')"),
        ([None], "List({'a': ClassLabel(2)})"),
        ([1], "Value('null')"),
        ([1], "List(Value('int64'))"),
        ([[1]], "Value('int64')"),
        (["b", None, "0", "-1"], "ClassLabel(names=['a', 'b'])"),
        (["c"], "ClassLabel(names=['a', 'b'])"),
        ([1, None, -100], "ClassLabel(2)"),
        (pa.array([2], pa.int8()), "ClassLabel(2)"),
        ([["b"], None, []], "LargeList(ClassLabel(names=['a', 'b']))"),
        ([[1, 2], None, [3, 4]], "List(Value('int8'), length=2)"),
        ([[1, 2], [3]], "List(Value('int8'), length=2)"),
        (pa.array([[1], None, [2]], pa.list_(pa.int8(), 1))[1:], "List(Value('string'))"),
        ([{"a": 1, "b": "x"}, None], "{'c': Json(), 'b': Value('string'), 'a': Value('int8')}"),
        ([{"a": 1, "b": "x"}], "{'a': Value('int8')}"),
        ([{"fr": "chat", "en": "cat"}], "Translation(['fr', 'en'])"),
        ([[[1, 2]], [[3, 4]]], "Array2D((1, 2), 'float32')"),
        (['{"a": 1}', None], "Json()"),
        (["word", 'a "b"\n\x01'], "Json()"),
        ([{"a": [1, None], "b": 0.5, "c": True}, None], "Json()"),
        (["a.png", None], "Image(decode=False)"),
        ([b"RIFF"], "Image()"),
        ([{"path": "a.png"}], "Image(decode=False)"),
    ],
    ids=repr,
)
def test_casts(values, feature):
    assert cast_in(feedmill, values, feature) == cast_in(datasets, values, feature)


ITEMS = st.none() | st.fixed_dictionaries(
    {"n": st.none() | st.integers(-100, 100), "s": st.none() | st.text(max_size=2)}
)


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.none() | st.lists(ITEMS, max_size=3), max_size=20), st.integers(0, 11))
def test_slices_of_nested_values(rows, skipped):
    values = pa.array(rows, pa.list_(pa.struct({"n": pa.int64(), "s": pa.utf8()})))[skipped:]
    features = Features(x=feedmill.LargeList({"s": Value("large_string"), "n": Value("int8")}))
    source = Dataset(pa.table({"x": values}))
    cast = source.cast(features)
    pa.table(cast).validate(full=True)
    assert list(cast["x"]) == list(cast.cast(source.features)["x"]) == rows[skipped:]
    assert list(source.cast_column("x", Json())["x"]) == rows[skipped:]


def test_integers_become_floats_only_if_they_stay_the_same():
    source = Dataset.from_dict({"x": [2**60, None]})
    assert list(source.cast_column("x", Value("float32"))["x"]) == [2**60, None]
    with pytest.raises(ValueError, match=r"column 'x'.*2049"):
        Dataset.from_dict({"x": [2049]}).cast_column("x", Value("float16"))


@pytest.mark.parametrize(("value", "feature"), [(2, ClassLabel(2)), ([2], List(ClassLabel(2)))])
def test_labels_are_checked_though_their_type_stays(value, feature):
    with pytest.raises(ValueError, match=r"column 'x'.*2 classes"):
        Dataset.from_dict({"x": [value]}).cast_column("x", feature)


def test_order_format_and_names():
    source = Dataset.from_dict({"a": [1, 2], "b": ["x", "y"]}).with_format("numpy", columns=["a"])
    cast = source.cast(Features(b=Value("string"), a=Value("int8")))
    assert cast.column_names == ["b", "a"]
    assert repr(cast[:]) == "{'a': array([1, 2], dtype=int8)}"
    assert source.features["a"] == Value("int64")
    with pytest.raises(ValueError, match="columns"):
        source.cast(Features(a=Value("int8")))
    with pytest.raises(ValueError, match="'c'"):
        source.cast_column("c", Value("int8"))


def test_only_changed_columns_are_written(tmp_path, cache):
    def cached_bytes():
        return sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())

    rows = [{"text": "x" * 1000, "n": n % 2, "m": [n]} for n in range(2000)]
    Dataset.from_list(rows).save_to_disk(tmp_path / "saved")
    source = feedmill.load_from_disk(tmp_path / "saved")
    shuffled = source.shuffle(seed=0)
    before = cached_bytes()
    labelled = shuffled.cast_column("n", ClassLabel(2))
    assert cached_bytes() == before
    narrow = labelled.cast_column("m", List(Value("int16")))
    after = cached_bytes()
    assert before < after < before + 100_000
    assert narrow[:] == shuffled[:]
    assert labelled.cast_column("m", List(Value("int16"))).cache_files == narrow.cache_files
    assert cached_bytes() == after
    assert len({each._fingerprint for each in (shuffled, labelled, narrow)}) == 3
