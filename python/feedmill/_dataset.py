import copy
import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, SupportsIndex

from feedmill import _core

_FORMATS = {None: None, "python": None, "numpy": "numpy", "np": "numpy"}


class Dataset:
    """Immutable rows, memory-mapped from the cache.

    A number gives a row as a dict. A slice, or a list or array of numbers, gives a dict of
    columns. A column's name gives that column.
    """

    def __init__(self, native: _core.Dataset, report: _core.PrepareReport) -> None:
        self._native = native
        self._format: str | None = None
        self.report = report
        """The counts of the `prepare` call that made this dataset."""

    @property
    def num_rows(self) -> int:
        return self._native.num_rows

    @property
    def column_names(self) -> list[str]:
        return self._native.column_names

    def with_format(self, type: str | None = None) -> Self:
        """The same rows, given as int32 arrays ("numpy") or as lists (None)."""
        if type not in _FORMATS:
            raise ValueError(f"the format must be 'numpy' or None, not {type!r}")
        formatted = copy.copy(self)
        formatted._format = _FORMATS[type]
        return formatted

    def save_to_disk(self, dataset_path: str | os.PathLike[str]) -> None:
        """Write a folder that `datasets.load_from_disk` opens."""
        self._native.save_to_disk(os.path.expanduser(dataset_path))

    def __len__(self) -> int:
        return self.num_rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self._row, range(len(self)))

    def __getitem__(self, key: SupportsIndex | slice | str | Iterable[SupportsIndex]) -> Any:
        if isinstance(key, str):
            if key not in self.column_names:
                raise ValueError(f"no column {key!r} among {self.column_names}")
            return self[:][key]
        if isinstance(key, slice):
            return self._rows(range(len(self))[key])
        if isinstance(key, Iterable) and getattr(key, "ndim", 1) > 0:
            return self._rows([operator.index(row) for row in key])
        return self._row(operator.index(key))  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"Dataset({{\n    features: {self.column_names},\n    num_rows: {len(self)}\n}})"

    def _row(self, row: int) -> dict[str, Any]:
        columns = self._native.take([row]).items()
        return {name: ids if self._format else ids.tolist() for name, (ids, _) in columns}

    def _rows(self, rows: Sequence[int]) -> dict[str, Any]:
        return {name: self._nest(*column) for name, column in self._native.take(rows).items()}

    def _nest(self, values: Any, offsets: Any) -> Any:
        import numpy as np

        lengths = np.diff(offsets)
        if len(lengths) > 0 and lengths.min() == lengths.max():
            matrix = values.reshape(len(lengths), -1)
            return matrix if self._format else matrix.tolist()
        rows = (values[start:end] for start, end in itertools.pairwise(offsets))
        return np.fromiter(rows, object) if self._format else [row.tolist() for row in rows]
