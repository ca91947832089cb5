"""Reading a table as dicts: of Python values, of arrays, or of what a transform makes."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from itertools import chain
from typing import Any

from feedmill import _core

_ROWS_AHEAD = 64
_BYTES_AHEAD = 1 << 18


class Formatter:
    """Reads one table in one format. `columns` are formatted, and `others` follow as they are."""

    def __init__(self, table: _core.Table, columns: list[int], others: list[int]) -> None:
        self._table = table
        self._columns = columns
        self._others = others

    #: A row for a number, else a batch.
    read: Callable[[Any], Any]

    def rows(self, keys: Any) -> list[Any]:
        """The rows of one batch."""
        return split_batch(self.read(keys))

    def __iter__(self) -> Iterator[Any]:
        return map(self.read, range(self._table.num_rows))

    def read_column(self, name: str, key: Any) -> Any:
        return self.read(key)[name]

    def iterate_column(self, name: str) -> Iterator[Any]:
        return (row[name] for row in self)

    def _iterate(self, read: Callable[[slice], list[Any]]) -> Iterator[Any]:
        """Reads a few rows ahead, so that no Python code runs between them."""
        size = self._table.num_rows
        step = max(1, min(_ROWS_AHEAD, _BYTES_AHEAD * size // max(1, self._table.byte_size)))
        slices = map(slice, range(0, size, step), range(step, size + step, step))
        return chain.from_iterable(map(read, slices))


class DictFormatter(Formatter):
    """The python format, or with `arrays` the numpy or the torch format."""

    def __init__(
        self, table: _core.Table, columns: list[int], others: list[int], arrays: object = None
    ) -> None:
        super().__init__(table, columns, others)
        self._arrays = arrays
        self._reader = _core.RowReader(table, columns, others, arrays)
        self._column_readers: dict[str, _core.RowReader] = {}
        self.read = self._reader.read

    def rows(self, keys: Any) -> list[Any]:
        if self._arrays is None:
            return self._reader.rows(keys)
        # Rows cut from one batch have one dtype, also where some are null, and so can be collated.
        batch: Any = self._reader.batch(keys)
        return split_batch({name: list(values) for name, values in batch.items()})

    def __iter__(self) -> Iterator[Any]:
        return self._iterate(self._reader.rows)

    def read_column(self, name: str, key: Any) -> Any:
        row: Any = self._column_reader(name).read(key)
        return row[name]

    def iterate_column(self, name: str) -> Iterator[Any]:
        return self._iterate(self._column_reader(name).values)

    def _column_reader(self, name: str) -> _core.RowReader:
        if name not in self._column_readers:
            position = self._table.column_index(name)
            arrays = self._arrays if position in self._columns else None
            self._column_readers[name] = _core.RowReader(self._table, [position], [], arrays)
        return self._column_readers[name]


class TransformFormatter(Formatter):
    """Passes each batch of Python values through a user's function. A row is a batch of one."""

    def __init__(
        self,
        table: _core.Table,
        columns: list[int],
        others: list[int],
        transform: Callable[[Any], Any],
    ) -> None:
        super().__init__(table, columns, others)
        self._transform = transform
        self._inputs = _core.RowReader(table, columns, [], None)
        self._rest = _core.RowReader(table, others, [], None)

    def read(self, key: Any) -> Any:
        rows = _core.RowKey(key, self._table.num_rows)
        result = self._transform(self._inputs.batch(rows))
        if rows.is_single:
            try:
                result = {name: values[0] for name, values in result.items()}
            except (AttributeError, TypeError, LookupError) as error:
                raise TypeError(
                    f"to give a row, a transform must return a dict of sequences, not {result!r}"
                ) from error
        if self._others:
            if not isinstance(result, MutableMapping):
                raise TypeError(
                    f"with output_all_columns, a transform must return a dict, not {result!r}"
                )
            rest: Any = self._rest.read(rows)
            result.update(rest)
        return result


def split_batch(batch: Mapping[str, Any]) -> list[dict[str, Any]]:
    columns = list(batch.items())
    count = len(columns[0][1]) if columns else 0
    return [{name: values[row] for name, values in columns} for row in range(count)]
