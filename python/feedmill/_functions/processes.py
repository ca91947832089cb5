"""The back end for `num_proc`: one forked process for each shard, so no function is pickled."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Result = TypeVar("Result")
Advance = Callable[[int], None]

_SECONDS_TO_STOP = 0.8


class WorkerTracebackError(Exception):
    """The cause of an error from a worker, with its traceback there."""


def run_forked(
    count: int, work: Callable[[int, Advance], Result], advance: Advance
) -> list[Result]:
    """The results of `work(rank, advance)` for each rank. The first failure stops the others."""
    context = multiprocessing.get_context("fork")
    ranks: dict[Any, int] = {}
    workers = []
    results: dict[int, Result] = {}
    try:
        for rank in range(count):
            receiver, sender = context.Pipe(duplex=False)
            ranks[receiver] = rank
            worker = context.Process(target=_serve, args=(work, rank, sender, list(ranks)))
            worker.start()
            workers.append(worker)
            sender.close()
        while len(results) < count:
            pipes: list[Any] = wait([pipe for pipe, rank in ranks.items() if rank not in results])
            for ready in pipes:
                rank = ranks[ready]
                try:
                    kind, content = ready.recv()
                except EOFError:
                    workers[rank].join()
                    raise RuntimeError(
                        f"worker {rank} died with exit code {workers[rank].exitcode}; to see why, "
                        "run without num_proc"
                    ) from None
                if kind == "advance":
                    advance(content)
                elif kind == "result":
                    results[rank] = content
                else:
                    raise content[0] from WorkerTracebackError(content[1])
    finally:
        for pipe in ranks:
            pipe.close()
        for rank, worker in enumerate(workers):
            if rank not in results:
                worker.terminate()
        for rank, worker in enumerate(workers):
            worker.join(None if rank in results else _SECONDS_TO_STOP)
            worker.kill()
            worker.join()
    return [results[rank] for rank in range(count)]


def _serve(
    work: Callable[[int, Advance], Any], rank: int, pipe: Connection, inherited: list[Connection]
) -> None:
    for other in inherited:  # So that sending fails, and ends the work, once the parent has gone.
        other.close()
    # The parent alone hears Ctrl-C. Told to stop, a worker first stores what it has finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # These libraries' threads did not survive the fork, and they would wait for them.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            result = work(rank, lambda rows: pipe.send(("advance", rows)))
        except Exception as error:
            pipe.send(("error", (_portable(error), f"\n\n{traceback.format_exc()}")))
        else:
            pipe.send(("result", result))


def _portable(error: Exception) -> Exception:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError("".join(traceback.format_exception_only(error)).strip())
    return error
