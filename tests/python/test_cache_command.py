"""`feedmill cache`, on the results of `prepare`."""

import json
import os
import pickle
import subprocess
import sys
import time

import pytest

import feedmill
import texts
import zoo
from corpora import as_jsonl
from feedmill import cli


@pytest.fixture
def command(capsys):
    def run(*arguments):
        capsys.readouterr()
        assert cli.main(["cache", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def prepare(gpt2, write):
    """prepare(name...) tokenizes files that have their names as their text."""

    def run(*names, **options):
        paths = [write(f"{name}.txt", f"{name} " * 1000) for name in names]
        return feedmill.prepare(paths, gpt2, 10, quiet=True, **options)

    return run


def names(entries):
    return [os.path.basename(entry["details"]).removesuffix(".txt") for entry in entries]


def files_in(cache):
    return {path for path in cache.rglob("*") if path.is_file() and path.parent.name != "leases"}


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def test_an_absent_cache_is_empty_and_stays_absent(command, cache, capsys):
    assert command("list") == {"cache_dir": str(cache), "bytes": 0, "entries": []}
    assert command("prune", "--all")["removed"] == []
    assert cli.main(["cache", "explain"]) == 1
    assert "no finished result" in capsys.readouterr().err
    assert not cache.exists()


def test_list(command, prepare, cache, capsys):
    prepare("a")
    held = prepare("b")
    listing = command("list")
    assert names(listing["entries"]) == ["b", "a"]
    assert [entry["in_use"] for entry in listing["entries"]] == [True, False]
    assert listing["entries"][0]["bytes"] == os.path.getsize(held.cache_files[0]["filename"])
    assert listing["bytes"] == sum(entry["bytes"] for entry in listing["entries"])
    cli.main(["cache", "list"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[:2] == [listing["entries"][0]["id"][:12], "prepare"]
    assert lines[-1].startswith("2 entries")


def test_prune_all_leaves_nothing_but_others_files(command, prepare, cache, write):
    prepare("a", "b")
    mine = {write("cache/notes.txt", "mine"), write("cache/v1/blobs/notes.txt", "mine")}
    before = files_in(cache)
    dry = command("prune", "--all", "--dry-run")
    assert files_in(cache) == before
    size = sum(path.stat().st_size for path in before if str(path) not in mine)
    assert command("prune", "--all") == dry | {"dry_run": False, "freed_bytes": size}
    assert dry["freed_bytes"] == size
    assert {str(path) for path in cache.rglob("*") if path.is_file()} == mine
    assert prepare("a", "b").report.files_tokenized == 2


def test_what_is_mapped_stays(command, prepare):
    held = prepare("a")
    prepare("b")
    report = command("prune", "--all")
    assert (names(report["removed"]), names(report["in_use"])) == (["b"], ["a"])
    copy = pickle.loads(pickle.dumps(held._table))
    del held
    assert command("prune", "--all")["removed"] == []
    del copy
    assert names(command("prune", "--all")["removed"]) == ["a"]


def test_prune_by_age_and_size_goes_by_last_use(command, prepare, cache):
    for name, days in (("a", 40), ("b", 30), ("c", 20), ("d", 10)):
        known = files_in(cache)
        prepare(name)
        age(files_in(cache) - known, days)
    prepare("a")
    assert command("prune")["removed"] == []
    assert names(command("prune", "--older-than", "4w")["removed"]) == ["b"]
    size = command("list")["bytes"]
    assert command("prune", "--max-size", str(size))["removed"] == []
    assert names(command("prune", "--max-size", f"{(size - 2) / 1000}kB")["removed"]) == ["c"]
    assert [prepare(name).report.files_tokenized for name in "abcd"] == [0, 1, 1, 0]


def test_a_blob_stays_while_any_result_lists_it(command, prepare, cache):
    prepare("a")
    age(files_in(cache), 9)
    prepare("a", "b")
    assert names(command("prune", "--older-than", "1d")["removed"]) == ["a"]
    assert prepare("a", "b").report.files_tokenized == 0


def test_unfinished_work_is_listed_and_kept_until_it_is_chosen(command, gpt2, write, cache):
    path = write("in.jsonl", as_jsonl(texts.real_documents()) + b'{"text": ')
    with pytest.raises(ValueError, match="broken JSON"):
        feedmill.prepare(path, gpt2, 10)
    assert command("prune")["freed_bytes"] == 0
    assert [entry["finished"] for entry in command("list")["entries"]] == [False]
    assert len(command("prune", "--max-size", "0")["removed"]) == 1
    assert files_in(cache) == set()


def test_leftovers_go_and_results_stay(command, prepare, write, cache):
    prepare("a")
    wanted = files_in(cache)
    name = "0123456789abcdef" * 2
    for path in (
        f"blobs/{name}",
        f"blobs/{name}.1.partial",
        f"journals/{name}/{name}",
        f"manifests/{name}",
        f"manifests/{name}.1.partial",
        f"identities/{name}",
        "scratch/unpacked.1.partial",
    ):
        write(f"cache/v1/{path}", "left over")
    age(files_in(cache), 1)
    being_written = write(f"cache/v1/manifests/{name}.2.partial", "")
    assert command("prune")["freed_bytes"] == 7 * len("left over")
    assert set(map(str, files_in(cache) - wanted)) == {being_written}
    assert not (cache / "v1/journals" / name).exists()
    assert prepare("a").report.files_tokenized == 0


@pytest.mark.parametrize("option", ["--older-than=7", "--older-than=-1d", "--max-size=lots"])
def test_a_rule_that_is_not_understood_removes_nothing(command, prepare, option, capsys):
    prepare("a")
    with pytest.raises(SystemExit):
        cli.main(["cache", "prune", option])
    assert "is not like" in capsys.readouterr().err
    assert len(command("list")["entries"]) == 1


def test_explain(command, prepare, gpt2, write, cache, capsys):
    def latest(*arguments):
        (step,) = command("explain", *arguments)["steps"]
        changes = [(c["kind"], c["part"], os.path.basename(c["after"])) for c in step["changes"]]
        return step["reason"], changes

    prepare("a", "b")
    assert latest() == ("first", [])
    first = command("list")["entries"][0]["id"]
    prepare("a", "b", eos=5)
    assert latest() == ("changed", [("changed", "tokenizer or end-of-text id", "")])
    prepare("b", "a")
    assert latest() == ("changed", [("reordered", "parts", "")])
    prepare("c", "a", "b")
    assert latest() == ("changed", [("added", "file", "c.txt")])
    assert latest(first[:8]) == ("first", [])
    feedmill.prepare([write("a.txt", "new " * 99), write("b.txt", "b " * 1000)], gpt2, 10)
    assert latest() == ("changed", [("changed", "file", "a.txt")])
    cli.main(["cache", "explain"])
    assert capsys.readouterr().out.splitlines()[1].endswith("a.txt")
    for blob in cache.glob("v1/blobs/*"):
        blob.unlink()
    prepare("a", "b")
    assert latest() == ("lost", [])


BUILDER = """
import os, pickle, sys, time, feedmill
tokenizer = feedmill.Tokenizer.from_pretrained(sys.argv[1])
for turn in range(120):
    paths = sys.argv[2:][turn % 2 :][: 1 + turn % 3]
    table = feedmill.prepare(paths, tokenizer, 1, quiet=True, eos=turn % 4)._table
    table = pickle.loads(pickle.dumps(table))
    assert table.num_rows == 1001 * len(paths)
    time.sleep(0.002)
    assert all(map(os.path.exists, table.files))
    del table
"""


def test_processes_build_read_and_prune_at_once(command, write, cache):
    paths = [write(f"{name}.txt", f" {name}" * 1000) for name in "abcd"]
    arguments = [sys.executable, "-c", BUILDER, zoo.hub_folder("gpt2"), *paths]
    builders = [subprocess.Popen(arguments) for _ in range(3)]
    removed = 0
    while any(builder.poll() is None for builder in builders):
        removed += len(command("prune", "--all")["removed"])
        command("list")
    assert [builder.returncode for builder in builders] == [0, 0, 0]
    assert removed > 0
    command("prune", "--all")
    assert files_in(cache) == set()
