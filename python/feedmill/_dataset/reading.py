import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

from feedmill import _core
from feedmill._dataset.base import DatasetBase
from feedmill._dataset.column import Column
from feedmill._dataset.data import Data
from feedmill._formats import check_format, make_formatter
from feedmill._formats.formatter import Formatter
from feedmill._formats.frames import FrameFormatter

_FORMAT_STATE = ("_format_type", "_format_kwargs", "_format_columns", "_output_all_columns")
_DEFAULT_BATCH_SIZE = 1000


class Reading(DatasetBase):
    """Indexing, iteration, formats and conversion to other libraries' tables."""

    @cached_property
    def _formatter(self) -> Formatter:
        return make_formatter(self._table, *(getattr(self, name) for name in _FORMAT_STATE))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_table":
            self.__dict__.pop("data", None)
        if name == "_table" or name in _FORMAT_STATE:
            self.__dict__.pop("_formatter", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_formatter", "data")
        }

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = type(self).__new__(type(self))
        memo[id(self._table)] = self._table  # It never changes, so it is shared.
        vars(twin).update(copy.deepcopy(self.__getstate__(), memo))
        return twin

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Files are unmapped when the last dataset that reads them is gone."""

    def __getitem__(self, key: Any) -> Any:
        """A row for an integer, a batch for a slice or several integers, a column for a name."""
        if not isinstance(key, str):
            return self._formatter.read(key)
        if isinstance(self._formatter, FrameFormatter):
            return self._formatter.whole_column(key)
        return Column(self, key)

    def __getitems__(self, keys: Iterable[int]) -> list[Any]:
        """Several rows at once, as torch's DataLoader asks for them."""
        if type(self).__getitem__ is Reading.__getitem__:
            return self._formatter.rows(keys)
        batch = self[keys]  # A subclass has its own say.
        return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._formatter)

    def iter(self, batch_size: int, drop_last_batch: bool = False) -> Iterator[Any]:
        """Batches of `batch_size` rows. The last is smaller, or with `drop_last_batch` left out."""
        return self._batches(self._formatter.read, batch_size, drop_last_batch)

    def _read_row(self, row: int) -> Any:
        return self._formatter.read(row)

    def _read_batch(self, first: int, count: int) -> Any:
        return self._formatter.read(slice(first, first + count))

    def _batches(self, read: Callable[[slice], Any], size: int, drop_last: bool) -> Iterator[Any]:
        if size < 1:
            raise ValueError(f"batch_size must be at least 1, not {size}")
        end = len(self) - (len(self) % size if drop_last else 0)
        return (read(slice(first, first + size)) for first in range(0, end, size))

    @property
    def format(self) -> dict[str, Any]:
        """The arguments of `set_format` that give the present format."""
        columns = self.column_names if self._format_columns is None else self._format_columns
        return {
            "type": self._format_type,
            "format_kwargs": dict(self._format_kwargs),
            "columns": list(columns),
            "output_all_columns": self._output_all_columns,
        }

    def set_format(
        self,
        type: str | None = None,
        columns: str | Iterable[str] | None = None,
        output_all_columns: bool = False,
        **format_kwargs: Any,
    ) -> None:
        """Chooses, in place, what indexing and iteration give. The data does not change.

        `type` is None (Python values), "numpy", "torch", "pandas", "polars" or "arrow". Only
        `columns` are given, unless `output_all_columns` adds the others as Python values.
        `format_kwargs` go to `numpy.asarray` or `torch.tensor`.
        """
        format_kwargs.update(format_kwargs.pop("format_kwargs", {}))
        type = check_format(type, format_kwargs)
        if columns is not None:
            columns = [columns] if isinstance(columns, str) else list(columns)
            names = self.column_names
            if missing := [name for name in columns if name not in names]:
                raise ValueError(f"there are no columns {missing}; the columns are {names}")
        self._format_type = type
        self._format_kwargs = format_kwargs
        self._format_columns = columns
        self._output_all_columns = output_all_columns

    def with_format(
        self,
        type: str | None = None,
        columns: str | Iterable[str] | None = None,
        output_all_columns: bool = False,
        **format_kwargs: Any,
    ) -> Self:
        """The same rows in another format: see `set_format`."""
        dataset = copy.copy(self)
        dataset._adopt(self._table, self._info, self._split)
        dataset.set_format(type, columns, output_all_columns, **format_kwargs)
        return dataset

    def reset_format(self) -> None:
        """Returns to Python values and all columns."""
        self.set_format()

    @contextmanager
    def formatted_as(
        self,
        type: str | None = None,
        columns: str | Iterable[str] | None = None,
        output_all_columns: bool = False,
        **format_kwargs: Any,
    ) -> Iterator[None]:
        """Sets a format for the length of a `with` block."""
        before = {name: getattr(self, name) for name in _FORMAT_STATE}
        self.set_format(type, columns, output_all_columns, **format_kwargs)
        try:
            yield
        finally:
            for name, value in before.items():
                setattr(self, name, value)

    def set_transform(
        self,
        transform: Callable[[Any], Any] | None,
        columns: str | Iterable[str] | None = None,
        output_all_columns: bool = False,
    ) -> None:
        """Makes `transform` the format: it gets each batch that is read, and returns a batch."""
        if transform is None:
            self.set_format(None, columns, output_all_columns)
        else:
            self.set_format("custom", columns, output_all_columns, transform=transform)

    def with_transform(
        self,
        transform: Callable[[Any], Any] | None,
        columns: str | Iterable[str] | None = None,
        output_all_columns: bool = False,
    ) -> Self:
        """The same rows through a transform: see `set_transform`."""
        dataset = self.with_format()
        dataset.set_transform(transform, columns, output_all_columns)
        return dataset

    def to_dict(self, batch_size: int | None = None, batched: bool = False) -> Any:
        """All columns as lists, whatever the format; with `batched`, an iterator of such dicts."""
        return self._convert(make_formatter(self._table).read, batch_size, batched)

    def to_list(self) -> list[dict[str, Any]]:
        """All rows as dicts of Python values, whatever the format."""
        return make_formatter(self._table).rows(slice(None))

    def to_pandas(self, batch_size: int | None = None, batched: bool = False) -> Any:
        """A pandas DataFrame; with `batched`, an iterator of them."""
        return self._convert(make_formatter(self._table, "pandas").read, batch_size, batched)

    def to_polars(
        self,
        batch_size: int | None = None,
        batched: bool = False,
        schema_overrides: dict[str, Any] | None = None,
        rechunk: bool = True,
    ) -> Any:
        """A Polars DataFrame; with `batched`, an iterator of them."""
        check_format("polars")
        import polars as pl

        tables = make_formatter(self._table, "arrow")

        def read(rows: slice) -> Any:
            table = tables.read(rows)
            return pl.from_arrow(table, schema_overrides=schema_overrides, rechunk=rechunk)

        return self._convert(read, batch_size, batched)

    def _convert(self, read: Callable[[slice], Any], batch_size: int | None, batched: bool) -> Any:
        if batched:
            return self._batches(read, batch_size or _DEFAULT_BATCH_SIZE, drop_last=False)
        return read(slice(None))

    @cached_property
    def data(self) -> Data:
        """The rows as a pyarrow table. Those of a shuffled or filtered dataset are copied."""
        return Data(make_formatter(self._table, "arrow").read(slice(None)))

    @property
    def _data(self) -> Data:
        return self.data

    @property
    def _indices(self) -> None:
        """Scripts ask this to learn whether `data` has the visible rows, which it always has."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets DuckDB, Polars and pyarrow read the rows in place, whatever the format."""
        return _core.ArrowReader(self._table).stream()
