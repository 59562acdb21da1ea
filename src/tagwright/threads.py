"""Sharing work that releases the GIL among the processor's cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`job` on each item, in order, on as many threads as Polars uses (see POLARS_MAX_THREADS)."""
    if len(items) < 2:
        return [job(item) for item in items]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(job, items))
