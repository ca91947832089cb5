"""Datasets from files and folders."""

import dataclasses
import enum
import os
import re
from collections.abc import Mapping
from typing import Any

from feedmill import _core, _data_files, _dataset_card, _paths, _readers, combine, fingerprint
from feedmill._dataset import Dataset
from feedmill.dataset_dict import DatasetDict
from feedmill.exceptions import DatasetGenerationError, DatasetNotFoundError
from feedmill.features import Features
from feedmill.info import DatasetInfo
from feedmill.splits import ReadInstruction, SplitDict, SplitInfo, _named

__all__ = ["DownloadMode", "VerificationMode", "load_dataset", "load_from_disk"]

_KINDS = ("text", "csv", "json", "parquet", "arrow")
# Old scripts pass these. None of them changes what is read from local files.
_LEGACY_ARGUMENTS = (
    "trust_remote_code",
    "use_auth_token",
    "ignore_verifications",
    "writer_batch_size",
)


class DownloadMode(enum.Enum):
    """Whether `load_dataset` may reuse what it read before. Only the first does."""

    REUSE_DATASET_IF_EXISTS = "reuse_dataset_if_exists"
    REUSE_CACHE_IF_EXISTS = "reuse_cache_if_exists"
    FORCE_REDOWNLOAD = "force_redownload"


class VerificationMode(enum.Enum):
    """How downloads are checked against recorded sizes and checksums."""

    ALL_CHECKS = "all_checks"
    BASIC_CHECKS = "basic_checks"
    NO_CHECKS = "no_checks"


@dataclasses.dataclass
class _Source:
    kind: str
    files: _data_files.Splits
    options: dict[str, Any]
    dataset_name: str
    config_name: str


def load_dataset(
    path: _paths.StrPath,
    name: str | None = None,
    data_dir: _paths.StrPath | None = None,
    data_files: Any = None,
    split: Any = None,
    cache_dir: _paths.StrPath | None = None,
    features: Features | None = None,
    download_config: Any = None,
    download_mode: DownloadMode | str | None = None,
    verification_mode: VerificationMode | str | None = None,
    keep_in_memory: bool | None = None,
    save_infos: bool = False,
    revision: Any = None,
    token: bool | str | None = None,
    streaming: bool = False,
    num_proc: int | None = None,
    storage_options: dict[str, Any] | None = None,
    **config_kwargs: Any,
) -> Any:
    """Read local files into the cache, or find them there, and map the result.

    Args:
        path: "text", "csv", "json", "parquet" or "arrow"; or a folder of such files.
        name: The configuration to load, of those in the folder's README.md.
        data_dir: The folder that holds the files. Without `data_files`, its splits are found by
            the names of its files and folders.
        data_files: A path or glob, a list of them, or a dict of those by split.
        split: A name or an expression such as "train[:5%]+test"; or a list or dict of them.
        cache_dir: Where the rows are kept, in place of `FEEDMILL_CACHE` or the user's cache.
        features: The types of the columns, in place of those that would be inferred.
        download_mode: Any but the default reads the files again.
        keep_in_memory: Hold the rows in memory and leave the cache alone.
        **config_kwargs: The options of the format, such as `delimiter` or `field`.

    The other arguments concern downloads or processes, and change nothing for local files.

    Returns:
        A `DatasetDict` of all splits, or a `Dataset` for each expression in `split`.
    """
    if streaming:
        raise NotImplementedError("streaming=True is not supported; leave it out to map the rows")
    if data_files is not None and not data_files:
        raise ValueError(f"data_files is empty: {data_files!r}")
    VerificationMode(getattr(verification_mode, "value", verification_mode) or "basic_checks")
    mode = DownloadMode(getattr(download_mode, "value", download_mode) or "reuse_dataset_if_exists")
    reuse = mode is DownloadMode.REUSE_DATASET_IF_EXISTS
    destination = fingerprint.destination(cache_dir, bool(keep_in_memory), reuse)

    source = _locate(_paths.local(path), name, data_dir, data_files, destination.cache_dir)
    options = {key: value for key, value in config_kwargs.items() if key not in _LEGACY_ARGUMENTS}
    if features is not None:
        options["features"] = features
    try:
        tables = _readers.read_splits(
            source.kind, source.files, destination, **source.options | options
        )
    except ValueError as error:
        raise DatasetGenerationError(str(error)) from None
    info = _describe(source, tables)
    splits = {key: Dataset._of(table, info, _named(key)) for key, table in tables.items()}
    return DatasetDict(splits.items()) if split is None else _choose(splits, split)


