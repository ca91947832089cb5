from feedmill._dataset.base import DatasetBase


class RowOperations(DatasetBase):
    pass
