import datetime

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

LIBRARIES = (feedmill, datasets)
COLUMNS = {
    "n": [1, 2, 3],
    "gaps": [1, None, 3],
    "x": [0.5, None, 2.25],
    "flag": [True, False, True],
    "maybe": [True, None, False],
    "text": ["a", "bc", ""],
    "note": ["a", None, "c"],
    "raw": [b"a", b"bc", b"d"],
    "even": [[1, 2], [3, 4], [5, 6]],
    "ragged": [[1], [], [2, 3]],
    "holes": [[1.5, None], None, [2.5, 3.5]],
    "words": [["a"], ["b"], ["c"]],
    "cube": [[[1, 2]], [[3, 4]], [[5, 6]]],
    "deep": [[[1], [2]], [[3], [4, 5]], []],
    "record": [{"a": 1, "b": "x", "c": [0.5]}, {"a": 2, "b": None, "c": []}, None],
    "records": [[{"a": 1}], [{"a": 2}, {"a": 3}], []],
}
KEYS = (0, 1, -1, slice(None), slice(2), [2, 0])


def outline(value):
    """What must agree with datasets: containers, shapes, values and kinds of number."""
    if isinstance(value, dict):
        return [(name, outline(item)) for name, item in value.items()]
    if isinstance(value, list):
        return [outline(item) for item in value]
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, repr(value.tolist())
    if isinstance(value, np.ndarray) and value.dtype == object:
        return value.shape, outline(list(value.flat))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind, value.shape, repr(value.tolist())
    return value


def both(columns=COLUMNS):
    return [library.Dataset.from_dict(columns) for library in LIBRARIES]


def single(values, format, **options):
    return feedmill.Dataset(pa.table({"x": values})).with_format(format, **options)["x"]


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("format", ["numpy", "torch"])
def test_arrays_are_those_of_datasets(format, name):
    ours, theirs = (ds.with_format(format) for ds in both({name: COLUMNS[name]}))
    for key in KEYS:
        assert outline(ours[key]) == outline(theirs[key]), key
        assert outline(ours[name][key]) == outline(theirs[name][key]), key
    assert outline(list(ours)) == outline(list(theirs))
    assert outline(ours.__getitems__([2, 1])) == outline(theirs.__getitems__([2, 1]))
    assert outline(list(ours[name])) == outline(list(theirs[name]))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=2), min_size=1, max_size=2),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["numpy", "torch"]),
)
def test_nested_lists_are_stacked_where_they_are_even(values, format):
    ours, theirs = (ds.with_format(format) for ds in both({"x": values}))
    assert outline(list(ours)) == outline(list(theirs))
    assert outline(ours[::-1]) == outline(theirs[::-1])


@pytest.mark.parametrize(
    "dtype", ["int8", "uint16", "int32", "uint32", "uint64", "float16", "float32", "float64"]
)
def test_numpy_keeps_the_stored_dtype_and_torch_takes_that_of_models(dtype):
    flat = pa.array(np.array([1, 100], dtype))
    for values in (flat, pa.ListArray.from_arrays([0, 1, 2], flat)):
        for key in (1, slice(None), slice(0)):
            if key == slice(0) and values is not flat:
                continue
            array, tensor = single(values, "numpy")[key], single(values, "torch")[key]
            assert array.dtype == dtype
            assert tensor.dtype == (torch.float32 if "float" in dtype else torch.int64)
            assert array.tolist() == tensor.tolist() == values.to_pylist()[key]


def test_numpy_format_keeps_declared_float64():
    values = [1_700_000_001.25, 1e100]
    features = feedmill.Features({"t": feedmill.Value("float64")})
    ds = feedmill.Dataset.from_dict({"t": values}, features=features)
    assert ds.with_format("numpy")[:]["t"].tolist() == values


