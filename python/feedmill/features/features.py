"""Where `datasets` defines the features, and some scripts import them from."""

from feedmill.features import *  # noqa: F403
