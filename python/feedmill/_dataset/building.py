from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from feedmill import _core
from feedmill._dataset.base import DatasetBase
from feedmill.features import Features
from feedmill.info import DatasetInfo

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from feedmill.splits import NamedSplit


def _declared(features: Mapping[str, Any] | None, info: DatasetInfo | None) -> Features | None:
    from_info = None if info is None or info.features is None else Features(info.features)
    if features is None:
        return from_info
    declared = Features(features)
    if from_info is not None and from_info != declared:
        raise ValueError(f"features and info.features differ:\n{declared}\n{from_info}")
    return declared


def _json(features: Features | None) -> str | None:
    return None if features is None else features._to_json()


def _uses_json(on_mixed_types: str | None) -> bool:
    if on_mixed_types not in (None, "use_json"):
        raise ValueError(f"on_mixed_types must be None or 'use_json', not {on_mixed_types!r}")
    return on_mixed_types is not None


def _arrow_table(table: Any) -> Any:
    """The tables of `datasets` hold that of pyarrow."""
    for candidate in (table, getattr(table, "table", None)):
        if hasattr(candidate, "__arrow_c_stream__") and hasattr(candidate, "schema"):
            return candidate
    raise TypeError(f"expected a pyarrow.Table, not {type(table).__name__}")


class Building(DatasetBase):
    """Making a dataset from data in memory."""

    def __init__(
        self,
        arrow_table: "pyarrow.Table",
        info: DatasetInfo | None = None,
        split: "NamedSplit | None" = None,
        indices_table: "pyarrow.Table | None" = None,
        fingerprint: str | None = None,
    ) -> None:
        """Shares the table's memory. The first column of `indices_table` picks its rows."""
        source = _arrow_table(arrow_table)
        features = _declared(None, info)
        if features is not None:
            features = features.reorder_fields_as(Features.from_arrow_schema(source.schema))
        table = _core.table_from_arrow(source, _json(features))
        if indices_table is not None:
            table = _core.select_arrow_rows(table, _arrow_table(indices_table).column(0))
        self._adopt(self._renamed(table, fingerprint), info, split)

    @classmethod
    def from_dict(
        cls,
        mapping: Mapping[str, Any],
        features: Features | None = None,
        info: DatasetInfo | None = None,
        split: "NamedSplit | None" = None,
        on_mixed_types: Literal["use_json"] | None = None,
    ) -> Self:
        """From columns: lists or other iterables, arrays, tensors or series.

        Values of mixed kinds are Json. With "use_json", so are dicts that differ in their keys.
        """
        features = _declared(features, info)
        columns = dict(mapping.items()) or {name: [] for name in features or ()}
        if features is not None and (missing := [name for name in features if name not in columns]):
            raise ValueError(f"the features {missing} have no column")
        table = _core.table_from_columns(
            columns,
            _json(features),
            narrows_by_name=True,
            uneven_dicts_as_json=_uses_json(on_mixed_types),
        )
        return cls._of(table, info, split)

    @classmethod
    def from_list(
        cls,
        mapping: Iterable[Mapping[str, Any]],
        features: Features | None = None,
        info: DatasetInfo | None = None,
        split: "NamedSplit | None" = None,
        on_mixed_types: Literal["use_json"] | None = None,
    ) -> Self:
        """From rows, as `from_dict`. Each key of any row is a column."""
        declared = _json(_declared(features, info))
        return cls._of(
            _core.table_from_rows(mapping, declared, _uses_json(on_mixed_types)), info, split
        )

    @classmethod
    def from_pandas(
        cls,
        df: "pandas.DataFrame",
        features: Features | None = None,
        info: DatasetInfo | None = None,
        split: "NamedSplit | None" = None,
        preserve_index: bool | None = None,
    ) -> Self:
        """From a frame. By default its index is a column too, unless that is a RangeIndex."""
        import pyarrow

        source = pyarrow.Table.from_pandas(df, preserve_index=preserve_index)
        return cls._of(
            _core.table_from_arrow(source, _json(_declared(features, info))), info, split
        )

    @classmethod
    def from_polars(
        cls,
        df: "polars.DataFrame | polars.LazyFrame",
        features: Features | None = None,
        info: DatasetInfo | None = None,
        split: "NamedSplit | None" = None,
    ) -> Self:
        """From a frame, which is collected if it is lazy."""
        source = (df.collect() if hasattr(df, "collect") else df).to_arrow()
        return cls._of(
            _core.table_from_arrow(source, _json(_declared(features, info))), info, split
        )

    @classmethod
    def from_buffer(
        cls,
        buffer: "pyarrow.Buffer",
        info: DatasetInfo | None = None,
        split: "NamedSplit | None" = None,
        indices_buffer: "pyarrow.Buffer | None" = None,
    ) -> Self:
        """From the bytes of an Arrow IPC stream."""
        import pyarrow

        def read(stream: "pyarrow.Buffer") -> "pyarrow.Table":
            table = pyarrow.ipc.open_stream(stream).read_all()
            table.validate(full=True)
            return table

        indices = None if indices_buffer is None else read(indices_buffer)
        return cls(read(buffer), info, split, indices)