def test_no_integer_or_text_is_changed_to_fit_an_array():
    assert single([2**60 + 1, None], "numpy")[:][0] == 2**60 + 1
    assert single([2**60 + 1, None], "torch")[:][0].item() == 2**60 + 1
    assert single([2**24 + 1, None], "torch")[:][0].item() == 2**24 + 1
    assert single(pa.array([2**64 - 1], pa.uint64()), "torch")[:].tolist() == [2**64 - 1]
    assert single([b"a\0", b"b"], "numpy")[:].tolist() == [b"a\0", b"b"]
    assert single(["a\0"], "numpy")[0] == "a\0"


def test_times():
    moments = [datetime.datetime(2020, 1, 2, 3, 4, 5, 6), None]
    for values in (moments, [moments[0].date(), None], [datetime.timedelta(1, 2), None]):
        expected = pa.array(values).to_numpy(zero_copy_only=False)
        np.testing.assert_array_equal(single(values, "numpy")[:], expected, strict=True)
        assert single(values, "numpy")[0] == expected[0]
        assert single(values, "torch")[:] == values


@pytest.mark.parametrize("format", ["numpy", "torch"])
def test_array_and_json_features(format):
    columns = {"grid": [[[1, 2]], [[3, 4]]], "any": [{"a": [1, 2], "b": "x"}, [[0.5], [1.5]]]}
    ours, theirs = (
        library.Dataset.from_dict(
            columns, library.Features(grid=library.Array2D((1, 2), "int32"), any=library.Json())
        )
        for library in LIBRARIES
    )
    for key in (0, 1, slice(None)):
        assert outline(ours.with_format(format)[key]) == outline(theirs.with_format(format)[key])
    assert ours.data.schema.types == theirs.data.schema.types
    assert ours.to_polars()["grid"].to_list() == columns["grid"]
    assert ours.to_pandas()["grid"][1].tolist() == theirs.to_pandas()["grid"][1].tolist()


@pytest.mark.parametrize("format", ["numpy", "torch"])
def test_an_empty_array_keeps_its_other_axes(format):
    features = feedmill.Features(boxes=feedmill.Array2D((None, 4), "float32"))
    ds = feedmill.Dataset.from_dict({"boxes": [[], [[1, 2, 3, 4]], None]}, features)
    empty, one, null = ds.with_format(format)["boxes"]
    assert (empty.shape, one.shape, null) == ((0, 4), (1, 4), None)


def test_format_options():
    assert single([0.1], "torch", dtype=torch.float64)[:].tolist() == [0.1]
    assert single([[1, 2]], "torch", dtype=torch.int16)[0].dtype == torch.int16
    assert single([1], "torch", device="meta")[0].is_meta
    assert single([0.5], "torch", requires_grad=True)[:].requires_grad
    numbers = single([1, 2], "numpy", dtype="float32")
    assert numbers[:].dtype == numbers[0].dtype == np.float32
    assert single(["a"], "numpy", dtype="float32")[:].tolist() == ["a"]


@pytest.mark.parametrize("format", ["numpy", "torch"])
def test_arrays_are_writable_copies(format, tmp_path):
    feedmill.Dataset.from_dict(COLUMNS).save_to_disk(tmp_path / "saved")
    ds = feedmill.load_from_disk(tmp_path / "saved").with_format(format)
    for array in (ds[0]["even"], ds[:]["even"], ds[:]["n"], ds[:]["ragged"][0]):
        array[0] = -100
    assert ds.to_dict() == COLUMNS


