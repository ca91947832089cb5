"""Reading a table as a table of pyarrow, Polars or pandas."""

from collections.abc import Iterator
from typing import Any

from feedmill import _core
from feedmill._formats.formatter import Formatter, split_batch

_EXACT_IN_FLOAT = 2**53


class FrameFormatter(Formatter):
    """Gives a table for a row and for a batch."""

    def __init__(self, table: _core.Table, columns: list[int], others: list[int]) -> None:
        super().__init__(table, columns, others)
        self._shown = table.select_columns(columns)
        self._reader = _core.ArrowReader(self._shown)

    def read(self, key: Any) -> Any:
        import pyarrow as pa

        rows = _core.RowKey(key, self._table.num_rows)
        if self._others:
            raise TypeError("output_all_columns needs a format that gives dicts, and not tables")
        return self._convert(pa.table(self._reader.read(rows) if self._columns else {}), rows)

    def rows(self, keys: Any) -> list[Any]:
        frame = self.read(keys)
        return split_batch({name: frame[name] for name in self._shown.column_names})

    def whole_column(self, name: str) -> Any:
        """A chunked array or a series; a list if the format leaves the column out."""
        names = self._table.column_names
        if name not in names:
            raise KeyError(f"there is no column {name!r}; the columns are {names}")
        position = names.index(name)
        if position not in self._columns:
            return _core.RowReader(self._table, [position], [], None).values(slice(None))
        return type(self)(self._table, [position], []).read_column(name, slice(None))

    def _convert(self, table: Any, rows: _core.RowKey) -> Any:
        return table


class ArrowFormatter(FrameFormatter):
    def __iter__(self) -> Iterator[Any]:
        return self._iterate(self._split)

    def _split(self, rows: slice) -> list[Any]:
        table = self.read(rows)
        return [table.slice(row, 1) for row in range(len(table))]


class PolarsFormatter(FrameFormatter):
    def _convert(self, table: Any, rows: _core.RowKey) -> Any:
        import polars as pl

        return pl.from_arrow(table)


class PandasFormatter(FrameFormatter):
    def _convert(self, table: Any, rows: _core.RowKey) -> Any:
        import pandas as pd

        objects = {}
        for position, column in enumerate(table.columns):
            if (reader := self._object_reader(position, column)) is not None:
                objects[position] = reader.values(rows)
        kept = [position for position in range(table.num_columns) if position not in objects]
        frame = table.select(kept).to_pandas(ignore_metadata=True)
        for position, values in objects.items():
            frame.insert(position, table.field(position).name, pd.Series(values, dtype=object))
        return frame

    def _object_reader(self, position: int, column: Any) -> _core.RowReader | None:
        """Our own reader for a column that pyarrow would not convert faithfully."""
        from feedmill._formats.arrays import Arrays

        kind = _core.column_kind(self._shown, position)
        if kind.startswith("Array"):
            return _core.RowReader(self._shown, [position], [], Arrays({}))
        if kind == "Json" or _would_round(column):
            return _core.RowReader(self._shown, [position], [], None)
        return None


def _would_round(column: Any) -> bool:
    """pandas holds integers with nulls as floats."""
    if column.null_count in (0, len(column)) or str(column.type) not in ("int64", "uint64"):
        return False
    import pyarrow.compute as pc

    return any(abs(end) > _EXACT_IN_FLOAT for end in pc.min_max(column).as_py().values())
