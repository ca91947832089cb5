"""What the result of a user's function depends on: its code and values, and the files it reads."""

from feedmill._identity.recorder import Recorder, check
from feedmill._identity.state import StateWatch
from feedmill._identity.walker import Identity, identify

__all__ = ["Identity", "Recorder", "StateWatch", "check", "identify"]
