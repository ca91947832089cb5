"""The switch for caching, and hashes of Python values."""

import atexit
import os
from typing import Any

from feedmill import _core

__all__ = ["disable_caching", "enable_caching", "is_caching_enabled"]

_caching_enabled = True
_DIGITS = 16

# The library's own clean-up does not run when Python ends by Ctrl-C.
atexit.register(_core.remove_temporary_blobs)


def enable_caching() -> None:
    """Keep the results of transforms, and reuse them. This is the default."""
    global _caching_enabled
    _caching_enabled = True


def disable_caching() -> None:
    """Run each transform anew, and remove its result from the disk when this process ends."""
    global _caching_enabled
    _caching_enabled = False


def is_caching_enabled() -> bool:
    return _caching_enabled


def destination(
    cache_dir: str | os.PathLike[str] | None, in_memory: bool = False, reuse: bool | None = None
) -> _core.Destination:
    """Where an operation puts its result. `reuse=None` follows the global switch."""
    if in_memory:
        mode = _core.Mode.memory
    elif reuse or (reuse is None and _caching_enabled):
        mode = _core.Mode.reuse
    else:
        mode = _core.Mode.refresh if _caching_enabled else _core.Mode.temporary
    return _core.Destination(mode, os.path.expanduser(cache_dir or ""))


class Hasher:
    """Hashes Python values as the cache does: equally in every process."""

    def __init__(self) -> None:
        self._digests: list[bytes] = []

    @classmethod
    def hash_bytes(cls, value: bytes | list[bytes]) -> str:
        return _core.hash_bytes(value if isinstance(value, bytes) else b"".join(value))[:_DIGITS]

    @classmethod
    def hash(cls, value: Any) -> str:
        """Raises TypeError if something in the value cannot be hashed."""
        from feedmill._identity import identify

        identity = identify(value=value)
        if identity.unhashable is not None:
            raise TypeError(f"cannot hash {identity.unhashable}")
        return cls.hash_bytes(ascii(identity.parts).encode())

    def update(self, value: Any) -> None:
        self._digests.append(self.hash(value).encode())

    def hexdigest(self) -> str:
        return self.hash_bytes(self._digests)
