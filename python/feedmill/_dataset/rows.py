import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from feedmill import _core, _draws
from feedmill._dataset.columns import name_list
from feedmill._dataset.saving import Saving
from feedmill.features import ClassLabel, Features

if TYPE_CHECKING:
    from numpy.random import Generator

    from feedmill.dataset_dict import DatasetDict

_NULLS_FIRST = {"at_start": True, "first": True, "at_end": False, "last": False}


class RowOperations(Saving):
    """Choosing and ordering rows. `writer_batch_size` never changes a result, and is not used."""

    def select(
        self,
        indices: Iterable[int],
        keep_in_memory: bool = False,
        indices_cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        new_fingerprint: str | None = None,
    ) -> Self:
        """A view of the rows with these numbers, in this order."""
        _check_one_place(keep_in_memory, indices_cache_file_name)
        return self._view(
            lambda: _row_index(indices), indices_cache_file_name, False, new_fingerprint
        )

    def skip(self, n: int) -> Self:
        """All rows but the first `n`."""
        return self.select(range(n, len(self)))

    def take(self, n: int) -> Self:
        """The first `n` rows, or all if there are fewer."""
        return self.select(range(min(n, len(self))))

    def repeat(self, num_times: int) -> Self:
        """The rows `num_times` over."""
        if num_times is None:
            raise ValueError("a Dataset cannot repeat without end: give num_times")
        if num_times <= 0:
            return self.take(0)
        return self._derive(_core.concatenate_rows([self._table] * num_times, self._destination()))

    def shard(
        self,
        num_shards: int,
        index: int,
        contiguous: bool = True,
        keep_in_memory: bool = False,
        indices_cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
    ) -> Self:
        """One of `num_shards` parts: consecutive rows, or else every `num_shards`-th row."""
        _check_one_place(keep_in_memory, indices_cache_file_name)
        rows = _core.RowIndex.shard(len(self), num_shards, index, bool(contiguous))
        return self._view(lambda: rows, indices_cache_file_name, False, None)

    def shuffle(
        self,
        seed: int | None = None,
        generator: "Generator | None" = None,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
        indices_cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        new_fingerprint: str | None = None,
    ) -> Self:
        """A view of the rows in the random order that `datasets` gives for this seed."""
        _check_one_place(keep_in_memory, indices_cache_file_name)
        if seed is not None and generator is not None:
            raise ValueError("give either seed or generator, not both")
        return self._view(
            lambda: _draws.permutation(_draws.generator_for(seed, generator), len(self)),
            indices_cache_file_name,
            load_from_cache_file,
            new_fingerprint,
        )

    def sort(
        self,
        column_names: str | Sequence[str],
        reverse: bool | Sequence[bool] = False,
        null_placement: str = "at_end",
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
        indices_cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        new_fingerprint: str | None = None,
    ) -> Self:
        """A view of the rows in the order of these columns. Equal rows keep their order."""
        _check_one_place(keep_in_memory, indices_cache_file_name)
        names = name_list(column_names)
        directions = list(reverse) if isinstance(reverse, Iterable) else [reverse] * len(names)
        if len(directions) != len(names):
            raise ValueError(f"reverse has {len(directions)} values for {len(names)} columns")
        if null_placement not in _NULLS_FIRST:
            raise ValueError(
                f"null_placement must be one of {list(_NULLS_FIRST)}, not {null_placement!r}"
            )
        keys = list(zip(names, map(bool, directions), strict=True))
        destination = self._destination(keep_in_memory, load_from_cache_file)
        return self._view(
            lambda: _core.sort_order(self._table, keys, _NULLS_FIRST[null_placement], destination),
            indices_cache_file_name,
            load_from_cache_file,
            new_fingerprint,
        )

    def train_test_split(
        self,
        test_size: float | int | None = None,
        train_size: float | int | None = None,
        shuffle: bool = True,
        stratify_by_column: str | None = None,
        seed: int | None = None,
        generator: "Generator | None" = None,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
        train_indices_cache_file_name: str | None = None,
        test_indices_cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        train_new_fingerprint: str | None = None,
        test_new_fingerprint: str | None = None,
    ) -> "DatasetDict":
        """Views named "train" and "test", with the rows that `datasets` gives for this seed.

        A size is a number of rows or a fraction; one that is missing is the rest, and with neither
        the test takes a quarter. `stratify_by_column` names a `ClassLabel` column whose classes
        keep their proportions.
        """
        from feedmill.dataset_dict import DatasetDict

        _check_one_place(
            keep_in_memory, train_indices_cache_file_name or test_indices_cache_file_name
        )
        parts: dict[Any, Any] = {}
        if len(self) == 0:
            parts.update(train=self.take(0), test=self.take(0))
            return DatasetDict(parts)
        train, test = _split_sizes(len(self), train_size, test_size)
        if stratify_by_column is not None:
            if not shuffle:
                raise ValueError("stratify_by_column needs shuffle=True")
            self._table.column_index(stratify_by_column)
            if not isinstance(self.features[stratify_by_column], ClassLabel):
                raise ValueError(
                    f"cannot stratify by {stratify_by_column!r}, which is not a ClassLabel column;"
                    " class_encode_column() makes it one"
                )
            train_rows, test_rows = _draws.stratified_split(
                _draws.generator_for(seed, generator), self._table, stratify_by_column, train, test
            )
        elif shuffle:
            source = _draws.generator_for(seed, generator)
            train_rows, test_rows = _draws.split(source, len(self), train, test)
        else:
            train_rows = _core.RowIndex.range(0, train, 1)
            test_rows = _core.RowIndex.range(train, test, 1)

        # One file without the other would mix two splits, and put rows in both parts.
        files = (train_indices_cache_file_name, test_indices_cache_file_name)
        reuse = (
            load_from_cache_file if all(file and os.path.exists(file) for file in files) else False
        )
        parts["train"] = self._view(lambda: train_rows, files[0], reuse, train_new_fingerprint)
        parts["test"] = self._view(lambda: test_rows, files[1], reuse, test_new_fingerprint)
        return DatasetDict(parts)

    def unique(self, column: str) -> list[Any]:
        """Each value of a column once, in order of first appearance."""
        return _core.unique_values(self._table, column)[1]

    def drop_duplicates(self, columns: str | Iterable[str] | None = None) -> Self:
        """A view without the rows that equal an earlier one in `columns`, by default in all."""
        names = self.column_names if columns is None else name_list(columns)
        return self._derive(_core.drop_duplicates(self._table, names, self._destination()))

    def batch(
        self,
        batch_size: int | None = None,
        by_column: str | list[str] | None = None,
        drop_last_batch: bool = False,
        num_proc: int | None = None,
        new_fingerprint: str | None = None,
    ) -> Self:
        """A row of lists for each `batch_size` rows, or each run of rows equal in `by_column`.

        Batches by size start again in each of `num_proc` shards, as in `datasets`.
        """
        destination = self._destination()
        if by_column is not None:
            if drop_last_batch and batch_size is not None:
                raise ValueError("batches by_column have no size, so drop_last_batch cannot apply")
            table = _core.batch_by_columns(self._table, name_list(by_column), destination)
        elif batch_size is not None:
            table = _core.batch_by_size(
                self._table, batch_size, bool(drop_last_batch), num_proc or 1, destination
            )
        else:
            raise ValueError("batch() needs batch_size or by_column")
        return self._derive(self._renamed(table, new_fingerprint))

    def flatten_indices(
        self,
        keep_in_memory: bool = False,
        cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        features: Features | None = None,
        disable_nullable: bool = False,
        num_proc: int | None = None,
        new_fingerprint: str | None = None,
    ) -> Self:
        """A copy with the rows stored in their order, which is faster to read than a view."""
        _check_one_place(keep_in_memory, cache_file_name)
        wanted = None if features is None else Features(features)._to_json()
        destination = self._destination(keep_in_memory)
        table = self._with_cache_file(
            cache_file_name,
            None,
            lambda: _core.materialize(self._table, wanted, bool(disable_nullable), destination),
        )
        return self._derive(self._renamed(table, new_fingerprint))

    def _view(
        self,
        find_rows: Callable[[], _core.RowIndex],
        file_name: str | None,
        reuse_file: bool | None,
        new_fingerprint: str | None,
    ) -> Self:
        """The rows that `find_rows` gives, which a file of the user's choice may keep."""
        if len(self) == 0:
            return self._derive(self._table)
        if file_name is None:
            rows = find_rows()
        else:
            reuse_file = reuse_file if self._table.files else False
            kept = self._with_cache_file(
                file_name, reuse_file, lambda: find_rows().to_table(), of_indices=True
            )
            rows = _core.RowIndex.of_table(kept)
        return self._derive(self._renamed(_core.select_rows(self._table, rows), new_fingerprint))


