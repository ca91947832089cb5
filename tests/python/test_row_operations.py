import datetime
import decimal
import pickle
import random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import feedmill
from oracle import assert_same, check, class_label, twins, value

NAN = float("nan")


@pytest.fixture
def pair():
    labels = [n * n % 7 % 3 for n in range(23)]
    return twins(
        {"n": list(range(23)), "word": [f"w{n % 5}" for n in range(23)], "label": labels},
        {"n": value("int64"), "word": value("string"), "label": class_label("a", "b", "c")},
    )


@pytest.fixture
def on_disk(write):
    path = write("in.csv", "n,word\n" + "".join(f"{n},w{n * 7 % 10}\n" for n in range(40)))
    return feedmill.load_dataset("csv", data_files=path, split="train")


def numbered(values):
    return feedmill.Dataset(pa.table({"v": values, "n": np.arange(len(values))}))


@pytest.mark.parametrize(
    "operation",
    [
        lambda ds: ds.select(range(3, 9)),
        lambda ds: ds.select(range(20, 2, -3)),
        lambda ds: ds.select([]),
        lambda ds: ds.select([4, 4, 0, 22]),
        lambda ds: ds.select(n for n in (5, 1)),
        lambda ds: ds.select(np.array([7, 0, 2, 0], np.int32)[::2]),
        lambda ds: ds.select(pa.array([3, 1], pa.uint64())),
        lambda ds: ds.select(ds["label"]),
        lambda ds: ds.skip(20),
        lambda ds: ds.take(100),
        lambda ds: ds.take(0).shuffle().sort("n").shard(2, 1).select([]),
        lambda ds: ds.shuffle(1).repeat(3),
        lambda ds: ds.repeat(0),
        lambda ds: ds.shard(4, 2),
        lambda ds: ds.shard(4, 3, contiguous=False),
        lambda ds: ds.shuffle(seed=42).shuffle(generator=np.random.default_rng(3)).skip(2),
        lambda ds: ds.sort(["label", "word"], reverse=[True, False]),
        lambda ds: ds.train_test_split(seed=1),
        lambda ds: ds.train_test_split(0.3, 0.4, seed=2),
        lambda ds: ds.train_test_split(train_size=5, shuffle=False),
        lambda ds: ds.batch(5),
        lambda ds: ds.shuffle(0).batch(5, drop_last_batch=True),
        lambda ds: ds.batch(5, drop_last_batch=True, num_proc=2),
        lambda ds: ds.sort(["label", "word"]).batch(by_column=["label", "word"]),
        lambda ds: ds.shuffle(3).flatten_indices(),
    ],
)
def test_rows_are_those_of_datasets(pair, operation):
    check(pair, operation)


@pytest.mark.parametrize(
    ("error", "operation"),
    [
        (IndexError, lambda ds: ds.select([0, 23])),
        (IndexError, lambda ds: ds.select(range(24))),
        (ValueError, lambda ds: ds.select([1, 0], True, "indices.arrow")),
        (ValueError, lambda ds: ds.shard(3, 3)),
        (ValueError, lambda ds: ds.repeat(None)),
        (ValueError, lambda ds: ds.shuffle(1, np.random.default_rng(1))),
        (ValueError, lambda ds: ds.shuffle(generator=random.Random(1))),
        (ValueError, lambda ds: ds.sort("missing")),
        (ValueError, lambda ds: ds.sort(["n", "word"], reverse=[True])),
        (ValueError, lambda ds: ds.sort("n", null_placement="middle")),
        (TypeError, lambda ds: ds.batch(2).sort(["n", "word"])),
        (ValueError, lambda ds: ds.unique("missing")),
        (ValueError, lambda ds: ds.batch()),
        (ValueError, lambda ds: ds.train_test_split(23)),
        (ValueError, lambda ds: ds.train_test_split(1.0)),
        (ValueError, lambda ds: ds.train_test_split("half")),
        (ValueError, lambda ds: ds.train_test_split(0.99)),
        (ValueError, lambda ds: ds.train_test_split(0.51, 0.5)),
        (ValueError, lambda ds: ds.train_test_split(12, 12)),
        (ValueError, lambda ds: ds.train_test_split(stratify_by_column="word")),
        (ValueError, lambda ds: ds.train_test_split(stratify_by_column="missing")),
        (ValueError, lambda ds: ds.train_test_split(2, stratify_by_column="label")),
        (ValueError, lambda ds: ds.take(4).train_test_split(2, stratify_by_column="label")),
        (ValueError, lambda ds: ds.train_test_split(shuffle=False, stratify_by_column="label")),
    ],
)
def test_errors_are_those_of_datasets(pair, error, operation):
    for dataset in pair:
        with pytest.raises(error):
            operation(dataset)


def test_select_takes_only_row_numbers(pair):
    for indices in ([1.0], [True, False], np.ones(23, bool), np.zeros((2, 2), int)):
        with pytest.raises(TypeError):
            pair[0].select(indices)
    for indices in ([-1], [2**70], range(-1, 2)):
        with pytest.raises(IndexError):
            pair[0].select(indices)


