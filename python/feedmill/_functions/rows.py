"""What a function is given, and what it may return."""

import sys
import types
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any, cast

from feedmill import _core

_LazyValues = _core.lazy_values_type()


class LazyRow(_LazyValues, MutableMapping[str, Any]):  # type: ignore[misc, valid-type]
    """A row or batch whose values are made when first asked for, and are real from then on."""

    __slots__ = ()

    def copy(self) -> dict[str, Any]:
        return dict(self)

    @property
    def data(self) -> dict[str, Any]:
        return dict(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **self}

    def __ior__(self, other: Mapping[str, Any]) -> "LazyRow":
        self.update(other)
        return self

    def __repr__(self) -> str:
        return repr(dict(self))


def subscripts_of(function: Callable[..., Any]) -> set[Any] | None:
    """The names in `row["name"]`, if that is all that a function does with its row."""
    import dis

    if not isinstance(function, types.FunctionType) or function.__code__.co_argcount == 0:
        return None
    code = function.__code__
    row = code.co_varnames[0]
    if row in code.co_cellvars or {"locals", "vars", "eval", "exec"} & set(code.co_names):
        return None
    keys = set()
    steps = list(dis.get_instructions(code))
    for index, step in enumerate(steps):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if "FAST" in step.opname and row in names:
            use = [later.opname for later in steps[index : index + 3]]
            if use != ["LOAD_FAST", "LOAD_CONST", "BINARY_SUBSCR"]:
                return None
            keys.add(steps[index + 1].argval)
    return keys


def to_dict(result: Any, batched: bool) -> tuple[dict[str, Any], bool]:
    """A function's result as a dict, and whether it was a table, which replaces the input."""
    if isinstance(result, Mapping):
        columns = dict(result)
        for name, values in columns.items() if batched else ():
            if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
                raise TypeError(
                    f"a batched function must return a list or array for each column, but "
                    f"{name!r} is {type(values).__name__}"
                )
        return columns, False
    if isinstance(result, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        import pyarrow

        result = pyarrow.Table.from_pandas(result)
    elif isinstance(result, getattr(sys.modules.get("polars"), "DataFrame", ())):
        result = cast(Any, result).to_arrow()
    if hasattr(result, "column_names") and hasattr(result, "columns"):
        return dict(zip(result.column_names, result.columns, strict=True)), True
    raise TypeError(
        f"the function must return a dict, a table or None, not {type(result).__name__}"
    )
