"""Progress bars for native work, which reports to `show` on the calling thread."""

import contextlib
import os
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from feedmill import _core

# A stage that ends sooner shows no bar, and so does not pay for importing tqdm.
_PATIENCE_SECONDS = 0.25
_SWITCH = "HF_DATASETS_DISABLE_PROGRESS_BARS"


class _State(threading.local):
    hidden = False
    bar: Any = None


_state = _State()
_disabled = False


def _forced() -> bool | None:
    """Whether the environment disables bars, if it has a say."""
    setting = os.environ.get(_SWITCH)
    return None if setting is None else setting.upper() in ("1", "ON", "YES", "TRUE")


def _set_disabled(disabled: bool) -> None:
    global _disabled
    if _forced() in (None, disabled):
        _disabled = disabled
    else:
        warnings.warn(f"{_SWITCH} is set, and decides about progress bars", stacklevel=3)


def disable_progress_bars() -> None:
    """Show no progress bars, unless HF_DATASETS_DISABLE_PROGRESS_BARS says otherwise."""
    _set_disabled(True)


def enable_progress_bars() -> None:
    """Show progress bars, unless HF_DATASETS_DISABLE_PROGRESS_BARS says otherwise."""
    _set_disabled(False)


def are_progress_bars_disabled() -> bool:
    forced = _forced()
    return _disabled if forced is None else forced


@contextlib.contextmanager
def hidden(hide: bool = True) -> Iterator[None]:
    outer = _state.hidden
    _state.hidden = outer or hide
    try:
        yield
    finally:
        _state.hidden = outer


def show(progress: _core.Progress) -> None:
    if _state.bar is None:
        if _state.hidden or progress.finished or progress.seconds < _PATIENCE_SECONDS:
            return
        if are_progress_bars_disabled():
            return
        from tqdm.auto import tqdm

        unit = progress.unit if progress.unit == "B" else f" {progress.unit}"
        _state.bar = tqdm(
            desc=progress.stage,
            total=progress.total,
            initial=progress.done,
            unit=unit,
            unit_scale=True,
        )
    _state.bar.update(progress.done - _state.bar.n)
    if progress.finished:
        bar, _state.bar = _state.bar, None
        bar.close()
