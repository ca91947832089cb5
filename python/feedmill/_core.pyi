import enum
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

__version__: str

class Progress:
    stage: str
    unit: str
    done: int
    total: int
    seconds: float
    finished: bool

class Tokenizer:
    vocab_size: int
    eos_id: int | None
    @staticmethod
    def from_file(path: str | PathLike[str], /) -> Tokenizer: ...
    @staticmethod
    def from_folder(folder: str | PathLike[str], /) -> Tokenizer: ...
    def encode(self, text: str, /) -> list[int]: ...
    def token_to_id(self, token: str, /) -> int | None: ...

class Dataset:
    num_rows: int
    column_names: list[str]
    def take(
        self, rows: Sequence[int], /
    ) -> dict[str, tuple[NDArray[np.int32], NDArray[np.int32]]]: ...
    def save_to_disk(self, folder: str | PathLike[str], /) -> None: ...

class FileFormat(enum.Enum):
    text = 0
    json = 1
    parquet = 2

class SampleBy(enum.Enum):
    document = 0
    line = 1
    paragraph = 2

class TokenizersEos: ...
class NoEos: ...

class DocumentOptions:
    def __init__(
        self,
        format: FileFormat | None,
        column: str,
        skip_null: bool,
        sample_by: SampleBy,
        encoding: str,
    ) -> None: ...

class PrepareOptions:
    def __init__(
        self,
        documents: DocumentOptions,
        eos: TokenizersEos | NoEos | int | str,
        drop_last: bool,
        cache_dir: str | PathLike[str],
    ) -> None: ...

class PrepareReport:
    files: int
    files_tokenized: int
    bytes_tokenized: int
    documents: int
    tokens: int
    blocks: int
    tokens_dropped: int
    cache_dir: Path

def simd_targets() -> list[str]: ...
def use_simd_target(name: str, /) -> None: ...
def prepare(
    files: Sequence[str | PathLike[str]],
    tokenizer: Tokenizer,
    block_size: int,
    options: PrepareOptions,
    /,
) -> tuple[Dataset, PrepareReport]: ...
