"""How much feedmill logs. The standard `logging` is slow to import, so it waits for a first use."""

import functools
import os
from typing import TYPE_CHECKING

from feedmill import _progress

if TYPE_CHECKING:
    import logging

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = range(0, 60, 10)
WARN, FATAL = WARNING, CRITICAL
log_levels = {
    "debug": DEBUG,
    "info": INFO,
    "warning": WARNING,
    "error": ERROR,
    "critical": CRITICAL,
}

disable_progress_bar = _progress.disable_progress_bars
enable_progress_bar = _progress.enable_progress_bars


def is_progress_bar_enabled() -> bool:
    return not _progress.are_progress_bars_disabled()


@functools.cache
def _root() -> "logging.Logger":
    import logging

    root = logging.getLogger("feedmill")
    root.addHandler(logging.StreamHandler())
    setting = os.environ.get("DATASETS_VERBOSITY") or "warning"
    if root.level == NOTSET:
        root.setLevel(log_levels.get(setting, WARNING))
    if setting not in log_levels:
        root.warning("DATASETS_VERBOSITY must be one of %s, not %r", list(log_levels), setting)
    return root


def get_logger(name: str | None = None) -> "logging.Logger":
    """The logger with this name; by default the one above all of feedmill's."""
    root = _root()
    return root if name is None else root.manager.getLogger(name)


def get_verbosity() -> int:
    return _root().getEffectiveLevel()


def set_verbosity(verbosity: int) -> None:
    _root().setLevel(verbosity)


def set_verbosity_debug() -> None:
    set_verbosity(DEBUG)


def set_verbosity_info() -> None:
    set_verbosity(INFO)


def set_verbosity_warning() -> None:
    set_verbosity(WARNING)


def set_verbosity_error() -> None:
    set_verbosity(ERROR)


def disable_propagation() -> None:
    """Keep feedmill's records from the handlers of the root logger."""
    _root().propagate = False


def enable_propagation() -> None:
    _root().propagate = True
