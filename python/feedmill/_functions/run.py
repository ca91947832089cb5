import os
import time
import types
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from feedmill import _core, _progress

Units = list[_core.Unit]


class FunctionRun:
    """One cached run of a user's function over some shards of its input."""

    def __init__(
        self,
        operation: str,
        table: _core.Table | None,
        options: Mapping[str, object],
        values: Mapping[str, object],
        destination: _core.Destination,
        depends_on: Any,
    ) -> None:
        """`options` count by their repr, and `values`, such as the function, by their identity."""
        self.gave_nothing = False
        """Whether a map's function has returned None for every row."""
        self._recorder: Any = None
        self._cache_dir = destination.cache_dir
        parts: list[tuple[str, str]] = []
        if destination.mode in (_core.Mode.reuse, _core.Mode.refresh):
            from feedmill import _identity

            if isinstance(depends_on, Iterator):
                depends_on = list(depends_on)
            self._watch = _identity.StateWatch(**values, depends_on=depends_on)
            identity = self._watch.identity
            if identity.unhashable is None:
                self._recorder = _identity.Recorder(identity, depends_on, self._cache_dir)
                parts = identity.parts
            else:
                message = f"{operation} runs without the cache: cannot hash {identity.unhashable}"
                warnings.warn(message, stacklevel=4)
                destination = _core.Destination(_core.Mode.temporary, self._cache_dir)
        shown = [(name, repr(value)) for name, value in options.items()]
        function = values["function"]
        is_named = isinstance(function, types.FunctionType | types.MethodType)
        name = getattr(function, "__name__", "") if is_named else type(function).__name__
        self.step = _core.FunctionStep(table, operation, shown, parts, destination, name)

    def find_result(self) -> Units | None:
        return self.step.find_result(self._are_unchanged)

    def run_shards(
        self,
        work: Callable[[int, _core.RunHooks], Units],
        processes: int | None,
        stage: str,
        rows: int,
    ) -> Units:
        """Calls `work(rank, hooks)` in each of the processes, or here with rank 0."""

        recorder = self._recorder

        def run_shard(rank: int, advance: Callable[[int], None]) -> tuple[Units, Any, bool]:
            gave_nothing = False

            def note_nothing() -> None:
                nonlocal gave_nothing
                gave_nothing = True

            if recorder is None:
                hooks = _core.RunHooks(advance, str, bool, lambda _: False, note_nothing)
                return work(rank, hooks), None, gave_nothing
            hooks = _core.RunHooks(
                advance,
                recorder.take_news,
                recorder.resume_with,
                self._watch.is_as_at_start,
                note_nothing,
            )
            with recorder:
                units = work(rank, hooks)
            return units, recorder.findings(), gave_nothing

        start = time.monotonic()
        progress: Any = types.SimpleNamespace(
            stage=stage, unit="rows", done=0, total=rows, finished=False
        )

        def advance(count: int) -> None:
            progress.done += count
            progress.seconds = time.monotonic() - start
            _progress.show(progress)

        if recorder is not None:
            recorder.start()
        try:
            if processes is None:
                shards = [run_shard(0, advance)]
            else:
                from feedmill._functions.processes import run_forked

                shards = run_forked(processes, run_shard, advance)
        finally:
            progress.finished = True
            advance(0)
        self.gave_nothing = all(gave_nothing for _, _, gave_nothing in shards)
        if recorder is not None:
            for _, findings, _ in shards:
                recorder.merge(*findings)
            self.step.observe(
                [(os.fsencode(path), state) for path, state in recorder.snapshot().items()]
            )
        return [unit for units, _, _ in shards for unit in units]

    def _are_unchanged(self, files: list[tuple[bytes, str]]) -> bool:
        from feedmill import _identity

        snapshot = {os.fsdecode(path): state for path, state in files}
        return _identity.check(snapshot, self._cache_dir) is None


def count_processes(num_proc: int | None, shards: int) -> int | None:
    if num_proc is not None and num_proc < 0:
        raise ValueError(f"num_proc must be at least 0 or None, not {num_proc}")
    return min(num_proc, shards) if num_proc else None


def share_of(count: int, shards: int, rank: int) -> range:
    """The rank's part of `count` items, where the first ranks take what is left over."""
    size, left_over = divmod(count, shards)
    return range(rank * size + min(rank, left_over), (rank + 1) * size + min(rank + 1, left_over))
