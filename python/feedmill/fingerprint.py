import os

from feedmill import _core

__all__: list[str] = []


def destination(
    cache_dir: str | os.PathLike[str] | None, in_memory: bool = False, reuse: bool | None = None
) -> _core.Destination:
    """Where an operation puts its result. `reuse=None` follows the global switch."""
    mode = _core.Mode.refresh if reuse is False else _core.Mode.reuse
    return _core.Destination(
        _core.Mode.memory if in_memory else mode, os.path.expanduser(cache_dir or "")
    )
