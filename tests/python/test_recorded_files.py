"""Which files are noted while a function runs."""

import concurrent.futures
import contextlib
import glob
import json
import os
import sqlite3
import tempfile
import traceback
from pathlib import Path

import pytest

from feedmill._identity import Recorder, check, folders, identify


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def record(function, *arguments, depends_on=()):
    """The function's identity does not see the arguments."""
    with Recorder(identify(function=function), depends_on) as recorder:
        function(*arguments)
    return recorder.snapshot()


def in_a_thread(path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(Path(path).read_text).result()


@pytest.mark.parametrize("size", [1, 100_000, 17_000_000])
def test_content_counts_and_times_do_not(size):
    Path("a").write_bytes(b"1" * size)
    snapshot = record(lambda path: Path(path).read_bytes(), "a")
    Path("a").write_bytes(b"1" * size)
    assert check(snapshot) is None
    Path("a").write_bytes(b"1" * (size - 1) + b"2")
    assert check(snapshot) == "a"


@pytest.mark.parametrize(
    "read",
    [
        lambda path: open(path, "r+b").close(),
        lambda path: os.close(os.open(path.encode(), os.O_RDONLY)),
        lambda path: sqlite3.connect(path).close(),
        in_a_thread,
    ],
)
def test_each_way_to_read(read):
    Path("a").write_text("")
    snapshot = record(read, "a")
    assert check(snapshot) is None
    Path("a").unlink()
    assert check(snapshot) == "a"


def test_a_file_that_was_missing():
    def try_to_read(path):
        with contextlib.suppress(FileNotFoundError):
            Path(path).read_text()

    snapshot = record(try_to_read, "a")
    assert check(snapshot) is None
    Path("a").write_text("")
    assert check(snapshot) == "a"


def test_a_folder_that_was_listed():
    os.mkdir("parts")
    snapshot = record(lambda: glob.glob("parts/*.txt"))
    assert check(snapshot) is None
    Path("parts/new.txt").write_text("")
    assert check(snapshot) == "parts/"


def test_a_relative_path_is_checked_where_the_function_would_look(monkeypatch):
    Path("a").write_text("1")
    Path("../a").write_text("2")
    snapshot = record(lambda path: Path(path).read_text(), "a")
    monkeypatch.chdir("..")
    assert check(snapshot) == "a"


def test_a_file_counts_as_it_was_before_the_function_changed_it():
    Path("count").write_text("1")
    assert check(record(lambda p: p.write_text(p.read_text() + "1"), Path("count"))) == "count"


def test_a_pipe_never_counts_as_unchanged():
    os.mkfifo("pipe")
    assert check(record(lambda p: os.close(os.open(p, os.O_NONBLOCK)), "pipe")) == "pipe"


@pytest.mark.parametrize("others", [0, 2000])
def test_a_named_file_counts_unless_it_is_written(others):
    names = ["data", *map(str, range(others))]
    for name in ("data", "log"):
        Path(name).write_text("")

    def function():
        with open("log", "a") as log:
            log.write(names[0])

    assert list(record(function)) == ["data"]


@pytest.mark.parametrize(
    ("function", "path"),
    [
        (lambda name: os.path.isfile(os.path.join("img", name)), "img/new"),
        (lambda name: os.path.getsize(f"img/{name}"), "img/a"),
        (lambda name: os.path.exists(f"img/deep/cat_{name}"), "img/deep/cat_a"),
        (lambda name: "img/*/*.png", "img/deep/a.png"),
        (lambda name: "flag.txt", "flag.txt"),
        (lambda name: os.path.exists("DONE"), "DONE"),
        (lambda name: Path("img", "log").write_text(name), "img/deep/new"),
        (lambda name: Path("img", "log").write_text(name), "img/a"),
    ],
)
def test_named_folders_and_absent_files(function, path):
    os.makedirs("img/deep")
    Path("img/a").write_text("1")
    snapshot = record(function, "a")
    assert check(snapshot) is None
    Path(path).write_text("22")
    assert check(snapshot) is not None


@pytest.mark.parametrize("exists", [False, True])
def test_outputs_and_common_folders_do_not_count(exists):
    def function():
        os.makedirs("out/deep", exist_ok=True)
        Path("out/deep", "part.tmp").write_text("")
        os.replace("out/deep/part.tmp", "out/deep/done.txt")
        return "", ".", "..", "/", "~", "~/", "./", "/tmp", "out", "text"

    if exists:
        function()
    snapshot = record(function)
    for name in ("text", "../other", "out/deep/later"):
        Path(name).write_text("")
    assert check(snapshot) is None


def test_a_large_folder_is_looked_at_in_part(monkeypatch):
    monkeypatch.setattr(folders, "MOST_ENTRIES", 20)
    os.mkdir("img")
    for number in range(50):
        Path(f"img/{number}").touch()
    os.utime("img", (1, 1))
    snapshot = record(lambda: "img")
    assert len(folders.statuses("img", True, 20, "")) == 21
    assert check(snapshot) is None
    Path("img/new").touch()
    assert check(snapshot) is not None


def test_what_is_no_input_is_left_out(cache):
    def function():
        import wave  # noqa: F401

        traceback.format_stack()
        for path in ("/proc/self/status", "/dev/null", pytest.__file__, os.__file__):
            Path(path).read_bytes()
        with tempfile.TemporaryDirectory(dir=".") as folder:
            Path(folder, "scratch").write_text("x")
            Path(folder, "scratch").read_text()

    assert check(record(function)) is None
    assert set(record(function).values()) <= {"absent"}


def test_depends_on_takes_files_and_folders():
    os.makedirs("model/deep")
    for name in ("model/deep/weights", "extra"):
        Path(name).write_text("1")
    snapshot = record(lambda: None, depends_on=[Path("model"), "extra", "v2", 7])
    assert check(snapshot) is None
    Path("model/deep/weights").write_text("2")
    assert check(snapshot) == "model/**"


def test_only_what_happens_inside_counts():
    recorder = Recorder(identify())
    for name in "abc":
        Path(name).write_text("")
        with recorder if name != "b" else contextlib.nullcontext():
            Path(name).read_text()
    assert list(recorder.snapshot()) == list(json.loads(recorder.take_news())) == ["a", "c"]
    assert recorder.take_news() == ""
