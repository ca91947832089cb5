import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class Awaiter:
    """Runs groups of coroutines side by side, all on one loop of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()

    def __call__(self, coroutines: list[Coroutine[Any, Any, Any]]) -> list[asyncio.Task[Any]]:
        """The finished tasks. Those after the first that failed are cancelled."""
        tasks = [self._loop.create_task(coroutine) for coroutine in coroutines]
        try:
            self._run(self._in_order(tasks))
        finally:
            for task in tasks:
                self._loop.call_soon_threadsafe(task.cancel)
            self._run(self._to_their_ends(tasks))
        return tasks

    def close(self) -> None:
        self._loop.close()

    @staticmethod
    async def _in_order(tasks: list[asyncio.Task[Any]]) -> None:
        for task in tasks:
            await asyncio.wait([task])
            if task.cancelled() or task.exception() is not None:
                return

    @staticmethod
    async def _to_their_ends(tasks: list[asyncio.Task[Any]]) -> None:
        await asyncio.gather(*tasks, return_exceptions=True)

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        if asyncio._get_running_loop() is None:
            self._loop.run_until_complete(work)
        else:  # As in a notebook. A thread runs only one loop at a time.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(self._loop.run_until_complete, work).result()
