"""Progress bars for native work, which reports to `show` on the calling thread."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from feedmill import _core

# A stage that ends sooner shows no bar, and so does not pay for importing tqdm.
_PATIENCE_SECONDS = 0.25


class _State(threading.local):
    hidden = False
    bar: Any = None


_state = _State()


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
