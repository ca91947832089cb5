"""The paths and file objects that users name."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from feedmill import _core

StrPath = str | os.PathLike[str]
READ_EVENT = "feedmill.read"


def is_path(target: object) -> bool:
    return isinstance(target, str | bytes | os.PathLike)


def local(path: StrPath) -> str:
    """The file that `path` names on this machine. A URL of anything else is refused."""
    name = os.fsdecode(path).removeprefix("file://")
    if "://" in name and re.match(r"[A-Za-z][\w+.-]*://", name):
        raise NotImplementedError(f"{name}: URLs are not supported; give a local path")
    return os.path.expanduser(name)


def reading(path: str) -> str:
    """Tells the cache of a file, folder or glob that native code will read, and returns it."""
    sys.audit(READ_EVENT, path)
    return path


class StagedOutput(io.RawIOBase):
    """A file that is not under its name yet. Native writers use `native` and skip Python."""

    def __init__(self, path: str) -> None:
        self.native = _core.StagedFile(path)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.native.size

    def write(self, data: Any) -> int:
        content = bytes(data)
        self.native.append(content)
        return len(content)


@contextlib.contextmanager
def open_output(target: Any) -> Iterator[Any]:
    """A binary file for a path, which appears only if the block succeeds; or `target` itself."""
    if not is_path(target):
        if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
            raise TypeError(f"expected a path or a file opened with 'wb', not {type(target)}")
        yield target
        return
    path = local(target)
    is_open_stream = path.startswith(("/dev/std", "/dev/fd/"))
    if is_open_stream or (os.path.exists(path) and not os.path.isfile(path)):
        with open(path, "ab") as stream:  # A pipe or a device must not be replaced.
            yield stream
        return
    file = StagedOutput(os.path.realpath(path))
    try:
        yield file
        file.native.publish()
    finally:
        del file.native  # Removes what was not published, even if a traceback keeps `file`.
