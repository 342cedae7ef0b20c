"""What every class of settings is made of.

They are frozen dataclasses. Their annotations and the text under each field tell pydantic, in
`configuration`, what to accept and how to describe it. Jobs are given the objects themselves, and
so never import pydantic.
"""

from dataclasses import dataclass, field, fields
from typing import Annotated, Any, TypeAlias, TypeVar, dataclass_transform

from annotated_types import Ge, Gt, Lt

T = TypeVar("T")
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


def implied(default: T) -> T:
    """Mark a default that `plain` leaves unsaid. Records state it all the same."""
    return field(default=default, metadata={"implied": True})


def plain(value: Any, with_implied: bool = False) -> Any:
    """Return settings as JSON values, less the fields that are None.

    A field that has its `implied` default is left out too, unless `with_implied` is true.
    """
    if isinstance(value, Settings):
        given = {}
        for entry in fields(value):
            item = getattr(value, entry.name)
            is_implied = entry.metadata.get("implied") and item == entry.default
            if item is not None and (with_implied or not is_implied):
                given[entry.name] = item
        return plain(given, with_implied)
    if isinstance(value, dict):
        return {key: plain(item, with_implied) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item, with_implied) for item in value]
    return value
