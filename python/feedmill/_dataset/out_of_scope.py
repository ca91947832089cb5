from typing import Any, NoReturn


class OutOfScope:
    """Methods of `datasets` for systems that feedmill leaves to it."""

    @staticmethod
    def from_spark(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("feedmill does not support Spark; write Parquet and load that")

    def to_tf_dataset(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("feedmill does not support TensorFlow; use to_huggingface()")

    def to_iterable_dataset(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("feedmill does not support streams; use to_huggingface()")

    def add_elasticsearch_index(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("feedmill does not support Elasticsearch; use to_huggingface()")

    load_elasticsearch_index = add_elasticsearch_index
