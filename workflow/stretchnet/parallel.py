"""Independent pieces of one job on several threads, with the results that one thread gives."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from threadpoolctl import threadpool_limits

Piece = TypeVar("Piece")
Found = TypeVar("Found")
THREADS = ContextVar("threads", default=1)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Allow `each` that many. BLAS keeps to one, since its rounding can depend on their number."""
    token = THREADS.set(count)
    try:
        with threadpool_limits(1):
            yield
    finally:
        THREADS.reset(token)


def each(work: Callable[[Piece], Found], pieces: Iterable[Piece]) -> Iterator[Found]:
    """As `map`. A call from inside `work` stays on its thread.

    A generator's pieces may be large, so it is never more than one ahead of the threads.
    """
    threads = THREADS.get()
    if threads == 1:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(threads) as pool:
        if isinstance(pieces, Sized):
            yield from pool.map(work, pieces)
            return
        running: deque[Future[Found]] = deque()
        for piece in pieces:
            if len(running) == threads:
                yield running.popleft().result()
            running.append(pool.submit(work, piece))
        yield from (future.result() for future in running)
