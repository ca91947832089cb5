"""Bad input gets one clear message, from Python and from the command line."""

import gzip
import lzma
import os
import re

import pyarrow as pa
import pytest

import feedmill
import texts
import zoo
from corpora import COMPRESSORS, as_jsonl, as_parquet, prepare_all
from feedmill import cli

GOOD = b'{"text": "fine"}\n'
FAR = 40_000  # Lines that fill a few chunks.
BROKEN_LINES = [
    b'{"text": "open',
    b'{"text": "a"',
    b'{"text": "a",}',
    b'{"text" "a"}',
    b'{"text": "a"} trailing',
    b'{"text": "a"}{"text": "b"}',
    b'{"text": "a"},',
    b'{"text": "a\tb"}',
    b'{"text": "\\x"}',
    b'{"text": "\\ud800"}',
    b'{"text": "a", "b": [1 2]}',
    b'{"text": "a", "b": {"c": tru}}',
    b'{"text": "a", "b": nul}',
    b'{"text": "a", "b": 1.2.3}',
    b'{"text": "a", "b": [}]}',
    b"{'text': 'a'}",
    b'"text"',
    b"words",
]
CASES = [
    (
        "a.jsonl",
        GOOD * FAR + b'{"body": 1, "id": 2}\n',
        rf"line {FAR + 1}: no field 'text' among \[body, id\].*column=",
    ),
    ("a.jsonl", GOOD + b'{"text": null}', "line 2: the field 'text' is null.*skip_null"),
    ("a.jsonl", GOOD + b'{"text": ["a"]}', "line 2: the field 'text' is not a string"),
    ("a.jsonl", GOOD + b'{"b": "caf\xe9", "text": ""}', "line 2: .*not valid UTF-8.*encoding="),
    ("a.jsonl", GOOD.decode().encode("utf-16"), "line 1: .*not valid UTF-8.*encoding="),
    (
        "a.jsonl",
        b'{"text": "a", "b": ' + b"[" * 9999 + b"]" * 9999 + b"}",
        "line 1: values nest deeper",
    ),
    ("a.json", b'[{"text": "a"},\n{"text": "b"}', "line 2: broken JSON: the array .* cut off"),
    ("a.json", b'[{"text": "a"},\n"b"]', "line 2: broken JSON"),
    (
        "a.txt",
        b"ok\r\n" * FAR * 5 + b"caf\xe9",
        f"line {FAR * 5 + 1}: .*not valid UTF-8.*encoding=",
    ),
    ("a.txt.gz", gzip.compress(b"a\nb\n\xed\xa0\x80"), "line 3: .*not valid UTF-8"),
    ("a.txt.gz", gzip.compress(b"a\nb\n")[:-8] + bytes(8), r"line \d: the gzip data is damaged"),
    ("a.txt.gz", gzip.compress(b"one\n") + b"not gzip at all", "line 2: the gzip data is damaged"),
    ("a.txt", b"Too short.", "4 tokens are too few for one block of 8.*drop_last"),
    ("a.txt.gz", b"", "the archive is empty"),
    ("a.txt.gz", b"<html>404</html>", "the content is not compressed"),
    ("a.parquet", b"", "the Parquet file is damaged or cut off"),
    ("part-0.gz", gzip.compress(GOOD), "line 1: this looks like JSON.*format="),
    ("a.jsonl", GOOD.replace(b"}", b"},") * FAR, "line 1: broken JSON"),
    ("a.txt", lzma.compress(b"text"), "cannot read xz archives"),
    ("a.csv", b"text\nrow", "cannot read .csv files"),
    ("a.parquet", as_parquet(["a"] * 2000 + [None]), "row 2001: the column 'text' is null"),
    ("a.parquet", as_parquet([1, 2]), "the column 'text' does not hold strings"),
    ("a.parquet", as_parquet([["a"]]), "the column 'text' does not hold strings"),
    ("a.parquet", as_parquet([b"a", b"\xff"], pa.binary()), "row 2: .*not valid UTF-8"),
    ("a.parquet", as_parquet(["a"])[:-9], "the Parquet file is damaged or cut off"),
]


