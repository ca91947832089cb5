import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from feedmill import _core, _export, _paths, fingerprint
from feedmill._dataset.describing import Describing
from feedmill.info import _plain

_FORMAT_STATE = ("_format_type", "_format_columns", "_format_kwargs", "_output_all_columns")


def _byte_count(size: str | int) -> int:
    if not isinstance(size, str):
        return int(size)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([KMGTP])(I?)B", size.upper())
    if match is None:
        raise ValueError(f"max_shard_size must be a number of bytes or like '500MB', not {size!r}")
    count = float(match[1]) * (1024 if match[3] else 1000) ** ("KMGTP".index(match[2]) + 1)
    return int(count / 8 if size.endswith("b") and not match[3] else count)


def save_splits(
    splits: "Mapping[str, Saving]",
    path: _paths.StrPath,
    max_shard_size: str | int | None,
    num_shards: Mapping[str, int],
    num_proc: int | None,
) -> None:
    parts = [
        (split, dataset._to_saved(max_shard_size, num_shards.get(split), num_proc))
        for split, dataset in splits.items()
    ]
    _core.save_splits(parts, _paths.local(path))


class Saving(Describing):
    def _plain_info(self) -> dict[str, Any]:
        fields = vars(self._info).items()
        return {
            name: _plain(value)
            for name, value in fields
            if name != "features" and value is not None
        }

    def _to_saved(
        self, max_shard_size: str | int | None, num_shards: int | None, num_proc: int | None
    ) -> _core.SavedDataset:
        if max_shard_size is not None and num_shards is not None:
            raise ValueError("give either max_shard_size or num_shards, not both")
        if num_shards is None:
            size = _byte_count(max_shard_size) if max_shard_size else None
            num_shards = _core.count_shards(self._table, size, num_proc or 1)
        try:
            state = {name: json.dumps(getattr(self, name)) for name in _FORMAT_STATE}
        except TypeError as error:
            raise TypeError(
                f"the format's arguments cannot be saved ({error}); save with_format(None) instead"
            ) from None
        state["_split"] = json.dumps(None if self._split is None else str(self._split))
        info = {name: json.dumps(value) for name, value in self._plain_info().items()}
        return _core.SavedDataset(self._table, num_shards, info, state)

    def save_to_disk(
        self,
        dataset_path: _paths.StrPath,
        max_shard_size: str | int | None = None,
        num_shards: int | None = None,
        num_proc: int | None = None,
        storage_options: dict[str, Any] | None = None,
    ) -> None:
        """Write a folder that `load_from_disk` of either library opens.

        A dataset that is already there, even this one, is replaced once all is written.

        Args:
            dataset_path: The folder.
            max_shard_size: About how large a file may be, in bytes or like "500MB", the default.
            num_shards: The number of files, in place of `max_shard_size`.
            num_proc: The least number of files. All cores are used in any case.
        """
        saved = self._to_saved(max_shard_size, num_shards, num_proc)
        _core.save_dataset(saved, _paths.local(dataset_path))

    def _with_cache_file(
        self,
        cache_file_name: _paths.StrPath | None,
        load_from_cache_file: bool | None,
        make: Callable[[], _core.Table],
        of_indices: bool = False,
    ) -> _core.Table:
        """The rows in the Arrow file that the user named, which `make` gives if it must."""
        if cache_file_name is None:
            return make()
        path = _paths.local(cache_file_name)
        cache_dir = self._table.cache_dir or ""
        destination = fingerprint.destination(cache_dir, False, load_from_cache_file)
        if destination.mode == _core.Mode.reuse and os.path.exists(path):
            table = _core.open_arrow_file(path, False, cache_dir, "")
            # Here `datasets` may have left row numbers, which mean nothing without its own table.
            if (table.column_names == ["indices"]) == of_indices:
                return table
        _core.write_arrow_file(make(), path)
        return _core.open_arrow_file(path, False, cache_dir, "")

    def to_json(
        self,
        path_or_buf: Any,
        batch_size: int | None = None,
        num_proc: int | None = None,
        storage_options: dict[str, Any] | None = None,
        **to_json_kwargs: Any,
    ) -> int:
        """Write JSON Lines, or with `lines=False` an array, to a path or a binary file.

        `force_ascii`, `indent` and `compression` are native; any other option of
        `pandas.DataFrame.to_json` hands the work to pandas. Returns the size before compression.
        """
        return _export.to_json(self, path_or_buf, **to_json_kwargs)

    def to_csv(
        self,
        path_or_buf: Any,
        batch_size: int | None = None,
        num_proc: int | None = None,
        storage_options: dict[str, Any] | None = None,
        **to_csv_kwargs: Any,
    ) -> int:
        """Write CSV to a path or a binary file.

        `sep`, `header`, `columns`, `na_rep`, `quotechar`, `lineterminator` and `compression` are
        native; any other option of `pandas.DataFrame.to_csv` hands the work to pandas. Returns
        the size before compression.
        """
        return _export.to_csv(self, path_or_buf, **to_csv_kwargs)

    def to_parquet(
        self,
        path_or_buf: Any,
        batch_size: int | None = None,
        storage_options: dict[str, Any] | None = None,
        **parquet_writer_kwargs: Any,
    ) -> int:
        """Write Parquet, with the features, to a path or a binary file.

        `batch_size` is the number of rows in a row group. `compression` and `compression_level`
        are native; any other option of `pyarrow.parquet.ParquetWriter` hands the work to pyarrow.
        Returns the size of the file.
        """
        return _export.to_parquet(self, path_or_buf, batch_size, **parquet_writer_kwargs)

    def to_sql(
        self,
        name: str,
        con: Any,
        batch_size: int | None = None,
        num_proc: int | None = None,
        **sql_writer_kwargs: Any,
    ) -> int:
        """Write a table to a database with `pandas.DataFrame.to_sql`. Returns the row count."""
        options = {"index": False, **sql_writer_kwargs}
        for frame in _export.frames(self, batch_size or 1000):
            frame.to_sql(name, con, **options)
            options["if_exists"] = "append"
        return len(self)

    def push_to_hub(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("the Hub is not supported; use to_huggingface().push_to_hub()")

    def to_huggingface(self) -> Any:
        """A `datasets.Dataset` with the same features, format, info and split, and no copy."""
        import datasets
        import pyarrow

        rows, indices = _core.share_table(self._table)
        dataset = datasets.Dataset(
            pyarrow.table(rows),
            info=datasets.DatasetInfo.from_dict(self._plain_info()),
            split=None if self._split is None else datasets.Split(str(self._split)),
            indices_table=None if indices is None else pyarrow.table(indices),
            fingerprint=self._fingerprint,
        )
        dataset.set_format(
            self._format_type, self._format_columns, self._output_all_columns, **self._format_kwargs
        )
        return dataset
