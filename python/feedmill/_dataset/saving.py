from feedmill._dataset.base import DatasetBase


class Saving(DatasetBase):
    pass
