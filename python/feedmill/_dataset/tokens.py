import os
from typing import NamedTuple, Self

from feedmill import _core
from feedmill._dataset.base import DatasetBase
from feedmill._tokenizer import Tokenizer, as_int64, native_eos, native_tokenizer


class PrepareReport(NamedTuple):
    files: int
    files_tokenized: int
    bytes_tokenized: int
    documents: int
    tokens: int
    blocks: int
    tokens_dropped: int
    cache_dir: os.PathLike[str]


class Tokenizing(DatasetBase):
    report: PrepareReport
    """The counts of the call that made it, on a dataset straight from `prepare`."""

    def tokenize(
        self,
        tokenizer: Tokenizer | str | os.PathLike[str],
        column: str = "text",
        *,
        eos: int | str | bool | None = True,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
    ) -> Self:
        """Add the column `input_ids`: the ids of each text, then the end-of-text id.

        `tokenizer` and `eos` are as for `prepare`.
        """
        destination = self._destination(keep_in_memory, load_from_cache_file)
        native = native_tokenizer(tokenizer)
        return self._derive(
            _core.tokenize(self._table, column, native, native_eos(eos), destination)
        )

    def pack(
        self,
        block_size: int,
        column: str = "input_ids",
        *,
        drop_last: bool = True,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
    ) -> Self:
        """Join the ids of all rows and cut them into blocks. The result has only that column."""
        destination = self._destination(keep_in_memory, load_from_cache_file)
        size = as_int64("block_size", block_size)
        return self._derive(_core.pack(self._table, column, size, bool(drop_last), destination))
