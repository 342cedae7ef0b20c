"""Independent pieces of one job on several threads, with the results that one thread gives."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
    """As `map`. A call from inside `work` stays on its thread."""
    if THREADS.get() == 1:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(THREADS.get()) as pool:
        yield from pool.map(work, pieces)
