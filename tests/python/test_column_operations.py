import datetime

import numpy as np
import pytest

import feedmill
from oracle import check, class_label, list_of, twins, value


@pytest.fixture
def pair():
    mood = class_label("Sad", "glad", "mad")
    return twins(
        {
            "n": [10, 9, None, 10],
            "word": ["b", None, "None", "a"],
            "nest": [{"x": 1, "in": {"y": "p"}}, None, {"x": None, "in": None}, {"x": 4, "in": {}}],
            "mood": [0, 1, None, 2],
            "moods": [[0, 1], [], [None], [2]],
        },
        {
            "n": value("int32"),
            "word": value("string"),
            "nest": {"x": value("int64"), "in": {"y": value("string")}},
            "mood": mood,
            "moods": list_of(mood),
        },
    )


MODEL = {"MAD": 0, "sad": 2, "Glad": 1, "calm": 3}


@pytest.mark.parametrize(
    "operation",
    [
        lambda ds: ds.select_columns(["mood", "n"]),
        lambda ds: ds.select_columns({"word"}),
        lambda ds: ds.remove_columns("nest").remove_columns([]),
        lambda ds: ds.rename_column("mood", "labels"),
        lambda ds: ds.rename_columns({"n": "word", "word": "n"}),
        lambda ds: ds.add_column("new", np.arange(4, dtype=np.float32)),
        lambda ds: ds.add_column("input_ids", [[1], [2], [], [3]]),
        lambda ds: ds.add_column("again", [2, 1, 0, 0], feature=ds.features["mood"]),
        lambda ds: ds.add_item({"n": 5, "mood": 1, "moods": [], "word": None}),
        lambda ds: ds.add_item({"extra": 0.5}),
        lambda ds: ds.flatten(),
        lambda ds: ds.flatten(max_depth=2),
        lambda ds: ds.repeat(2).skip(1).flatten(),
        lambda ds: ds.class_encode_column("n"),
        lambda ds: ds.class_encode_column("word"),
        lambda ds: ds.class_encode_column("word", include_nulls=True),
        lambda ds: ds.align_labels_with_mapping(MODEL, "mood"),
    ],
)
@pytest.mark.parametrize("rows", [range(4), [0, 3, 1, 2]])
def test_columns_are_those_of_datasets(pair, operation, rows):
    check(pair, lambda dataset: operation(dataset.select(rows)))


@pytest.mark.parametrize(
    ("error", "operation"),
    [
        (ValueError, lambda ds: ds.select_columns(["n", "missing"])),
        (ValueError, lambda ds: ds.remove_columns("missing")),
        (ValueError, lambda ds: ds.rename_column("missing", "m")),
        (ValueError, lambda ds: ds.rename_column("n", "n")),
        (ValueError, lambda ds: ds.rename_column("n", "")),
        (ValueError, lambda ds: ds.rename_columns({"n": "m", "word": "m"})),
        (ValueError, lambda ds: ds.add_column("n", [1, 2, 3, 4])),
        (ValueError, lambda ds: ds.add_column("short", [1])),
        (ValueError, lambda ds: ds.add_item({"n": "many"})),
        (ValueError, lambda ds: ds.class_encode_column("mood")),
        (ValueError, lambda ds: ds.class_encode_column("missing")),
        (ValueError, lambda ds: ds.align_labels_with_mapping({**MODEL, "sad": 9}, "mood")),
        (KeyError, lambda ds: ds.align_labels_with_mapping({"sad": 0}, "mood")),
    ],
)
def test_errors_are_those_of_datasets(pair, error, operation):
    for dataset in pair:
        with pytest.raises(error):
            operation(dataset)


@pytest.mark.parametrize(
    "values", [[True, False], [0.5, 1e20, float("nan")], [datetime.date(2020, 1, 2), None]]
)
def test_class_names_are_pythons_strings(values):
    check(twins({"v": values}), lambda dataset: dataset.class_encode_column("v"))


def test_the_format_follows_the_columns(pair):
    for dataset in pair:
        formatted = dataset.with_format("numpy", ["n", "mood"])
        changed = formatted.rename_column("n", "m").remove_columns("mood").add_column("k", [1] * 4)
        assert changed.format["type"] == "numpy"
        assert sorted(changed.shuffle(0)[0]) == ["k", "m"]


def test_aligning_leaves_the_source_and_missing_labels_alone():
    dataset, _ = twins({"y": [0, -1, 1]}, {"y": class_label("no", "yes")})
    aligned = dataset.align_labels_with_mapping({"yes": 0, "no": 1}, "y")
    assert list(aligned["y"]) == [1, -1, 0]
    assert dataset.features["y"].names == ["no", "yes"]


def test_lists_of_labels_are_aligned(pair):
    aligned = pair[0].align_labels_with_mapping(MODEL, "moods")
    assert list(aligned["moods"]) == [[2, 1], [], [None], [0]]
    assert aligned.features["moods"].feature.names == ["MAD", "Glad", "sad", "calm"]
    first = pair[0].take(1).align_labels_with_mapping({"glad": 0, "sad": 1}, "moods")
    assert list(first["moods"]) == [[1, 0]]
    with pytest.raises(ValueError, match="only class labels"):
        pair[0].align_labels_with_mapping(MODEL, "n")


def test_a_dataset_grows_from_nothing():
    for dataset in check(twins({}), lambda dataset: dataset.add_item({"a": None})):
        assert list(dataset.add_item({"a": "x"})["a"]) == [None, "x"]


def test_an_item_keeps_every_field():
    dataset = feedmill.Dataset.from_dict({"s": [{"a": 1}]}).add_item({"s": {"b": "x"}})
    assert list(dataset["s"]) == [{"a": 1, "b": None}, {"a": None, "b": "x"}]


def test_an_item_takes_the_datasets_features():
    features = feedmill.Features(
        {"j": feedmill.Json(), "s": {"y": feedmill.ClassLabel(names=["no", "yes"])}}
    )
    dataset = feedmill.Dataset.from_dict({"j": [[1]], "s": [{"y": 0}]}, features)
    grown = dataset.add_item({"j": {"k": 2}, "s": {"y": "yes"}})
    assert grown.features == features
    assert grown[1] == {"j": {"k": 2}, "s": {"y": 1}}
