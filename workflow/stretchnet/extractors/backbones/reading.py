"""How an image enters a network, and how the network's outputs become its features."""

import math
from typing import Annotated, Any

import numpy as np
from annotated_types import Le

from stretchnet.common import Array
from stretchnet.network.views import resized
from stretchnet.settings import Count, Positive, Settings, Whole

LONGEST_SIDE = 4096


class Reading(Settings):
    """How a pretrained network is given an image, and how its outputs are pooled."""

    height: Annotated[Count, Le(LONGEST_SIDE)]
    """The height of the images that it takes."""
    width: Annotated[Count, Le(LONGEST_SIDE)]
    """The width of the images that it takes."""
    mean: tuple[float, float, float]
    """What is subtracted from each of its channels, whose values run from 0 to 1."""
    std: tuple[Positive, Positive, Positive]
    """What each channel is then divided by."""
    blue_first: bool = False
    """Its channels are blue, green and red, in that order."""
    own_pooling: bool = False
    """The features are the network's own pooled output."""
    leading_tokens: Whole = 0
    """How many tokens stand before the patches. The first of them is the class token."""

    def framed(self, picture: Array) -> Array:
        """Scale the whole of a picture of 0 to 255 to fit, centre it on black, and give 0 to 1."""
        frame = np.array([self.height, self.width])
        sides = np.array(picture.shape[:2])
        limiting = np.argmin(frame / sides)
        height, width = (max(1, round(n * frame[limiting] / sides[limiting])) for n in sides)
        image = resized(picture, height, width).astype(np.float64) / 255
        gaps = frame - (height, width)
        margins = [(gap // 2, gap - gap // 2) for gap in gaps]
        return np.pad(image, [*margins, (0, 0)]).astype(np.float32)

    def pixels(self, images: Array) -> Array:
        """Turn (images, height, width, 3) RGB of 0 to 1 into the network's channels-first input."""
        if self.blue_first:
            images = images[..., ::-1]
        centred = images - np.array(self.mean, np.float32)
        return (centred / np.array(self.std, np.float32)).transpose(0, 3, 1, 2)

    def patches(self, outputs: Any) -> Array | None:
        """Return the last layer as (images, rows, columns, values), or None if it is no grid."""
        states = outputs.get("last_hidden_state")
        if states is None:
            return None
        states = states.cpu().numpy()
        if states.ndim == 4:
            return states.transpose(0, 2, 3, 1)
        states = states[:, self.leading_tokens :]
        rows = self.grid_rows(states.shape[1]) if states.ndim == 3 else None
        return states.reshape(len(states), rows, -1, states.shape[2]) if rows else None

    def grid_rows(self, patches: int) -> int | None:
        """Return the rows of the grid that so many square patches fill, if they do."""
        rows = math.sqrt(patches * self.height / self.width)
        return int(rows) if rows and rows.is_integer() and not patches % rows else None

    def pooled(self, outputs: Any) -> Array:
        """Pool what the network returns into (images, features)."""
        if self.own_pooling:
            return outputs.pooler_output.flatten(1).cpu().numpy()
        states = outputs.last_hidden_state.cpu().numpy()
        if states.ndim == 4:
            return states.mean(axis=(2, 3))
        mean_patch = states[:, self.leading_tokens :].mean(axis=1)
        return np.hstack([states[:, 0], mean_patch]) if self.leading_tokens else mean_patch
