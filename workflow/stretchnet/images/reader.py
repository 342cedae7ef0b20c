"""How a fitted model reads new images, so that they mean what its training images meant."""

from typing import NamedTuple

from stretchnet.common import BadValueError
from stretchnet.images.levels import OwnScale, Scale
from stretchnet.images.opening import AnyImage, read_picture
from stretchnet.images.picture import Picture
from stretchnet.images.reading import Reading

READ_AS_BEFORE = (
    "several planes, or float or signed values. A model of release 0.3.0 or earlier sees the first "
    "plane, and stretches such values image by image. Fit it again"
)


class Reader(NamedTuple):
    """Reads an image as a model's training images were read, and on their scale."""

    reading: Reading
    scale: Scale
    channels: int

    def with_choices(self, chosen: Reading) -> "Reader":
        """Return a reader in which the user's present choices replace those made for training."""
        planes = chosen.planes or self.reading.planes
        alpha = chosen.alpha or self.reading.alpha
        return self._replace(reading=Reading(planes, alpha))

    def __call__(self, image: AnyImage) -> Picture:
        """Return the picture, with its pixels on the model's scale. No channel is dropped."""
        picture = read_picture(image, self.reading.for_channels(self.channels))
        channels = picture.pixels.shape[2]
        if channels != self.channels and (picture.separate or self.channels not in (1, 3)):
            raise BadValueError(
                f"its number of channels is {channels}, and the model was trained on "
                f"{self.channels}. Save just the channels that the model knows, or fit one on "
                "images like this"
            )
        picture = picture._replace(pixels=self.scale(picture))
        if isinstance(self.scale, OwnScale) and picture.form.format:
            misread = picture.form.planes > 1 or not picture.span.bounded
            return picture._replace(remark=READ_AS_BEFORE) if misread else picture
        return picture
