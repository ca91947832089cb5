from typing import Self

from feedmill import _core
from feedmill._dataset.saving import Saving
from feedmill.features import Features
from feedmill.features.description import FeatureType


class Casting(Saving):
    """Changing the features of columns."""

    def cast(
        self,
        features: Features,
        batch_size: int | None = 1000,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
        cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        num_proc: int | None = None,
    ) -> Self:
        """The same rows with other features, and the columns in their order.

        A value that its new feature cannot hold is an error. Columns that do not change are shared.
        It runs on all cores, whatever `batch_size`, `writer_batch_size` and `num_proc` are.
        """
        if sorted(features) != sorted(self.column_names):
            raise ValueError(
                f"the features {list(features)} must name the dataset's columns {self.column_names}"
            )

        def make() -> _core.Table:
            destination = self._destination(keep_in_memory, load_from_cache_file)
            return _core.cast_table(self._table, Features(features)._to_json(), destination)

        return self._derive(self._with_cache_file(cache_file_name, load_from_cache_file, make))

    def cast_column(
        self, column: str, feature: FeatureType, new_fingerprint: str | None = None
    ) -> Self:
        """`cast` for one column."""
        self._table.column_index(column)
        cast = self.cast(Features({**Features._of_table(self._table), column: feature}))
        return self._derive(self._renamed(cast._table, new_fingerprint))
