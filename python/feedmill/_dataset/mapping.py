from feedmill._dataset.base import DatasetBase


class UserFunctions(DatasetBase):
    pass
