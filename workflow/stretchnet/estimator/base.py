"""What the two estimators share: checking parameters, and reading X as images."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, get_args

import numpy as np
from sklearn.base import (
    BaseEstimator,
)
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from stretchnet.backends.devices import CPU, check_device, using_device
from stretchnet.classifiers.examples import Examples
from stretchnet.common import Array, Arrays, BadValueError, StretchnetError
from stretchnet.estimator.inputs import (
    MOST_COLOURS,
    check_shapes,
    image_set,
    listed_images,
    name_of,
    require,
)
from stretchnet.estimator.model import Mixture, chunks, one_thread
from stretchnet.estimator.presets import CHOICES
from stretchnet.estimator.recipe import Named, Request
from stretchnet.estimator.training import examples_among
from stretchnet.images.image_set import ImageSet
from stretchnet.images.opening import AnyImage, remarked
from stretchnet.images.reading import Alpha, Planes, Reading
from stretchnet.images.specimens.finding import Likeness, specimens_of
from stretchnet.parsing.limits import MOST_ITERATIONS

ONE_IMAGE = "X has the shape {}, which looks like one image. Pass a list of images: [image]."


@dataclass(frozen=True)
class Unavailable:
    """Stands for a method that a model file names, and that cannot or may not be imported."""

    reason: str


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


def examples_of(
    images: ImageSet, labels: Array, groups: Array | None, weights: Array, seed: int
) -> Examples:
    """Return all the images as examples. Without `groups`, look-alikes are one specimen."""
    pairs = Likeness.of(images, grouped=groups is not None).pairs(labels)
    namings = [images.digests] if groups is None else [images.digests, groups]
    found = specimens_of(namings, pairs).together(images.is_test).groups
    return examples_among(np.arange(len(labels)), labels, found, seed, weights)


class StretchedEstimator(BaseEstimator):
    """The parameters and the reading of images that the transformer and the classifier share."""

    # Where scikit-learn's routing is on, `groups` reaches `fit` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    network: str | None
    size: int | None
    detail: int | None
    iterations: int | None
    filters: Named | None
    features: Named | None
    grey: bool
    image_shape: Sequence[int] | None
    planes: Planes | None
    alpha: Alpha | None
    random_state: Any
    device: str
    model_: Mixture

    # Of the training images, where they are known.
    _side = 0
    _narrowest = MOST_COLOURS + 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Surround a fit, so that nothing is left of an earlier one, nor of one that fails."""
        self._forget()
        try:
            check_device(self.device)
            with self._computing():
                yield
        except BaseException:
            self._forget()
            raise

    @contextmanager
    def _computing(self) -> Iterator[None]:
        with nullcontext() if self.device == CPU else using_device(self.device), one_thread():
            yield

    def _images(self, X: Any, reset: bool) -> Sequence[AnyImage]:
        images: Any = listed_images(X)
        if images is None:
            images = self._unflattened(validate_data(self, X, reset=reset), reset)
        check_shapes(images)
        return images

    def _unflattened(self, rows: Array, reset: bool) -> Array:
        side = round(rows.shape[1] ** 0.5)
        expects_rows = reset or self.image_shape or hasattr(self, "n_features_in_")
        if not expects_rows and 2 * side < self._side:
            raise ValueError(ONE_IMAGE.format(rows.shape))
        shape = self.image_shape or (side, side)
        try:
            return rows.reshape(len(rows), *shape)
        except ValueError as error:
            raise ValueError(
                f"Rows of {rows.shape[1]} values are not images of shape {shape}. "
                "Set image_shape, or do not flatten them."
            ) from error

    def _reading(self) -> Reading:
        for name, choices in ("planes", get_args(Planes)), ("alpha", get_args(Alpha)):
            value = getattr(self, name)
            require(value is None or value in choices, name, f"one of {list(choices)}", value)
        return Reading(self.planes, self.alpha)

    def _request(self, **further: Any) -> Request:
        network = self.network
        iterations = self.iterations
        size = self.size
        require(network is None or network in CHOICES, "network", f"one of {CHOICES}", network)
        require(iterations is None or _is_count(iterations), "iterations", "1 or more", iterations)
        most = f"at most {MOST_ITERATIONS:,}"
        require((iterations or 1) <= MOST_ITERATIONS, "iterations", most, iterations)
        require(size is None or _is_count(size), "size", "a number of pixels", size)
        detail = self.detail
        require(detail in (None, 0) or _is_count(detail), "detail", "a number of pixels", detail)
        for value in self.get_params(deep=False).values():
            if isinstance(value, Unavailable):
                raise ValueError(value.reason)
        drawn = int(check_random_state(self.random_state).randint(2**31))
        return Request.of(
            network,
            filters=self.filters,
            features=self.features,
            size=size and int(size),
            detail=None if detail is None else int(detail),
            grey=bool(self.grey),
            iterations=iterations and int(iterations),
            seed=int(self.random_state) if isinstance(self.random_state, Integral) else drawn,
            **further,
        )

    def _training_images(self, given: Sequence[AnyImage], used: Array) -> ImageSet:
        images = image_set(given, used, self._reading())
        remarks = (probe.remark for probe in images.probes)
        for note in remarked(zip(images.names, remarks, strict=True)):
            warnings.warn(note, stacklevel=3)
        self._side = images.side
        self._narrowest = min(probe.shape[1] for probe in images.probes)
        return images

    def _pixels(self, X: Any) -> Iterator[Array]:
        """Check X, and return its images' pixels, which are read as they are asked for."""
        check_is_fitted(self, "model_")
        shape: Any = getattr(X, "shape", ())
        ends_in_channels = len(shape) == 3 and (
            shape[2] <= MOST_COLOURS < shape[1] or 1 < shape[2] == self.model_.reader.channels
        )
        if ends_in_channels and shape[2] < self._narrowest:
            raise ValueError(ONE_IMAGE.format(shape))
        reader = self.model_.reader.with_choices(self._reading())

        def pixels(position: int, image: AnyImage) -> Array:
            try:
                picture = reader(image)
            except StretchnetError as error:
                raise BadValueError(f"{name_of(image, position)}: {error}.") from error
            if picture.remark:
                warnings.warn(f"A file has {picture.remark}.", stacklevel=2)
            return picture.pixels

        images = self._images(X, reset=False)
        return map(pixels, range(len(images)), images)

    def _prepared_chunks(self, X: Any) -> Iterator[list[Arrays]]:
        images = self._pixels(X)
        return chunks(map(self.model_.prepare, images))
