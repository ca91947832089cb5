import gzip
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import feedmill
import texts
import zoo
from corpora import all_ids, as_jsonl, assert_gives, expected_ids, prepare_all


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_a_second_run_and_another_block_size_read_no_input(gpt2, write):
    path = write("in.jsonl", as_jsonl(texts.real_documents()))
    time.sleep(2.1)  # A file that has only just changed is never trusted to be unchanged.
    assert prepare_all(path, gpt2).report.files_tokenized == 1
    before = bytes_read()
    for block_size in (4096, 100):
        assert feedmill.prepare(path, gpt2, block_size).report.bytes_tokenized == 0
    assert bytes_read() - before < os.path.getsize(path) / 10

    status = os.stat(path)
    Path(path).write_bytes(Path(path).read_bytes().replace(b"import", b"export"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    edited = [text.replace("import", "export") for text in texts.real_documents()]
    assert_gives(prepare_all(path, gpt2), expected_ids(edited))


def test_edits_in_quick_succession_are_all_seen(gpt2, write):
    for word in ("one", "two", "six", "one"):
        assert all_ids(prepare_all(write("in.txt", word), gpt2)) == expected_ids([word])


def test_adding_a_file_tokenizes_only_that_file(gpt2, write, tmp_path):
    documents = [f"document number {number}" for number in range(300)]
    for number, text in enumerate(documents):
        if number != 150:
            write(f"corpus/{number:03}.txt", text)
    prepare_all(tmp_path / "corpus", gpt2)
    write("corpus/150.txt", documents[150])
    blocks = prepare_all(tmp_path / "corpus", gpt2)
    assert (blocks.report.files_tokenized, blocks.report.bytes_tokenized) == (
        1,
        len(documents[150]),
    )
    assert_gives(blocks, expected_ids(documents))


def test_a_copied_or_touched_file_is_not_redone(gpt2, write, tmp_path):
    path = write("in.jsonl.gz", gzip.compress(as_jsonl(texts.source_code())))
    prepare_all(path, gpt2)
    os.utime(path)
    copy = shutil.copy(path, tmp_path / "copy.jsonl.gz")
    assert prepare_all([path, copy], gpt2).report.bytes_tokenized == 0


def test_whatever_bears_on_the_ids_is_part_of_the_key(gpt2, write, tmp_path):
    path = write("in.jsonl", '{"text": "café", "title": "tea"}\n\n{"text": "b", "title": "c"}')
    as_text = {"format": "text"}
    runs = [(gpt2, {}), (zoo.load("roberta").ours, {}), (gpt2, {"column": "title"})]
    runs += [(gpt2, {"eos": 5}), (gpt2, {"eos": False}), (gpt2, {"encoding": "latin-1"})]
    runs += [(gpt2, as_text | {"sample_by": by}) for by in ("document", "line", "paragraph")]
    for number, (tokenizer, options) in enumerate(runs):
        fresh = prepare_all(path, tokenizer, cache_dir=tmp_path / str(number), **options)
        assert all_ids(prepare_all(path, tokenizer, **options)) == all_ids(fresh)


def test_work_before_an_error_is_kept(gpt2, write):
    content = as_jsonl(texts.real_documents())
    with pytest.raises(ValueError, match="broken JSON"):
        prepare_all(write("in.jsonl", content + b'{"text": '), gpt2)
    blocks = prepare_all(write("in.jsonl", content), gpt2)
    assert blocks.report.bytes_tokenized < len(content) / 4
    assert_gives(blocks, expected_ids(texts.real_documents()))


@pytest.mark.parametrize("section", ["blobs", "manifests", "journals"])
@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 21)])
def test_lost_or_cut_off_cache_files_are_made_again(gpt2, write, cache, section, damage):
    path = write("in.jsonl", as_jsonl(texts.source_code()))
    prepare_all(path, gpt2)
    files = [file for file in (cache / "v1" / section).rglob("*") if file.is_file()]
    assert files
    for file in files:
        damage(file)
    assert_gives(prepare_all(path, gpt2), expected_ids(texts.source_code()))


def test_blocks_outlive_the_cache_and_the_input(gpt2, write, cache):
    path = write("in.txt", "still here")
    blocks = prepare_all(path, gpt2)
    shutil.rmtree(cache)
    os.truncate(path, 0)
    assert all_ids(blocks) == expected_ids(["still here"])


def start_prepare(path, *options):
    command = ["prepare", path, "--tokenizer", zoo.hub_folder("gpt2"), "--block-size", "4096"]
    return subprocess.Popen(
        [sys.executable, "-m", "feedmill", *command, *options], stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_continues(gpt2, write, cache, tmp_path, monkeypatch, stop):
    text = "".join(texts.real_documents()).encode()
    path = write("in.txt.gz", gzip.compress(text, 1) * 150)
    monkeypatch.setenv("FEEDMILL_THREADS", "1")
    process = start_prepare(path, "-o", tmp_path / "out")
    while not [file for file in cache.glob("v1/journals/*/*") if not file.suffix]:
        assert process.poll() is None
        time.sleep(0.001)
    process.send_signal(stop)
    _, message = process.communicate()
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in message
    assert not list(cache.glob("v1/manifests/*"))
    assert not (tmp_path / "out" / "state.json").exists()

    monkeypatch.delenv("FEEDMILL_THREADS")
    resumed = prepare_all(path, gpt2).with_format("numpy")
    fresh = prepare_all(path, gpt2, cache_dir=tmp_path / "fresh").with_format("numpy")
    assert 0 < resumed.report.bytes_tokenized < fresh.report.bytes_tokenized
    assert all(
        (a["input_ids"] == b["input_ids"]).all() for a, b in zip(resumed, fresh, strict=True)
    )
    assert stop == signal.SIGKILL or not list(cache.rglob("*.partial"))  # Else left for prune.


def test_processes_share_a_cache(gpt2, write):
    path = write("in.jsonl", as_jsonl(texts.real_documents()))
    for process in [start_prepare(path, "-q") for _ in range(4)]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    blocks = prepare_all(path, gpt2)
    assert blocks.report.bytes_tokenized == 0
    assert_gives(blocks, expected_ids(texts.real_documents()))
