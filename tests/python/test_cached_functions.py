"""When `map`, `filter` and `from_generator` run again, and what becomes of their results."""

import datetime
import importlib
import json
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet
import pytest

import feedmill
from feedmill import cli


class Calls:
    """Counts calls in any process, and fails on one, unseen by the cache."""

    def __init__(self, path):
        self.path, self.failing = path, None
        path.write_text("")

    def __feedmill_identity__(self):
        return None

    def __call__(self):
        with open(self.path, "ab") as log:
            log.write(b".")
            if log.tell() == self.failing:
                raise RuntimeError("power cut")

    def take(self):
        count = len(self.path.read_text())
        self.path.write_text("")
        return count


class Unseen(dict):
    def __feedmill_identity__(self):
        return None


@pytest.fixture
def calls(tmp_path):
    return Calls(tmp_path / "calls")


@pytest.fixture
def words(tmp_path):
    feedmill.Dataset.from_dict({"text": ["Pear", "Plum", "Fig", "Lime"]}).save_to_disk(
        tmp_path / "ds"
    )
    return feedmill.load_from_disk(tmp_path / "ds")


@pytest.fixture
def command(capsys):
    def run(*arguments):
        capsys.readouterr()
        assert cli.main(["cache", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def changes(command):
    return [[change["part"] for change in step["changes"]] for step in command("explain")["steps"]]


def blobs(cache):
    return list(cache.glob("*/blobs/*"))


def test_an_edit_to_an_imported_function(words, write, tmp_path, monkeypatch, command):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(size, comment=""):
        write("steps.py", f"{comment}\nN = {size}\nstep = lambda r: {{'out': r['text'][:N]}}")
        importlib.invalidate_caches()
        first = words.map(importlib.import_module("steps").step)
        del sys.modules["steps"]
        return first.select([0, 1]).map(lambda r: {"loud": r["out"].upper()})

    assert list(run(1)["loud"]) == ["P", "P"]
    assert list(run(2)["loud"]) == ["PE", "PL"]
    assert changes(command) == [["input"], ["function: global N"]]
    assert run(2, "# Why.").cache_files == run(2).cache_files
    assert [entry["details"] for entry in command("list")["entries"]] == ["<lambda>"] * 4


@pytest.mark.parametrize("num_proc", [None, 2])
@pytest.mark.parametrize("method", ["map", "filter"])
def test_an_edit_to_a_file_that_is_read(words, write, tmp_path, calls, command, method, num_proc):
    places = Unseen(file=tmp_path / "caf\udce9")

    def function(row):
        calls()
        wanted = row["text"] == "Lime" and places["file"].read_text() == "yes"
        return {"wanted": wanted} if method == "map" else wanted

    for content, expected_calls in (("yes", 4), ("yes", 0), ("no", 4), ("no", 0)):
        write("caf\udce9", content)
        result = getattr(words, method)(function, num_proc=num_proc)
        assert (sum(result["wanted"]) if method == "map" else len(result)) == (content == "yes")
        # The worker that never opened the file need not run again.
        assert calls.take() == (
            2 if num_proc and content == "no" and expected_calls else expected_calls
        )
    assert changes(command) == [[f"file {tmp_path}/caf\ufffd"]]
    assert command("prune")["freed_bytes"] > 0
    assert len(command("list")["entries"]) == 1


@pytest.mark.parametrize("num_proc", [None, 2])
def test_the_files_of_a_generator(write, tmp_path, calls, num_proc):
    def rows(folders):
        calls()
        for path in sorted(Path(tmp_path, folders[0]).glob("*")):
            yield from ({"word": word} for word in path.read_text().split())

    def load():
        shards = {"folders": ["x", "y"]}
        return list(
            feedmill.Dataset.from_generator(rows, gen_kwargs=shards, num_proc=num_proc)["word"]
        )

    write("x/a", "red")
    write("y/a", "")
    assert (load(), load(), calls.take()) == (["red"], ["red"], 2)
    write("y/a", "green")
    assert load() == ["red", "green"]
    write("x/b", "blue")
    assert load() == ["red", "blue", "green"]


def test_a_load_is_explained_and_outlives_cleanup(write, command):
    def load(second):
        files = [write("a.txt", "same"), write("b.txt", second)]
        return feedmill.load_dataset("text", data_files=files, split="train")

    load("old").map(lambda r: {"n": 1})
    load("new").map(lambda r: {"n": 1})
    mapping, loading = command("explain")["steps"]
    assert [change["part"] for change in mapping["changes"]] == ["input"]
    assert [Path(change["after"]).name for change in loading["changes"]] == ["b.txt"]
    assert load("new").cleanup_cache_files() == 1
    assert len(command("list")["entries"]) == 3


def test_a_file_that_is_named_and_read_natively(words, write):
    for number in (1, 2):
        path = write("table.csv", f"n\n{number}\n")
        mapped = words.map(
            lambda r, path: pyarrow.csv.read_csv(path).to_pylist()[0], fn_kwargs={"path": path}
        )
        assert mapped[0]["n"] == number


def test_a_named_log_that_one_worker_writes(words, write, calls):
    log = write("errors.log", "")

    def function(row):
        calls()
        if row["text"] == "Lime":
            with open(log, "a") as file:
                file.write("sour")
        return row

    for _ in range(2):
        words.map(function, num_proc=2)
    assert calls.take() == 4


def test_depends_on_and_the_environment(words, write, tmp_path, calls, monkeypatch):
    def runs(day=1):
        others = [datetime.date(2020, 1, day), tmp_path / "model"]
        words.map(lambda r: calls() or {"x": os.getenv("MY_MODE")}, depends_on=others)
        return calls.take() > 0

    write("model/weights", "1")
    assert [runs(), runs(), runs(2)] == [True, False, True]
    write("model/weights", "2")
    assert [runs(), runs()] == [True, False]
    monkeypatch.setenv("MY_MODE", "fast")
    assert [runs(), runs()] == [True, False]


def test_interrupted_runs_never_mix_versions_of_a_file(words, write, tmp_path, calls):
    loaded = Unseen()

    def function(row):
        calls()
        if not loaded:
            loaded["version"] = (tmp_path / "version").read_text()
        return {"version": loaded["version"], "ballast": "x" * 4_200_000}  # A unit for each row.

    def run(version, failing):
        write("version", version)
        loaded.clear()
        calls.take()
        calls.failing = failing
        return list(words.map(function)["version"])

    for version, failing in (("a", 4), ("b", 2)):
        with pytest.raises(RuntimeError, match="power cut"):
            run(version, failing)
    assert (run("b", None), calls.take()) == (["b"] * 4, 3)
    assert (run("a", None), calls.take()) == (["a"] * 4, 1)
    with pytest.raises(RuntimeError, match="power cut"):
        run("c", 3)
    assert (run("c", None), calls.take()) == (["c"] * 4, 2)


@pytest.mark.parametrize("ballast", [0, 4_200_000])
@pytest.mark.parametrize("num_proc", [None, 1])
def test_a_function_with_state_starts_again(words, calls, ballast, num_proc):
    def run(failing):
        seen, calls.failing = [], failing

        def number(row):
            calls()
            seen.append(row["text"])
            return {"id": len(seen), "ballast": "x" * ballast}

        return list(words.map(number, num_proc=num_proc)["id"])

    with pytest.raises(RuntimeError, match="power cut"):
        run(3)
    assert run(None) == [1, 2, 3, 4]


def test_a_slow_identity_is_seldom_taken_and_still_resumes(words, calls):
    looks = []

    class Slow:
        def __feedmill_identity__(self):
            self.look()
            end = time.thread_time() + 0.1
            while time.thread_time() < end:
                pass

    slow = Slow()
    slow.look = lambda: looks.append(1)

    def run(failing):
        calls.failing = failing
        return words.map(lambda r: calls() or {"ballast": "x" * 4_200_000}, depends_on=slow)

    with pytest.raises(RuntimeError, match="power cut"):
        run(4)
    assert (calls.take(), len(looks)) == (4, 2)
    assert (len(run(None)), calls.take(), len(looks)) == (4, 1, 3)


@pytest.mark.parametrize("num_proc", [None, 2])
def test_a_map_that_returns_nothing_always_runs(words, calls, num_proc, tmp_path):
    def run(**options):
        return words.map(lambda r: calls(), num_proc=num_proc, **options).to_dict()

    calls.failing = 2
    with pytest.raises(RuntimeError, match="power cut"):
        run()
    calls.failing = None
    calls.take()
    for options in [{}, {"cache_file_name": str(tmp_path / "out.arrow")}] * 2:
        assert (run(**options), calls.take()) == (words.to_dict(), 4)
    assert run(batched=True, batch_size=3, drop_last_batch=True) == words.to_dict()


def test_a_map_that_returns_something_once_is_cached(words, calls):
    for _ in range(2):
        words.map(lambda r: calls() or (r if r["text"] == "Lime" else None), num_proc=2)
    assert calls.take() == 4


@pytest.mark.parametrize(
    "read",
    [
        lambda at: feedmill.load_from_disk(at["saved"]),
        lambda at: feedmill.load_dataset(at["parts"], split="train"),
        lambda at: feedmill.load_dataset("parquet", data_dir=at["parts"], split="train"),
        lambda at: feedmill.Dataset.from_parquet(at["parts"] + "/*.parquet"),
        lambda at: pyarrow.parquet.read_table("parts").to_pylist(),
        lambda at: pyarrow.parquet.read_table(list(Path(at["parts"]).iterdir())).to_pylist(),
    ],
)
def test_a_generator_that_reads_natively(tmp_path, monkeypatch, calls, read):
    monkeypatch.chdir(tmp_path)
    os.mkdir("parts")
    places = Unseen(saved="saved", parts="parts")
    for number in (1, 2):
        source = feedmill.Dataset.from_dict({"n": [number]})
        source.save_to_disk("saved")
        source.to_parquet("parts/a.parquet")
        for _ in range(2):
            made = feedmill.Dataset.from_generator(lambda: calls() or read(places))
            assert made.to_dict() == {"n": [number]}
        assert calls.take() == 1


def test_a_dataset_in_a_closure(words, calls):
    def looking_up(other):
        return words.map(lambda r: calls() or {"first": other[0]["text"]})[0]["first"]

    assert [looking_up(words.select([row])) for row in (1, 2, 1)] == ["Plum", "Fig", "Plum"]
    assert calls.take() == 8


def test_a_tokenizer_that_was_called(words, calls):
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    model = models.WordLevel({"?": 0, "Fig": 1}, "?")
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(model))

    def encode(batch):
        return calls() or tokenizer(batch["text"], truncation=True, max_length=2)

    for _ in range(2):
        assert list(words.map(encode, batched=True)["input_ids"]) == [[0], [0], [1], [0]]
    assert calls.take() == 1


def test_what_cannot_be_hashed_runs_each_time(words):
    def run(suffix):
        suffixes = (suffix for _ in range(4))
        with pytest.warns(UserWarning, match="closure suffixes"):
            return words.map(lambda r: {"out": r["text"] + next(suffixes)})[0]["out"]

    assert [run("!"), run("?")] == ["Pear!", "Pear?"]


def test_a_refreshed_result_replaces_the_old_one(words, command, cache):
    def run(**options):
        return list(words.map(lambda r: {"noise": os.urandom(8)}, **options)["noise"])

    first = run()
    assert run() == first != run(load_from_cache_file=False) == run()
    assert command("explain")["steps"][0]["reason"] == "requested"
    command("prune")
    assert len(blobs(cache)) == 1


def test_cleanup_removes_what_was_derived_and_is_not_in_use(words, tmp_path, calls):
    words.select([0]).save_to_disk(tmp_path / "other")
    other = feedmill.load_from_disk(tmp_path / "other")

    def mark(dataset, number):
        return dataset.map(lambda r: calls() or {"n": number})

    held = mark(words, 1)
    mark(mark(words.shuffle(seed=0), 2), 3)
    mark(other, 4)
    assert [words.cleanup_cache_files(), held.cleanup_cache_files()] == [2, 0]
    assert pickle.loads(pickle.dumps(held))[0]["n"] == 1
    calls.take()
    mark(words, 1), mark(other, 4)
    assert calls.take() == 0
    del held
    assert words.cleanup_cache_files() == 1
    assert feedmill.Dataset.from_dict({"n": [1]}).cleanup_cache_files() == 0


def test_pruning_spares_a_step_that_is_running(words, cache):
    def function(row):
        freed = feedmill._core.prune_cache("", True, None, None, False).freed_bytes
        return {"ballast": "x" * 9_000_000, "freed": freed}

    assert list(words.map(function)["freed"]) == [0] * 4
    assert len(blobs(cache)) > 1


def start(program, *arguments):
    prelude = "import os, sys, time, feedmill\nds = feedmill.load_from_disk(sys.argv[1])\n"
    command = [sys.executable, "-c", prelude + program, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("ending", ["", "raise KeyboardInterrupt", "os.kill(os.getpid(), 9)"])
def test_disabled_caching_leaves_nothing(words, tmp_path, cache, command, ending):
    program = f"""
feedmill.disable_caching()
results = [ds.map(lambda r: {{"noise": os.urandom(8)}}, num_proc=n) for n in (None, None, 2)]
files = [file["filename"] for result in results for file in result.cache_files]
noises = {{result[0]["noise"] for result in results}}
print(len(noises), all(map(os.path.exists, files)), flush=True)
{ending}"""
    assert start(program, tmp_path / "ds").communicate()[0] == "3 True\n"
    assert bool(blobs(cache)) == ("kill" in ending)
    assert command("prune")["removed"] == []
    assert blobs(cache) == []


def test_processes_that_race_take_one_result(words, tmp_path, cache, command):
    program = """
def noise(row):
    open(f"{sys.argv[2]}.d/{os.getpid()}", "w").close()
    while os.system(f"test $(ls {sys.argv[2]}.d | wc -l) = 3"):
        time.sleep(0.01)
    return {"noise": os.urandom(8)}
print(ds.map(noise).to_dict())"""
    (tmp_path / "arrived.d").mkdir()
    racers = [start(program, tmp_path / "ds", tmp_path / "arrived") for _ in range(3)]
    outputs = {racer.communicate() for racer in racers}
    assert len(outputs) == 1
    assert "noise" in outputs.pop()[0]
    assert len(blobs(cache)) == 3
    assert command("prune")["removed"] == []
    assert len(blobs(cache)) == 1


def test_processes_map_and_prune_at_once(words, tmp_path, command):
    program = """
for turn in range(100):
    n = turn % 3
    out = ds.map(lambda r: {"n": n}, load_from_cache_file=turn % 7 > 0)
    out = out.filter(lambda r: r["text"] < "P").sort("text").flatten_indices()
    assert out.to_dict() == {"text": ["Fig", "Lime"], "n": [n] * 2}
    assert all(os.path.exists(file["filename"]) for file in out.cache_files)"""
    workers = [start(program, tmp_path / "ds") for _ in range(3)]
    removed = 0
    while any(worker.poll() is None for worker in workers):
        removed += len(command("prune", "--all")["removed"]) + words.cleanup_cache_files()
    assert [worker.communicate()[1] for worker in workers] == [""] * 3
    assert removed > 0
