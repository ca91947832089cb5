from typing import Any

from feedmill._dataset.base import DatasetBase


class Caching(DatasetBase):
    def __feedmill_identity__(self) -> Any:
        """What stands for this dataset where a mapped function uses it."""
        formatting = self._format_type, self._format_kwargs, self._format_columns
        return self._fingerprint, str(self._split), formatting, self._output_all_columns
