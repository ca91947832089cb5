"""The data engine for people who train language models."""

from feedmill import _libraries as _libraries  # isort: skip  # Must come before the extension.
from feedmill import _core
from feedmill import utils as utils
from feedmill._dataset import Dataset as Dataset
from feedmill._dataset.column import Column as Column
from feedmill._prepare import prepare as prepare
from feedmill._tokenizer import Tokenizer as Tokenizer
from feedmill.combine import *
from feedmill.dataset_dict import *
from feedmill.features import *
from feedmill.fingerprint import *
from feedmill.info import *
from feedmill.load import *
from feedmill.splits import *
from feedmill.utils import *

__version__: str = _core.version
