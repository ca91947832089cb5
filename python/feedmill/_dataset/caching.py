from feedmill._dataset.base import DatasetBase


class Caching(DatasetBase):
    pass
