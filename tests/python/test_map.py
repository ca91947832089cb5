"""`map`, `filter` and `from_generator` give what `datasets` gives, or differ on purpose."""

import asyncio
import json
import os
import pickle
import tempfile
import traceback

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import feedmill

ROWS = 53
COLUMNS = {
    "n": list(range(ROWS)),
    "text": [f" word {n}" if n % 7 else f"word{n}" for n in range(ROWS)],
    "tags": [[n] * (n % 3) for n in range(ROWS)],
    "info": [{"size": n / 4, "names": ["a"]} for n in range(ROWS)],
    "label": [n % 2 for n in range(ROWS)],
}


def build(library):
    small = {"n": library.Value("int16"), "label": library.ClassLabel(names=["no", "yes"])}
    features = library.Features({**library.Dataset.from_dict(COLUMNS).features, **small})
    return library.Dataset.from_dict(COLUMNS, features=features)


@pytest.fixture(params=["memory", "disk"])
def pair(request, tmp_path):
    ours = build(feedmill)
    if request.param == "disk":
        ours.save_to_disk(tmp_path / "saved")
        ours = feedmill.load_from_disk(tmp_path / "saved")
    return ours.shuffle(seed=1), build(datasets).shuffle(seed=1)


def assert_same(ours, theirs):
    assert ours.column_names == theirs.column_names
    assert ours.features.to_dict() == theirs.features.to_dict()
    assert ours.format == theirs.format
    assert ours.to_list() == theirs.to_list()


def edits_in_place(row):
    if row["n"] > 20:
        row["tags"].append(-1)
        row["info"]["names"][0] = "b"
    return {}


def edits_and_returns(row):
    row["text"] = row["text"].strip()
    row["extra"] = row.pop("n") * 2
    return row


def edits_batch(batch):
    batch["text"].reverse()
    batch["tags"][-1].append(7)
    return batch


async def sleeps(row, index):
    await asyncio.sleep(0.001 * (index % 3))
    return {"at": index}


MAPS = {
    "adds": (lambda r: {"size": len(r["text"])}, {}),
    "nothing": (lambda r: None, {}),
    "no function": (None, {"remove_columns": "tags"}),
    "keeps types": (lambda r: {"n": r["n"] + 1, "label": 1 - r["label"]}, {}),
    "outgrows types": (lambda r: {"n": r["n"] + 10**6, "text": [r["text"]]}, {}),
    "new types": (
        lambda b: {"n": [n + 1 for n in b["n"]]},
        {"batched": True, "try_original_type": False},
    ),
    "edits in place": (edits_in_place, {}),
    "edits and returns": (edits_and_returns, {"remove_columns": ["info"]}),
    "edits a batch": (edits_batch, {"batched": True, "batch_size": 10}),
    "spreads": (lambda r: {**r, "pair": (1, 2)} | {"x": r.get("absent")}, {}),
    "removes and returns": (lambda r: {"text": r["text"]}, {"remove_columns": ["text", "n"]}),
    "indices and rank": (
        lambda r, i, rank: {"i": i, "rank": rank},
        {"with_indices": True, "with_rank": True, "num_proc": 3},
    ),
    "columns and kwargs": (
        lambda n, t, k: {"s": t * k + str(n)},
        {"input_columns": ["n", "text"], "fn_kwargs": {"k": 2}},
    ),
    "batch ends": (
        lambda b, i: {"seen": [i]},
        {
            "batched": True,
            "batch_size": 8,
            "with_indices": True,
            "num_proc": 2,
            "remove_columns": list(COLUMNS),
        },
    ),
    "drops last": (
        lambda b: {"k": b["n"]},
        {"batched": True, "batch_size": 8, "drop_last_batch": True, "num_proc": 2},
    ),
    "whole": (lambda b: {"k": sorted(b["n"])}, {"batched": True, "batch_size": None}),
    "empty batches": (
        lambda b: {"n": [n for n in b["n"] if n < 3]},
        {"batched": True, "batch_size": 2, "remove_columns": list(COLUMNS)},
    ),
    "token columns": (
        lambda b: dict.fromkeys(("input_ids", "attention_mask", "labels"), b["tags"]),
        {"batched": True},
    ),
    "arrays": (lambda b: {"v": np.ones((len(b["n"]), 2), np.float32)}, {"batched": True}),
    "uneven dicts": (lambda r: {"calls": [{"role": "user"}, {f"k{r['n'] % 3}": 1}]}, {}),
    "coroutine": (sleeps, {"with_indices": True}),
}


@pytest.mark.parametrize("name", MAPS)
def test_map_gives_what_the_peer_gives(pair, name):
    function, options = MAPS[name]
    ours, theirs = pair
    expected = theirs.map(function, **options)
    for _ in range(2):
        assert_same(ours.map(function, **options), expected)
    assert_same(ours, theirs)


