from feedmill._dataset.base import DatasetBase


class Tokenizing(DatasetBase):
    pass
