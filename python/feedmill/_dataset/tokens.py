from feedmill import _core
from feedmill._dataset.base import DatasetBase


class Tokenizing(DatasetBase):
    report: _core.PrepareReport
    """The counts of the call that made it, on a dataset straight from `prepare`."""
