import functools
import os
import time
import types
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from feedmill import _core, _progress

Units = list[_core.Unit]
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class FunctionRun:
    """One cached run of a user's function over some shards of its input."""

    def __init__(
        self,
        operation: str,
        table: _core.Table | None,
        options: Mapping[str, object],
        values: Mapping[str, object],
        destination: _core.Destination,
        depends_on: Paths,
    ) -> None:
        """`options` count by their repr, and `values`, such as the function, by their identity."""
        self._recorder: Any = None
        self._cache_dir = destination.cache_dir
        self._checked: dict[str, bool] = {"": True}
        parts: list[tuple[str, str]] = []
        if destination.mode in (_core.Mode.reuse, _core.Mode.refresh):
            from feedmill import _identity

            identity = _identity.identify(**values)
            if identity.unhashable is None:
                paths = (
                    [depends_on] if isinstance(depends_on, str | os.PathLike) else list(depends_on)
                )
                options = {**options, "depends_on": [os.path.abspath(path) for path in paths]}
                self._recorder = _identity.Recorder(identity, paths, self._cache_dir)
                parts = identity.parts
            else:
                message = f"{operation} runs without the cache: cannot hash {identity.unhashable}"
                warnings.warn(message, stacklevel=4)
                destination = _core.Destination(_core.Mode.temporary, self._cache_dir)
        shown = [(name, repr(value)) for name, value in options.items()]
        self._make_step = functools.partial(_core.FunctionStep, table, operation, shown, parts)
        self.step = self._make_step(destination)

    def find_result(self) -> Units | None:
        units = self.step.find_result()
        if units is None or all(self._are_unchanged(self.step.files_of(unit)) for unit in units):
            return units
        self.step = self._make_step(_core.Destination(_core.Mode.refresh, self._cache_dir))
        return None

    def run_shards(
        self,
        work: Callable[[int, _core.RunHooks], Units],
        processes: int | None,
        stage: str,
        rows: int,
    ) -> Units:
        """Calls `work(rank, hooks)` in each of the processes, or here with rank 0."""

        def run_shard(rank: int, advance: Callable[[int], None]) -> Units:
            if self._recorder is None:
                return work(rank, _core.RunHooks(advance, str, self._are_unchanged))
            with self._recorder:
                return work(
                    rank, _core.RunHooks(advance, self._recorder.snapshot, self._are_unchanged)
                )

        start = time.monotonic()
        progress: Any = types.SimpleNamespace(
            stage=stage, unit="rows", done=0, total=rows, finished=False
        )

        def advance(count: int) -> None:
            progress.done += count
            progress.seconds = time.monotonic() - start
            _progress.show(progress)

        try:
            if processes is None:
                return run_shard(0, advance)
            from feedmill._functions.processes import run_forked

            return [unit for shard in run_forked(processes, run_shard, advance) for unit in shard]
        finally:
            progress.finished = True
            advance(0)

    def _are_unchanged(self, files: str) -> bool:
        if files not in self._checked:
            from feedmill import _identity

            self._checked[files] = _identity.check(files, self._cache_dir) is None
        return self._checked[files]


def count_processes(num_proc: int | None, shards: int) -> int | None:
    if num_proc is not None and num_proc < 0:
        raise ValueError(f"num_proc must be at least 0 or None, not {num_proc}")
    return min(num_proc, shards) if num_proc else None


def share_of(count: int, shards: int, rank: int) -> range:
    """The rank's part of `count` items, where the first ranks take what is left over."""
    size, left_over = divmod(count, shards)
    return range(rank * size + min(rank, left_over), (rank + 1) * size + min(rank + 1, left_over))
