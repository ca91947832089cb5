"""What all features share: their description as plain data, which is how the engine gets them."""

import copy
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from feedmill import _core

if TYPE_CHECKING:
    import pyarrow

# A Feature, a dict of features for a struct, or a list of one feature.
FeatureType = Any

REQUIRED: Any = object()
_CLASSES: dict[str, type["Feature"]] = {}


class Feature:
    """Behaves as a dataclass of `_defaults`, whose module takes too long to import."""

    _type: ClassVar[str]
    _defaults: ClassVar[dict[str, Any]] = {}
    id: str | None = None

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("feedmill.") and not cls.__name__.startswith("_"):
            cls._type = cls.__name__
            _CLASSES[cls._type] = cls

    @property
    def pa_type(self) -> "pyarrow.DataType":
        return arrow_schema({"": self}).field(0).type

    def __call__(self) -> "pyarrow.DataType":
        return self.pa_type

    def __eq__(self, other: object) -> bool:
        if getattr(other, "_type", None) != self._type:
            return NotImplemented
        return all(getattr(self, key) == getattr(other, key) for key in [*self._defaults, "id"])

    def __repr__(self) -> str:
        arguments = ", ".join(f"{key}={getattr(self, key)!r}" for key in self._defaults)
        return f"{self._type}({arguments})"


def to_plain(feature: FeatureType) -> Any:
    """As in dataset_info.json. It takes the features of `datasets` too."""
    if isinstance(feature, Mapping):
        return {name: to_plain(member) for name, member in feature.items()}
    if isinstance(feature, list | tuple):
        if len(feature) != 1:
            raise ValueError(f"a list stands for a List and holds one feature, not {len(feature)}")
        return {"feature": to_plain(feature[0]), "_type": "List"}
    kind = getattr(feature, "_type", None)
    if kind not in _CLASSES or isinstance(feature, type):
        raise TypeError(f"{feature!r} is not a feature, such as Value('string')")
    plain = {}
    for key, default in {**_CLASSES[kind]._defaults, "id": None}.items():
        value = getattr(feature, key)
        if default is REQUIRED or value != default:
            plain[key] = to_plain(value) if key == "feature" else copy.copy(value)
    return {**plain, "_type": kind}


def from_plain(plain: Any) -> FeatureType:
    if isinstance(plain, list):
        return _CLASSES["List"](*map(from_plain, plain[:1]))
    kind = plain.get("_type")
    if not isinstance(kind, str):
        return {name: from_plain(member) for name, member in plain.items()}
    if kind not in _CLASSES:
        raise ValueError(f"there is no feature {kind!r}; the features are {sorted(_CLASSES)}")
    known = [*_CLASSES[kind]._defaults, "id", *(["num_classes"] if kind == "ClassLabel" else [])]
    arguments = {key: plain[key] for key in known if key in plain}
    if "feature" in arguments:
        arguments["feature"] = from_plain(arguments["feature"])
    return _CLASSES[kind](**arguments)


def _plain_scalar(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)


def to_json(feature: FeatureType) -> str:
    return json.dumps(to_plain(feature), default=_plain_scalar)


def from_json(text: str) -> FeatureType:
    return from_plain(json.loads(text))


def arrow_schema(features: Mapping[str, FeatureType]) -> "pyarrow.Schema":
    import pyarrow

    return pyarrow.RecordBatchReader.from_stream(_core.empty_arrow_stream(to_json(features))).schema
