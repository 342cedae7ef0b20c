"""Progress of long loops as log lines, which stay readable when several jobs share a terminal."""

import logging
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 30
log = logging.getLogger(__name__)


class _LogLines:
    def write(self, text: str) -> None:
        if text.strip():
            log.info(text.strip())

    def flush(self) -> None:
        pass


def progress(label: str, steps: Iterable[Any] | None = None, **options: Any) -> Any:
    """A tqdm meter that reports every `QUIET_SECONDS`, and so never for a short loop."""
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