def test_a_view_does_not_follow_the_callers_array(pair):
    indices = np.array([2, 1])
    view = pair[0].select(indices)
    indices[:] = 1000
    assert list(view["n"]) == [2, 1]


def test_no_rows_are_no_error(pair):
    assert len(pair[0].skip(23)) == len(pair[0].shard(30, 29)) == 0
    assert len(pair[0].batch(24, drop_last_batch=True)) == 0
    assert pair[0].take(0).drop_duplicates().unique("n") == []


def test_numpys_global_seed_decides_unseeded_orders(pair):
    def twice(dataset):
        np.random.seed(7)
        return dataset.shuffle().shuffle().train_test_split()

    check(pair, twice)


def test_stratified_splits_are_those_of_datasets():
    draw = random.Random(0)
    for seed in range(40):
        labels = [0, 1, 2, 3, None][: draw.randint(2, 5)] * draw.randint(5, 8)
        labels += draw.choices([0, 1], k=draw.choice([0, 0, 9]))
        draw.shuffle(labels)
        pair = twins(
            {"n": list(range(len(labels))), "y": labels},
            {"n": value("int64"), "y": class_label(*"abcd")},
        )
        sizes = draw.choice([(0.4, None), (5, 5), (None, 0.45)])
        check(pair, lambda ds, a=(*sizes, True, "y", seed): ds.train_test_split(*a))


def test_split_of_a_reloaded_dataset_has_full_rows(tmp_path):
    rows = [{"n": i, "word": f"item{i}"} for i in range(20)]
    feedmill.Dataset.from_list(rows).save_to_disk(str(tmp_path / "saved"))
    for _ in range(2):
        parts = feedmill.load_from_disk(str(tmp_path / "saved")).train_test_split(0.25, seed=3)
        assert len(parts["test"]) == 5
        assert sorted([*parts["train"], *parts["test"]], key=lambda row: row["n"]) == rows


TEXTS = ["", "a", "a\0", "abcdefg", "abcdefg\0", "abcdefgh", "é", "x" * 15, "x" * 16, "x" * 50]
DECIMALS = [decimal.Decimal(text) for text in ("-1e25", "-0.01", "0", "0.01", "3e19", "1e25")]
FLOATS = [-np.inf, -2.5, -0.0, 0.0, 0.25, np.inf, NAN]
SORTABLE = [
    pa.array([True, False]),
    pa.array([-128, -1, 0, 127], pa.int8()),
    pa.array([-(2**63), -1, 0, 2**63 - 1]),
    pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
    pa.array(FLOATS, pa.float32()),
    pa.array(FLOATS),
    pa.array(TEXTS),
    pa.array(TEXTS, pa.large_binary()),
    pa.array([b"\xffa", b"a\xff", b"aa"], pa.binary(2)),
    pa.array(DECIMALS, pa.decimal128(30, 2)),
    pa.array(DECIMALS, pa.decimal256(50, 2)),
    pa.array([datetime.date(1950, 1, 1), datetime.date(2020, 1, 1)]),
    pa.array([-5, 0, 5], pa.timestamp("ms")),
    pa.array([-5, 0, 5], pa.duration("s")),
    pa.array([{"a": 1, "b": "x"}, {"a": 1, "b": None}, {"a": 0, "b": "y"}]),
    pa.nulls(1),
]
UNSORTABLE = [
    pa.array([[], [None], [1], [1, 2], [2, 1], [0]]),
    pa.array([[["a"], []], [[], ["a"]], [["a", ""]], [["", "a"]]]),
    pa.array([[1, 2], [2, 1]], pa.list_(pa.int8(), 2)),
    pa.array([[("k", 1)], [("k", 2)], []], pa.map_(pa.string(), pa.int64())),
]


def sample(values, count):
    """Draws from `values` and null, in two chunks that start inside their buffers."""
    draw = np.random.default_rng(0)
    indices = pa.array(
        draw.integers(len(values), size=count + 3), mask=draw.random(count + 3) < 0.1
    )
    drawn = values.take(indices)
    return pa.chunked_array([drawn[3:20], drawn[20:]])


@pytest.mark.parametrize("values", SORTABLE, ids=lambda values: str(values.type))
def test_sort_orders_as_arrow_does(values):
    column = sample(values, 500)
    dataset = numbered(column)
    for order in ("ascending", "descending"):
        for nulls in ("at_start", "at_end"):
            keys = [("v", order, nulls), ("n", "ascending", nulls)]
            expected = pc.sort_indices(pa.table({"v": column, "n": range(500)}), keys)
            assert dataset.sort("v", order == "descending", nulls)["n"][:] == expected.to_pylist()


def test_sort_reads_dictionaries_and_views():
    texts = sample(pa.array(TEXTS), 100)
    expected = pc.sort_indices(texts).to_pylist()
    for column in (texts.dictionary_encode(), texts.cast(pa.string_view())):
        assert numbered(column).sort("v")["n"][:] == expected
        assert numbered(column).unique("v") == texts.unique().to_pylist()