@pytest.mark.parametrize(
    ("format", "function", "batched"),
    [
        ("numpy", lambda r: {"twice": r["n"] * 2}, False),
        ("torch", lambda b: {"twice": b["n"] * 2}, True),
        ("arrow", lambda t: pa.table({"size": pc.utf8_length(t["text"])}), True),
        ("pandas", lambda frame: frame[["n"]].assign(one=1), True),
        ("polars", lambda frame: frame.select("n").head(1), True),
    ],
)
def test_map_in_a_format(pair, format, function, batched):
    assert_same(
        *(ds.with_format(format).map(function, batched=batched, batch_size=9) for ds in pair)
    )


def test_map_with_declared_features(pair):
    def run(ds, library):
        features = library.Features(
            {"n": library.Value("float32"), "mood": library.ClassLabel(names=["a", "b"])}
        )
        return ds.select_columns("n").map(lambda r: {"mood": r["n"] % 2}, features=features)

    assert_same(run(pair[0], feedmill), run(pair[1], datasets))
    with pytest.raises(KeyError, match="other"):
        pair[0].map(lambda r: {"other": 1}, features=pair[0].features)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda r: r["n"] % 3, {}),
        (lambda r: isinstance(r, dict) and "7" in json.dumps(r), {"num_proc": 2}),
        (lambda r: False, {}),
        (lambda n, i: n > i, {"input_columns": "n", "with_indices": True}),
        (lambda b: np.array(b["n"]) > 9, {"batched": True, "batch_size": 5}),
        (lambda b: pc.less(pa.array(b["n"]), 9), {"batched": True}),
    ],
)
def test_filter_gives_what_the_peer_gives(pair, function, options):
    ours, theirs = pair
    for _ in range(2):
        assert_same(ours.filter(function, **options), theirs.filter(function, **options))


@pytest.mark.parametrize("num_proc", [None, 2])
def test_from_generator_gives_what_the_peer_gives(tmp_path, num_proc):
    def generate(shards, step):
        for shard in shards:
            yield from ({"n": n, "shards": len(shards)} for n in range(0, shard, step))

    options = {"gen_kwargs": {"shards": [5, 0, 9], "step": 2}, "num_proc": num_proc}
    theirs = datasets.Dataset.from_generator(
        generate, cache_dir=str(tmp_path / "theirs"), **options
    )
    assert_same(feedmill.Dataset.from_generator(generate, **options), theirs)


@pytest.mark.parametrize("options", [{}, {"num_proc": 3}])
@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        (None, "late", None),
        (1, 2.5, 1.0),
        ([], ["a"], []),
        ({"a": 1}, {"b": 2}, {"a": 1}),
        (5, "5", 5),
        (2**60 + 1, 0.5, 2**60 + 1),
    ],
)
def test_all_rows_decide_the_type(options, early, late, expected):
    ds = feedmill.Dataset.from_dict({"n": range(2500)})
    out = ds.map(lambda r: {"v": late, "new": 1} if r["n"] >= 2400 else {"v": early}, **options)
    assert repr(out[0]) == repr({"n": 0, "v": expected, "new": None})
    assert out[-1]["v"] == late


def test_dicts_that_differ_only_between_shards_stay_as_written():
    out = feedmill.Dataset.from_dict({"k": ["a", "b"]}).map(
        lambda r: {"v": [{r["k"]: 1}]}, num_proc=2
    )
    assert list(out["v"]) == [[{"a": 1}], [{"b": 1}]]


