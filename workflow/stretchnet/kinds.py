"""What a method is. Its kinds are filters, last layers and classifiers."""

from typing import Any

from stretchnet.settings import Settings


def name_of_class(kind: type) -> str:
    """Return the name that a user's own class goes by."""
    return f"{kind.__module__}:{kind.__qualname__}"


class Method(Settings):
    """A class of settings that the key `method` chooses. Its direct subclasses are the kinds."""

    method: str = ""

    def __post_init__(self) -> None:
        """A user's own class goes by its module and its name, whatever it inherits."""
        if not type(self).__module__.startswith("stretchnet."):
            object.__setattr__(self, "method", name_of_class(type(self)))


def is_kind(hint: Any) -> bool:
    """Tell whether it is the base of all filters, of all classifiers or of all last layers."""
    return Method in getattr(hint, "__bases__", ())


def is_users(name: object) -> bool:
    """Tell whether it names a user's own class, as `mypackage.module:Class` does."""
    return isinstance(name, str) and ":" in name