def _check_one_place(keep_in_memory: bool, file_name: str | None) -> None:
    if keep_in_memory and file_name is not None:
        raise ValueError("give either keep_in_memory or the name of a cache file, not both")


def _row_index(indices: Iterable[int]) -> _core.RowIndex:
    if isinstance(indices, range):
        return _core.RowIndex.range(indices.start if indices else 0, len(indices), indices.step)
    if hasattr(indices, "__array__"):
        import numpy as np

        array = np.asarray(indices)
        if array.ndim == 1 and array.dtype.kind in "iu":
            return _core.RowIndex.sharing(array.astype(np.int64, order="C", copy=True))
        indices = array.tolist()
    return _core.RowIndex.of_iterable(indices)


def _split_sizes(rows: int, train_size: float | None, test_size: float | None) -> tuple[int, int]:
    def count(name: str, size: Any, round_fraction: Callable[[float], int]) -> int:
        if isinstance(size, float) and 0 < size < 1:
            return round_fraction(size * rows)
        if hasattr(size, "__index__") and 0 < size < rows:
            return int(size)
        raise ValueError(
            f"{name} must be a fraction between 0 and 1, or a positive number of rows"
            f" below {rows}, not {size!r}"
        )

    if train_size is None:
        test = count("test_size", 0.25 if test_size is None else test_size, math.ceil)
        train = rows - test
    else:
        train = count("train_size", train_size, math.floor)
        test = rows - train if test_size is None else count("test_size", test_size, math.ceil)
    sizes = f"train_size={train_size} and test_size={test_size}"
    fractions = [size for size in (train_size, test_size) if isinstance(size, float)]
    if train + test > rows or sum(fractions) > 1:
        raise ValueError(f"{sizes} add up to more than the {rows} rows")
    if train == 0:
        raise ValueError(f"{sizes} leave none of the {rows} rows to train on")
    return train, test
