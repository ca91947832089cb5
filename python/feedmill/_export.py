"""Exports: by the native writers, or by pandas and pyarrow for options that only they have."""

import codecs
import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from feedmill import _core, _paths

_COMPRESSIONS = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".zst": "zstd",
    ".xz": "xz",
    ".zip": "zip",
    ".lz4": "lz4",
}
_FRAME_ROWS = 10_000
_ROW_GROUP_BYTES = 100_000_000


def _native(file: Any) -> Any:
    return file.native if isinstance(file, _paths.StagedOutput) else file


@contextlib.contextmanager
def _open_text(target: Any, compression: Any, mode: str) -> Iterator[tuple[Any, str]]:
    """A binary file, and the compression that is left to the writer."""
    if mode != "w":
        raise NotImplementedError(f"mode={mode!r} is not supported; pass a file opened with 'ab'")
    if compression == "infer":
        name = os.fsdecode(target) if _paths.is_path(target) else ""
        compression = _COMPRESSIONS.get(os.path.splitext(name)[1].lower())
    if compression not in (None, "gzip", "bz2", "zstd", "xz"):
        raise NotImplementedError(f"{compression} is not supported; use gzip, bz2, zstd or xz")
    with _paths.open_output(target) as file:
        if compression == "xz":
            import lzma

            with lzma.LZMAFile(file, "wb") as compressed:
                yield compressed, ""
        else:
            yield _native(file), compression or ""


def _holds_json(feature: Any) -> bool:
    return isinstance(feature, dict) and (
        feature.get("_type") == "Json" or any(map(_holds_json, feature.values()))
    )


def frames(dataset: Any, rows: int, parse_json: bool = False) -> Iterator[Any]:
    """The rows as pandas frames, at least one, whose integers stay exact beside nulls."""
    features = json.loads(dataset.features._to_json())
    parsed = [name for name in features if parse_json and _holds_json(features[name])]
    tables = dataset.with_format("arrow")
    for first in range(0, max(len(dataset), 1), rows):
        frame = tables[first : first + rows].to_pandas(integer_object_nulls=True)
        frame.index += first
        for name in parsed:
            frame[name] = dataset.with_format(None, [name])[first : first + rows][name]
        yield frame


def to_json(
    dataset: Any,
    target: Any,
    orient: str = "records",
    lines: bool | None = None,
    force_ascii: bool = True,
    indent: int | None = None,
    compression: str | None = "infer",
    mode: str = "w",
    **options: Any,
) -> int:
    lines = orient == "records" if lines is None else lines
    with _open_text(target, compression, mode) as (file, codec):
        if orient == "records" and options in ({}, {"index": False}):
            style = _core.JsonStyle(bool(lines), bool(force_ascii), indent or 0)
            return _core.write_json(dataset._table, file, codec, style)
        options.update(orient=orient, lines=lines, force_ascii=force_ascii, indent=indent)
        options.setdefault("double_precision", 15)
        if orient in ("split", "table"):
            options.setdefault("index", False)
        size = 0
        for frame in frames(dataset, _FRAME_ROWS if lines else len(dataset) + 1, parse_json=True):
            text = frame.to_json(**options).removesuffix("\n")
            size += _core.write_text((text and text + "\n").encode(), file, codec)
        return size


def to_csv(
    dataset: Any,
    target: Any,
    sep: str = ",",
    header: bool | list[str] = True,
    columns: list[str] | None = None,
    na_rep: str = "",
    quotechar: str = '"',
    lineterminator: str | None = None,
    index: bool = False,
    encoding: str | None = None,
    compression: str | None = "infer",
    mode: str = "w",
    **options: Any,
) -> int:
    if len(sep) != 1 or len(quotechar) != 1:
        raise TypeError(f"sep and quotechar must be one character each, not {sep!r}, {quotechar!r}")
    if columns is not None:
        dataset = dataset.select_columns(list(columns))
    names = list(header) if hasattr(header, "__iter__") else dataset.column_names if header else []
    encoding = codecs.lookup(encoding or "utf-8").name
    with _open_text(target, compression, mode) as (file, codec):
        if not options and not index and encoding == "utf-8" and (sep + quotechar).isascii():
            style = _core.CsvStyle(names, sep, quotechar, lineterminator or "\n", na_rep)
            return _core.write_csv(dataset._table, file, codec, style)
        options.update(sep=sep, na_rep=na_rep, quotechar=quotechar, lineterminator=lineterminator)
        encoder = codecs.getincrementalencoder(encoding)(options.get("errors", "strict"))
        size = 0
        for number, frame in enumerate(frames(dataset, _FRAME_ROWS)):
            text = frame.to_csv(header=header if number == 0 else False, index=index, **options)
            size += _core.write_text(encoder.encode(text), file, codec)
        return size


def to_parquet(
    dataset: Any,
    target: Any,
    batch_size: int | None,
    compression: Any = "snappy",
    compression_level: Any = None,
    **options: Any,
) -> int:
    with _paths.open_output(target) as file:
        if (
            not options
            and not isinstance(compression, dict)
            and not isinstance(compression_level, dict)
        ):
            codec = (compression or "none").lower()
            style = _core.ParquetStyle(batch_size or None, codec, compression_level)
            return _core.write_parquet(dataset._table, _native(file), style)
        import pyarrow.parquet

        options.update(compression=compression, compression_level=compression_level)
        tables = dataset.with_format("arrow")
        rows = batch_size or len(dataset) * _ROW_GROUP_BYTES // (dataset._table.byte_size + 1) + 1
        sink = pyarrow.PythonFile(file, "w")
        start = sink.tell()
        with pyarrow.parquet.ParquetWriter(sink, tables[:0].schema, **options) as writer:
            for first in range(0, len(dataset), rows):
                writer.write_table(tables[first : first + rows], rows)
        return int(sink.tell() - start)
