"""The data engine for people who train language models."""

from feedmill import _libraries as _libraries  # isort: skip  # Must come before the extension.
from feedmill._core import __version__
from feedmill._dataset import Dataset
from feedmill._prepare import prepare
from feedmill._tokenizer import Tokenizer

__all__ = ["Dataset", "Tokenizer", "__version__", "prepare"]
