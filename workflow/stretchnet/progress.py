"""Progress of long loops: log lines, which several jobs can share a terminal with, or bars."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 30
# A command, which has the terminal to itself, sets whether it wants bars or nothing.
BARS: ContextVar[bool | None] = ContextVar("bars", default=None)
log = logging.getLogger(__name__)


@contextmanager
def silently() -> Iterator[None]:
    """Show no bars for the inner loops."""
    token = BARS.set(False)
    try:
        yield
    finally:
        BARS.reset(token)


class _LogLines:
    def write(self, text: str) -> None:
        if text.strip():
            log.info(text.strip())

    def flush(self) -> None:
        pass


def progress(label: str, steps: Iterable[Any] | None = None, **options: Any) -> Any:
    """Return a tqdm meter. As log lines, it reports only once in every `QUIET_SECONDS`."""
    if BARS.get() is not None:
        interval = 0.1 if sys.stderr.isatty() else 10
        return tqdm(steps, desc=label, mininterval=interval, disable=not BARS.get(), **options)
    return tqdm(
        steps,
        desc=label,
        file=_LogLines(),
        delay=QUIET_SECONDS,
        mininterval=QUIET_SECONDS,
        maxinterval=float("inf"),
        miniters=1,
        bar_format="{desc}: {n_fmt} of {total_fmt}, {elapsed} so far, {remaining} to go",
        **options,
    )