def assert_same_table(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(ours, pd.DataFrame | pd.Series):
        pd.testing.assert_frame_equal(pd.DataFrame(ours), pd.DataFrame(theirs))
    else:
        assert ours == theirs if isinstance(ours, list) else ours.equals(theirs)


@pytest.mark.parametrize("columns", [None, ["text", "n"]])
@pytest.mark.parametrize("format", ["arrow", "pandas", "polars"])
def test_table_formats(format, columns):
    ours, theirs = (ds.with_format(format, columns) for ds in both())
    for key in (*KEYS, slice(0), "n", "even"):
        assert_same_table(ours[key], theirs[key])
    for parts in zip([*ours, *ours.iter(2)], [*theirs, *theirs.iter(2)], strict=True):
        assert_same_table(*parts)
    with pytest.raises(KeyError):
        ours["missing"]
    with pytest.raises(TypeError, match="output_all_columns"):
        ours.with_format(format, ["n"], output_all_columns=True)[0]


def test_the_arrow_format_carries_the_features():
    features = feedmill.Features(label=feedmill.ClassLabel(names=["no", "yes"]))
    table = feedmill.Dataset.from_dict({"label": [1]}, features).with_format("arrow")[:]
    assert datasets.Dataset(table).features["label"].names == ["no", "yes"]
    assert pl.from_arrow(table)["label"].to_list() == [1]


@pytest.mark.parametrize("output_all_columns", [False, True])
@pytest.mark.parametrize("columns", ["n", ("even", "n"), []])
@pytest.mark.parametrize("format", ["python", "np", "pt"])
def test_chosen_columns(format, columns, output_all_columns):
    ours, theirs = (ds.with_format(format, columns, output_all_columns) for ds in both())
    assert ours.format == theirs.format
    for key in KEYS:
        assert outline(ours[key]) == outline(theirs[key])
    assert ours["ragged"][:] == COLUMNS["ragged"]


def test_setting_and_restoring_a_format():
    ds = feedmill.Dataset.from_dict({"n": [1], "text": ["a"]})
    plain, row = ds.format, ds[0]
    other = ds.with_format("torch", "n", dtype=torch.int8)
    assert (ds.format, ds[0]) == (plain, row)
    ds.set_format(**other.format)
    assert ds[0]["n"].dtype == torch.int8
    ds.format["columns"].clear()
    with pytest.raises(ZeroDivisionError), ds.formatted_as("pandas"):
        ds[0]["n"].item() / 0
    assert (ds.format, list(ds[0])) == (other.format, ["n"])
    ds.reset_format()
    assert (ds.format, ds[0]) == (plain, row)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"type": "xml"}, ValueError),
        ({"type": "numpy", "columns": ["missing"]}, ValueError),
        ({"type": "pandas", "dtype": int}, TypeError),
        ({"type": "tf"}, NotImplementedError),
        ({"type": "jax"}, NotImplementedError),
    ],
)
def test_a_bad_format_changes_nothing(arguments, error):
    ds = feedmill.Dataset.from_dict({"n": [1]})
    with pytest.raises(error):
        ds.set_format(**arguments)
    assert (ds.format["type"], ds[0]) == (None, {"n": 1})


@pytest.mark.parametrize("output_all_columns", [False, True])
def test_transforms(output_all_columns):
    def transform(batch):
        return {"twice": [2 * n for n in batch["n"]], "seen": [[*batch, len(batch["n"])]] * 3}

    ours, theirs = (ds.with_transform(transform, ["n", "x"], output_all_columns) for ds in both())
    assert ours.format == theirs.format
    assert [ours[key] for key in KEYS] == [theirs[key] for key in KEYS]
    assert [*ours, *ours.iter(2)] == [*theirs, *theirs.iter(2)]
    assert ours.__getitems__([2, 0]) == theirs.__getitems__([2, 0])


def test_a_column_passes_through_the_transform():
    ds = feedmill.Dataset.from_dict(COLUMNS)
    ds.set_transform(lambda batch: {"n": [len(text) for text in batch["text"]]})
    assert ds["n"] == ds["n"][:] == [1, 2, 0]
    ds.set_transform(None)
    assert ds["n"] == COLUMNS["n"]


def test_a_transform_may_return_anything_for_a_batch_but_not_for_a_row():
    ds = feedmill.Dataset.from_dict(COLUMNS).with_transform(lambda batch: sum(batch["n"]))
    assert ds[:2] == 3
    with pytest.raises(TypeError, match="dict of sequences"):
        ds[0]
