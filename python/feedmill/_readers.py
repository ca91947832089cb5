"""Reading data files into tables. docs/file-formats.md has the options."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from feedmill import _core, _options
from feedmill._csv_options import csv_options
from feedmill.features import Features

StrPath = str | os.PathLike[str]
SplitName = TypeVar("SplitName")


def read_files(
    kind: str,
    paths: Iterable[StrPath],
    destination: _core.Destination,
    features: Features | None = None,
    **format_options: Any,
) -> _core.Table:
    """The rows of files of one `kind`: text, csv, json, parquet or arrow."""
    return read_splits(kind, {"": paths}, destination, features, **format_options)[""]


def read_splits(
    kind: str,
    splits: Mapping[SplitName, Iterable[StrPath]],
    destination: _core.Destination,
    features: Features | None = None,
    **format_options: Any,
) -> dict[SplitName, _core.Table]:
    """As `read_files` for each split, with the types that suit the rows of all."""
    if kind not in _FORMATS:
        raise ValueError(f"the format must be one of {list(_FORMATS)}, not {kind!r}")
    file_format = _FORMATS[kind](None if features is None else Features(features), **format_options)
    tables, notices = _core.load_files(
        file_format, [list(paths) for paths in splits.values()], destination
    )
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return dict(zip(splits, tables, strict=True))


def _text(
    features: Features | None,
    *,
    encoding: str | None = None,
    encoding_errors: str | None = None,
    keep_linebreaks: bool = False,
    sample_by: str = "line",
    **others: Any,
) -> _core.BatchFormat:
    _allow_only("text", others, "chunksize")
    return _core.BatchFormat.text(
        _options.decoding(encoding, encoding_errors),
        _options.choose(_core.SampleBy, "sample_by", sample_by),
        bool(keep_linebreaks),
        _as_json(features),
    )


def _csv(features: Features | None, **options: Any) -> _core.BatchFormat:
    return _core.BatchFormat.csv(csv_options(**options), _as_json(features))


def _json(
    features: Features | None,
    *,
    encoding: str | None = None,
    encoding_errors: str | None = None,
    field: str | None = None,
    on_mixed_types: str | None = "use_json",
    newlines_in_values: bool | None = None,
    **others: Any,
) -> _core.BatchFormat:
    if others.pop("parse_agent_traces", False):
        raise NotImplementedError("parse_agent_traces is not supported: traces load as plain JSON")
    _allow_only("json", others, "chunksize", "block_size", "use_threads")
    if newlines_in_values is not None:
        raise ValueError("newlines_in_values is not needed: a record may always span lines")
    if on_mixed_types not in ("use_json", None):
        raise ValueError(f"on_mixed_types must be 'use_json' or None, not {on_mixed_types!r}")
    decoding = _options.decoding(encoding, encoding_errors)
    return _core.BatchFormat.json(decoding, field, on_mixed_types is not None, _as_json(features))


def _parquet(
    features: Features | None,
    *,
    columns: Iterable[str] | None = None,
    filters: Any = None,
    on_bad_files: str = "error",
    **others: Any,
) -> _core.BatchFormat:
    _allow_only("parquet", others, "batch_size", "fragment_scan_options")
    names = None if columns is None else list(columns)
    if isinstance(columns, str) or names == []:
        raise ValueError("columns must be a list of names, with at least one")
    if features is not None and names is not None and set(names) != set(features):
        if not set(names) < set(features):
            raise ValueError(f"the columns {names} are not all among the features {list(features)}")
        features = Features({name: features[name] for name in names})
    return _core.BatchFormat.parquet(
        names,
        b"" if filters is None else _serialize_filter(filters),
        _options.choose(_core.OnBadInput, "on_bad_files", on_bad_files),
        _as_json(features),
    )


def _arrow(features: Features | None, **others: Any) -> _core.BatchFormat:
    _allow_only("arrow", others)
    return _core.BatchFormat.arrow(_as_json(features))


def _serialize_filter(filters: Any) -> bytes:
    import pyarrow.parquet

    # An expression pickles as its form in Arrow C++.
    _, (serialized,) = pyarrow.parquet.filters_to_expression(filters).__reduce__()
    return bytes(serialized)


def _as_json(features: Features | None) -> str | None:
    return None if features is None else features._to_json()


def _allow_only(kind: str, options: Mapping[str, Any], *without_effect: str) -> None:
    for name in options:
        if name not in without_effect:
            raise ValueError(f"{kind} files have no option {name!r}")


_FORMATS: dict[str, Callable[..., _core.BatchFormat]] = {
    "text": _text,
    "csv": _csv,
    "json": _json,
    "parquet": _parquet,
    "arrow": _arrow,
}
