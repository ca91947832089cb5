"""Writing documents to files, and what `prepare` should make of them."""

import bz2
import functools
import gzip
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import feedmill
import zoo

EOS = 50256
COMPRESSORS = {
    "": bytes,
    ".gz": functools.partial(gzip.compress, compresslevel=1),
    ".zst": functools.partial(pa.compress, codec="zstd", asbytes=True),
    ".bz2": functools.partial(bz2.compress, compresslevel=1),
}


def as_jsonl(documents):
    rows = (
        {"id": n, "text": text, "meta": {"text": [1.5, None]}} for n, text in enumerate(documents)
    )
    return "".join(json.dumps(row, ensure_ascii=row["id"] % 2 == 0) + "\n" for row in rows).encode()


def as_parquet(documents, type=None, **options):
    file = io.BytesIO()
    table = pa.table({"id": range(len(documents)), "text": pa.array(documents, type)})
    pq.write_table(table, file, **options)
    return file.getvalue()


@functools.cache
def _gpt2():
    return zoo.load("gpt2")


def expected_ids(documents, eos=EOS, pair=None):
    tail = [] if eos is None else [eos]
    return [token for ids in (pair or _gpt2()).expected(documents) for token in ids + tail]


def all_ids(blocks):
    return np.concatenate([row["input_ids"] for row in blocks.with_format("numpy")]).tolist()


def prepare_all(files, tokenizer, **options):
    return feedmill.prepare(files, tokenizer, 4096, drop_last=False, quiet=True, **options)


def assert_gives(blocks, expected):
    """Compares without making pytest diff a million ids."""
    same = all_ids(blocks) == expected
    assert same, f"{blocks.report.tokens} ids differ from the {len(expected)} expected"
