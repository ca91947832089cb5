"""One timed run of one library on one file: `contenders.py NAME INPUT MODEL_FOLDER WORK_FOLDER`.

Each goes from the file to a synced result on disk, loading of the tokenizer included. Prints JSON:
the seconds for imports and for the work, and a digest of the ids.
"""

import hashlib
import importlib
import itertools
import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

BLOCK_SIZE = 1024

# A contender does its work, and returns a function that reads its ids back, less end-of-text ids.
ReadBack = Callable[[], Iterable[Any]]


def run_feedmill(source: Path, model: str, work: Path, sample_by: str = "document") -> ReadBack:
    import feedmill

    tokenizer = feedmill.Tokenizer.from_pretrained(model)
    blocks = feedmill.prepare(
        source,
        tokenizer,
        BLOCK_SIZE,
        sample_by=sample_by,
        drop_last=False,
        cache_dir=work,
        quiet=True,
    )
    rows = (row["input_ids"] for row in blocks.with_format("numpy"))
    return lambda: (ids[ids != tokenizer.eos_token_id] for ids in rows)


def run_gigatoken(source: Path, model: str, work: Path) -> ReadBack:
    import gigatoken
    import numpy as np

    kinds = {
        ".txt": gigatoken.TextFileSource,
        ".jsonl": gigatoken.JsonlFileSource,
        ".parquet": gigatoken.ParquetFileSource,
    }
    documents = gigatoken.Tokenizer(f"{model}/tokenizer.json").encode_files(
        kinds[source.suffixes[0]]([source])
    )
    ids = np.asarray(documents.layout.content.data)
    with (work / "ids").open("wb") as file:
        file.write(ids.data)
        file.flush()
        os.fsync(file.fileno())
    return lambda: [ids]


def run_datasets(source: Path, model: str, work: Path) -> ReadBack:
    """The preprocessing of transformers' run_clm.py, on two processes."""
    import datasets
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    kind = {".txt": "text", ".jsonl": "json", ".parquet": "parquet"}[source.suffixes[0]]
    raw = datasets.load_dataset(kind, data_files=str(source), split="train", cache_dir=str(work))

    def into_blocks(batch: dict[str, list[list[int]]]) -> dict[str, list[list[int]]]:
        blocks = {}
        for name, rows in batch.items():
            joined = list(itertools.chain.from_iterable(rows))
            starts = range(0, len(joined) - BLOCK_SIZE + 1, BLOCK_SIZE)
            blocks[name] = [joined[start : start + BLOCK_SIZE] for start in starts]
        return blocks | {"labels": blocks["input_ids"].copy()}

    tokenized = raw.map(
        lambda batch: tokenizer(batch["text"]),
        batched=True,
        num_proc=2,
        remove_columns=raw.column_names,
    )
    for file in tokenized.map(into_blocks, batched=True, num_proc=2).cache_files:
        with open(file["filename"]) as result:
            os.fsync(result.fileno())
    # The recipe drops a remainder from each batch, so it is the ids before that which can be equal.
    return lambda: (chunk.flatten().to_numpy() for chunk in tokenized.data["input_ids"].chunks)


def run_feedmill_by_line(source: Path, model: str, work: Path) -> ReadBack:
    return run_feedmill(source, model, work, "line")


CONTENDERS: dict[str, tuple[list[str], Callable[[Path, str, Path], ReadBack]]] = {
    "feedmill": (["feedmill"], run_feedmill),
    "feedmill-by-line": (["feedmill"], run_feedmill_by_line),
    "gigatoken": (["gigatoken", "awkward", "numpy"], run_gigatoken),
    "datasets": (["datasets", "transformers.models.auto.tokenization_auto"], run_datasets),
}


def main(name: str, source: str, model: str, work: str) -> None:
    modules, run = CONTENDERS[name]
    start = time.perf_counter()
    for module in modules:
        importlib.import_module(module)
    imported = time.perf_counter()
    read_back = run(Path(source), model, Path(work))
    done = time.perf_counter()
    digest = hashlib.sha256()
    for ids in read_back():
        digest.update(ids.astype("int32").data)
    print(
        json.dumps({"import": imported - start, "work": done - imported, "ids": digest.hexdigest()})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
