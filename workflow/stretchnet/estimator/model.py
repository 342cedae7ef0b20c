"""A fitted model, and how it scores new images."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from stretchnet.backends.current import backend, to_host
from stretchnet.classifiers.catching import Catch, raised
from stretchnet.classifiers.levelling import probabilities
from stretchnet.common import Array, Arrays, Json, StretchnetError
from stretchnet.estimator.confidence import Familiar, Summaries
from stretchnet.estimator.evidence import Scorer, evidence_map
from stretchnet.estimator.packing import Packed
from stretchnet.estimator.recipe import DETAIL, HISTOGRAM, NETWORK
from stretchnet.extractors.colours import contrasts
from stretchnet.extractors.fitted import FittedFeatures, NetworkFeatures
from stretchnet.images.reader import Reader
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.tiles import spans, squared_norms
from stretchnet.parallel import each

T = TypeVar("T")
CHUNK = 128  # Images that share the cost of preparing each iteration's network.
EVIDENCE_CHUNK = 16  # Of images whose pixels are all held.


_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager:
    """Limit BLAS to one thread, since on a busy machine more slow our small products down."""
    return _pools().limit(limits=1)


def chunks(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    """Yield the items in lists of that size, of which the last may be shorter."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


class Verdicts(NamedTuple):
    """What a model says, with a row for each image. One of release 0.2.0 gives only the first."""

    decisions: Array  # Each class's score: near 1 for an image's own class, and -1 for the others.
    probabilities: Array | None
    unfamiliar: Array | None


@dataclass
class Mixture:
    """All that takes a new image to its features."""

    reader: Reader
    fitted: dict[str, FittedFeatures]  # By kind.
    shares: dict[str, float]  # Of the kinds that are in the kernel.

    @property
    def network(self) -> NetworkFeatures:
        """The network's features, which every model has."""
        return cast(NetworkFeatures, self.fitted[NETWORK])

    @property
    def length(self) -> int:
        """The number of an image's joined features."""
        return sum(self.fitted[kind].length for kind in self.shares)

    @property
    def own_length(self) -> int:
        """The number of those that come from our own networks. They are the first."""
        return sum(self.fitted[kind].length for kind in self.shares.keys() & {NETWORK, DETAIL})

    def prepare(self, pixels: Array) -> Arrays:
        """Prepare one image of (height, width, channels) for each kind of features."""
        return {kind: fitted.prepare(pixels) for kind, fitted in self.fitted.items()}

    def features(self, prepared: Sequence[Arrays]) -> Arrays:
        """Return each kind's features of the prepared images, as (images, features)."""
        return {kind: fitted(_stacked(prepared, kind)) for kind, fitted in self.fitted.items()}

    def joined(self, features: Arrays) -> Array:
        """Put the kinds side by side as (images, length), whose products are the average."""
        return np.hstack([share**0.5 * features[kind] for kind, share in self.shares.items()])

    def maps(self, images: Iterable[Array], contributions: Array) -> Array:
        """Credit the contributions of each image's joined features to its pixels' places."""
        kinds = [self.fitted[kind] for kind in self.shares]
        pairs = (pair for pair in zip(images, contributions, strict=True))  # `each` holds few.
        return np.stack(list(each(lambda pair: evidence_map(kinds, *pair), pairs)))


def _stacked(prepared: Sequence[Arrays], kind: str) -> Array:
    return np.stack([image[kind] for image in prepared])


@dataclass
class Model(Mixture):
    """A mixture of features, with the classifier that was fitted to their kernel."""

    last_layer: LastLayer
    classes: Sequence[str]
    support: Array | Packed  # The joined features of the training images that have a weight.
    weights: Array  # (support images, classes)
    intercepts: Array
    sharpness: float | None = None
    mix: Array | None = None  # Each class's share of the training images.
    familiar: Familiar | None = None
    catch: Catch | None = None
    training: Json = field(default_factory=dict)  # How it was made.

    @cached_property
    def _squares(self) -> Array:
        support = self.support
        return support.squares if isinstance(support, Packed) else squared_norms(support)

    def _decisions(self, features: Arrays) -> Array:
        """Return (images, classes). It sums in float64, so that the batch does not show in them."""
        joined = self.joined(features).astype(np.float64)
        sums = np.tile(self.intercepts, (len(joined), 1))
        squares = squared_norms(joined)
        for span in spans(len(self.support)):
            products = to_host(
                backend().inner_products(joined, self.support[span].astype(np.float64))
            )
            sums += self.last_layer(products, squares, self._squares[span]) @ self.weights[span]
        if isinstance(self.support, Packed):
            sums += joined @ self.support.lost
        if not (np.abs(sums) < np.finfo(np.float32).max).all():
            raise StretchnetError("The model's scores overflow, so it is damaged.")
        return sums.astype(np.float32)

    def judge(self, prepared: Sequence[Arrays]) -> Verdicts:
        """Score the prepared images, and tell which of them are unfamiliar."""
        features = self.features(prepared)
        decisions = self._decisions(features)
        if self.sharpness is None or self.familiar is None:
            return Verdicts(decisions, None, None)
        samples = _stacked(prepared, HISTOGRAM)
        summaries = Summaries(
            {kind: self.fitted[kind].summarised(features[kind]) for kind in self.familiar.known},
            contrasts(samples),
        )
        chances = probabilities(decisions, self.sharpness, self.mix)
        return Verdicts(raised(decisions, self.catch), chances, self.familiar.unfamiliar(summaries))

    def evidence(self, images: Sequence[Array], labels: Array | None = None) -> Array:
        """Return (images, side, side): where each one's pixels favour its label, or its answer."""
        features = self.features(list(map(self.prepare, images)))
        if labels is None:
            labels = raised(self._decisions(features), self.catch).argmax(axis=1)
        scorer = Scorer(self.last_layer, self.support, self.weights)
        return self.maps(images, scorer.contributions(self.joined(features), labels))


def ranked(decisions: Array) -> tuple[Array, Array, Array]:
    """From (images, classes), return each image's best class, its runner-up and their margin."""
    best, second = np.argsort(-decisions, axis=1, kind="stable")[:, :2].T
    rows = np.arange(len(decisions))
    return best, second, decisions[rows, best] - decisions[rows, second]
