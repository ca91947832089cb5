import copy
from collections.abc import Iterable, Mapping
from typing import Any, Self

from feedmill import _core
from feedmill._dataset.base import DatasetBase
from feedmill.features import ClassLabel, Features, Value


def name_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class ColumnOperations(DatasetBase):
    """Choosing, naming and adding columns. The columns that stay are shared, never copied."""

    def select_columns(
        self, column_names: str | Iterable[str], new_fingerprint: str | None = None
    ) -> Self:
        """Only these columns, in this order."""
        table = _core.select_columns(self._table, name_list(column_names))
        return self._derive(self._renamed(table, new_fingerprint))

    def remove_columns(
        self, column_names: str | Iterable[str], new_fingerprint: str | None = None
    ) -> Self:
        """All columns but these."""
        table = _core.remove_columns(self._table, name_list(column_names))
        return self._derive(self._renamed(table, new_fingerprint))

    def rename_column(
        self, original_column_name: str, new_column_name: str, new_fingerprint: str | None = None
    ) -> Self:
        """The dataset with one column under a name that none has yet."""
        if new_column_name in self.column_names:
            raise ValueError(f"the dataset already has a column {new_column_name!r}")
        return self.rename_columns({original_column_name: new_column_name}, new_fingerprint)

    def rename_columns(
        self, column_mapping: Mapping[str, str], new_fingerprint: str | None = None
    ) -> Self:
        """The dataset with columns renamed all at once, from each key to its value."""
        table = _core.rename_columns(self._table, dict(column_mapping))
        return self._derive(self._renamed(table, new_fingerprint), renamed=column_mapping)

    def add_column(
        self, name: str, column: Any, new_fingerprint: str | None = None, feature: Any = None
    ) -> Self:
        """The dataset with one more column, from a list or array with a value for each row."""
        features = None if feature is None else Features({name: feature})._to_json()
        added = _core.table_from_columns({name: column}, features)
        return self._derive(
            self._renamed(_core.join_columns([self._table, added]), new_fingerprint)
        )

    def add_item(self, item: Mapping[str, Any], new_fingerprint: str | None = None) -> Self:
        """The dataset with one more row. A column that either lacks is None there."""
        row = _core.table_from_columns({name: [value] for name, value in item.items()}, None)
        table = _core.append_rows(self._table, row, self._destination())
        return self._derive(self._renamed(table, new_fingerprint))

    def flatten(self, new_fingerprint: str | None = None, max_depth: int = 16) -> Self:
        """The dataset with a column "a.b" for each field b of a struct column a, and so on down."""
        table = _core.flatten_structs(self._table, max_depth - 1)
        return self._derive(self._renamed(table, new_fingerprint))

    def class_encode_column(self, column: str, include_nulls: bool = False) -> Self:
        """Makes a column of values a `ClassLabel`, whose names are the values as sorted strings.

        With `include_nulls`, None is a class named "None".
        """
        feature = self._feature(column)
        if not isinstance(feature, Value):
            raise ValueError(f"only a Value column can be class encoded; {column!r} is {feature}")
        distinct, values = _core.unique_values(self._table, column)
        texts = [None if value is None and not include_nulls else str(value) for value in values]
        names = sorted({text for text in texts if text is not None})
        label_of: dict[str | None, int] = {name: label for label, name in enumerate(names)}
        features = Features({column: ClassLabel(names=names)})._to_json()
        labels = [label_of.get(text) for text in texts]
        return self._derive(
            _core.encode_labels(self._table, features, distinct, labels, self._destination())
        )

    def align_labels_with_mapping(self, label2id: Mapping[str, int], label_column: str) -> Self:
        """Renumbers a column of class labels, or of lists of them, as a model's `label2id` does.

        Names are matched whatever their case.
        """
        feature = copy.copy(self._feature(label_column))
        classes = getattr(feature, "feature", feature)
        if not isinstance(classes, ClassLabel):
            raise ValueError(
                f"only class labels or lists of them can be aligned; {label_column!r} is {feature}"
            )
        names = sorted(label2id, key=label2id.__getitem__)
        if [label2id[name] for name in names] != list(range(len(names))):
            raise ValueError(f"label2id must number its names from 0 with no gap: {label2id}")
        if classes is feature:
            feature = ClassLabel(names=names)
        else:
            feature.feature = ClassLabel(names=names)
        folded = {name.lower(): label2id[name] for name in names}
        changes = [(name, label2id.get(name, folded.get(name.lower()))) for name in classes.names]
        features = Features({label_column: feature})._to_json()
        return self._derive(
            _core.change_labels(self._table, features, changes, self._destination())
        )

    def _feature(self, column: str) -> Any:
        self._table.column_index(column)  # Its error lists the columns.
        return self.features[column]
