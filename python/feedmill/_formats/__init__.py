"""The formats in which a dataset gives its rows."""

from collections.abc import Collection
from importlib.util import find_spec
from typing import Any

from feedmill import _core
from feedmill._formats.formatter import DictFormatter, Formatter, TransformFormatter
from feedmill._formats.frames import ArrowFormatter, PandasFormatter, PolarsFormatter

_NAMES = (None, "numpy", "torch", "pandas", "polars", "arrow", "custom")
_ALIASES: dict[str | None, str | None] = {
    "python": None,
    "np": "numpy",
    "pt": "torch",
    "pytorch": "torch",
    "pd": "pandas",
    "pl": "polars",
    "pa": "arrow",
    "pyarrow": "arrow",
}
_FRAMES = {"arrow": ArrowFormatter, "pandas": PandasFormatter, "polars": PolarsFormatter}


def check_format(type: str | None, options: Collection[str] = ()) -> str | None:
    """The main name of a format, once it is known that it can be used with these options."""
    name = _ALIASES.get(type, type)
    if name in ("tensorflow", "tf", "jax"):
        raise NotImplementedError(f"feedmill has no {name} format; use the numpy format")
    if name not in _NAMES:
        raise ValueError(f"the format must be one of {list(_NAMES)}, not {type!r}")
    if name in ("torch", "pandas", "polars") and find_spec(name) is None:
        raise ValueError(f"the {name} format needs the package {name}, which is not installed")
    if name == "custom":
        if "transform" not in options:
            raise TypeError("the custom format needs a transform")
    elif options and name not in ("numpy", "torch"):
        raise TypeError(f"the {name or 'python'} format takes no options, but got {list(options)}")
    return name


def make_formatter(
    table: _core.Table,
    type: str | None = None,
    options: dict[str, Any] | None = None,
    columns: Collection[str] | None = None,
    output_all_columns: bool = False,
) -> Formatter:
    options = options or {}
    type = check_format(type, options)
    chosen = [columns is None or name in columns for name in table.column_names]
    formatted = [position for position, is_chosen in enumerate(chosen) if is_chosen]
    rest = [position for position, is_chosen in enumerate(chosen) if not is_chosen]
    others = rest if output_all_columns else []
    if type is None:
        return DictFormatter(table, formatted, others)
    if type == "custom":
        return TransformFormatter(table, formatted, others, options["transform"])
    if type in _FRAMES:
        return _FRAMES[type](table, formatted, others)
    from feedmill._formats.arrays import Arrays, Tensors

    arrays = Tensors(options) if type == "torch" else Arrays(options)
    return DictFormatter(table, formatted, others, arrays)