def _locate(
    path: str,
    name: str | None,
    data_dir: _paths.StrPath | None,
    data_files: Any,
    cache_dir: _paths.StrPath,
) -> _Source:
    data_dir = _paths.local(data_dir or "")
    if path in _KINDS:
        files = _data_files.resolve(data_files, os.path.abspath(data_dir), cache_dir)
        return _Source(path, files, {}, path, name or "default")

    _check_is_data_folder(path)
    _paths.reading(os.path.join(path, "README.md"))
    config = _dataset_card.read_config(path, name)
    config_name = config.pop("config_name")
    listed_dir, listed_files = config.pop("data_dir", ""), config.pop("data_files", None)
    if data_dir or data_files is not None:
        config.pop("features", None)  # The card describes other files.
    else:
        data_dir, data_files = listed_dir, listed_files
    folder = os.path.abspath(os.path.join(path, data_dir))
    kind, options, files = _data_files.choose_format(
        _data_files.resolve(data_files, folder, cache_dir), folder
    )
    words = re.sub(
        r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])",
        "_",
        os.path.basename(os.path.abspath(path)),
    )
    return _Source(kind, files, options | config, words.lower(), config_name)


def _check_is_data_folder(path: str) -> None:
    script = os.path.join(path, os.path.basename(os.path.abspath(path)) + ".py")
    if path.endswith(".py") or os.path.isfile(script):
        raise RuntimeError(
            f"{path if path.endswith('.py') else script} is a script, and dataset scripts are "
            "not supported; load the data files themselves"
        )
    if os.path.isdir(path):
        if _core.holds_saved_dataset(path) or _core.holds_saved_splits(path):
            raise ValueError(f"{path} was written by save_to_disk; open it with load_from_disk")
    elif os.path.exists(path):
        raise DatasetNotFoundError(
            f"{path} is a file; give its format, one of {_KINDS}, and data_files={path!r}"
        )
    elif re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", path):
        raise NotImplementedError(
            f"{path!r} is neither a local folder nor one of {_KINDS}, and the Hub is not supported"
        )
    else:
        raise DatasetNotFoundError(f"there is no folder {path}")


def _describe(source: _Source, tables: Mapping[str, _core.Table]) -> DatasetInfo:
    sizes = [SplitInfo(name, table.byte_size, table.num_rows) for name, table in tables.items()]
    dataset_size = sum(split.num_bytes for split in sizes)
    download_size = sum(map(os.path.getsize, set().union(*source.files.values())))
    return DatasetInfo(
        builder_name=source.kind,
        dataset_name=source.dataset_name,
        config_name=source.config_name,
        version="0.0.0",
        splits=SplitDict.from_split_dict(sizes, source.dataset_name),
        download_size=download_size,
        dataset_size=dataset_size,
        size_in_bytes=download_size + dataset_size,
    )


def _choose(splits: dict[str, Dataset], choice: Any) -> Any:
    if isinstance(choice, Mapping):
        return DatasetDict({key: _choose(splits, entry) for key, entry in choice.items()})
    if isinstance(choice, list | tuple):
        return type(choice)(_choose(splits, entry) for entry in choice)
    spec = "+".join(splits) if str(choice) == "all" else str(choice)
    sizes = {name: len(dataset) for name, dataset in splits.items()}
    parts = []
    for name, first, end in ReadInstruction.from_spec(spec).to_absolute(sizes):
        whole = end - first == sizes[name]
        parts.append(splits[name] if whole else splits[name].select(range(first, end) or range(0)))
    joined = parts[0] if len(parts) == 1 else combine.concatenate_datasets(parts)
    return Dataset._of(joined._table, parts[0]._info, _named(spec))


def load_from_disk(
    dataset_path: _paths.StrPath,
    keep_in_memory: bool | None = None,
    storage_options: dict[str, Any] | None = None,
) -> Any:
    """Open the `Dataset` or `DatasetDict` that `save_to_disk` of either library wrote.

    The files are mapped, or with `keep_in_memory` read.
    """
    path = _paths.local(dataset_path)
    if _core.holds_saved_splits(path) and not _core.holds_saved_dataset(path):
        return DatasetDict.load_from_disk(path, keep_in_memory)
    return Dataset.load_from_disk(path, keep_in_memory)
