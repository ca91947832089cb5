"""Logging and the switch for progress bars."""

from feedmill._progress import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)
from feedmill.utils import logging
from feedmill.utils.logging import (
    disable_progress_bar,
    enable_progress_bar,
    is_progress_bar_enabled,
)

__all__ = [
    "are_progress_bars_disabled",
    "disable_progress_bar",
    "disable_progress_bars",
    "enable_progress_bar",
    "enable_progress_bars",
    "is_progress_bar_enabled",
    "logging",
]
