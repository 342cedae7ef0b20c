"""An interrupt stops the work, even where Python would drop it or wrap it."""

import ctypes
import signal
import sys
import time
import weakref

import pytest

from stretchnet.interrupts import interruptible


@pytest.fixture(autouse=True)
def heeding_interrupts():
    """A shell's background jobs ignore them."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def in_a_finaliser(action=ctrl_c):
    weakref.finalize(set(), action)


def in_a_callback():
    ctypes.CFUNCTYPE(None)(ctrl_c)()


def twice_wrapped():
    try:
        try:
            ctrl_c()
        except KeyboardInterrupt as error:
            raise SystemError from error
    except SystemError as error:
        raise SystemError from error


@pytest.mark.parametrize("interrupt", [ctrl_c, in_a_finaliser, in_a_callback, twice_wrapped])
def test_an_interrupt_stops_the_work(interrupt):
    with pytest.raises(KeyboardInterrupt), interruptible():
        interrupt()
        for _ in range(3000):
            time.sleep(0.01)


def test_other_errors_stay_what_they_are(monkeypatch):
    dropped = []
    monkeypatch.setattr(sys, "unraisablehook", dropped.append)
    with pytest.raises(ValueError, match="invalid literal"), interruptible():
        in_a_finaliser(lambda: 1 / 0)
        int("one")
    assert [error.exc_type for error in dropped] == [ZeroDivisionError]
    assert sys.unraisablehook == dropped.append
