from feedmill._dataset.base import DatasetBase


class Reading(DatasetBase):
    pass
