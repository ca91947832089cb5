from feedmill.features import Features

__all__ = ["DatasetInfo"]


class DatasetInfo:
    features: Features | None = None
