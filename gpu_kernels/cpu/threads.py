"""Running a kernel on all cores.

Kernels release the GIL and share a plain thread pool. Unlike Numba's `prange`, that compiles
quickly, may be entered from several threads, survives a fork and answers Ctrl-C.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

import numba

_TASK_WORK = 1 << 23  # elementary terms in a task: enough to hide the cost of handing it out


def spread(task: Callable[[int, int], object], count: int, work_each: int) -> None:
    """Call `task(start, stop)` on pieces of `range(count)`."""
    step = max(1, _TASK_WORK // max(1, work_each))
    if 0 < count <= step:
        task(0, count)
        return
    step = -(-count // -(-count // step)) if count else 1  # pieces of equal length
    pieces = range(0, count, step)
    starts = iter(pieces)

    def drain() -> None:
        for start in starts:
            task(start, min(count, start + step))

    helpers = [_pool().submit(drain) for _ in range(min(thread_count(), len(pieces)) - 1)]
    try:
        drain()
    finally:
        for _ in starts:  # after an interruption, leave nothing for the helpers to begin
            pass
        helpers = [helper for helper in helpers if not helper.cancel()]  # one may not be awake yet
        wait(helpers)
    for helper in helpers:
        helper.result()


def thread_count() -> int:
    """Not `numba.get_num_threads`, which starts a process and fixes how all others are started."""
    _read_settings()
    if (count := int(numba.config.NUMBA_NUM_THREADS)) < 1:
        raise ValueError(f"NUMBA_NUM_THREADS must be at least 1, not {count}")
    return count


@cache
def _read_settings() -> None:
    """Dask sets a worker's variables only after its imports."""
    numba.config.reload_config()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "mastaba")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
