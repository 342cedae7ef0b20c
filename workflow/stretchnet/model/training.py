"""From features and labels to a model. The commands and the estimators all train here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stretchnet.classifiers.machines import Machine
from stretchnet.classifiers.ridge import Ridge
from stretchnet.common import Array, Arrays
from stretchnet.data.image_set import ImageSet
from stretchnet.kernels.matrices import Kernel
from stretchnet.kernels.tiles import spans
from stretchnet.model.choosing import Choice, Examples, Trials, averaged_kernel
from stretchnet.model.confidence import Familiar, Summaries
from stretchnet.model.describing import Described, describe_images
from stretchnet.model.fitted import Mixture, Model, summarised
from stretchnet.model.machines import MOST_TRIED, fit_levelled, validated_c
from stretchnet.model.packing import Packed
from stretchnet.model.parts import HISTOGRAM, NETWORK, PRETRAINED, Part
from stretchnet.model.recipe import BEST, BEYOND, Method
from stretchnet.model.workbench import Workbench
from stretchnet.seeds import stream

PACKED_ABOVE = 50e6  # The bytes of training images' features that a model keeps as they are.
UNLABELLED_SHARES = {NETWORK: 0.75, HISTOGRAM: 0.25}


class Trained(NamedTuple):
    choice: Choice
    kernel: Kernel  # Among all the described images.
    machine: Machine
    sharpness: float


def kernel_of(described: Described, choice: Choice, iterations: int | None = None) -> Kernel:
    features = described.with_symmetry(choice.symmetry)
    everything = np.arange(len(features[NETWORK].values))
    return averaged_kernel(
        (share, features[kind].products(everything, iterations))
        for kind, share in choice.shares.items()
    )


def choose(described: Described, examples: Examples, method: Method) -> Choice:
    """Only ridge has a closed form for leaving out. It chooses the average for any classifier."""
    if method.recipe.name != BEST:
        return Choice({NETWORK: 1.0})
    sample = examples.at_most(MOST_TRIED, stream("tried", method.seed))
    return Trials(described, sample).best(method.classifier.c_grid)


def train(described: Described, examples: Examples, method: Method) -> Trained:
    choice = choose(described, examples, method)
    kernel = kernel_of(described, choice)
    if method.recipe.name != BEST or not isinstance(method.classifier, Ridge):
        choice = choice._replace(c=validated_c(kernel, examples, method.classifier))
    return Trained(choice, kernel, *fit_levelled(kernel, examples, method.classifier, choice.c))


def parts_of(described: Described, choice: Choice) -> dict[str, Part]:
    """A pretrained network that was not chosen is dropped. The others also tell the unfamiliar."""
    features = described.with_symmetry(choice.symmetry)
    return {k: made.part for k, made in features.items() if k != PRETRAINED or k in choice.shares}


def features_of(described: Described, choice: Choice, rows: Array) -> Arrays:
    """What the model's parts give for those images."""
    features = described.with_symmetry(choice.symmetry)
    values = {kind: features[kind].values[rows] for kind in parts_of(described, choice)}
    return {kind: v.reshape(len(rows), -1) / v.shape[1] ** 0.5 for kind, v in values.items()}


def summaries_of(described: Described, choice: Choice, rows: Array) -> Summaries:
    parts = parts_of(described, choice)
    pieces = [summarised(parts, features_of(described, choice, rows[s])) for s in spans(len(rows))]
    joined = {kind: np.concatenate([piece[kind] for piece in pieces]) for kind in parts}
    return Summaries(joined, described.contrasts[rows])


def support_of(described: Described, choice: Choice, rows: Array, network: str) -> Array:
    """The joined features of those images. The network's come first."""
    parts = parts_of(described, choice)
    # The features of `best` are of a size that half precision suits, and it halves the file.
    precision = np.float16 if network == BEST else np.float32
    support = np.empty((len(rows), sum(parts[kind].length for kind in choice.shares)), precision)
    for span in spans(len(rows)):
        features = features_of(described, choice, rows[span])
        support[span] = np.hstack([share**0.5 * features[k] for k, share in choice.shares.items()])
    return support


def mixture_of(described: Described, choice: Choice, images: ImageSet, method: Method) -> Mixture:
    return Mixture(images.reader(method.channels), parts_of(described, choice), choice.shares)


def fit_mixture(
    images: ImageSet, bench: Workbench, examples: Examples | None, method: Method
) -> tuple[Mixture, str]:
    """The features alone, and what was chosen in words. Without `examples`, no label is needed."""
    described = describe_images(bench, method, np.arange(len(images)))
    if examples is not None:
        choice = choose(described, examples, method)
    else:
        choice = Choice(UNLABELLED_SHARES if method.recipe.name == BEST else {NETWORK: 1.0})
    return mixture_of(described, choice, images, method), choice.words()


def fit_model(
    images: ImageSet, bench: Workbench, examples: Examples, method: Method, classes: Sequence[str]
) -> Model:
    """The `bench` holds the `images`, all of which are among the `examples`."""
    described = describe_images(bench, method, examples.rows)
    choice, _, machine, sharpness = train(described, examples, method)
    mixture = mixture_of(described, choice, images, method)
    used = np.flatnonzero(machine.weights.any(axis=1))
    exact, weights = support_of(described, choice, used, method.recipe.name), machine.weights[used]
    packs = method.recipe.name in (BEST, BEYOND) and exact.nbytes > PACKED_ABOVE
    training = method.settings() | method.fixed()
    training |= {"images": len(images), "side": images.side, "c": choice.c}
    return Model(
        **vars(mixture),
        classes=classes,
        support=Packed.of(exact, mixture.extractor.length, weights) if packs else exact,
        weights=weights,
        intercepts=machine.intercepts,
        sharpness=sharpness,
        mix=examples.mix,
        familiar=Familiar.of(summaries_of(described, choice, examples.rows), examples.groups),
        training=training | {"features": choice.words()},
    )