def test_map_writes_nothing_in_the_systems_temporary_folder(lines, tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    stray = lines.map(
        lambda b: {
            "wide": [len(os.listdir(os.environ["TMPDIR"])) * "x" + t * 50 for t in b["text"]]
        },
        batched=True,
    )
    assert not any(text.startswith("x") for text in stray["wide"])


def test_a_column_that_changes_type_late_takes_its_untouched_rows_along():
    out = feedmill.Dataset.from_dict({"n": range(9)}).map(
        lambda r: {"n": 0.5} if r["n"] == 7 else r
    )
    assert list(out["n"]) == [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.5, 8.0]


def test_what_the_function_returns_keeps_its_type():
    features = feedmill.Features(
        {"target": feedmill.List(feedmill.Value("int64")), "x": feedmill.Value("float32")}
    )
    ds = feedmill.Dataset.from_dict({"target": [[1, 0]], "x": [0.5]}, features=features)
    out = ds.map(
        lambda r: {"target": [float(v) for v in r["target"]], "x": 0.1, "attention_mask": [300]}
    )
    assert repr(out[0]) == "{'target': [1.0, 0.0], 'x': 0.1, 'attention_mask': [300]}"
    assert ds.map(lambda r: {"x": r["x"] * 3}).features == features


def test_a_dict_column_holds_exactly_the_keys_returned():
    ds = feedmill.Dataset.from_dict({"w": ["ab"]}).map(lambda r: {"info": {"size": len(r["w"])}})
    assert ds.map(lambda r: {"info": {**r["info"], "head": "a"}})[0]["info"] == {
        "size": 2,
        "head": "a",
    }
    assert ds.map(lambda r: {"info": {"tail": "b"}})[0]["info"] == {"tail": "b"}


def test_json_values_that_are_written_again_stay_as_they_are():
    values = [{"a": 1, "b": 1.5}, {"b": 2, "a": 0.5}]
    ds = feedmill.Dataset.from_dict({"v": ["5", *values]}).skip(1)
    assert repr(ds.map(lambda r: {"v": r["v"] | {"c": 0}})["v"][:]) == repr(
        [v | {"c": 0} for v in values]
    )


def test_float32_tensors_stay_float32():
    import torch

    ds = feedmill.Dataset.from_dict({"n": [1, 2]})
    out = ds.map(lambda b: {"vec": torch.full((len(b["n"]), 3), 0.25)}, batched=True)
    assert out.features["vec"].feature.dtype == "float32"


@pytest.mark.parametrize("options", [{}, {"num_proc": 2}])
@pytest.mark.parametrize("method", ["map", "filter"])
def test_an_error_keeps_its_traceback_and_gains_the_row(method, options):
    def divides(row):
        return {"v": 1 / (row["n"] - 41)}

    with pytest.raises(ZeroDivisionError, match="at row 41") as caught:
        getattr(build(feedmill), method)(divides, **options)
    assert "divides" in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (lambda r: 5, {}, TypeError, "must return a dict"),
        (lambda b: {"v": "text"}, {"batched": True}, TypeError, "'v' is str"),
        (
            lambda b: {"v": [1]},
            {"batched": True},
            ValueError,
            "53 rows in 'n' but 1 in 'v'.*remove_columns",
        ),
        (lambda r: r, {"remove_columns": ["gone"]}, ValueError, "'gone'"),
        (lambda r: r["gone"], {}, KeyError, "gone"),
        (lambda r: {"v": r["n"] or "zero"}, {"on_mixed_types": None}, ValueError, "mixed types"),
        (lambda r: os._exit(3), {"num_proc": 2}, RuntimeError, "exit code 3"),
    ],
)
def test_bad_functions_get_clear_errors(function, options, error, message):
    with pytest.raises(error, match=message):
        build(feedmill).map(function, **options)


@pytest.fixture
def lines(write):
    path = write("in.txt", "".join(f"{n:0100}\n" for n in range(10_000)))
    return feedmill.load_dataset("text", data_files=path, split="train")


@pytest.mark.parametrize("options", [{}, {"num_proc": 1}])
def test_an_interrupted_map_continues(lines, write, options):
    log = write("calls.log", "")

    def double(batch):
        with open(log, "ab") as calls:
            calls.write(b".")
            if calls.tell() == 9:
                raise RuntimeError("power cut")
        return {"twice": [2 * int(text) for text in batch["text"]]}

    with pytest.raises(RuntimeError, match="power cut"):
        lines.map(double, batched=True, **options)
    assert list(lines.map(double, batched=True, **options)["twice"]) == list(range(0, 20_000, 2))
    assert os.path.getsize(log) == 11


def test_a_killed_map_continues(lines, write):
    log = write("calls.log", "")

    def widen(batch):
        with open(log, "ab") as calls:
            calls.write(b".")
            calls.flush()
            if calls.tell() == 9:
                os.kill(os.getpid(), 9)
        return {"wide": [text * 50 for text in batch["text"]]}

    with pytest.raises(RuntimeError, match="died"):
        lines.map(widen, batched=True, num_proc=1)
    assert lines.map(widen, batched=True, num_proc=1)[9999]["wide"] == f"{9999:0100}" * 50
    assert os.path.getsize(log) <= 15


def test_columns_left_alone_are_shared_and_results_pickle_as_references(lines, cache):
    def stored():
        return sum(file.stat().st_size for file in cache.glob("*/blobs/*"))

    before = stored()
    out = (
        lines.shuffle(seed=0)
        .select(range(5000))
        .map(lambda r: {"odd": r["text"][-1] in "13579", **r})
    )
    assert stored() - before < before / 100
    assert all(file["filename"].startswith(str(cache)) for file in out.cache_files)
    assert len(pickle.dumps(out)) < before / 10
    assert pickle.loads(pickle.dumps(out)).to_list() == out.to_list()


def test_a_result_made_afresh_does_not_meet_the_old_ones_descendants(lines):
    for _ in range(2):
        noise = lines.map(lambda r: {"v": os.urandom(4)}, load_from_cache_file=False)
        assert list(noise.map(lambda r: {"copy": r["v"]})["copy"]) == list(noise["v"])


def test_data_built_in_memory_is_always_mapped_again(cache):
    calls = []
    ds = feedmill.Dataset.from_dict({"n": [1]})
    for _ in range(2):
        ds.map(lambda r: calls.append(1))
    assert (len(calls), cache.exists()) == (2, False)
