"""Loads the Arrow libraries that the extension links to, without the cost of importing pyarrow."""

import ctypes
import importlib.util
import os


def _load() -> None:
    spec = importlib.util.find_spec("pyarrow")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("feedmill needs pyarrow", name="pyarrow")
    folder = os.path.dirname(spec.origin)
    for name in sorted(os.listdir(folder)):
        if name.startswith(("libarrow.so", "libarrow_compute.so", "libparquet.so")):
            ctypes.CDLL(os.path.join(folder, name))


_load()
