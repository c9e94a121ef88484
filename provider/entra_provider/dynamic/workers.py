"""Lets more than four resources wait at once.

Pulumi's Python host serves every request from a pool of four threads, and has no setting for that. This is
the one place that reaches into private attributes; if they change, we are slower and no less correct.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

MOST_WORKERS = 1024
"""Threads start only as they are needed, so the engine's `--parallel` is the real limit."""


def widen_worker_pool() -> bool:
    """Must be called on one of the pool's own threads. Returns whether it worked."""
    worker: Any = threading.current_thread()
    try:
        pool: Any = worker._args[0]()
        if not isinstance(pool, ThreadPoolExecutor) or pool._max_workers < 1:
            return False
        pool._max_workers = MOST_WORKERS
        # The pool starts a thread only when it is given work, and requests may be queued already.
        for _ in range(pool._work_queue.qsize()):
            pool.submit(int)
    except (AttributeError, IndexError, TypeError):
        return False
    return True