@pytest.mark.parametrize("values", SORTABLE + UNSORTABLE, ids=lambda values: str(values.type))
def test_drop_duplicates_keeps_the_first_of_each_value(values):
    column = sample(values, 200)
    firsts = {}
    for row, item in enumerate(column.to_pylist()):
        firsts.setdefault(repr(item), row)
    assert numbered(column).drop_duplicates("v")["n"][:] == list(firsts.values())


def test_drop_duplicates_compares_whole_rows():
    dataset = feedmill.Dataset.from_dict({"a": [1, 2, 1, 1, None], "b": [2, 1, 2, None, 1]})
    assert dataset.drop_duplicates()[:] == {"a": [1, 2, 1, None], "b": [2, 1, None, 1]}
    with pytest.raises(ValueError, match="at least one column"):
        dataset.drop_duplicates([])


@pytest.mark.parametrize("threads", ["1", "5"])
def test_many_rows_on_any_number_of_threads(threads, monkeypatch):
    monkeypatch.setenv("FEEDMILL_THREADS", threads)
    draw = np.random.default_rng(1)
    texts = pa.array(
        np.char.add("a common prefix ", draw.integers(50_000, size=200_000).astype(str))
    )
    table = pa.table(
        {"text": texts, "few": draw.integers(3, size=200_000), "n": np.arange(200_000)}
    )
    dataset = feedmill.Dataset(table)
    keys = [("few", "descending"), ("text", "ascending")]
    ordered = dataset.sort(["few", "text"], [True, False])
    assert ordered["n"][:] == pc.sort_indices(table, keys).to_pylist()
    assert dataset.unique("text") == texts.unique().to_pylist()
    sizes = [len(row["few"]) for row in ordered.select_columns("few").batch(by_column="few")]
    assert sizes == np.bincount(table["few"])[::-1].tolist()
    assert [n for batch in dataset.batch(7777)["n"] for n in batch] == list(range(200_000))


def test_unique_follows_datasets(pair):
    for view in (lambda ds: ds, lambda ds: ds.shuffle(1), lambda ds: ds.shuffle(1).take(9)):
        assert view(pair[0]).unique("word") == view(pair[1]).unique("word")
    assert pair[0].select([1] * 23).unique("n") == [1]


def test_nulls_make_their_own_batches():
    dataset = feedmill.Dataset.from_dict({"k": [1, None, None, 2]})
    assert list(dataset.batch(by_column="k")["k"]) == [[1], [None, None], [2]]


def test_stored_orders_are_reused_and_kept_apart(on_disk):
    rows = sorted(on_disk, key=lambda row: row["word"])
    first = on_disk.sort("word")
    assert on_disk.sort("word").cache_files == first.cache_files
    assert list(on_disk.sort("word")) == list(pickle.loads(pickle.dumps(first))) == rows
    assert on_disk.sort("word", reverse=True)[0]["word"] == "w9"
    assert [len(on_disk.drop_duplicates(name)) for name in ("word", "n", "word")] == [10, 40, 10]


def test_a_named_file_keeps_the_indices(on_disk, tmp_path):
    name = str(tmp_path / "order.arrow")
    first = on_disk.shuffle(indices_cache_file_name=name)["n"][:]
    assert pa.ipc.open_stream(name).read_all()["indices"].to_pylist() == first
    assert on_disk.shuffle(indices_cache_file_name=name)["n"][:] == first
    assert on_disk.select([3, 1], indices_cache_file_name=name)["n"][:] == [3, 1]


def test_a_split_is_never_half_reused(on_disk, tmp_path):
    names = {f"{part}_indices_cache_file_name": str(tmp_path / part) for part in ("train", "test")}
    on_disk.train_test_split(seed=0, **names)
    (tmp_path / "test").unlink()
    parts = on_disk.train_test_split(seed=1, **names)
    assert sorted([*parts["train"]["n"], *parts["test"]["n"]]) == list(range(40))


def test_flatten_indices_stores_where_it_is_told(on_disk, tmp_path):
    assert on_disk.flatten_indices(keep_in_memory=True).cache_files == []
    view = on_disk.shuffle(0)
    named = view.flatten_indices(cache_file_name=str(tmp_path / "flat.arrow"))
    assert list(named) == list(view.flatten_indices()) == list(view)
    assert (tmp_path / "flat.arrow").exists()


def test_flatten_indices_applies_features():
    features = {"n": value("float32")}
    ours, theirs = twins({"n": [1, None, 3]})
    assert_same(
        ours.flatten_indices(features=feedmill.Features.from_dict(features)),
        theirs.flatten_indices(features=type(theirs.features).from_dict(features)),
    )
    with pytest.raises(ValueError, match="nulls"):
        ours.flatten_indices(disable_nullable=True)
    with pytest.raises(ValueError, match="columns"):
        ours.flatten_indices(features=feedmill.Features.from_dict({"other": value("int8")}))
