import os
from collections.abc import Iterable
from typing import Literal

from feedmill import _core, _paths, _progress
from feedmill._dataset import Dataset
from feedmill._dataset.tokens import PrepareReport
from feedmill._options import choose, iconv_name
from feedmill._tokenizer import Tokenizer, as_int64, native_eos, native_tokenizer

StrPath = str | os.PathLike[str]


def prepare(
    files: StrPath | Iterable[StrPath],
    tokenizer: Tokenizer | StrPath,
    block_size: int,
    *,
    column: str = "text",
    sample_by: Literal["document", "line", "paragraph"] = "document",
    eos: int | str | bool | None = True,
    drop_last: bool = True,
    format: Literal["text", "json", "parquet"] | None = None,
    encoding: str = "utf-8",
    skip_null: bool = False,
    cache_dir: StrPath | None = None,
    output_dir: StrPath | None = None,
    quiet: bool = False,
) -> Dataset:
    """Tokenize documents, end each with the end-of-text id, and cut the ids into blocks.

    What the cache already holds is not tokenized again, whatever the block size.

    Args:
        files: Files, globs or folders of text, JSON Lines or Parquet; plain, gz, zst or bz2.
        tokenizer: A `Tokenizer`, or what `Tokenizer.from_pretrained` takes.
        block_size: The number of ids in a block.
        column: The field of a JSON or Parquet row that holds its text.
        sample_by: What a document is in a text file: all of it, a line, or a paragraph.
        eos: What follows each document: the tokenizer's own end-of-text id (True), an id, a
            token, or nothing (False or None).
        drop_last: Drop the last block if it is not full.
        format: The format of all files, in place of what their extensions tell.
        encoding: The encoding of text and JSON files.
        skip_null: Pass over rows whose text is null or absent, which are otherwise an error.
        cache_dir: Where the tokens are kept, in place of `FEEDMILL_CACHE` or the user's cache.
        output_dir: Also save the blocks there, as `Dataset.save_to_disk` does.
        quiet: Show no progress bar and no summary.

    Returns:
        A dataset with the column `input_ids`. Its `report` has the counts of the summary.
    """
    patterns = [files] if isinstance(files, str | os.PathLike) else files
    documents = _core.DocumentOptions(
        format=None if format is None else choose(_core.FileFormat, "format", format),
        column=column.encode().decode(),  # A lone surrogate is a ValueError.
        skip_null=bool(skip_null),
        sample_by=choose(_core.SampleBy, "sample_by", sample_by),
        encoding=iconv_name(encoding),
    )
    options = _core.PrepareOptions(
        documents, native_eos(eos), bool(drop_last), os.path.expanduser(cache_dir or "")
    )
    with _progress.hidden(quiet):
        table, report = _core.prepare(
            [_paths.reading(os.path.expanduser(pattern)) for pattern in patterns],
            native_tokenizer(tokenizer),
            as_int64("block_size", block_size),
            options,
        )
        blocks = Dataset._of(table)
        blocks.report = PrepareReport(*(getattr(report, name) for name in PrepareReport._fields))
        if output_dir is not None:
            blocks.save_to_disk(output_dir)
    if not quiet:
        print(_summarize(report, block_size, output_dir))
    return blocks


def _summarize(report: _core.PrepareReport, block_size: int, output_dir: StrPath | None) -> str:
    cached = report.files - report.files_tokenized
    lines = {
        "files": f"{report.files:,} ({cached:,} from the cache)",
        "documents": f"{report.documents:,}",
        "tokens": f"{report.tokens:,}",
        "blocks": f"{report.blocks:,} of {block_size:,} tokens",
        "tokens dropped": f"{report.tokens_dropped:,}",
        "cached in": report.cache_dir,
        "saved to": output_dir,
    }
    return "\n".join(f"{label:<16}{value}" for label, value in lines.items() if value is not None)
