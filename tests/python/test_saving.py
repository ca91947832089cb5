"""save_to_disk and load_from_disk, Arrow files, and handing datasets to and from `datasets`."""

import json
import os
import pickle
import random
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import datasets
import pyarrow as pa
import pytest

import feedmill

LIBRARIES = [(feedmill, datasets), (datasets, feedmill), (feedmill, feedmill)]


def sample(library, rows=25):
    features = library.Features(
        {
            "n": library.Value("int32"),
            "text": library.Value("string"),
            "label": library.ClassLabel(names=["no", "yes"]),
            "tags": library.List(library.ClassLabel(names=["a", "b", "c"])),
            "meta": {"z": library.Value("float64"), "a": library.LargeList(library.Value("bool"))},
            "grid": library.Array2D((2, 2), "int16"),
            "any": library.Json(),
        }
    )
    columns = {
        "n": [None if n % 7 == 3 else n for n in range(rows)],
        "text": ["é" * n for n in range(rows)],
        "label": [n % 2 for n in range(rows)],
        "tags": [[n % 3] * (n % 4) for n in range(rows)],
        "meta": [{"z": n / 3, "a": [n > 4]} for n in range(rows)],
        "grid": [[[n, 1], [2, 3]] for n in range(rows)],
        "any": [{"k": n} if n % 2 else [n, "x"] for n in range(rows)],
    }
    info = library.DatasetInfo(
        features=features, description='"ü"', version="1.2.3", supervised_keys=("text", "n")
    )
    return library.Dataset.from_dict(columns, features, info, library.Split.TEST)


def assert_same(got, expected):
    assert got.with_format(None)[:] == expected.with_format(None)[:]
    assert got.features.to_dict() == expected.features.to_dict()
    assert got.format == expected.format
    for name in ("split", "description", "version"):
        assert str(getattr(got, name)) == str(getattr(expected, name))
    assert vars(got.supervised_keys) == vars(expected.supervised_keys)


def numbers(count, first=0):
    return feedmill.Dataset.from_dict({"n": list(range(first, first + count))})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("writer", "reader"), LIBRARIES)
@pytest.mark.parametrize("num_shards", [None, 4])
def test_each_library_opens_the_others(writer, reader, num_shards, tmp_path):
    dataset = sample(writer).shuffle(seed=1).with_format("numpy", ["n"], True, dtype="float32")
    dataset.save_to_disk(tmp_path / "out", num_shards=num_shards)
    assert_same(reader.load_from_disk(tmp_path / "out"), dataset)


@pytest.mark.parametrize(("writer", "reader"), LIBRARIES)
def test_each_library_opens_the_others_splits(writer, reader, tmp_path):
    splits = writer.DatasetDict(z=sample(writer, 9), a=sample(writer, 3))
    splits.save_to_disk(tmp_path / "out", num_shards={"z": 2})
    loaded = reader.load_from_disk(tmp_path / "out")
    assert list(loaded) == ["z", "a"]
    assert [len(loaded[name].cache_files) for name in loaded] == [2, 1]
    for name in loaded:
        assert_same(loaded[name], splits[name])


@pytest.mark.parametrize(("writer", "reader"), LIBRARIES)
def test_no_rows(writer, reader, tmp_path):
    sample(writer, 0).save_to_disk(tmp_path / "out")
    assert_same(reader.load_from_disk(tmp_path / "out"), sample(writer, 0))


@pytest.mark.parametrize(
    "options",
    [
        {"num_shards": 3},
        {"max_shard_size": "3KB"},
        {"max_shard_size": "2KiB"},
        {"max_shard_size": 5000},
    ],
)
def test_shards_hold_the_same_rows(options, tmp_path):
    shards = []
    for library in (feedmill, datasets):
        folder = tmp_path / library.__name__
        library.Dataset.from_dict({"n": list(range(1000))}).save_to_disk(folder, **options)
        files = sorted(folder.glob("*.arrow"))
        shards.append({file.name: library.Dataset.from_file(str(file))[:] for file in files})
    assert shards[0] == shards[1]


