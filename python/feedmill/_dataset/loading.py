from feedmill._dataset.base import DatasetBase


class Loading(DatasetBase):
    pass
