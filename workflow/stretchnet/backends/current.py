"""The back end in use. Methods ask for it here, and never name a device."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from stretchnet.backends.base import Backend, DeviceArray
from stretchnet.backends.cpu.backend import Cpu
from stretchnet.common import Array

_CHOSEN: ContextVar[Backend] = ContextVar("backend")
_CPU = Cpu()


def backend() -> Backend:
    """Return the back end in use, which by default is `cpu`."""
    return _CHOSEN.get(_CPU)


@contextmanager
def using_backend(chosen: Backend) -> Iterator[None]:
    """Use that back end within the block."""
    token = _CHOSEN.set(chosen)
    try:
        yield
    finally:
        _CHOSEN.reset(token)


def to_device(array: Any, dtype: Any = None) -> DeviceArray:
    """Move an array to the device in use, perhaps sharing its memory."""
    return backend().to_device(array, dtype)


def to_host(array: DeviceArray) -> Array:
    """Return a device's array as NumPy's, perhaps sharing its memory."""
    return backend().to_host(array)


def namespace(array: DeviceArray) -> Any:
    """Return `numpy` or `torch`, for code that works wherever its arguments are."""
    return np if isinstance(array, np.ndarray) else backend().xp


def beside(values: Array, other: DeviceArray) -> DeviceArray:
    """Return the `values` where `other` is, and in its type."""
    move = np.asarray if isinstance(other, np.ndarray) else to_device
    return move(values, other.dtype)
