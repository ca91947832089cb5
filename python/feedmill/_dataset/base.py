import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, cast

from feedmill import _core, fingerprint
from feedmill.features import Features
from feedmill.info import DatasetInfo

if TYPE_CHECKING:
    from feedmill.splits import NamedSplit


class DatasetBase:
    """The state of a dataset, which the classes that give it methods share."""

    _table: _core.Table
    _info: DatasetInfo
    _split: "NamedSplit | None"
    _format_type: str | None = None
    _format_kwargs: dict[str, Any]
    _format_columns: list[str] | None = None
    _output_all_columns = False

    def _adopt(
        self, table: _core.Table, info: DatasetInfo | None, split: "NamedSplit | None"
    ) -> None:
        self._table = table
        self._info = copy.copy(info) if info is not None else DatasetInfo()
        self._info.features = None  # Read from the table when first asked for.
        self._split = split
        self._format_kwargs = {}

    @classmethod
    def _of(
        cls, table: _core.Table, info: DatasetInfo | None = None, split: "NamedSplit | None" = None
    ) -> Self:
        dataset = cls.__new__(cls)
        dataset._adopt(table, info, split)
        return dataset

    def _derive(self, table: _core.Table, renamed: Mapping[str, str] | None = None) -> Self:
        """`table` with this dataset's info, split and format. New columns join the format."""
        derived = self._of(table, self._info, self._split)
        derived._format_type = self._format_type
        derived._format_kwargs = dict(self._format_kwargs)
        derived._output_all_columns = self._output_all_columns
        if self._format_columns is not None:
            unformatted = set(self.column_names) - set(self._format_columns)
            hidden = {(renamed or {}).get(name, name) for name in unformatted}
            derived._format_columns = [name for name in table.column_names if name not in hidden]
        return derived

    @staticmethod
    def _renamed(table: _core.Table, new_fingerprint: str | None) -> _core.Table:
        """Honours the `new_fingerprint` argument: later steps are cached apart for each name."""
        return table if new_fingerprint is None else table.with_name(new_fingerprint)

    def _destination(
        self, keep_in_memory: bool = False, load_from_cache_file: bool | None = None
    ) -> _core.Destination:
        """Where an operation on this dataset puts what it makes."""
        cache_dir = self._table.cache_dir
        return fingerprint.destination(
            cache_dir, keep_in_memory or cache_dir is None, load_from_cache_file
        ).made_from(self._table)

    @property
    def features(self) -> Features:
        """A copy. To change a feature, cast its column."""
        return copy.copy(cast(Features, self.info.features))

    @property
    def info(self) -> DatasetInfo:
        if self._info.features is None:
            self._info.features = Features._of_table(self._table)
        return self._info

    @property
    def split(self) -> "NamedSplit | None":
        return self._split

    @property
    def column_names(self) -> list[str]:
        return self._table.column_names

    @property
    def num_columns(self) -> int:
        return len(self.column_names)

    @property
    def num_rows(self) -> int:
        return self._table.num_rows

    @property
    def shape(self) -> tuple[int, int]:
        return self.num_rows, self.num_columns

    @property
    def cache_files(self) -> list[dict[str, str]]:
        """The files that the rows are mapped from."""
        return [{"filename": str(path)} for path in self._table.files]

    @property
    def _fingerprint(self) -> str:
        return self._table.fingerprint

    def __len__(self) -> int:
        return self._table.num_rows

    def __repr__(self) -> str:
        return f"Dataset({{\n    features: {self.column_names},\n    num_rows: {len(self)}\n}})"