def test_many_units_in_many_shards(tmp_path):
    texts = [f"{n:08}" * 500 for n in range(6000)]
    dataset = feedmill.Dataset.from_dict({"text": texts}).shuffle(seed=0)
    dataset.save_to_disk(tmp_path / "out", num_shards=3)
    assert datasets.load_from_disk(tmp_path / "out")[:] == dataset[:]


def test_any_arrow_type_is_kept(tmp_path):
    table = pa.table(
        {
            "map": pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.int8())),
            "hash": pa.array([b"ab", b"cd", None], pa.binary(2)),
            "kind": pa.array(["x", "y", "x"]).dictionary_encode(),
            "view": pa.array(["long enough not to be inline", None, ""], pa.string_view()),
            "none": pa.nulls(3),
        }
    )
    dataset = feedmill.Dataset(table).select([2, 0, 1])
    dataset.save_to_disk(tmp_path / "out")
    loaded = feedmill.load_from_disk(tmp_path / "out")
    assert (loaded[:], loaded.features) == (dataset[:], dataset.features)


def test_features_from_before_lists_and_edited_names(tmp_path):
    columns = {"spans": [{"at": [1, 2], "kind": [0, 1]}], "ids": [[5]]}
    datasets.Dataset.from_dict(columns).save_to_disk(tmp_path)
    number, label = (
        {"dtype": "int64", "_type": "Value"},
        {"names": ["u", "v"], "_type": "ClassLabel"},
    )
    features = {
        "spans": {"feature": {"at": number, "kind": label}, "_type": "Sequence"},
        "ids": {"feature": number, "length": -1, "id": None, "_type": "Sequence"},
    }
    (tmp_path / "dataset_info.json").write_text(json.dumps({"features": features, "task": 1}))
    loaded = feedmill.load_from_disk(tmp_path)
    assert loaded.features.to_dict() == datasets.load_from_disk(tmp_path).features.to_dict()
    assert loaded[:] == columns
    (tmp_path / "dataset_info.json").write_text("{}")
    assert feedmill.load_from_disk(tmp_path)[:] == columns


def test_a_format_that_is_out_of_scope_does_not_lock_the_rows_away(tmp_path):
    numbers(2).save_to_disk(tmp_path)
    state = json.loads((tmp_path / "state.json").read_text())
    (tmp_path / "state.json").write_text(json.dumps(state | {"_format_type": "jax"}))
    with pytest.warns(UserWarning, match="format is dropped"):
        assert feedmill.load_from_disk(tmp_path)[:] == {"n": [0, 1]}


def test_saving_over_its_own_source(tmp_path):
    folder = tmp_path / "out"
    feedmill.DatasetDict(a=numbers(10), b=numbers(5, 100)).save_to_disk(folder, num_shards={"a": 3})
    old = feedmill.load_from_disk(folder)
    feedmill.DatasetDict(a=old["b"], b=old["a"].skip(2)).save_to_disk(folder)
    new = feedmill.load_from_disk(folder)
    assert (new["a"][:], new["b"][:]) == (numbers(5, 100)[:], numbers(8, 2)[:])
    assert pickle.loads(pickle.dumps(old["a"]))[:] == old["a"][:] == numbers(10)[:]
    assert sorted(os.listdir(folder / "a")) == [
        "data-00000-of-00001.arrow",
        "dataset_info.json",
        "state.json",
    ]


def test_splits_replace_a_dataset_and_the_reverse(tmp_path):
    numbers(3).save_to_disk(tmp_path)
    feedmill.DatasetDict(train=numbers(4)).save_to_disk(tmp_path)
    assert feedmill.load_from_disk(tmp_path).num_rows == {"train": 4}
    with pytest.raises(FileNotFoundError, match="DatasetDict"):
        feedmill.Dataset.load_from_disk(tmp_path)
    numbers(5).save_to_disk(tmp_path)
    assert feedmill.load_from_disk(tmp_path).num_rows == 5


