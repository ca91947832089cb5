from feedmill._dataset.base import DatasetBase


class ColumnOperations(DatasetBase):
    pass
