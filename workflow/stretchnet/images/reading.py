"""What a user chooses about reading images, where a file leaves its meaning open."""

from typing import Literal, NamedTuple, Self, TypeAlias

Planes: TypeAlias = Literal["max", "mean", "middle", "first", "channels"]
Alpha: TypeAlias = Literal["transparency", "channel"]


class Reading(NamedTuple):
    """`planes` says what stands for a stack. Without it, a stack is refused.

    `alpha` says what the channel after grey or after red, green and blue is. Without it, each
    file's own values decide.
    """

    planes: Planes | None = None
    alpha: Alpha | None = None

    def for_channels(self, channels: int) -> Self:
        """Return the reading for a model of that many channels, which may settle what alpha is."""
        if self.alpha is None and channels in (2, 4):
            return self._replace(alpha="channel")
        return self
