"""Join the items of many requests into one call of a model, without letting one request hold up the rest."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SLICES_A_BATCH = 4


class _Slice(NamedTuple, Generic[Item, Result]):
    items: Sequence[Item]
    results: asyncio.Future[list[Result]]


class Batcher(Generic[Item, Result]):
    """A batch is whatever arrived during the last one, so a lone request never waits for company.

    A request queues one slice of its items at a time, so a long one takes turns with those that come after it.
    """

    def __init__(self, function: Callable[[Sequence[Item]], list[Result]], size: int, executor: Executor) -> None:
        self._function, self._size, self._executor = function, size, executor
        self._queue: deque[_Slice[Item, Result]] = deque()
        self._runner: asyncio.Task[None] | None = None

    async def run(self, items: Sequence[Item]) -> list[Result]:
        results: list[Result] = []
        step = max(self._size // _SLICES_A_BATCH, 1)
        for start in range(0, len(items), step):
            future: asyncio.Future[list[Result]] = asyncio.get_running_loop().create_future()
            self._queue.append(_Slice(items[start : start + step], future))
            if not self._runner or self._runner.done():
                self._runner = asyncio.create_task(self._drain())
            results += await future
        return results

    async def _drain(self) -> None:
        while self._queue:
            batch, room = [], self._size
            while self._queue and len(self._queue[0].items) <= room:
                batch.append(self._queue.popleft())
                room -= len(batch[-1].items)
            await self._answer(batch)

    async def _answer(self, batch: list[_Slice[Item, Result]]) -> None:
        items = [item for piece in batch for item in piece.items]
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._executor, self._function, items)
        except Exception as error:
            if len(batch) > 1:  # Alone, only the request that is at fault fails.
                for piece in batch:
                    await self._answer([piece])
            elif not batch[0].results.cancelled():
                batch[0].results.set_exception(error)
            return
        for piece in batch:
            own, results = results[: len(piece.items)], results[len(piece.items) :]
            if not piece.results.cancelled():
                piece.results.set_result(own)
