"""Ctrl-C stops the work wherever it arrives.

Python raises KeyboardInterrupt in whichever code is running. A finaliser or a callback from C, of
which imports and Numba's loading have hundreds, cannot pass it on, so the work would go on. Numba's
compiled functions pass it on as the cause of a SystemError.
"""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

RETRY_SECONDS = 0.2


def _comes_from_interrupt(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


@contextmanager
def interruptible() -> Iterator[None]:
    """An interrupt leaves this block as a KeyboardInterrupt. It is for a process of our own."""
    usual = sys.unraisablehook

    def send_again(dropped: Any) -> None:
        if _comes_from_interrupt(dropped.exc_value):
            # Sent at once, it would arrive in this hook, which cannot pass it on either.
            timer = threading.Timer(RETRY_SECONDS, _thread.interrupt_main)
            timer.daemon = True
            timer.start()
        else:
            usual(dropped)

    sys.unraisablehook = send_again
    try:
        yield
    except Exception as error:
        if _comes_from_interrupt(error):
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = usual
