"""Lower all of a project's SQL: from the cache where it can, and otherwise on every core."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

import msgspec

from datalineage.engine.limits import LOWERING_FRAMES, frames
from datalineage.engine.mentions import unread
from datalineage.engine.plan import Script
from datalineage.engine.request import SqlRequest
from datalineage.store.cache import PlanCache

# Below this many characters, starting workers costs more than it saves.
_WORTH_WORKERS = 250_000
# A text this long could nest deeply enough to overflow the parser's stack, which only a worker may do.
_WORTH_ISOLATING = 60_000
_BATCH = 40_000
_MOST_WORKERS = 8

_DECODER = msgspec.msgpack.Decoder(Script)
_Batch = list[SqlRequest]


def lower_all(requests: Sequence[SqlRequest], cache: PlanCache, advance: Callable[[int, int], None]) -> list[Script]:
    keys = {request: cache.key(request) for request in requests}
    plans = {request: plan for request, key in keys.items() if (plan := cache.get(key)) is not None}
    missing = [request for request in keys if request not in plans]
    for done, (request, plan) in enumerate(_lowered(missing) if missing else (), 1):
        plans[request] = plan
        cache.put(keys[request], plan)
        advance(done, len(missing))
    with frames(LOWERING_FRAMES):
        return [_decoded(request, plans[request]) for request in requests]


def _decoded(request: SqlRequest, plan: bytes) -> Script:
    try:
        return _DECODER.decode(plan)
    except RecursionError:
        return _DECODER.decode(_refused(request, "it is nested too deeply"))


def _lowered(requests: _Batch) -> Iterator[tuple[SqlRequest, bytes]]:
    from datalineage.engine.sql.script import lower_sql

    # Imports the dialect once, before the workers would each do so.
    lower_sql(SqlRequest("select 1", requests[0].dialect))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Only a fork spares a library's user the `__main__` guard, and it is only safe with no other thread.
    can_fork = sys.platform != "win32" and threading.active_count() == 1
    sizes = [len(request.text) for request in requests]
    if can_fork and (sum(sizes) > _WORTH_WORKERS or max(sizes) > _WORTH_ISOLATING):
        yield from _in_workers(list(_batches(requests)), min(cores, _MOST_WORKERS))
    else:
        yield from ((request, _lower(request)) for request in requests)


def _batches(requests: _Batch) -> Iterator[_Batch]:
    batch, size = [], 0
    for request in sorted(requests, key=lambda request: -len(request.text)):
        batch.append(request)
        size += len(request.text)
        if size > _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _in_workers(batches: list[_Batch], workers: int) -> Iterator[tuple[SqlRequest, bytes]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    while batches:
        try:
            if current_process().daemon:
                raise OSError("a daemon cannot have children")
            pool = ProcessPoolExecutor(min(workers, len(batches)), get_context("fork"), _start_worker, (os.getpid(),))
            results = pool.map(_lower_batch, batches)
        except BrokenProcessPool:
            results = iter(())
        except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
            yield from ((request, _lower(request)) for batch in batches for request in batch)
            return
        done = 0
        try:
            for plans in results:
                yield from zip(batches[done], plans, strict=True)
                done += 1
        except BrokenProcessPool:
            pass
        finally:
            pool.shutdown(cancel_futures=True)
        batches = batches[done:]
        if batches and workers == 1 and len(batches[0]) == 1:  # Alone, it still killed its worker.
            request = batches.pop(0)[0]
            yield request, _refused(request, "the parser crashed on it")
        elif batches:
            batches, workers = [[request] for batch in batches for request in batch], 1


def _start_worker(parent: int) -> None:
    """The parent handles Ctrl-C, and a worker must not outlive a parent that was killed."""

    def check(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)


def _lower_batch(batch: _Batch) -> list[bytes]:
    return [_lower(request) for request in batch]


def _lower(request: SqlRequest) -> bytes:
    from datalineage.engine.sql.script import lower_sql

    try:
        with frames(LOWERING_FRAMES):
            return msgspec.msgpack.encode(lower_sql(request))
    except RecursionError:
        return _refused(request, "it is nested too deeply")
    except MemoryError:
        return _refused(request, "it needs more memory than there is")
    except Exception as error:  # A fault of ours must cost one file, not the scan.
        return _refused(request, f"reading it failed ({type(error).__name__}), which is a bug of ours")


def _refused(request: SqlRequest, reason: str) -> bytes:
    return msgspec.msgpack.encode(Script((unread(request.text, "limit", reason, "Split it into smaller steps."),)))
