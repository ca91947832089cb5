from typing import Any

from feedmill import _core
from feedmill._dataset.base import DatasetBase


class Caching(DatasetBase):
    def cleanup_cache_files(self) -> int:
        """Remove the cached results of transforms of the data that this dataset was loaded from.

        The loaded data stays, as does any result that a process is using, this dataset included.
        Returns the number of results removed.
        """
        return sum(entry.is_finished for entry in _core.prune_derived(self._table).removed)

    def __feedmill_identity__(self) -> Any:
        """What stands for this dataset where a mapped function uses it."""
        formatting = self._format_type, self._format_kwargs, self._format_columns
        return self._fingerprint, str(self._split), formatting, self._output_all_columns
