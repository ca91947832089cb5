"""Datasets as they are copied, pickled and read in other processes."""

import copy
import gc
import pickle
import subprocess
import sys

import pytest
import torch
from torch.utils.data import DataLoader

import feedmill

ROWS = 1000
TEXT_SIZE = 8004


@pytest.fixture
def texts(tmp_path):
    columns = {"text": [f"{row:04d}{'x' * 8000}" for row in range(ROWS)], "n": list(range(ROWS))}
    feedmill.Dataset.from_dict(columns).save_to_disk(tmp_path / "saved")
    return feedmill.load_from_disk(tmp_path / "saved").shuffle(seed=0)


def private_megabytes():
    gc.collect()
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("RssAnon")) / 1024


def size_and_memory(rows):
    return sum(len(row["text"]) for row in rows), private_megabytes()


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda ds: pickle.loads(pickle.dumps(ds))]
)
def test_copies_keep_the_format_and_are_independent(texts, duplicate):
    texts.set_format("torch", ["n"])
    first = texts[0]
    assert texts.data.num_rows == ROWS
    twin = duplicate(texts)
    assert (twin[0], twin.format, twin.features) == (first, texts.format, texts.features)
    assert (twin._fingerprint, twin.cache_files) == (texts._fingerprint, texts.cache_files)
    twin.reset_format()
    assert (list(twin[0]), list(texts[0])) == (["text", "n"], ["n"])


def test_a_pickle_refers_to_the_files_also_after_reading(texts):
    assert len(texts.data) == len(list(texts["text"])) == ROWS
    assert len(pickle.dumps(texts)) < ROWS * TEXT_SIZE / 100
    assert pickle.loads(pickle.dumps(texts["n"])) == texts["n"]


def test_an_iterator_outlives_its_dataset():
    rows = iter(feedmill.Dataset.from_dict({"n": list(range(500))}))
    gc.collect()
    assert [row["n"] for row in rows] == list(range(500))


@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
def test_workers_read_the_same_batches(texts, start, workers):
    texts.set_format("torch")
    expected = texts[:]
    batches = list(DataLoader(texts, 64, num_workers=workers, multiprocessing_context=start))
    assert torch.equal(torch.cat([batch["n"] for batch in batches]), expected["n"])
    assert [text for batch in batches for text in batch["text"]] == expected["text"]


@pytest.mark.parametrize("format", [None, "numpy", "torch"])
def test_memory_is_flat_over_epochs(texts, format):
    texts.set_format(format)
    readings = []
    for epochs in (2, 8):
        for _ in range(epochs):
            assert sum(len(texts[row]["text"]) for row in range(ROWS)) == ROWS * TEXT_SIZE
            assert sum(len(row["text"]) for row in texts) == ROWS * TEXT_SIZE
        readings.append(private_megabytes())
    assert readings[1] - readings[0] < 8


def test_memory_is_flat_over_epochs_in_a_worker(texts):
    loader = DataLoader(
        texts.with_format("torch"),
        ROWS,
        num_workers=1,
        collate_fn=size_and_memory,
        persistent_workers=True,
    )
    gc.freeze()  # Or each collection in the worker would copy the pages of this process's objects.
    try:
        sizes, readings = zip(*(reading for _ in range(10) for reading in loader), strict=True)
    finally:
        gc.unfreeze()
    assert set(sizes) == {ROWS * TEXT_SIZE}
    assert readings[-1] - readings[1] < 8


@pytest.mark.parametrize("format", [None, "numpy", "torch"])
def test_reading_leaks_no_objects(format):
    row = {"n": 1000, "x": None, "ids": [[1, None], [300_000]], "meta": {"text": "word", "x": 0.5}}
    ds = feedmill.Dataset.from_list([row, row | {"x": 1.5}]).with_format(format)
    counts = []
    for _ in range(2):
        for _ in range(500):
            assert len([ds[0], ds[:], ds[[1]], *ds, *ds["ids"]]) == 7
        counts.append(sys.getallocatedblocks())
    assert counts[1] - counts[0] < 200


def test_plain_reading_imports_no_heavy_library():
    script = """
import sys, feedmill
ds = feedmill.Dataset.from_dict({"n": [1, 2], "text": ["a", "b"]})
list(ds), ds[0], ds[[1]], list(ds["n"]), list(ds.iter(1)), ds.to_dict()
print(*{"numpy", "pyarrow", "pandas", "torch"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("", "")


def test_a_loader_goes_through_a_subclasses_getitem():
    class Doubled(feedmill.Dataset):
        def __getitem__(self, key):
            batch = super().__getitem__(key)
            return batch | {"twice": [2 * n for n in batch["n"]]}

    assert Doubled.from_dict({"n": [1, 2]}).__getitems__([1]) == [{"n": 2, "twice": 4}]
