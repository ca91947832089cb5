"""The options of `load_dataset("csv")`, which are those of `pandas.read_csv`."""

import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any

from feedmill import _core, _options

# They change no row: they tune pandas, or bear only on options that `datasets` does not pass on.
_WITHOUT_EFFECT = {"chunksize", "date_format", "engine", "float_precision", "memory_map", "verbose"}
# With the values that are the same as leaving them out.
_UNSUPPORTED: dict[str, tuple[Any, ...]] = {
    "converters": (None, {}),
    "error_bad_lines": (True,),
    "index_col": (None, False),
    "mangle_dupe_cols": (True,),
    "prefix": (None,),
    "skipfooter": (0,),
    "warn_bad_lines": (True,),
}
_QUOTE_MINIMAL, _QUOTE_ALL, _QUOTE_NONE = 0, 1, 3


def csv_options(
    *,
    encoding: str | None = None,
    encoding_errors: str | None = None,
    header: int | str | None = "infer",
    names: Iterable[Any] | None = None,
    column_names: Iterable[Any] | None = None,
    usecols: Iterable[int] | Iterable[str] | None = None,
    skiprows: int | Iterable[int] | None = None,
    nrows: int | None = None,
    skip_blank_lines: bool = True,
    on_bad_lines: str = "error",
    **others: Any,
) -> _core.CsvOptions:
    for name, value in {
        "usecols": usecols,
        "skiprows": skiprows,
        "on_bad_lines": on_bad_lines,
    }.items():
        if callable(value):
            raise NotImplementedError(f"a function is not supported for {name}=")
    options = _core.CsvOptions()
    options.decoding = _options.decoding(encoding, encoding_errors)
    names = column_names if column_names is not None else names
    if isinstance(names, str):
        raise ValueError("column_names must be a list of names")
    options.names = [] if names is None else [str(name) for name in names]
    options.header_is_assumed = header == "infer"
    if header == "infer":
        header = None if options.names else 0
    elif isinstance(header, list | tuple):
        if len(header) != 1:
            raise NotImplementedError("header= with several rows is not supported")
        header = header[0]
    options.header = None if header is None else _count("header", header)
    if usecols is not None:
        used: list[Any] = list(usecols)
        if isinstance(usecols, str) or not used:
            raise ValueError("usecols must be a list of names or of positions, with at least one")
        if all(isinstance(column, str) for column in used):
            options.used_names = set(used)
        else:
            options.used_positions = {_count("usecols", column) for column in used}
    if isinstance(skiprows, Iterable):
        options.skiprows = {_count("skiprows", row) for row in skiprows}
    elif skiprows is not None:
        options.skip_first = _count("skiprows", skiprows)
    options.nrows = None if nrows is None else _count("nrows", nrows)
    options.skip_blank_lines = bool(skip_blank_lines)
    options.on_bad_lines = _options.choose(_core.OnBadInput, "on_bad_lines", on_bad_lines)

    others = _set_spelling(options.spelling, **_set_dialect(options.dialect, **others))
    for name, value in others.items():
        if name in _UNSUPPORTED:
            if not any(
                type(value) is type(plain) and value == plain for plain in _UNSUPPORTED[name]
            ):
                raise NotImplementedError(f"{name}={value!r} is not supported for CSV files")
        elif name not in _WITHOUT_EFFECT:
            raise ValueError(f"csv files have no option {name!r}")
    return options


def _set_dialect(
    native: _core.CsvDialect,
    /,
    *,
    sep: str | None = None,
    delimiter: str | None = None,
    quotechar: str | None = '"',
    quoting: int = _QUOTE_MINIMAL,
    escapechar: str | None = None,
    doublequote: bool = True,
    skipinitialspace: bool = False,
    comment: str | None = None,
    lineterminator: str | None = None,
    dialect: Any = None,
    **others: Any,
) -> dict[str, Any]:
    """Returns the options that are not its own."""
    if dialect is not None:
        import csv

        known = csv.get_dialect(dialect) if isinstance(dialect, str) else dialect
        delimiter, quotechar, quoting = known.delimiter, known.quotechar, known.quoting
        escapechar, doublequote = known.escapechar, known.doublequote
        skipinitialspace = known.skipinitialspace
    delimiter = delimiter if delimiter is not None else sep
    if delimiter is not None:
        native.splits_at_blanks = delimiter == r"\s+"
        native.delimiter = " " if native.splits_at_blanks else _literal(delimiter)
    if quoting not in (_QUOTE_MINIMAL, _QUOTE_ALL, _QUOTE_NONE):
        raise NotImplementedError(
            f"quoting={quoting!r} is not supported; give types with features="
        )
    native.quotechar = None if quoting == _QUOTE_NONE else _character("quotechar", quotechar)
    native.escapechar = _character("escapechar", escapechar)
    native.comment = _character("comment", comment)
    native.lineterminator = _character("lineterminator", lineterminator)
    native.doublequote = bool(doublequote)
    native.skipinitialspace = bool(skipinitialspace)
    return others


def _set_spelling(
    native: _core.CsvSpelling,
    /,
    *,
    na_values: Any = None,
    keep_default_na: bool = True,
    na_filter: bool = True,
    true_values: Iterable[Any] | None = None,
    false_values: Iterable[Any] | None = None,
    decimal: str = ".",
    thousands: str | None = None,
    **others: Any,
) -> dict[str, Any]:
    """Returns the options that are not its own."""
    native.keep_default_na = bool(keep_default_na and na_filter)
    if na_filter and isinstance(na_values, Mapping):
        if not all(isinstance(column, str) for column in na_values):
            raise NotImplementedError("na_values= takes its columns by name, not by position")
        native.column_na_values = {name: _missing(values) for name, values in na_values.items()}
    elif na_filter:
        native.na_values = _missing(na_values)
    native.true_values = sorted(map(str, true_values or ()))
    native.false_values = sorted(map(str, false_values or ()))
    native.decimal = _character("decimal", decimal) or "."
    native.thousands = _character("thousands", thousands)
    if thousands == decimal:
        raise ValueError("thousands and decimal must differ")
    return others


def _missing(values: Any) -> list[str]:
    """The spellings of missing values: a whole number counts with and without its point."""
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    spellings = {str(value) for value in values}
    wholes = {text.removesuffix(".0") for text in spellings if re.fullmatch(r"-?\d+(\.0)?", text)}
    return sorted(spellings | wholes | {f"{whole}.0" for whole in wholes})


def _literal(delimiter: str) -> str:
    """pandas takes a delimiter of several characters for a pattern."""
    if not delimiter:
        raise ValueError("the delimiter is empty")
    if len(delimiter) == 1:
        return delimiter
    if not re.fullmatch(r"(?:[^][\\.^$*+?{}|()]|\\[\Wt])+", delimiter):
        raise NotImplementedError(
            f"delimiter={delimiter!r} is a pattern, and only '\\s+' and plain text are supported"
        )
    return re.sub(r"\\(.)", lambda escape: "\t" if escape[1] == "t" else escape[1], delimiter)


def _character(option: str, value: str | None) -> str | None:
    if value is not None and not (len(value) == 1 and value.isascii()):
        raise ValueError(f"{option} must be one ASCII character, not {value!r}")
    return value


def _count(option: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 <= value < 2**63:
        raise ValueError(f"{option} takes whole numbers from 0, not {value!r}")
    return operator.index(value)
