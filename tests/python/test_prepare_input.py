"""Every kind of input gives the oracle's ids for its documents."""

import functools
import gzip
import json
import os
import random

import datasets
import pyarrow as pa
import pytest

import texts
import zoo
from corpora import COMPRESSORS, as_jsonl, as_parquet, assert_gives, expected_ids, prepare_all

FEW = ["First one.", "", 'Quote " and \\ and }\n{ too', "naïve 中文 😀", "[last]\\"]


@functools.cache
def real_ids():
    return expected_ids(texts.real_documents())


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize(("suffix", "serialize"), [(".jsonl", as_jsonl), (".parquet", as_parquet)])
def test_rows_are_documents(gpt2, write, suffix, serialize, compression):
    content = COMPRESSORS[compression](serialize(texts.real_documents()))
    blocks = prepare_all(write(f"in{suffix}{compression}", content), gpt2)
    assert_gives(blocks, real_ids())
    assert blocks.report.documents == len(texts.real_documents())


@pytest.mark.parametrize("compression", [".gz", ".zst", ".bz2"])
def test_an_archive_of_many_members(gpt2, write, compression):
    content = as_jsonl(texts.real_documents())
    members = [b"", *(content[start : start + 70_001] for start in range(0, len(content), 70_001))]
    path = write(
        f"in.jsonl{compression}", b"".join(map(COMPRESSORS[compression], members)) + bytes(512)
    )
    assert_gives(prepare_all(path, gpt2), real_ids())


@pytest.mark.parametrize("threads", ["1", "2", "5"])
@pytest.mark.parametrize("name", ["gpt2", "pythia", "llama3", "prefix-space", "other-pattern"])
def test_a_text_file_is_one_document_on_any_number_of_threads(write, monkeypatch, name, threads):
    monkeypatch.setenv("FEEDMILL_THREADS", threads)
    text = "".join(texts.translations()).replace("\r", "")
    pair = zoo.load(name)
    blocks = prepare_all(write("in.txt", text), pair.ours)
    assert_gives(blocks, expected_ids([text], pair.ours.eos_token_id, pair))
    assert blocks.report.documents == 1


@pytest.mark.parametrize("sample_by", ["document", "line", "paragraph"])
@pytest.mark.parametrize("seed", range(3))
def test_text_files_have_the_documents_that_datasets_finds(gpt2, write, tmp_path, sample_by, seed):
    rng = random.Random(seed)
    pieces = ["word", " a", "é", "\u2028", "\x0c", "\n", "\n", "\n\n", "\r\n", "\r"]
    text = "\n" * [0, 1, 300_001][seed] + "".join(rng.choices(pieces, k=200_000))
    path = write("in.txt", text + " long line" * 80_000 + ["", "\n", "\n\n\n"][seed])
    rows = datasets.Dataset.from_text(path, sample_by=sample_by, cache_dir=str(tmp_path / "theirs"))
    assert_gives(prepare_all(path, gpt2, sample_by=sample_by), expected_ids(list(rows["text"])))


def test_a_row_so_long_that_threads_share_it(gpt2, write):
    line = "A line of text, again and again.\n"
    *ids, eos = expected_ids([line])
    path = write("in.jsonl", as_jsonl([line * 300_000]))
    assert_gives(prepare_all(path, gpt2), [*ids * 300_000, eos])


