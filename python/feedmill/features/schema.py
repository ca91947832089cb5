import copy
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from feedmill import _core
from feedmill.features import description
from feedmill.features.description import Feature, FeatureType
from feedmill.features.nested import LargeList, List

if TYPE_CHECKING:
    import pyarrow


def _normalized(feature: FeatureType) -> FeatureType:
    """With our own classes, and with List in place of `[feature]`."""
    if isinstance(feature, dict):
        return {name: _normalized(member) for name, member in feature.items()}
    if isinstance(feature, List | LargeList):
        lists = copy.copy(feature)
        lists.feature = _normalized(feature.feature)
        return lists
    if isinstance(feature, Feature):
        return feature
    return description.from_plain(description.to_plain(feature))


def _encode(feature: FeatureType, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(feature, dict):
        return {name: _encode(member, value.get(name)) for name, member in feature.items()}
    if isinstance(feature, List | LargeList):
        return [_encode(feature.feature, item) for item in value]
    return feature.encode_example(value) if hasattr(feature, "encode_example") else value


def _decodes(feature: FeatureType) -> bool:
    if isinstance(feature, dict):
        return any(map(_decodes, feature.values()))
    if isinstance(feature, List | LargeList):
        return _decodes(feature.feature)
    return getattr(feature, "decode", False)


def _decode(feature: FeatureType, value: Any) -> Any:
    if value is None or not _decodes(feature):
        return value
    if isinstance(feature, dict):
        return {name: _decode(member, value[name]) for name, member in feature.items()}
    if isinstance(feature, List | LargeList):
        return [_decode(feature.feature, item) for item in value]
    return feature.decode_example(value)


def _reordered(feature: FeatureType, model: FeatureType, place: str) -> FeatureType:
    if isinstance(feature, dict):
        if not isinstance(model, dict):
            raise ValueError(f"Type mismatch in {place}: {feature} and {model}")
        if feature.keys() != model.keys():
            raise ValueError(f"Keys mismatch in {place}: {list(feature)} and {list(model)}")
        return {key: _reordered(feature[key], model[key], f"{place}[{key!r}]") for key in model}
    if not isinstance(feature, List | LargeList):
        return feature
    if getattr(model, "_type", None) != feature._type:
        raise ValueError(f"Type mismatch in {place}: {feature} and {model}")
    lists = copy.copy(feature)
    lists.feature = _reordered(feature.feature, model.feature, f"{place}.feature")
    return lists


class Features(dict[str, FeatureType]):
    """The feature of each column, by name. A dict among them stands for a struct."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        super().__init__(_normalized(dict(*args, **kwargs)))

    @classmethod
    def _of_table(cls, table: _core.Table) -> "Features":
        return cls(description.from_json(_core.features_of_table(table)))

    def _to_json(self) -> str:
        return description.to_json(self)

    @property
    def arrow_schema(self) -> "pyarrow.Schema":
        """The schema, with these features in its metadata."""
        return description.arrow_schema(self)

    @property
    def type(self) -> "pyarrow.StructType":
        """The type of a row."""
        import pyarrow

        return pyarrow.struct(self.arrow_schema)

    @classmethod
    def from_arrow_schema(cls, pa_schema: "pyarrow.Schema") -> "Features":
        """The features in the schema's metadata where they fit, else those of its types."""
        return cls(description.from_json(_core.features_of_arrow_schema(pa_schema)))

    @classmethod
    def from_dict(cls, dic: Mapping[str, Any]) -> "Features":
        """The reverse of `to_dict`."""
        return cls(description.from_plain(dic))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as in dataset_info.json."""
        return dict(description.to_plain(self))

    def copy(self) -> "Features":
        """A deep copy."""
        return copy.deepcopy(self)

    def encode_example(self, example: Mapping[str, Any]) -> dict[str, Any]:
        """A row as it is stored: class names as labels, Json values as text, and so on."""
        if example is None:
            raise ValueError("an example must be a dict, not None")
        return dict(_encode(self, example))

    def encode_column(self, column: Iterable[Any], column_name: str) -> list[Any]:
        return [_encode(self[column_name], value) for value in column]

    def encode_batch(self, batch: Mapping[str, Any]) -> dict[str, list[Any]]:
        if set(batch) != set(self):
            raise ValueError(f"the batch has the columns {list(batch)}, not {list(self)}")
        return {name: self.encode_column(column, name) for name, column in batch.items()}

    def decode_example(
        self, example: Mapping[str, Any], token_per_repo_id: Any = None
    ) -> dict[str, Any]:
        """A stored row as it is read: Json texts become their values."""
        return {name: _decode(self[name], value) for name, value in example.items()}

    def decode_column(
        self, column: list[Any], column_name: str, token_per_repo_id: Any = None
    ) -> list[Any]:
        feature = self[column_name]
        return [_decode(feature, value) for value in column] if _decodes(feature) else column

    def decode_batch(
        self, batch: Mapping[str, list[Any]], token_per_repo_id: Any = None
    ) -> dict[str, list[Any]]:
        return {name: self.decode_column(column, name) for name, column in batch.items()}

    def reorder_fields_as(self, other: Mapping[str, FeatureType]) -> "Features":
        """These features in the order of `other`, which has the same names at every depth."""
        return Features(_reordered(self, other, "features"))

    def flatten(self, max_depth: int = 16) -> "Features":
        """With a column `outer.inner` for each field of a struct, after the other columns."""
        flat = self.copy()
        for _ in range(1, max_depth):
            for name, feature in list(flat.items()):
                members = feature.flatten() if hasattr(feature, "flatten") else feature
                if isinstance(members, dict):
                    del flat[name]
                    flat.update({f"{name}.{key}": member for key, member in members.items()})
        return flat
