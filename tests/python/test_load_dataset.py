"""Which files load_dataset reads, and which of their rows it gives."""

import json
import socket
import subprocess
import sys

import datasets
import pytest

import feedmill
from feedmill.exceptions import DataFilesNotFoundError, DatasetGenerationError

CARD = """---
configs:
- config_name: small
  default: true
  data_files:
  - split: train
    path: a/*.csv
  - split: extra
    path: [b/x.csv]
- config_name: large
  data_dir: b
  sep: ";"
dataset_info:
- config_name: small
  features:
  - name: n
    dtype:
      class_label:
        names:
          '1': one
          '0': zero
---
Text.
"""


@pytest.fixture
def load_both(tmp_path, monkeypatch):
    """Loads with each library, checks that they agree, and returns feedmill's result."""
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)

    def describe(loaded):
        if isinstance(loaded, dict):
            return [(name, describe(part)) for name, part in loaded.items()]
        if isinstance(loaded, list):
            return [describe(part) for part in loaded]
        source = (
            loaded.builder_name,
            loaded.config_name,
            loaded.info.dataset_name,
            str(loaded.version),
        )
        sizes = {name: split.num_examples for name, split in loaded.info.splits.items()}
        return loaded[:], loaded.features.to_dict(), str(loaded.split), source, sizes

    def load(*args, **options):
        ours = feedmill.load_dataset(*args, **options)
        theirs = datasets.load_dataset(*args, cache_dir=str(tmp_path / "peer"), **options)
        assert describe(ours) == describe(theirs)
        return ours

    return load


def write_named(write, names):
    for name in names.split():
        write(f"MyData/{name}", json.dumps({"file": name}) + "\n")


@pytest.mark.parametrize(
    "names",
    [
        "b.jsonl a.jsonl sub/c.json README.md config.json .hidden.json __pycache__/d.json",
        "test.jsonl dev.jsonl my_train2.jsonl train.jsonl other.jsonl contest.jsonl",
        "train/b.jsonl train/a.jsonl x/val-1/c.jsonl test.jsonl my-eval/deep/d.jsonl",
        "data/zoo-00000-of-00001.jsonl data/test-00001-of-00002.jsonl "
        "data/test-00000-of-00002.jsonl train.jsonl",
    ],
)
def test_splits_are_found_by_name(names, write, load_both, tmp_path):
    write_named(write, names)
    load_both(str(tmp_path / "MyData"))
    load_both("json", data_dir=str(tmp_path / "MyData"))


@pytest.mark.parametrize(
    "data_files",
    [
        "a.json",
        ["b.json", "a.json", "none*"],
        "*",
        "**/*.json",
        "s?b/**",
        {"z": "[ab].json", "y": ["sub/c.json", "config.json"]},
        [{"split": "test", "path": "a.json"}],
    ],
)
def test_data_files(data_files, write, load_both, tmp_path, monkeypatch):
    write_named(write, "a.json b.json config.json .x.json sub/c.json sub/in/d.json __old/e.json")
    load_both("json", data_dir=str(tmp_path / "MyData"), data_files=data_files)
    monkeypatch.chdir(tmp_path / "MyData")
    load_both("json", data_files=data_files)


def test_a_folder_has_the_format_of_most_files(write, load_both, tmp_path):
    for name, text in {"a.tsv": "x\ty\n1\t2\n", "b.tsv": "x\ty\n3\t4\n", "notes.txt": "hi"}.items():
        write(f"folder/{name}", text)
    assert load_both(str(tmp_path / "folder"))["train"][:] == {"x": [1, 3], "y": [2, 4]}


def test_a_dataset_card_chooses_files_and_features(write, load_both, tmp_path):
    for name, text in {"README.md": CARD, "a/1.csv": "n\n1\n", "b/x.csv": "n\n0\n"}.items():
        write(f"folder/{name}", text)
    assert load_both(str(tmp_path / "folder"))["extra"].features["n"].names == ["zero", "one"]
    assert load_both(str(tmp_path / "folder"), "large").num_rows == {"train": 1}
    with pytest.raises(ValueError, match="small"):
        feedmill.load_dataset(tmp_path / "folder", "medium")


@pytest.fixture
def files(write):
    sizes = {"train": 250, "test": 10}
    return {
        name: write(f"{name}.txt", "".join(f"{name}{n}\n" for n in range(size)))
        for name, size in sizes.items()
    }


