"""Finding the files of each split."""

import collections
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from feedmill import _core, _paths
from feedmill.exceptions import DataFilesNotFoundError, EmptyDatasetError
from feedmill.splits import NamedSplit

Splits = dict[str, list[str]]

_KEYWORDS = {
    "train": ["train", "training"],
    "validation": ["validation", "valid", "dev", "val"],
    "test": ["test", "testing", "eval", "evaluation"],
}
_SHARD = r"data/([^/]*)-\d{5}-of-\d{5}[^/]*\.[^/]*"
# Where a keyword may stand in a path. Files are read in the order of keywords, then of these.
_GAP = "[-._ 0-9]"
_IN_FOLDER = [
    "(^|/){0}/",
    f"(^|/){{0}}{_GAP}[^/]*/",
    f"{_GAP}{{0}}/",
    f"{_GAP}{{0}}{_GAP}[^/]*/",
]
_IN_FILE = [f"(^|/){{0}}{_GAP}[^/]*$", f"{_GAP}{{0}}{_GAP}[^/]*$"]

# Of two extensions that are as frequent in a folder, the earlier wins.
_KINDS = {
    "parquet": "parquet",
    "arrow": "arrow",
    "jsonl": "json",
    "json": "json",
    "csv": "csv",
    "txt": "text",
    "tsv": "csv",
    "ndjson": "json",
    "gpq": "parquet",
    "geoparquet": "parquet",
}
_MEDIA = {"jpg", "jpeg", "png", "gif", "webp", "tiff", "wav", "mp3", "flac", "ogg", "mp4", "pdf"}


def resolve(data_files: Any, folder: str, cache_dir: _paths.StrPath) -> Splits:
    """The files that `data_files` names relative to `folder`, or else the folder's own splits."""
    if data_files is None:
        return _find_splits(folder, cache_dir)
    splits = {}
    for split, patterns in _patterns_by_split(data_files).items():
        NamedSplit(split)
        paths = [os.path.join(folder, _paths.local(pattern)) for pattern in patterns]
        splits[split] = [
            file for path in paths for file in _core.match_files(_paths.reading(path), cache_dir)
        ]
        if not splits[split]:
            raise FileNotFoundError(f"no file matches {' or '.join(paths) or f'the split {split}'}")
    return splits


def _listed(patterns: Any) -> list[Any]:
    return [patterns] if _paths.is_path(patterns) else list(patterns)


def _patterns_by_split(data_files: Any) -> dict[str, list[Any]]:
    if isinstance(data_files, Mapping):
        return {str(split): _listed(patterns) for split, patterns in data_files.items()}
    entries = _listed(data_files)
    if not any(isinstance(entry, Mapping) for entry in entries):
        return {"train": entries}
    if not all(isinstance(entry, Mapping) and set(entry) == {"split", "path"} for entry in entries):
        raise ValueError(f"each entry of data_files must have a 'split' and a 'path': {entries}")
    patterns = {str(entry["split"]): _listed(entry["path"]) for entry in entries}
    if len(patterns) < len(entries):
        raise ValueError(f"data_files names a split twice: {entries}")
    return patterns


def _find_splits(folder: str, cache_dir: _paths.StrPath) -> Splits:
    prefix = os.path.join(folder, "")
    paths = _core.match_files(_paths.reading(f"{prefix}**"), cache_dir)
    names = [path.removeprefix(prefix) for path in paths]
    if not names:
        raise EmptyDatasetError(f"there are no data files in {folder}")
    splits = (
        _by_shard_name(names)
        or _by_keyword(names, _IN_FOLDER)
        or _by_keyword(names, _IN_FILE)
        or {"train": names}
    )
    return {split: [prefix + name for name in found] for split, found in splits.items()}


def _by_shard_name(names: list[str]) -> Splits:
    splits = collections.defaultdict(list)
    for name in names:
        if match := re.fullmatch(_SHARD, name):
            splits[str(NamedSplit(match[1]))].append(name)
    return {split: splits[split] for split in [*_KEYWORDS, *sorted(splits)] if split in splits}


def _by_keyword(names: list[str], places: list[str]) -> Splits:
    splits = {}
    for split, keywords in _KEYWORDS.items():
        found = {
            name: None
            for keyword in keywords
            for place in places
            for name in names
            if keyword in name and re.search(place.format(keyword), name)
        }
        if found:
            splits[split] = list(found)
    return splits


def _extensions(path: str) -> list[str]:
    return os.path.basename(path).lower().split(".")[1:]


def _main_extension(paths: Iterable[str]) -> str | None:
    counts = collections.Counter(extension for path in paths for extension in _extensions(path))
    return max(
        (known for known in [*_KINDS, *_MEDIA] if counts[known]),
        key=counts.__getitem__,
        default=None,
    )


def choose_format(splits: Splits, folder: str) -> tuple[str, dict[str, Any], Splits]:
    """The format that most files have, the options that it implies, and the files that have it."""
    extensions = {split: _main_extension(paths) for split, paths in splits.items()}
    if _MEDIA.intersection(extensions.values()):
        raise NotImplementedError(f"{folder}: folders of images, audio or video are not supported")
    formats = {
        (_KINDS.get(extension or ""), extension == "tsv") for extension in extensions.values()
    }
    if len(formats) > 1:
        raise ValueError(f"the splits in {folder} are not all in one format: {extensions}")
    kind, is_tsv = formats.pop()
    if kind is None:
        raise DataFilesNotFoundError(f"no text, CSV, JSON, Parquet or Arrow files are in {folder}")
    wanted = {extension for extension in _KINDS if _KINDS[extension] == kind}
    files = {
        split: [path for path in paths if wanted.intersection(_extensions(path))]
        for split, paths in splits.items()
    }
    return kind, {"sep": "\t"} if is_tsv else {}, files
