"""Text files, and what the loading of all formats shares."""

import bz2
import gzip
import os
import random
import time
from pathlib import Path

import pyarrow
import pytest

import feedmill
from loading import assert_as_peer, columns, load


def blobs(cache):
    return {path for path in cache.rglob("*") if path.parent.name == "blobs"}


@pytest.mark.parametrize(
    "options",
    [{}, {"keep_linebreaks": True}, {"sample_by": "paragraph"}, {"sample_by": "document"}],
)
def test_rows_are_the_peers(write, cache, options):
    draw = random.Random(0)
    pieces = ["a", "é 나무", "\n", "\n\n", "\r\n", "\r", " ", "\x0b\u2028", '"x",\t', "y" * 200]
    files = [write(f"{n}.txt", "".join(draw.choices(pieces, k=n))) for n in (5, 40, 30_000)]
    assert_as_peer("text", files, cache, **options)


def test_text_is_not_parsed_as_csv(write):
    lines = ['say "when', "a,b,,c", "tab\there", "bell\a and back\b", "NA", '""']
    assert columns("text", write("in.txt", "\r\n".join(lines) + "\r\n")) == {"text": lines}


def test_line_of_many_megabytes(write):
    lines = ["first", "나무 " * 1_700_000, "last"]
    assert columns("text", write("in.txt", "\n".join(lines)))["text"] == lines


def test_byte_order_mark_is_not_content(write):
    files = [write("a.txt", "\ufeffalpha\nbeta\n"), write("b.txt", "\ufeffgamma\n")]
    assert columns("text", files)["text"] == ["alpha", "beta", "gamma"]


def test_bad_bytes_name_file_line_and_option(write):
    files = [write("fine.txt", "ok\n"), write("latin.txt", b"ok\n" * 200_000 + b"caf\xe9\n")]
    with pytest.raises(Exception, match=r"latin\.txt, line 200001: .*encoding="):
        load("text", files)
    assert load("text", files, encoding="latin-1")[-1] == {"text": "café"}


@pytest.mark.parametrize("errors", ["ignore", "replace"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "ascii"])
def test_bad_bytes_are_mended_as_python_does(write, encoding, errors):
    draw = random.Random(1)
    pieces = [
        b"a",
        "é€😀".encode(),
        *(bytes([n]) for n in b"\x81\x90\xa0\xbf\xc2\xe0\xed\xf0\xf4\xff"),
    ]
    content = b"".join(draw.choices(pieces, k=20_000))
    options = {"encoding": encoding, "encoding_errors": errors, "sample_by": "document"}
    assert columns("text", write("in.txt", content), **options)["text"] == [
        content.decode(encoding, errors)
    ]


@pytest.mark.parametrize(
    ("extension", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("zst", lambda data: pyarrow.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed_members_follow_one_another(write, extension, compress):
    content = compress(b"a\nb") + compress(b"c\n")
    assert columns("text", write(f"in.txt.{extension}", content))["text"] == ["a", "bc"]
    with pytest.raises(Exception, match=r"cut\.txt"):
        load("text", write(f"cut.txt.{extension}", content[:-5]))


def test_features_name_and_convert_the_column(write):
    features = feedmill.Features({"mood": feedmill.ClassLabel(names=["calm", "cross"])})
    rows = load("text", write("in.txt", "cross\ncalm\n"), features=features)
    assert (rows.features, rows.to_dict()) == (features, {"mood": [1, 0]})
    with pytest.raises(Exception, match=r"odd\.txt, line 3: .*glad"):
        load("text", write("odd.txt", "cross\ncalm\nglad\ncalm\n"), features=features)


@pytest.mark.parametrize(
    ("kind", "content"), [("text", "hi\n"), ("csv", "text\nhi\n"), ("json", '{"text": "hi"}')]
)
def test_empty_file_among_others(write, kind, content):
    assert columns(kind, [write("a", ""), write("b", content), write("c", "")]) == {"text": ["hi"]}


@pytest.mark.parametrize("kind", ["text", "csv", "json", "parquet", "arrow"])
def test_unknown_option_is_named(write, kind):
    with pytest.raises(Exception, match="no option 'colour'"):
        load(kind, write("a", "x"), colour=1)


def test_splits_share_types_and_keep_their_own_fingerprints(write):
    files = {"train": write("a.csv", "n\n1\n"), "test": write("b.csv", "n\n2.5\n")}
    first = feedmill.load_dataset("csv", data_files=files)
    assert repr([first["train"][0], first["test"][0]]) == "[{'n': 1.0}, {'n': 2.5}]"
    write("b.csv", "n\n3.5\n")
    second = feedmill.load_dataset("csv", data_files=files)
    assert second["test"][0] == {"n": 3.5}
    assert second["train"]._fingerprint == first["train"]._fingerprint
    assert second["test"]._fingerprint != first["test"]._fingerprint


def test_load_continues_after_a_failure(write, cache):
    good = b"".join(b"line %d\n" % n for n in range(300_000))
    with pytest.raises(Exception, match="line 300001"):
        load("text", write("in.txt", good + b"\xff\n"))
    before = blobs(cache)
    assert len(load("text", write("in.txt", good + b"mended\n"))) == 300_001
    assert sum(path.stat().st_size for path in blobs(cache) - before) < len(good) / 4


def test_reopening_reads_no_input_and_none_stays_mapped(write, cache):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    path = write("in.txt", "some words\n" * 500_000)
    time.sleep(2.1)  # A file that has only just changed is always read.
    first = load("text", path)
    before = bytes_read()
    again = load("text", path)
    assert bytes_read() - before < os.path.getsize(path) / 10
    assert again.cache_files == first.cache_files
    write("in.txt", "")
    assert again[-1] == {"text": "some words"}


@pytest.mark.parametrize("options", [{}, {"keep_in_memory": True}])
def test_threads_and_destination_change_nothing(write, cache, monkeypatch, options):
    path = write("in.csv", "n,w\n" + "".join(f"{n},w{n}\n" for n in range(90_000)) + "0.5,\n")
    results = []
    for threads in "15":
        monkeypatch.setenv("FEEDMILL_THREADS", threads)
        rows = load("csv", path, cache_dir=cache / threads, **options)
        results.append((rows._fingerprint, rows.to_dict()))
    assert results[0] == results[1]
    assert results[0][1]["n"] == [*range(90_000), 0.5]
    assert bool(blobs(cache)) != bool(options)
