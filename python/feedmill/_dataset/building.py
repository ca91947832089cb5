from feedmill._dataset.base import DatasetBase


class Building(DatasetBase):
    pass
