import functools
import itertools
import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self

from feedmill import _core
from feedmill import fingerprint as _fingerprint
from feedmill._dataset.saving import Saving
from feedmill._functions import rows
from feedmill._functions.calls import Calls
from feedmill._functions.run import FunctionRun, Units, count_processes, share_of
from feedmill.exceptions import DatasetGenerationError
from feedmill.features import Features
from feedmill.info import DatasetInfo
from feedmill.splits import NamedSplit, Split

_SUFFIX = "_{rank:05d}_of_{num_proc:05d}"
_TABLE_FORMATS = ("arrow", "pandas", "polars")


class _NothingReturnedError(Exception):
    """Ends a map that was run for its side effects, before any result is recorded."""


class UserFunctions(Saving):
    def map(
        self,
        function: Callable[..., Any] | None = None,
        with_indices: bool = False,
        with_rank: bool = False,
        input_columns: str | list[str] | None = None,
        batched: bool = False,
        batch_size: int | None = 1000,
        drop_last_batch: bool = False,
        remove_columns: str | list[str] | None = None,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
        cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        features: Features | None = None,
        disable_nullable: bool = False,
        fn_kwargs: dict[str, Any] | None = None,
        num_proc: int | None = None,
        suffix_template: str = _SUFFIX,
        new_fingerprint: str | None = None,
        desc: str | None = None,
        try_original_type: bool | None = True,
        on_mixed_types: Literal["use_json"] | None = "use_json",
        *,
        depends_on: Any = (),
    ) -> Self:
        """Lay what `function` returns for each row, or batch, over the dataset's columns.

        The result is cached until the function, its arguments, the rows or a file that it reads
        change. `depends_on` holds what else matters and cannot be seen: values, or paths.
        """
        _refuse_both(keep_in_memory, cache_file_name)
        removed = self._names(remove_columns) or []
        calls = self._calls(
            function or _unchanged,
            fn_kwargs,
            batched,
            batch_size,
            with_indices,
            with_rank,
            input_columns,
            num_proc,
        )
        calls.drop_last_batch = batched and drop_last_batch
        kept = [index for index, name in enumerate(self.column_names) if name not in removed]
        if len(self) == 0:
            return self._derive(self._table.select_columns(kept))
        declared = None if features is None else Features(features)._to_json()
        output = _core.MapOutput(
            removed_columns=removed,
            updates_input=self._format_type not in _TABLE_FORMATS,
            keeps_types=bool(try_original_type),
            uneven_dicts_as_json=on_mixed_types is not None,
            features=declared,
            to_dict=functools.partial(rows.to_dict, batched=batched),
        )

        def make() -> _core.Table:
            options: dict[str, object] = {
                "remove_columns": sorted(removed),
                "features": declared,
                "try_original_type": bool(try_original_type),
                "on_mixed_types": on_mixed_types,
                "new_fingerprint": new_fingerprint,
            }
            run = calls.start(
                "map", options, self._destination(keep_in_memory, load_from_cache_file), depends_on
            )
            units = run.find_result()
            if units is None:
                units = calls.run(
                    run, desc or "Map", lambda call, *rest: run.step.run_map(call, output, *rest)
                )
                if run.gave_nothing:
                    raise _NothingReturnedError
                units = run.step.publish_columns(units, output)
            table = run.step.to_columns(units, declared)
            return table.without_nulls() if disable_nullable else table

        try:
            mapped = self._derive(
                self._with_cache_file(cache_file_name, load_from_cache_file, make)
            )
        except _NothingReturnedError:
            table = self._table.select_columns(kept) if removed else self._table
            same: Any = self._derive(table.without_nulls() if disable_nullable else table)
            mapped = same if features is None else same.cast(features)
        if on_mixed_types is None and features is None:
            _refuse_new_json(self.features, mapped.features)
        return mapped

    def filter(
        self,
        function: Callable[..., Any] | None = None,
        with_indices: bool = False,
        with_rank: bool = False,
        input_columns: str | list[str] | None = None,
        batched: bool = False,
        batch_size: int | None = 1000,
        keep_in_memory: bool = False,
        load_from_cache_file: bool | None = None,
        cache_file_name: str | None = None,
        writer_batch_size: int | None = 1000,
        fn_kwargs: dict[str, Any] | None = None,
        num_proc: int | None = None,
        suffix_template: str = _SUFFIX,
        new_fingerprint: str | None = None,
        desc: str | None = None,
        *,
        depends_on: Any = (),
    ) -> Self:
        """A view of the rows for which `function` is true. Cached as `map` is."""
        _refuse_both(keep_in_memory, cache_file_name)
        if function is None or len(self) == 0:
            return self._derive(self._table)
        calls = self._calls(
            function,
            fn_kwargs,
            batched,
            batch_size,
            with_indices,
            with_rank,
            input_columns,
            num_proc,
        )
        calls.lazy = batched
        if not batched and input_columns is None and (keys := rows.subscripts_of(function)):
            calls.dict_columns = [at for at, name in enumerate(self.column_names) if name in keys]

        def make() -> _core.Table:
            destination = self._destination(keep_in_memory, load_from_cache_file)
            run = calls.start(
                "filter", {"new_fingerprint": new_fingerprint}, destination, depends_on
            )
            units = run.find_result()
            if units is None:
                units = run.step.publish_rows(calls.run(run, desc or "Filter", run.step.run_filter))
            return run.step.to_rows(units)

        return self._derive(self._with_cache_file(cache_file_name, load_from_cache_file, make))

    @classmethod
    def from_generator(
        cls,
        generator: Callable[..., Iterable[Any]],
        features: Features | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        keep_in_memory: bool = False,
        gen_kwargs: dict[str, Any] | None = None,
        num_proc: int | None = None,
        split: NamedSplit = Split.TRAIN,
        fingerprint: str | None = None,
        *,
        depends_on: Any = (),
        writer_batch_size: int | None = None,
        config_name: str | None = None,
        dataset_name: str | None = None,
        info: DatasetInfo | None = None,
    ) -> Self:
        """A dataset of the dicts that `generator(**gen_kwargs)` yields. Cached as `map` is.

        Lists in `gen_kwargs` are shards: the generator is called for each position in them.
        """
        if not callable(generator):
            raise TypeError(f"generator must be a function, not {type(generator).__name__}")
        shards = _split_into_shards(gen_kwargs or {})
        processes = count_processes(num_proc, len(shards))
        declared = None if features is None else Features(features)._to_json()
        output = _core.MapOutput(
            [], False, False, True, declared, functools.partial(rows.to_dict, batched=False)
        )
        run = FunctionRun(
            "from_generator",
            None,
            {"features": declared, "fingerprint": fingerprint},
            {"function": generator, "gen_kwargs": gen_kwargs},
            _fingerprint.destination(cache_dir, keep_in_memory),
            depends_on,
        )

        def run_shard(rank: int, hooks: _core.RunHooks) -> Units:
            own = share_of(len(shards), processes or 1, rank)
            generated = itertools.chain.from_iterable(generator(**shards[index]) for index in own)
            return run.step.run_generator(generated, output, hooks)

        units = run.find_result()
        if units is None:
            try:
                units = run.run_shards(
                    run_shard, processes if processes != 1 else None, "Generating", 0
                )
            except Exception as error:
                raise DatasetGenerationError(f"the generator failed: {error!r}") from error
            if not units:
                raise ValueError("the generator gave no rows")
            units = run.step.publish_columns(units, output)
        dataset = cls._of(run.step.to_columns(units, declared), info, split)
        dataset._info.config_name = config_name or dataset._info.config_name
        dataset._info.dataset_name = dataset_name or dataset._info.dataset_name
        return dataset

    def _names(self, columns: str | Iterable[str] | None) -> list[str] | None:
        if columns is None:
            return None
        names = [columns] if isinstance(columns, str) else list(columns)
        for name in names:
            self._table.column_index(name)
        return names

    def _calls(
        self,
        function: Callable[..., Any],
        fn_kwargs: dict[str, Any] | None,
        batched: bool,
        batch_size: int | None,
        with_indices: bool,
        with_rank: bool,
        input_columns: str | list[str] | None,
        num_proc: int | None,
    ) -> Calls:
        if batch_size is None or batch_size <= 0:
            batch_size = len(self)
        return Calls(
            self,
            function,
            fn_kwargs or {},
            int(batch_size) if batched else 0,
            bool(with_indices),
            bool(with_rank),
            self._names(input_columns),
            count_processes(num_proc, len(self)),
        )


def _unchanged(row: Any) -> Any:
    return row


def _refuse_both(keep_in_memory: bool, cache_file_name: str | None) -> None:
    if keep_in_memory and cache_file_name is not None:
        raise ValueError("give either keep_in_memory or cache_file_name, not both")


def _refuse_new_json(before: Features, after: Features) -> None:
    for name, feature in after.items():
        if "Json(" in repr(feature) and "Json(" not in repr(before.get(name)):
            raise ValueError(
                f"the column {name!r} has values of mixed types, and on_mixed_types is None"
            )


def _split_into_shards(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    lengths = {name: len(value) for name, value in arguments.items() if isinstance(value, list)}
    if len(set(lengths.values())) > 1:
        raise RuntimeError(
            f"the lists in gen_kwargs are shards and must be equally long, but are {lengths}; "
            "pass a tuple for any that is not to be split"
        )
    count = max(lengths.values(), default=0)
    if count <= 1:
        return [arguments]
    return [
        arguments | {name: [arguments[name][index]] for name in lengths} for index in range(count)
    ]