@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: json.dumps(rows),
        lambda rows: json.dumps(rows, indent=2) + "\n",
        lambda rows: "\n".join(json.dumps(row, indent=0) for row in rows),
        lambda rows: "\ufeff\r\n" + " \r\n\r\n ".join(map(json.dumps, rows)),
        lambda rows: "\r".join(map(json.dumps, rows)),
    ],
    ids=["array", "pretty-array", "pretty-records", "windows", "old-mac"],
)
def test_json_as_people_save_it(gpt2, write, layout):
    documents = FEW * 4000
    odd = [float("nan"), -float("inf"), 10**30, {"text": "no"}, [[{}], {}], True]
    rows = [{"odd": odd, "text": text} for text in documents]
    assert_gives(prepare_all(write("in.json", layout(rows)), gpt2), expected_ids(documents))


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 7, "compression": "zstd", "data_page_version": "2.0"},
        {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}},
        {"type": pa.large_string(), "data_page_size": 100},
        {"type": pa.dictionary(pa.int32(), pa.string())},
    ],
)
def test_parquet_layouts(gpt2, write, options):
    documents = [*FEW, None] * 700
    blocks = prepare_all(
        write("in.parquet", as_parquet(documents, **options)), gpt2, skip_null=True
    )
    assert_gives(blocks, expected_ids(FEW * 700))


def test_parquet_row_groups_read_side_by_side_stay_in_order(gpt2, write):
    content = as_parquet(texts.real_documents() * 16, row_group_size=50, use_dictionary=False)
    assert_gives(prepare_all(write("in.parquet", content), gpt2), real_ids() * 16)


def test_column_format_and_skip_null(gpt2, write):
    path = write("rows.dat", '{"b\\u00f6dy": "yes", "text": "no"}\n{"bödy": null}\n{}\n')
    blocks = prepare_all(path, gpt2, column="bödy", format="json", skip_null=True)
    assert_gives(blocks, expected_ids(["yes"]))
    shards = [write("nulls.parquet", as_parquet([None])), write("one.parquet", as_parquet(["yes"]))]
    assert_gives(prepare_all(shards, gpt2, skip_null=True), expected_ids(["yes"]))


@pytest.mark.parametrize(
    "encoding",
    ["latin-1", "cp1252", "utf-16", "utf-16-be", "utf-32", "utf-8-sig", "mac_roman", "gb18030"],
)
def test_another_encoding(gpt2, write, encoding):
    text = "Ein café für zwölf\n" * 30_000
    path = write("in.txt", text.encode(encoding))
    assert_gives(prepare_all(path, gpt2, encoding=encoding), expected_ids([text]))


def test_zstd_with_a_long_window(gpt2, write):
    text = b"long"
    header, last_raw_block = b"\x28\xb5\x2f\xfd\x00\x90", (len(text) << 3 | 1).to_bytes(3, "little")
    assert_gives(
        prepare_all(write("in.txt.zst", header + last_raw_block + text), gpt2),
        expected_ids(["long"]),
    )


def test_a_result_saved_among_the_input_is_not_input(gpt2, write, tmp_path):
    write("c/a.txt", "text")
    for _ in range(2):
        assert (
            prepare_all(tmp_path / "c", gpt2, output_dir=tmp_path / "c" / "out").report.files == 1
        )


def test_folders_and_globs_are_read_in_order_of_name(gpt2, write, tmp_path):
    write("c/b [1]/中.TXT", "\ufefftwo")
    write("c/a.JSONL.GZ", gzip.compress(as_jsonl(["one"])))
    write("c/d.parquet", as_parquet(["three"]))
    write(os.fsdecode(b"c/e\xff.txt"), "four")
    for name in ("c/empty.txt", "c/empty.jsonl"):
        write(name, "")
    write("c/README.md", "about")
    write("c/.git/config", "hidden")
    (tmp_path / "c" / "loop").symlink_to(tmp_path / "c")
    folder = tmp_path / "c"
    cases = [
        (folder, ["one", "two", "three", "four"]),
        (f"{folder}/**/*.TXT", ["two"]),
        (f"{folder}/b [1]/*", ["two"]),
        (
            [f"{folder}/d.*", folder / "b [1]" / "中.TXT", f"{folder}/[a-d].*"],
            ["three", "two", "one", "three"],
        ),
    ]
    for files, documents in cases * 2:
        assert_gives(prepare_all(files, gpt2, cache_dir=folder / "kept"), expected_ids(documents))
