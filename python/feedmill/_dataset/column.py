from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from feedmill import _core

if TYPE_CHECKING:
    from feedmill._dataset.reading import Reading

_SHOWN = 5


class Column(Sequence[Any]):
    """One column of a dataset, or one field of a column of dicts. Reads only what is asked for."""

    def __init__(self, source: "Reading | Column", column_name: str) -> None:
        names = source.features if isinstance(source, Column) else source.column_names
        if not isinstance(names, dict | list) or column_name not in names:
            raise ValueError(f"there is no column {column_name!r}")
        self.source = source
        self.column_name = column_name

    @property
    def features(self) -> Any:
        return self.source.features[self.column_name]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return Column(self, key)
        if not isinstance(self.source, Column):
            return self.source._formatter.read_column(self.column_name, key)
        rows = _core.RowKey(key, len(self))
        found = self.source[rows]
        return self._field(found) if rows.is_single else list(map(self._field, found))

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self.source, Column):
            return map(self._field, self.source)
        return self.source._formatter.iterate_column(self.column_name)

    def __eq__(self, other: object) -> Any:
        return (list(other) if isinstance(other, Column) else other) == list(self)

    def __repr__(self) -> str:
        shown = [repr(value) for value in self[:_SHOWN]] + ["..."] * (len(self) > _SHOWN)
        return f"Column([{', '.join(shown)}])"

    def _field(self, record: dict[str, Any] | None) -> Any:
        return None if record is None else record[self.column_name]
