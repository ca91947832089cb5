"""The splits of a dataset, under their names."""

import contextlib
import functools
import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from feedmill import _paths
from feedmill._dataset import Dataset, loading, saving
from feedmill.features import Features
from feedmill.splits import NamedSplit

__all__ = ["DatasetDict"]

# The arguments of a Dataset that a DatasetDict takes in the plural, with a value for each split.
_PER_SPLIT = {"cache_file_name", "indices_cache_file_name", "seed", "generator"}


def _gathered(name: str) -> Any:
    """A property that gives a dict of each split's own."""
    return property(
        lambda self: {split: getattr(dataset, name) for split, dataset in self._splits()},
        doc=f"The `{name}` of each split.",
    )


def _forwarded(name: str, collect: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """A method that calls each split's own. The results make a DatasetDict, or go to `collect`."""

    def method(self: "DatasetDict", /, *args: Any, **kwargs: Any) -> Any:
        return (collect or DatasetDict)(self._call(name, *args, **kwargs))

    method.__name__ = name
    method.__qualname__ = f"DatasetDict.{name}"
    method.__doc__ = f"Call `Dataset.{name}` on each split."
    return method


def _discard(results: dict[str, Any]) -> None:
    return None


def _call_with_split(function: Any, split: str, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, split, **kwargs)


async def _await_with_split(function: Any, split: str, /, *args: Any, **kwargs: Any) -> Any:
    return await function(*args, split, **kwargs)


def _reader(kind: str) -> Any:
    def read(
        path_or_paths: Mapping[str, Any],
        features: Features | None = None,
        cache_dir: _paths.StrPath | None = None,
        keep_in_memory: bool = False,
        **kwargs: Any,
    ) -> Any:
        from feedmill.load import load_dataset

        kwargs.update(features=features, cache_dir=cache_dir, keep_in_memory=keep_in_memory)
        return load_dataset(kind, data_files=path_or_paths, **kwargs)

    read.__name__ = f"from_{kind}"
    read.__doc__ = f'Read the files of each split, as `load_dataset("{kind}")` does.'
    return staticmethod(read)


class DatasetDict(dict[str | NamedSplit, Dataset]):
    """A dict of datasets, whose methods apply to each of them.

    The methods take the arguments of `Dataset`'s. Those that differ between splits are named in
    the plural and take a dict: `cache_file_names`, `indices_cache_file_names`, `seeds` and
    `generators`.
    """

    def _splits(self) -> list[tuple[Any, Dataset]]:
        for split, dataset in self.items():
            if not isinstance(dataset, Dataset):
                raise TypeError(f"the split {split!r} must be a Dataset, not {type(dataset)}")
        return list(self.items())

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
        for key in _PER_SPLIT.intersection(kwargs):
            raise TypeError(f"a DatasetDict takes {key}s, with a value for each split")
        # Arguments that come by position at or after a per-split one are passed on by name.
        parameters = list(inspect.signature(getattr(Dataset, name)).parameters)[1:]
        while _PER_SPLIT.intersection(parameters[: len(args)]) and len(args) <= len(parameters):
            key = parameters[len(args) - 1]
            kwargs[f"{key}s" if key in _PER_SPLIT else key] = args[-1]
            args = args[:-1]
        per_split = {one: kwargs.pop(f"{one}s") for one in _PER_SPLIT if f"{one}s" in kwargs}
        results = {}
        for split, dataset in self._splits():
            own = {one: values[split] for one, values in per_split.items() if values is not None}
            results[split] = getattr(dataset, name)(*args, **kwargs, **own)
        return results

    def __getitem__(self, split: str | NamedSplit) -> Dataset:
        if self and not isinstance(split, str | NamedSplit):
            raise KeyError(f"Invalid key: {split}. First choose one of the splits {list(self)}")
        return super().__getitem__(split)

    def __repr__(self) -> str:
        splits = "\n".join(f"{split}: {dataset}" for split, dataset in self.items())
        return f"DatasetDict({{\n{textwrap.indent(splits, '    ') or '    '}\n}})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Files are unmapped when the last dataset that uses them goes."""

    data = _gathered("data")
    cache_files = _gathered("cache_files")
    column_names = _gathered("column_names")
    num_columns = _gathered("num_columns")
    num_rows = _gathered("num_rows")
    shape = _gathered("shape")

    align_labels_with_mapping = _forwarded("align_labels_with_mapping")
    cast = _forwarded("cast")
    cast_column = _forwarded("cast_column")
    class_encode_column = _forwarded("class_encode_column")
    drop_duplicates = _forwarded("drop_duplicates")
    filter = _forwarded("filter")
    flatten = _forwarded("flatten")
    flatten_indices = _forwarded("flatten_indices")
    pack = _forwarded("pack")
    remove_columns = _forwarded("remove_columns")
    rename_column = _forwarded("rename_column")
    rename_columns = _forwarded("rename_columns")
    select_columns = _forwarded("select_columns")
    sort = _forwarded("sort")
    tokenize = _forwarded("tokenize")
    with_format = _forwarded("with_format")
    with_transform = _forwarded("with_transform")

    cleanup_cache_files = _forwarded("cleanup_cache_files", dict)
    unique = _forwarded("unique", dict)

    push_to_hub = _forwarded("push_to_hub", _discard)
    reset_format = _forwarded("reset_format", _discard)
    set_format = _forwarded("set_format", _discard)
    set_transform = _forwarded("set_transform", _discard)

    from_csv = _reader("csv")
    from_json = _reader("json")
    from_parquet = _reader("parquet")
    from_text = _reader("text")

    @contextlib.contextmanager
    def formatted_as(self, *args: Any, **kwargs: Any) -> Iterator[None]:
        """Give each split a format for the length of a `with` block."""
        with contextlib.ExitStack() as stack:
            for context in self._call("formatted_as", *args, **kwargs).values():
                stack.enter_context(context)
            yield

    def map(
        self,
        function: Callable[..., Any] | None = None,
        with_indices: bool = False,
        with_rank: bool = False,
        with_split: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> "DatasetDict":
        """Call `Dataset.map` on each split.

        `with_split` passes the split's name to the function, after any indices and rank.
        """
        mapped = DatasetDict()
        for split, dataset in self.items():
            own = function
            if with_split and function is not None:
                is_async = inspect.iscoroutinefunction(function)
                call = _await_with_split if is_async else _call_with_split
                own = functools.partial(call, function, str(split))
            single = DatasetDict({split: dataset})
            mapped.update(single._call("map", own, with_indices, with_rank, *args, **kwargs))
        return mapped

    def shuffle(
        self,
        seeds: int | Mapping[str, int | None] | None = None,
        seed: int | None = None,
        generators: Mapping[str, Any] | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> "DatasetDict":
        """Call `Dataset.shuffle` on each split, with one seed for all or a dict of them."""
        if seed is not None and seeds is not None:
            raise ValueError("give either seed or seeds, not both")
        chosen = seeds if seed is None else seed
        each = chosen if isinstance(chosen, Mapping) else dict.fromkeys(self, chosen)
        return DatasetDict(self._call("shuffle", each, generators, *args, **kwargs))

    def save_to_disk(
        self,
        dataset_dict_path: _paths.StrPath,
        max_shard_size: str | int | None = None,
        num_shards: Mapping[str, int] | None = None,
        num_proc: int | None = None,
        storage_options: dict[str, Any] | None = None,
    ) -> None:
        """Save each split in a folder of its own, replacing all of them at once."""
        if not isinstance(num_shards, Mapping | None):
            raise ValueError("num_shards must be a dict with a number for each split")
        splits = {str(split): dataset for split, dataset in self._splits()}
        saving.save_splits(splits, dataset_dict_path, max_shard_size, num_shards or {}, num_proc)

    @staticmethod
    def load_from_disk(
        dataset_dict_path: _paths.StrPath,
        keep_in_memory: bool | None = None,
        storage_options: dict[str, Any] | None = None,
    ) -> "DatasetDict":
        """Open what `DatasetDict.save_to_disk` of either library wrote."""
        saved = loading.open_splits(dataset_dict_path, keep_in_memory)
        return DatasetDict({split: Dataset._of_saved(part) for split, part in saved})

    def to_huggingface(self) -> Any:
        """The same splits as a `datasets.DatasetDict`, with no copy of the rows."""
        import datasets

        return datasets.DatasetDict(self._call("to_huggingface"))

    @staticmethod
    def from_huggingface(dataset_dict: Mapping[str, Any]) -> "DatasetDict":
        """The splits of a `datasets.DatasetDict`, with no copy of the rows."""
        return DatasetDict(
            {str(split): Dataset.from_huggingface(part) for split, part in dataset_dict.items()}
        )