def test_split_expressions(files, load_both):
    expressions = """train test+train all train[:5%] train[5%:] train[1%:3%] test[25%:75%] test[-3:]
        test[:-20%] test[2:1_000] train[10:20]+test[:50%] train[50%:52%](pct1_dropremainder)"""
    load_both("text", data_files=files, split=expressions.split())
    load_both("text", data_files=files, split={"a": "train[:2]", "b": "test"})
    instruction = feedmill.ReadInstruction("test", to=20, unit="%") + feedmill.ReadInstruction(
        "train", from_=-1
    )
    for split, rows in [(instruction, ["test0", "test1", "train249"]), ("test[7:3]", [])]:
        assert feedmill.load_dataset("text", data_files=files, split=split)[:] == {"text": rows}
    assert len(feedmill.load_dataset("text", data_files=files, split=feedmill.Split.ALL)) == 260


@pytest.mark.parametrize(
    "split",
    [
        "dev",
        "train[5]",
        "train[:101%]",
        "train[:5](closest)",
        "test[:5%](pct1_dropremainder)",
        "a-b",
    ],
)
def test_bad_split_expressions(files, split):
    with pytest.raises(ValueError, match=r"split|percent"):
        feedmill.load_dataset("text", data_files=files, split=split)


def test_where_the_rows_are_kept(files, tmp_path):
    def load(**options):
        return feedmill.load_dataset("text", data_files=files, split="test", **options)

    assert load(keep_in_memory=True).cache_files == []
    first = load(cache_dir=tmp_path / "own")
    assert first.cache_files[0]["filename"].startswith(str(tmp_path / "own"))
    assert load(cache_dir=tmp_path / "own").cache_files == first.cache_files
    again = load(cache_dir=tmp_path / "own", download_mode="force_redownload")
    assert again.cache_files != first.cache_files
    old = load(
        trust_remote_code=True,
        use_auth_token=None,
        token=False,
        num_proc=2,
        verification_mode="no_checks",
    )
    assert old[:] == again[:] == first[:]


def test_the_from_methods(files, write):
    assert feedmill.Dataset.from_text(files["test"], keep_linebreaks=True)[0] == {"text": "test0\n"}
    assert feedmill.DatasetDict.from_text(files).num_rows == {"train": 250, "test": 10}
    table = feedmill.Dataset.from_csv([write("a.csv", "x;y\n1;2\n")], feedmill.Split.TEST, sep=";")
    assert (table[:], table.split) == ({"x": [1], "y": [2]}, "test")
    nested = write("a.json", '{"rows": [{"x": 1}]}')
    assert feedmill.Dataset.from_json(nested, field="rows")[:] == {"x": [1]}


def test_local_files_need_no_network(write, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **options: attempts.append(args))
    monkeypatch.setattr(socket.socket, "connect", lambda *args: attempts.append(args))
    for kind, text in {"text": "hi\n", "csv": "text\nhi\n", "json": '{"text":"hi"}\n'}.items():
        loaded = feedmill.load_dataset(kind, data_files=write(kind, text), split="train")
        assert list(loaded) == [{"text": "hi"}]
    assert attempts == []


def test_loading_and_saving_import_nothing_heavy(files, tmp_path):
    script = f"""if True:
        import feedmill, sys
        feedmill.load_dataset("text", data_files={files}, split="test[:2]").save_to_disk("out")
        feedmill.load_from_disk("out").to_parquet("out.parquet")
        assert not {{"numpy", "pyarrow", "pandas", "yaml"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_what_cannot_be_loaded_says_why(write, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    feedmill.Dataset.from_dict({"n": [1]}).save_to_disk("saved")
    (tmp_path / "empty").mkdir()
    for name in (
        "plain_module.py",
        "odd/a.xyz",
        "mixed/train.csv",
        "mixed/test.json",
        "cats/a.png",
    ):
        write(name, "{")
    cases = [
        ("plain_module.py", {}, RuntimeError, "plain_module.py"),
        ("owner/name", {}, NotImplementedError, "Hub"),
        ("text", {"data_files": "memory://a.txt"}, NotImplementedError, "URL"),
        ("text", {"data_files": files, "streaming": True}, NotImplementedError, "streaming"),
        ("text", {"data_files": []}, ValueError, "empty"),
        ("text", {"data_files": ["train.txt", "gone.txt"]}, FileNotFoundError, "gone.txt"),
        ("text", {"data_files": "*.gone"}, FileNotFoundError, "gone"),
        ("text", {"data_files": {"a-b": "train.txt"}}, ValueError, "a-b"),
        ("json", {"data_files": "mixed/test.json"}, DatasetGenerationError, "test.json"),
        ("saved", {}, ValueError, "load_from_disk"),
        ("./gone", {}, FileNotFoundError, "gone"),
        ("train.txt", {}, FileNotFoundError, "data_files"),
        ("empty", {}, FileNotFoundError, "empty"),
        ("odd", {}, DataFilesNotFoundError, "odd"),
        ("mixed", {}, ValueError, "one format"),
        ("cats", {}, NotImplementedError, "images"),
    ]
    for path, options, error, message in cases:
        with pytest.raises(error, match=message):
            feedmill.load_dataset(path, **options)
