"""DatasetDict, and the classes that describe a dataset and its splits."""

import copy
import json
import pickle

import datasets
import numpy as np
import pytest

import feedmill


def sample(library):
    def split(words):
        columns = {"word": words, "n": list(range(len(words))), "in": [{"a": 1}] * len(words)}
        return library.Dataset.from_dict(columns)

    return library.DatasetDict(
        train=split(["oak", "elm", "ash", "elm"]), test=split(["fir", "yew"])
    )


def describe(result):
    if not isinstance(result, feedmill.DatasetDict | datasets.DatasetDict):
        return result
    return repr(result), [
        (repr(part[:]), part.features.to_dict(), part.format["type"]) for part in result.values()
    ]


def tag(row, index, split):
    return {"tag": f"{split}{index}"}


async def tag_later(row, split):
    return {"tag": split}


CALLS = {
    "properties": lambda splits, _: (
        splits.shape,
        splits.num_rows,
        splits.num_columns,
        splits.column_names,
        splits.cache_files,
    ),
    "empty": lambda _, library: library.DatasetDict(),
    "named key": lambda splits, library: splits[library.Split.TEST][:],
    "map": lambda splits, _: splits.map(
        lambda batch: {"loud": [word.upper() for word in batch["word"]]},
        batched=True,
        remove_columns="in",
    ),
    "map with_split": lambda splits, _: splits.map(tag, with_indices=True, with_split=True),
    "map async": lambda splits, _: splits.map(tag_later, with_split=True),
    "map by position": lambda splits, _: splits.map(
        lambda word: {"word": word * 2}, False, False, False, "word"
    ),
    "filter": lambda splits, _: splits.filter(lambda row: row["n"] > 0),
    "sort": lambda splits, _: splits.sort("word", reverse=True).flatten_indices(),
    "seed": lambda splits, _: splits.shuffle(3),
    "seeds": lambda splits, _: splits.shuffle(seeds={"train": 1, "test": 3}),
    "generators": lambda splits, _: splits.shuffle(
        generators=dict.fromkeys(splits, np.random.default_rng(4))
    ),
    "unique": lambda splits, _: splits.unique("word"),
    "columns": lambda splits, _: (
        splits.flatten()
        .rename_column("n", "m")
        .rename_columns({"m": "k"})
        .remove_columns("word")
        .select_columns(["k", "in.a"])
    ),
    "cast": lambda splits, library: splits.cast_column(
        "n", library.Value("float32")
    ).class_encode_column("word"),
    "with_format": lambda splits, _: splits.with_format("numpy", columns=["n"]),
    "with_transform": lambda splits, _: splits.with_transform(lambda batch: {"m": batch["n"]}),
    "copies": lambda splits, _: pickle.loads(pickle.dumps(copy.deepcopy(splits))),
}


@pytest.mark.parametrize("name", CALLS)
def test_methods_agree_with_datasets(name):
    ours, theirs = (CALLS[name](sample(library), library) for library in (feedmill, datasets))
    assert describe(ours) == describe(theirs)


def test_every_public_name_of_datasets_is_there():
    assert {name for name in dir(datasets.DatasetDict) if name[0] != "_"} <= set(
        dir(feedmill.DatasetDict)
    )


def test_formats_change_in_place():
    splits = sample(feedmill)
    assert splits.set_format("numpy") is None
    with splits.formatted_as("arrow"):
        assert [part.format["type"] for part in splits.values()] == ["arrow", "arrow"]
    assert [part.format["type"] for part in splits.values()] == ["numpy", "numpy"]
    splits.reset_format()
    assert splits["test"].format["type"] is None


def test_each_split_has_its_own_cache_file(tmp_path):
    names = {"train": str(tmp_path / "train.arrow"), "test": None}
    expected = {"train": [{"filename": names["train"]}], "test": []}
    assert sample(feedmill).flatten_indices(False, names).cache_files == expected
    with pytest.raises(TypeError, match="cache_file_names"):
        sample(feedmill).flatten_indices(cache_file_name=names["train"])


def test_splits_with_equal_rows_keep_their_own_names(write):
    path = write("in.txt", "a\n")
    splits = feedmill.load_dataset("text", data_files={"train": path, "test": path})
    tagged = splits.map(tag, with_indices=True, with_split=True)
    assert [part[0]["tag"] for part in tagged.values()] == ["train0", "test0"]


def test_operations_beyond_datasets(gpt2):
    splits = sample(feedmill).drop_duplicates("word")
    assert splits.num_rows == {"train": 3, "test": 2}
    packed = splits.tokenize(gpt2, column="word").pack(2)
    assert packed["test"][:] == splits["test"].tokenize(gpt2, column="word").pack(2)[:]


def test_misuse_is_named():
    splits = sample(feedmill)
    with pytest.raises(KeyError, match="train"):
        splits[0]
    with pytest.raises(ValueError, match="seeds"):
        splits.shuffle(seeds=1, seed=2)
    splits["extra"] = [1]
    with pytest.raises(TypeError, match="extra"):
        splits.flatten()


def sample_info(library):
    return library.DatasetInfo(
        description="words",
        license="MIT",
        features=library.Features({"n": library.ClassLabel(names=["a"])}),
        supervised_keys=("x", "y"),
        version="1.0.2",
        splits={"train": {"name": "train", "num_examples": 30, "num_bytes": 4}},
    )


@pytest.mark.parametrize(("writer", "reader"), [(feedmill, datasets), (datasets, feedmill)])
def test_info_passes_between_the_libraries(writer, reader, tmp_path):
    sample_info(writer).write_to_directory(str(tmp_path))
    assert reader.DatasetInfo.from_directory(str(tmp_path)) == sample_info(reader)
    assert (tmp_path / "LICENSE").read_text() == "MIT"
    assert repr(sample_info(writer)) == repr(sample_info(reader))


def test_info_is_copied_merged_and_updated():
    info = sample_info(feedmill)
    assert feedmill.DatasetInfo.from_merge([info, None, pickle.loads(pickle.dumps(info))]) == info
    other = info.copy()
    other.update(feedmill.DatasetInfo(description="more", config_name="c"))
    assert (other.config_name, other.version, info.config_name) == ("c", "1.0.2", None)
    merged = feedmill.DatasetInfo.from_merge([info, other])
    assert merged == feedmill.DatasetInfo(description="words\n\nmore", license="MIT")
    assert info.splits["train[:10%]+train[-2:]"].num_examples == 5
    assert feedmill.Version("1.9.0") < "1.10.0"


def test_split_names():
    assert feedmill.Split("train") == feedmill.Split.TRAIN == "train"
    assert repr(feedmill.Split("all")) == repr(datasets.Split.ALL)
    assert json.dumps(sorted(map(str, {feedmill.Split.TEST, "test"}))) == '["test"]'
    for spec in ("a[:5%](pct1_dropremainder)+b[3:]", "a[-10%:]"):
        assert str(feedmill.ReadInstruction.from_spec(spec)) == spec
