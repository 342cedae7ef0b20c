"""What every class of settings is made of.

They are frozen dataclasses. Their annotations and the text under each field tell pydantic, in
`configuration`, what to accept and how to describe it. Jobs are given the objects themselves, and
so never import pydantic.
"""

from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeAlias, dataclass_transform

from annotated_types import Ge, Gt, Lt

Whole: TypeAlias = Annotated[int, Ge(0)]
Count: TypeAlias = Annotated[int, Ge(1)]
Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Fraction: TypeAlias = Annotated[float, Ge(0), Lt(1)]


@dataclass_transform(kw_only_default=True, frozen_default=True)
@dataclass(frozen=True)
class Settings:
    """Each subclass is a frozen dataclass whose fields are given by keyword."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


def plain(value: Any) -> Any:
    """Return settings as JSON values, less the fields that are None."""
    if isinstance(value, Settings):
        items = {entry.name: getattr(value, entry.name) for entry in fields(value)}
        return {name: plain(item) for name, item in items.items() if item is not None}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value