@pytest.mark.parametrize("killed", [False, True])
def test_a_save_that_fails_leaves_the_old_one(killed, tmp_path):
    folder = tmp_path / "out"
    feedmill.DatasetDict(a=numbers(3), b=numbers(4)).save_to_disk(folder)
    before = contents(folder)
    script = f"""if True:
        import feedmill, resource, signal
        small, large = (feedmill.Dataset.from_dict({{"x": [0.5] * n}}) for n in (1, 100_000))
        signal.signal({int(signal.SIGXFSZ)}, signal.{"SIG_DFL" if killed else "SIG_IGN"})
        resource.setrlimit({resource.RLIMIT_CORE}, (0, 0))
        resource.setrlimit({resource.RLIMIT_FSIZE}, (50_000, 50_000))
        feedmill.DatasetDict(a=small, b=large).save_to_disk({str(folder)!r})
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert run.returncode == (-signal.SIGXFSZ if killed else 1), run.stderr
    assert before.items() <= contents(folder).items()
    assert (len(contents(folder)) > len(before)) == killed
    feedmill.load_from_disk(folder).save_to_disk(folder)
    assert contents(folder).keys() == before.keys()


def test_saves_to_one_folder_take_turns(tmp_path):
    def save(count):
        numbers(count).save_to_disk(tmp_path / "out", num_shards=count % 3 + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(save, range(10, 50)))
    saved = feedmill.load_from_disk(tmp_path / "out")
    assert saved[:] == numbers(len(saved))[:]
    assert len(os.listdir(tmp_path / "out")) == len(saved.cache_files) + 2


@pytest.mark.parametrize("rows", [3, 4_300_000])
def test_replaced_files_change_the_fingerprint(rows, tmp_path):
    def save(name, value):
        column = pa.repeat(pa.scalar(value), rows)
        feedmill.Dataset(pa.table({"n": column})).save_to_disk(tmp_path / name)
        return tmp_path / name / "data-00000-of-00001.arrow"

    shard, other = save("a", 1), save("b", 2)
    first = feedmill.load_from_disk(tmp_path / "a")._fingerprint
    assert feedmill.load_from_disk(tmp_path / "a")._fingerprint == first
    times = shard.stat()
    shard.write_bytes(other.read_bytes())
    os.utime(shard, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert feedmill.load_from_disk(tmp_path / "a")._fingerprint != first


def test_results_go_to_the_cache_and_not_the_folder(tmp_path, cache):
    numbers(9).save_to_disk(tmp_path / "out")
    before = contents(tmp_path / "out")
    result = feedmill.load_from_disk(tmp_path / "out").shuffle(seed=0).flatten_indices()
    assert result.cache_files[0]["filename"].startswith(str(cache))
    assert contents(tmp_path / "out") == before
    held = feedmill.load_from_disk(tmp_path / "out", keep_in_memory=True)
    assert (held.cache_files, held[:]) == ([], numbers(9)[:])


def test_split_of_a_reloaded_dataset_has_full_rows(tmp_path):
    rows = [{"n": n, "word": f"item{n}"} for n in range(20)]
    feedmill.Dataset.from_list(rows).save_to_disk(tmp_path / "saved")
    for _ in range(2):
        parts = feedmill.load_from_disk(tmp_path / "saved").train_test_split(0.25, seed=3)
        assert len(parts["test"]) == 5
        assert sorted([*parts["train"], *parts["test"]], key=lambda row: row["n"]) == rows


def test_a_cut_off_shard_is_an_error(tmp_path):
    numbers(4).save_to_disk(tmp_path)
    shard = tmp_path / "data-00000-of-00001.arrow"
    whole = shard.read_bytes()
    for size in range(0, len(whole), 4):
        shard.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=shard.name):
            feedmill.load_from_disk(tmp_path)


def test_damaged_offsets_are_an_error(tmp_path):
    feedmill.Dataset.from_dict({"words": [["abc", "defg"], ["hi"]]}).save_to_disk(tmp_path)
    shard = tmp_path / "data-00000-of-00001.arrow"
    offsets = pa.array([0, 3, 7, 9], pa.int32()).buffers()[1].to_pybytes()
    shard.write_bytes(
        shard.read_bytes().replace(offsets, offsets.replace(b"\7\0\0\0", b"\0\0\0\7"))
    )
    with pytest.raises(ValueError, match="offsets"):
        feedmill.load_from_disk(tmp_path)


def test_damage_anywhere_gives_rows_or_an_error(tmp_path):
    sample(feedmill).save_to_disk(tmp_path)
    whole = (tmp_path / "data-00000-of-00001.arrow").read_bytes()
    draws = random.Random(0)
    refused = 0
    for number in range(300):
        damaged = bytearray(whole)
        damaged[draws.randrange(len(whole))] ^= 1 << draws.randrange(8)
        (tmp_path / f"{number}.arrow").write_bytes(damaged)
        try:
            feedmill.Dataset.from_file(tmp_path / f"{number}.arrow")[:]
        except (ValueError, NotImplementedError):
            refused += 1
    assert 0 < refused < 300


def test_bad_arguments_and_folders(tmp_path):
    dataset = numbers(3)
    for options in (
        {"num_shards": 0},
        {"num_shards": 1, "max_shard_size": 9},
        {"max_shard_size": "big"},
    ):
        with pytest.raises(ValueError, match="shard"):
            dataset.save_to_disk(tmp_path, **options)
    with pytest.raises(TypeError, match="format"):
        dataset.with_transform(lambda batch: batch).save_to_disk(tmp_path)
    with pytest.raises(ValueError, match="inside"):
        feedmill.DatasetDict({"../up": dataset}).save_to_disk(tmp_path / "out")
    with pytest.raises(NotImplementedError, match="URL"):
        dataset.save_to_disk("memory://out")
    for folder in (tmp_path, tmp_path / "missing"):
        with pytest.raises(FileNotFoundError, match=folder.name):
            feedmill.load_from_disk(folder)
    dataset.save_to_disk(tmp_path)
    (tmp_path / "dataset_info.json").write_text('{"features": ')
    with pytest.raises(ValueError, match=r"dataset_info\.json"):
        feedmill.load_from_disk(tmp_path)


@pytest.mark.parametrize("open_writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_from_file(open_writer, tmp_path):
    tables = {
        "rows": pa.table({"n": [5, 6, 7]}),
        "order": pa.table({"indices": pa.array([2, 0], pa.uint64())}),
    }
    for name, table in tables.items():
        with open_writer(tmp_path / name, table.schema) as writer:
            writer.write_table(table, 2)
    dataset = feedmill.Dataset.from_file(tmp_path / "rows", indices_filename=tmp_path / "order")
    assert dataset[:] == {"n": [7, 5]}
    assert dataset.cache_files == [{"filename": str(tmp_path / "rows")}]


def test_a_named_cache_file_is_written_and_reused(tmp_path):
    path = str(tmp_path / "new" / "rows.arrow")
    assert numbers(3).flatten_indices(cache_file_name=path).cache_files == [{"filename": path}]
    assert datasets.Dataset.from_file(path)[:] == numbers(3)[:]
    other = numbers(4)
    assert other._with_cache_file(path, None, lambda: other._table).num_rows == 3
    assert other._with_cache_file(path, False, lambda: other._table).num_rows == 4


VIEWS = [
    lambda rows: rows,
    lambda rows: rows.shuffle(seed=2),
    lambda rows: rows.skip(3),
    lambda rows: rows.select(range(20, 2, -3)),
    lambda rows: rows.select([]),
]


def text_address(table):
    return table["text"].chunk(0).buffers()[2].address


@pytest.mark.parametrize("view", VIEWS)
def test_to_and_from_huggingface(view):
    ours, theirs = (
        view(sample(library)).with_format("numpy", ["n"]) for library in (feedmill, datasets)
    )
    assert type(ours.to_huggingface()) is datasets.Dataset
    assert_same(ours.to_huggingface(), theirs)
    assert_same(feedmill.Dataset.from_huggingface(theirs), ours)


def test_handing_over_copies_no_rows():
    original = datasets.DatasetDict(train=sample(datasets).shuffle(seed=0))
    returned = feedmill.DatasetDict.from_huggingface(original).to_huggingface()
    assert type(returned) is datasets.DatasetDict
    assert text_address(returned["train"].data) == text_address(original["train"].data)
    assert_same(returned["train"], original["train"])
