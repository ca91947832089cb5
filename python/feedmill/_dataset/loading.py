import json
import warnings
from typing import Any, Self

from feedmill import _core, _paths
from feedmill._dataset.base import DatasetBase
from feedmill.features import Features
from feedmill.info import DatasetInfo, _plain
from feedmill.splits import NamedSplit, _named


def _read(kind: str, paths: Any, split: Any, **options: Any) -> Any:
    from feedmill.load import load_dataset

    if not isinstance(paths, dict):
        split = split or "train"
        paths = {str(split).partition("[")[0]: paths}
    return load_dataset(kind, data_files=paths, split=split, **options)


def open_splits(
    path: _paths.StrPath, keep_in_memory: bool | None
) -> list[tuple[str, _core.SavedDataset]]:
    return _core.open_saved_splits(_paths.reading(_paths.local(path)), bool(keep_in_memory))


class Loading(DatasetBase):
    @staticmethod
    def from_csv(
        path_or_paths: Any,
        split: NamedSplit | str | None = None,
        features: Features | None = None,
        cache_dir: _paths.StrPath | None = None,
        keep_in_memory: bool = False,
        num_proc: int | None = None,
        **kwargs: Any,
    ) -> Any:
        """Read CSV files, as `load_dataset("csv")` does."""
        kwargs.update(features=features, cache_dir=cache_dir, keep_in_memory=keep_in_memory)
        return _read("csv", path_or_paths, split, **kwargs)

    @staticmethod
    def from_json(
        path_or_paths: Any,
        split: NamedSplit | str | None = None,
        features: Features | None = None,
        cache_dir: _paths.StrPath | None = None,
        keep_in_memory: bool = False,
        field: str | None = None,
        num_proc: int | None = None,
        **kwargs: Any,
    ) -> Any:
        """Read JSON or JSON Lines files, as `load_dataset("json")` does."""
        kwargs.update(features=features, cache_dir=cache_dir, keep_in_memory=keep_in_memory)
        return _read("json", path_or_paths, split, field=field, **kwargs)

    @staticmethod
    def from_parquet(
        path_or_paths: Any,
        split: NamedSplit | str | None = None,
        features: Features | None = None,
        cache_dir: _paths.StrPath | None = None,
        keep_in_memory: bool = False,
        columns: list[str] | None = None,
        num_proc: int | None = None,
        filters: Any = None,
        fragment_scan_options: Any = None,
        on_bad_files: str = "error",
        **kwargs: Any,
    ) -> Any:
        """Read Parquet files, as `load_dataset("parquet")` does."""
        kwargs.update(features=features, cache_dir=cache_dir, keep_in_memory=keep_in_memory)
        scanning = {"filters": filters, "fragment_scan_options": fragment_scan_options}
        kwargs.update({name: value for name, value in scanning.items() if value is not None})
        if on_bad_files != "error":
            kwargs.update(on_bad_files=on_bad_files)
        return _read("parquet", path_or_paths, split, columns=columns, **kwargs)

    @staticmethod
    def from_text(
        path_or_paths: Any,
        split: NamedSplit | str | None = None,
        features: Features | None = None,
        cache_dir: _paths.StrPath | None = None,
        keep_in_memory: bool = False,
        num_proc: int | None = None,
        keep_linebreaks: bool = False,
        sample_by: str = "line",
        **kwargs: Any,
    ) -> Any:
        """Read text files, as `load_dataset("text")` does."""
        kwargs.update(features=features, cache_dir=cache_dir, keep_in_memory=keep_in_memory)
        kwargs.update(keep_linebreaks=keep_linebreaks, sample_by=sample_by)
        return _read("text", path_or_paths, split, **kwargs)

    @classmethod
    def from_file(
        cls,
        filename: _paths.StrPath,
        info: DatasetInfo | None = None,
        split: NamedSplit | None = None,
        indices_filename: _paths.StrPath | None = None,
        in_memory: bool = False,
    ) -> Self:
        """Map an Arrow IPC file where it is. `indices_filename` holds a choice of its rows."""
        features = info.features._to_json() if info and info.features else ""
        table = _core.open_arrow_file(
            _paths.reading(_paths.local(filename)), in_memory, "", features
        )
        if indices_filename is not None:
            indices = _core.open_arrow_file(
                _paths.reading(_paths.local(indices_filename)), True, "", ""
            )
            table = _core.apply_indices(table, indices)
        return cls._of(table, info, split)

    @classmethod
    def load_from_disk(
        cls,
        dataset_path: _paths.StrPath,
        keep_in_memory: bool | None = None,
        storage_options: dict[str, Any] | None = None,
    ) -> Self:
        """Open what `Dataset.save_to_disk` of either library wrote."""
        path = _paths.reading(_paths.local(dataset_path))
        return cls._of_saved(_core.open_saved_dataset(path, bool(keep_in_memory)))

    @classmethod
    def _of_saved(cls, saved: _core.SavedDataset) -> Self:
        info = {name: json.loads(text) for name, text in saved.info.items()}
        state = {name: json.loads(text) for name, text in saved.state.items()}
        return cls._restore(saved.table, info, state)

    @classmethod
    def _restore(cls, table: _core.Table, info: dict[str, Any], state: dict[str, Any]) -> Self:
        """From plain values of the info, and the attributes that state.json names."""
        split = state.get("_split")
        dataset: Any = cls._of(
            table, DatasetInfo.from_dict(info), None if split is None else _named(split)
        )
        try:
            dataset.set_format(
                state.get("_format_type"),
                state.get("_format_columns"),
                state.get("_output_all_columns", False),
                **state.get("_format_kwargs", {}),
            )
        except NotImplementedError as error:
            warnings.warn(f"the dataset's format is dropped: {error}", stacklevel=4)
        restored: Self = dataset
        return restored

    @classmethod
    def from_huggingface(cls, dataset: Any) -> Self:
        """The rows, features, format, info and split of a `datasets.Dataset`, with no copy."""
        if not hasattr(dataset, "_indices"):
            raise TypeError(f"expected a datasets.Dataset, not {type(dataset)}")
        features = json.dumps(dataset.features.to_dict())
        table = _core.share_batches(dataset.data.table, features, bool(dataset.cache_files))
        if dataset._indices is not None:
            indices = _core.share_batches(dataset._indices.table, "", False)
            table = _core.apply_indices(table, indices)
        info = {
            name: _plain(value) for name, value in vars(dataset.info).items() if name != "features"
        }
        return cls._restore(table, info, vars(dataset))

    @classmethod
    def from_sql(
        cls,
        sql: Any,
        con: Any,
        features: Features | None = None,
        cache_dir: _paths.StrPath | None = None,
        keep_in_memory: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Read a table or a query's result into memory. `kwargs` go to `pandas.read_sql`.

        The query always runs, since nothing tells whether the database has changed.
        """
        import pandas

        kwargs.pop("chunksize", None)
        frame = pandas.read_sql(sql, con, **{"dtype_backend": "numpy_nullable", **kwargs})
        builder: Any = cls
        return builder.from_pandas(frame, features=features, split=_named("train"))