def run(capsys, *arguments, tokenizer=None):
    """The message of a command that fails."""
    tokenizer = tokenizer or zoo.hub_folder("gpt2")
    assert cli.main(["prepare", "--tokenizer", tokenizer, "--block-size", "8", *arguments]) == 1
    output, message = capsys.readouterr()
    assert (output, message.count("\n")) == ("", 1)
    return message


@pytest.mark.parametrize(("name", "content", "problem"), CASES, ids=[case[2] for case in CASES])
def test_the_message_names_file_line_and_cause(write, capsys, name, content, problem):
    path = write(name, content)
    for _ in range(2):  # No failed run is taken for a finished one.
        assert re.match(f"feedmill: error: {re.escape(path)}[,:] {problem}", run(capsys, path))


@pytest.mark.parametrize("line", BROKEN_LINES)
@pytest.mark.parametrize("following", [b"", b"\n" + GOOD * FAR], ids=["last", "middle"])
def test_broken_json(gpt2, write, line, following):
    with pytest.raises(ValueError, match=rf"in\.jsonl, line {FAR + 1}: broken JSON"):
        prepare_all(write("in.jsonl", GOOD * FAR + line + following), gpt2)


@pytest.mark.parametrize("compression", [".gz", ".zst", ".bz2"])
def test_an_archive_cut_off_anywhere(gpt2, write, compression):
    archive = COMPRESSORS[compression](as_jsonl(texts.source_code()))
    for size in (1, 3, 4, 11, len(archive) // 2, len(archive) - 4, len(archive) - 1):
        with pytest.raises(ValueError, match=rf"in\.txt\{compression}, line \d+: .* is cut off"):
            prepare_all(write(f"in.txt{compression}", archive[:size]), gpt2)


def test_the_first_of_many_errors_is_reported(gpt2, write):
    with pytest.raises(ValueError, match="line 15001:"):
        prepare_all(write("in.jsonl", (GOOD * 15_000 + b"{]\n") * 20), gpt2)


def test_bad_bytes_in_another_encoding(gpt2, write):
    with pytest.raises(ValueError, match=r"in\.txt, line 2: the text is not valid cp1252"):
        prepare_all(write("in.txt", b"caf\xe9\n\x81"), gpt2, encoding="cp1252")


def test_missing_files_and_columns(write, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe")
    assert "gone.txt: no such file" in run(
        capsys, write("a.txt", "text " * 9), f"{tmp_path}/gone.txt"
    )
    assert "no file matches" in run(capsys, f"{tmp_path}/*.gone")
    assert "holds no data files" in run(capsys, f"{tmp_path}/empty")
    assert "not a regular file" in run(capsys, f"{tmp_path}/pipe")
    assert "there is no text" in run(capsys, write("b.txt", ""))
    assert "only text files" in run(capsys, write("a.txt", "text " * 9), "--column", "body")
    write("rows/a.jsonl", GOOD)
    assert write("rows/SHA256SUMS", "0") in run(capsys, f"{tmp_path}/rows")
    parquet = write("a.parquet", as_parquet(["a"]))
    assert "no column 'body' among [id, text]" in run(capsys, parquet, "--column", "body")


def test_an_eos_that_cannot_be_told_is_asked_for(write, capsys):
    path = write("a.txt", "text")
    assert "--eos" in run(capsys, path, tokenizer=f"{zoo.hub_folder('roberta')}/tokenizer.json")
    assert "'<end>' is not in the vocabulary" in run(capsys, path, "--eos", "<end>")
    assert "50257 is not in the vocabulary" in run(capsys, path, "--eos", "50257")


def test_control_characters_from_a_file_do_not_reach_the_terminal(write, capsys):
    assert r"[\x1b[2J\n]" in run(capsys, write("a.jsonl", '{"\\u001b[2J\\n": 1}'))


@pytest.mark.parametrize(
    "options",
    [
        {"block_size": 0},
        {"block_size": 10**30},
        {"sample_by": "word"},
        {"format": "csv"},
        {"encoding": "klingon"},
        {"eos": -1},
    ],
)
def test_bad_options(gpt2, write, options):
    with pytest.raises(ValueError, match=str(*options.values())):
        feedmill.prepare(write("a.txt", "text " * 9), gpt2, **{"block_size": 2} | options)
