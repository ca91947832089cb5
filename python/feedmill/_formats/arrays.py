"""What the native readers of the numpy and torch formats leave to Python."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


class Arrays:
    """The numpy format. `options` are those of `numpy.asarray`."""

    is_torch = False
    _float: type = np.float64

    def __init__(self, options: dict[str, Any]) -> None:
        self.has_dtype = options.get("dtype") is not None
        #: Makes what the user gets from a new numpy array of numbers. None if that is the array.
        self.finish: Callable[[Any], Any] | None = None
        if options:
            self.finish = partial(np.asarray, **options)

    def convert(self, value: Any) -> Any:
        """A Python value of any kind, with its numbers and lists as arrays."""
        if isinstance(value, dict):
            return {key: self.convert(item) for key, item in value.items()}
        if isinstance(value, list):
            return self.join([self.convert(item) for item in value])
        if isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63):
            narrow = isinstance(value, float) and not self.has_dtype
            array = np.array(value, self._float if narrow else None)
            return array if self.finish is None else self.finish(array)
        return value

    def join(self, items: list[Any]) -> Any:
        """One array if the items are arrays of one shape and dtype, else a collection of them."""
        alike = all(
            hasattr(item, "dtype") and item.shape == items[0].shape and item.dtype == items[0].dtype
            for item in items
        )
        return self._stack(items) if items and alike else self._collect(items)

    @staticmethod
    def text(value: str | bytes | None) -> Any:
        if not _is_fixed_width(value):
            return value
        return np.str_(value) if isinstance(value, str) else np.bytes_(value)

    def texts(self, values: list[str | bytes | None]) -> Any:
        if values and all(map(_is_fixed_width, values)):
            return np.array(values)
        return self._collect(values)

    def _stack(self, items: list[Any]) -> Any:
        return np.stack(items)

    def _collect(self, items: list[Any]) -> Any:
        return np.fromiter(items, object, len(items))


class Tensors(Arrays):
    """The torch format. `options` are those of `torch.tensor`."""

    is_torch = True
    _float = np.float32

    def __init__(self, options: dict[str, Any]) -> None:
        import torch

        super().__init__(options)
        self.finish = partial(torch.tensor, **options) if options else torch.from_numpy

    def _stack(self, items: list[Any]) -> Any:
        import torch

        return torch.stack(items)

    def _collect(self, items: list[Any]) -> Any:
        return items


def _is_fixed_width(text: str | bytes | None) -> bool:
    """Whether numpy's own string types can hold it. They drop NULs from the end."""
    return text is not None and text[-1:] != ("\0" if isinstance(text, str) else b"\0")
