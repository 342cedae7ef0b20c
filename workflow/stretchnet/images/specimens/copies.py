"""Finds clear copies of one picture: flipped, turned, rescaled, re-exposed or re-encoded.

Each picture's fine detail is sampled on rings about its centre. Turning the picture shifts every
ring alike, so one Fourier transform compares two pictures at all angles.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from stretchnet.common import Array
from stretchnet.datasets.grouping import closest_first

SIDE = 64
RINGS = 24
ANGLES = 128
RADII = np.linspace(1, SIDE / 2 - 5, RINGS)[:, None]  # Clear of a turned picture's blank corners.
HARMONICS = 12  # Of each ring, in the signature that finds candidates.
CANDIDATES = 0, 1, 2, 3, 5, 8, 13  # Ranks. The later ones link the sets of a picture's many copies.
STRANGERS = 3
STRANGERS_RANK = 60
# Detail is what a blur keeps, and twice that blur removes. Small pictures have only coarser detail.
TYPICAL_SIDES = (32, SIDE)
BLURS = (1.4, 0.7)
# A copy's mismatch is below the first, and below that share of either picture's with strangers.
LARGEST_MISMATCH = 0.1
LARGEST_SHARE = 0.12
BLOCK = 256


def rings(pixels: Array, typical_side: int) -> Array:
    """Sample a picture as (views, rings, angles). A view has length 1, or 0 if it has no detail.

    The views are the whole picture squeezed into a square, and its central square.
    """
    from scipy.ndimage import gaussian_filter, map_coordinates

    image = Image.fromarray(pixels.mean(axis=2, dtype=np.float32))
    angles = np.arange(ANGLES) * (2 * np.pi / ANGLES)
    places = (SIDE - 1) / 2 + RADII * np.array([np.sin(angles), np.cos(angles)])[:, None]
    left, top = (np.array(image.size) - min(image.size)) / 2
    views = []
    blur = np.interp(typical_side, TYPICAL_SIDES, BLURS)
    for box in None, (left, top, image.width - left, image.height - top):
        small = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box))
        detail = gaussian_filter(small, blur) - gaussian_filter(small, 2 * blur)
        # Faint texture must count as much as the strong edges that a whole set may share.
        contrast = np.sqrt(gaussian_filter(detail**2, 2 * blur))
        detail /= contrast + 0.1 * contrast.mean() + 0.01
        view = map_coordinates(detail, places, order=1) * np.sqrt(RADII)  # By each ring's area.
        length = np.linalg.norm(view)
        views.append(view / length if length > 1 else 0 * view)
    return np.array(views, np.float16)


def mismatch(spectra: Array, pairs: Array) -> Array:
    """Return 1 less each pair's best correlation, as (2, pairs): as it is, and mirrored."""
    from scipy.fft import irfft

    found = np.empty((2, len(pairs)))
    finer = 3  # The angles tried between two samples of a ring.
    for start in range(0, len(pairs), BLOCK):
        one, other = spectra[pairs[start : start + BLOCK].T]
        products = np.array([(one * way).sum(axis=1) for way in (other.conj(), other)])
        found[:, start : start + BLOCK] = 1 - finer * irfft(products, finer * ANGLES).max(axis=2)
    return found


def _neighbours(spectra: Array, count: int) -> Array:
    """Return each picture's nearest others, by signatures that no turn or flip changes."""
    signatures = np.abs(spectra[..., :HARMONICS]).reshape(len(spectra), -1)
    halves = (signatures**2).sum(axis=1) / 2
    found = []
    for start in range(0, len(spectra), BLOCK):
        distances = halves - signatures[start : start + BLOCK] @ signatures.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = np.argpartition(distances, count - 1)[:, :count]
        order = np.take_along_axis(distances, nearest, 1).argsort(kind="stable")
        found.append(np.take_along_axis(nearest, order, 1))
    return np.concatenate(found)


def _with_each(images: Array, others: Array) -> Array:
    return np.column_stack([images.repeat(others.shape[1]), others.ravel()])


def _copies_in_view(view: Array) -> tuple[Array, Array]:
    """Return the pairs that are copies in one view of the pictures, and their mismatches.

    Strangers are alike, but well down the list, and show what is usual for such a picture. Its own
    mirror image is one too, since plain or regular patterns agree without being copies.
    """
    from scipy.fft import rfft

    spectra = rfft(view.astype(np.float32))
    neighbours = _neighbours(spectra, min(STRANGERS_RANK, len(view) - 1))
    ranks = [rank for rank in CANDIDATES if rank < neighbours.shape[1]]
    pairs = _with_each(np.arange(len(view)), neighbours[:, ranks])
    apart = mismatch(spectra, pairs).min(axis=0)
    close = apart < LARGEST_MISMATCH
    pairs = pairs[close]
    apart = apart[close]
    images = np.unique(pairs)
    usual = np.zeros(len(view))
    strangers = neighbours[images, -STRANGERS:]
    of_strangers = mismatch(spectra, _with_each(images, strangers)).min(axis=0)
    _, of_mirror = mismatch(spectra, np.column_stack([images, images]))
    usual[images] = np.minimum(np.median(of_strangers.reshape(strangers.shape), axis=1), of_mirror)
    # The floor is above rounding, which alone would tell apart pictures that are all the same.
    clear = apart.clip(1e-3) < LARGEST_SHARE * usual[pairs].min(axis=1)
    return pairs[clear], apart[clear]


def copies_among(pictures: Sequence[Array]) -> Array:
    """Return the copies in a list of `rings`, as (pairs, 2) with the closest pair first."""
    views = [np.array(view) for view in zip(*pictures, strict=True)]
    if np.array_equal(views[0], views[1]):  # All the pictures are square.
        views.pop()
    pairs, mismatches = zip(*map(_copies_in_view, views), strict=True)
    return closest_first(np.concatenate(pairs), np.concatenate(mismatches))
