"""The most that a configuration may ask for. Each limit lies far above any real use."""

from typing import Any

from stretchnet.common import StretchnetError

MOST_DRAWS = MOST_ITERATIONS = MOST_FOLDS = MOST_VALUES = 1_000
MOST_BLOCKS = 100
MOST_JOBS = 50_000  # Of one experiment or search.
MOST_DEPTH = 20
MOST_ITEMS = 200_000  # With every alias written out.


def too_deep(where: object) -> StretchnetError:
    """Return the error for settings that are nested too deeply."""
    return StretchnetError(f"{where} is nested more than {MOST_DEPTH} deep, which is the limit.")


def too_large(where: object) -> StretchnetError:
    """Return the error for settings that have too many values."""
    return StretchnetError(
        f"{where} has more than {MOST_ITEMS:,} values once its aliases are written out, "
        "which is the limit."
    )


def refuse_runaway(config: Any, where: object) -> None:
    """Raise if the values are too deep or too many, as those that contain themselves are."""
    waiting = [(config, 1)]
    count = 0
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, dict | list | tuple):
            if depth > MOST_DEPTH:
                raise too_deep(where)
            count += len(value)
            if count > MOST_ITEMS:
                raise too_large(where)
            items = value.values() if isinstance(value, dict) else value
            waiting += [(item, depth + 1) for item in items]
