"""The types of the entries that may be one of several classes, and how an entry says which."""

from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import Discriminator, InstanceOf, Tag, WithJsonSchema

from stretchnet.kinds import Method, is_kind
from stretchnet.methods import methods_of

BUILT = "a method that is already built"
NAMED = "a name alone"
USERS_ENTRY = {"properties": {"method": {"type": "string", "pattern": ":"}}, "required": ["method"]}


def tag_of(entry: Any) -> str | None:
    """Return which member of its union an entry is meant to be."""
    if isinstance(entry, Method):
        return BUILT
    if not isinstance(entry, dict):
        return None
    if "method" in entry:
        return str(entry["method"])
    return "a stage with `cells`" if "cells" in entry else "a stage without `cells`"


def tagged(members: dict[str, Any]) -> Any:
    """Return the union of those types, among which `tag_of` chooses."""
    union = reduce(or_, (Annotated[member, Tag(tag)] for tag, member in members.items()))
    return Annotated[union, Discriminator(tag_of)]


@cache
def union_of(kind: type) -> Any:
    """Return the type of an entry of that kind. It may be a name alone, or a user's own class."""
    ours = methods_of(kind)
    built = Annotated[InstanceOf[Method], WithJsonSchema(USERS_ENTRY)]
    return tagged(ours | {BUILT: built, NAMED: Literal[tuple(ours)]})


def _core_schema(cls: type, source: Any, handler: Any) -> Any:
    return handler.generate_schema(union_of(cls)) if is_kind(cls) else handler(source)


# A field whose type is a kind takes any method of that kind. pydantic is told so from here, since
# a job must import neither the parser nor the methods that it does not run.
Method.__get_pydantic_core_schema__ = classmethod(_core_schema)  # type: ignore[attr-defined]
