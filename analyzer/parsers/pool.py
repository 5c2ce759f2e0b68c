"""Runs work on threads and hands the results over in order, with few enough in flight for flat memory."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

Result = TypeVar("Result")


class OrderedPool:
    def __init__(self) -> None:
        # One thread inflates about as fast as three decode.
        self._workers = max(2, min(os.cpu_count() or 2, 4))
        self._threads = ThreadPoolExecutor(self._workers)
        self._pending: deque[tuple[Future[Any], Callable[[Any], None]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self.drain()
        finally:
            self._threads.shutdown(cancel_futures=True)

    def start(self, work: Callable[[], Result]) -> Future[Result]:
        return self._threads.submit(work)

    def submit(self, work: Callable[[], Result], then: Callable[[Result], None]) -> None:
        """`work` runs on any thread; `then` runs on this one, in the order of submission."""
        self._pending.append((self.start(work), then))
        self.drain(leave=self._workers + 1)

    def drain(self, leave: int = 0) -> None:
        while len(self._pending) > leave:
            future, then = self._pending.popleft()
            then(future.result())
