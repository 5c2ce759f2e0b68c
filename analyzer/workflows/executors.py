"""Runs jobs on local processes or on a Dask cluster. Each yields a job with its result or its exception."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from analyzer.model.errors import LeasehoundError

Job = TypeVar("Job")


def on_processes(work: Callable[[Job], object], jobs: Sequence[Job], workers: int) -> Iterator[tuple[Job, object]]:
    """Each worker has a pool to itself, so that one that is killed takes only its own job along."""
    waiting, idle = deque(jobs), [_pool() for _ in range(min(workers, len(jobs)))]
    running: dict[Future[object], tuple[Job, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                job, pool = waiting.popleft(), idle.pop()
                running[pool.submit(work, job)] = job, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                if future.exception():
                    pool.shutdown()
                idle.append(_pool() if future.exception() else pool)
                yield job, future.exception() or future.result()
    finally:
        for child in multiprocessing.active_children() if running else ():
            child.terminate()
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown(cancel_futures=True)


def _pool() -> ProcessPoolExecutor:
    # A fork after a polars query hangs. Ctrl-C is for the parent to handle.
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))


def on_dask(work: Callable[[Job], object], jobs: Sequence[Job], address: str) -> Iterator[tuple[Job, object]]:
    """The scheduler gives a dead worker's jobs to another."""
    if not find_spec("distributed"):
        raise LeasehoundError("--scheduler needs the `dask` extra: pip install '.[dask]' in a checkout")
    distributed: Any = import_module("distributed")
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LeasehoundError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client:
        futures = {client.submit(work, job, pure=False): job for job in jobs}
        for future in distributed.as_completed(list(futures), loop=client.loop):
            try:
                result = future.result()
            except Exception as error:  # whatever the worker raised, or its death, fails this job alone
                result = error
            yield futures.pop(future), result
            future.release()
