"""The features of single values."""

import json
from typing import Any, ClassVar

from feedmill import _core
from feedmill.features.description import REQUIRED, Feature


def _to_builtin(value: Any) -> Any:
    """For `json.dumps`: arrays, tensors and mappings as plain values."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "keys"):
        return dict(value)
    raise TypeError(f"JSON cannot hold {value!r}")


class Value(Feature):
    """One value of a `dtype` such as "int32", "string" or "timestamp[us, tz=UTC]"."""

    _defaults: ClassVar = {"dtype": REQUIRED}

    def __init__(self, dtype: str, id: str | None = None) -> None:
        self.dtype = _core.canonical_dtype(dtype)
        self.id = id

    def encode_example(self, value: Any) -> Any:
        if self.dtype == "bool":
            return bool(value)
        if self.dtype.startswith(("int", "uint")):
            return int(value)
        if self.dtype.startswith("float"):
            return float(value)
        return str(value) if self.dtype in ("string", "large_string", "string_view") else value

    def __repr__(self) -> str:
        return f"Value({self.dtype!r})"


class Json(Feature):
    """Values of any shape, stored as JSON. With `decode=False` they are read as that text."""

    _defaults: ClassVar = {"decode": True}

    def __init__(self, decode: bool = True, id: str | None = None) -> None:
        self.decode = decode
        self.id = id

    def encode_example(self, example_data: Any) -> str | None:
        """A string that is valid JSON stands for the value that it spells."""
        if example_data is None:
            return None
        if isinstance(example_data, str) and _core.is_json(example_data):
            return example_data
        return json.dumps(example_data, separators=(",", ":"), default=_to_builtin)

    def decode_example(self, example_data: str | None, token_per_repo_id: Any = None) -> Any:
        if not self.decode:
            raise RuntimeError("this feature does not decode; use Json(decode=True)")
        return None if example_data is None else json.loads(example_data)


class ArrowType(Feature):
    """An Arrow type that no other feature stands for, such as a map or a union.

    Get one from `Features.from_arrow_schema`. `dtype` is its name and `schema` its encoding.
    """

    _defaults: ClassVar = {"dtype": REQUIRED, "schema": REQUIRED}

    def __init__(self, dtype: str, schema: str, id: str | None = None) -> None:
        self.dtype = dtype
        self.schema = schema
        self.id = id

    def __repr__(self) -> str:
        return f"ArrowType({self.dtype!r})"
