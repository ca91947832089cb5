import contextlib
import copy
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

from feedmill import _core
from feedmill._functions.rows import LazyRow
from feedmill._functions.run import FunctionRun, Units, share_of


@dataclasses.dataclass
class Calls:
    """How `map` or `filter` calls a function on a dataset."""

    dataset: Any
    function: Callable[..., Any]
    fn_kwargs: dict[str, Any]
    batch_size: int
    """0 to call it for each row."""
    with_indices: bool
    with_rank: bool
    input_columns: list[str] | None
    processes: int | None
    drop_last_batch: bool = False
    lazy: bool = True
    dict_columns: list[int] | None = None
    """If not lazy: the columns that a row needs, or None for all."""

    def start(
        self,
        operation: str,
        options: dict[str, object],
        destination: _core.Destination,
        depends_on: Any,
    ) -> FunctionRun:
        # The shards show only in where batches end, and in the rank.
        shards_matter = self.batch_size > 0 or self.with_rank
        options = options | {
            "batch_size": self.batch_size,
            "with_indices": self.with_indices,
            "with_rank": self.with_rank,
            "input_columns": self.input_columns,
            "drop_last_batch": self.drop_last_batch,
            "num_proc": (self.processes or 1) if shards_matter else None,
            "format": self.dataset._format_type,
        }
        values = {
            "function": self.function,
            "fn_kwargs": self.fn_kwargs,
            "format_kwargs": self.dataset._format_kwargs,
        }
        return FunctionRun(operation, self.dataset._table, options, values, destination, depends_on)

    def run(
        self,
        run: FunctionRun,
        stage: str,
        work: Callable[[_core.FunctionCall, int, int, _core.RunHooks], Units],
    ) -> Units:
        shards = self.processes or 1

        def run_shard(rank: int, hooks: _core.RunHooks) -> Units:
            rows = share_of(len(self.dataset), shards, rank)
            dropped = len(rows) % self.batch_size if self.drop_last_batch else 0
            with self._native(rank if shards > 1 else None) as call:
                return work(call, rows.start, rows.stop - dropped, hooks)

        return run.run_shards(run_shard, self.processes, stage, len(self.dataset))

    @contextlib.contextmanager
    def _native(self, rank: int | None) -> Iterator[_core.FunctionCall]:
        import inspect

        table, names = self.dataset._table, self.input_columns
        with contextlib.ExitStack() as stack:
            awaiter = None
            if inspect.iscoroutinefunction(self.function):
                from feedmill._functions.coroutines import Awaiter

                awaiter = stack.enter_context(contextlib.closing(Awaiter()))
            yield _core.FunctionCall(
                function=functools.partial(self.function, **self.fn_kwargs)
                if self.fn_kwargs
                else self.function,
                batch_size=self.batch_size,
                with_indices=self.with_indices,
                more_arguments=(rank,) if self.with_rank else (),
                input_columns=None
                if names is None
                else [table.column_index(name) for name in names],
                dict_columns=self.dict_columns,
                lazy_type=LazyRow if self.lazy else None,
                read_formatted=None
                if self.dataset._format_type is None
                else self._formatted_reader(),
                await_all=awaiter,
            )

    def _formatted_reader(self) -> Callable[[int, int], list[Any]]:
        # The format's type applies to what a function is given, but not its choice of columns.
        source = copy.copy(self.dataset)
        kind, names = source._format_type, self.input_columns
        source.set_format(kind, names, **source._format_kwargs)

        def read(first: int, count: int) -> list[Any]:
            rows = source._read_batch(first, count) if self.batch_size else source._read_row(first)
            return [rows] if names is None else [rows[name] for name in names]

        return read
