from feedmill._dataset.base import DatasetBase


class Casting(DatasetBase):
    pass
