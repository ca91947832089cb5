"""Tells whether a running function is still what it was when it started."""

import time
from typing import Any

from feedmill._identity.recorder import unrecorded
from feedmill._identity.walker import identify

# What looking again may cost: these seconds, and this share of the time since the start.
_ALLOWANCE = 0.025
_SHARE = 0.03


class StateWatch:
    """A new run starts with the first state, so it can continue only from where that still held."""

    def __init__(self, **named_values: Any) -> None:
        self._values = named_values
        before = time.thread_time()
        self.identity = identify(**named_values)
        self._cost = time.thread_time() - before
        self._spent = 0.0
        self._started = time.monotonic()
        self._has_changed = False

    def is_as_at_start(self, at_any_cost: bool) -> bool:
        """Also false if it is too soon to look again."""
        budget = _ALLOWANCE + _SHARE * (time.monotonic() - self._started)
        if self._has_changed or (self._spent + self._cost > budget and not at_any_cost):
            return False
        before = time.thread_time()
        with unrecorded():
            self._has_changed = identify(**self._values).parts != self.identity.parts
        self._cost = time.thread_time() - before
        self._spent += self._cost
        return not self._has_changed
