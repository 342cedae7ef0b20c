"""The networks for scikit-learn. They run in the calling process, and write no work files."""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.metrics.pairwise import check_pairwise_arrays
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from stretchnet.backends.devices import CPU, check_device, using_device
from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.common import Array, Arrays, BadValueError, Json, StretchnetError
from stretchnet.configuration.limits import MOST_ITERATIONS
from stretchnet.configuration.parsing import parse_method
from stretchnet.data.giveaways import GIVEAWAY_ADVICE, giveaways
from stretchnet.data.image_set import ImageSet
from stretchnet.data.images import AnyImage, remarked
from stretchnet.data.reading import Alpha, Planes, Reading
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.filters.learner import BasisLearner
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.matrices import ExactKernel
from stretchnet.kinds import name_of_class
from stretchnet.methods import NotAllowedError
from stretchnet.model import storage
from stretchnet.model.choosing import candidates
from stretchnet.model.fitted import Mixture, Model, chunks, one_thread
from stretchnet.model.inputs import (
    MOST_COLOURS,
    check_shapes,
    checked_groups,
    checked_labels,
    checked_weights,
    image_set,
    listed_images,
    name_of,
    require,
)
from stretchnet.model.presets import CHOICES
from stretchnet.model.recipe import DEFAULT_CLASSIFIER, Named, Request
from stretchnet.model.training import examples_among, fit_mixture, fit_model
from stretchnet.model.workbench import Workbench
from stretchnet.specimens.finding import Likeness, specimens_of

ONE_IMAGE = "X has the shape {}, which looks like one image. Pass a list of images: [image]."
# The parameters that name a method, each with its kind.
METHODS: dict[str, type] = {
    "filters": BasisLearner,
    "features": Descriptor,
    "classifier": KernelClassifier,
    "last_layer": LastLayer,
}


@dataclass(frozen=True)
class Unavailable:
    """Stands for a method that a model file names, and that cannot or may not be imported."""

    reason: str


def arc_cosine_kernel(X: ArrayLike, Y: ArrayLike | None = None) -> Array:
    """The inner products of rows after an infinitely wide random ReLU layer.

    For rows x and y at an angle t, that is |x||y|(sin t + (pi - t) cos t) / 2pi. Returns an array
    of (len(X), len(Y)), where Y is X by default. It can be given to `SVC(kernel=...)`.
    """
    left, right = check_pairwise_arrays(X, Y, accept_sparse=False)
    rows, columns = np.arange(len(left)), len(left) + np.arange(len(right))
    return ExactKernel(np.vstack([left, right])).between(rows, columns)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


def _examples(
    images: ImageSet, labels: Array, groups: Array | None, weights: Array, seed: int
) -> Examples:
    """Without `groups`, the specimens are found as the commands find them."""
    pairs = Likeness.of(images, grouped=groups is not None).pairs(labels)
    namings = [images.digests] if groups is None else [images.digests, groups]
    found = specimens_of(namings, pairs).together(images.is_test).groups
    return examples_among(np.arange(len(labels)), labels, found, seed, weights)


class _Stretched(BaseEstimator):
    """What the transformer and the classifier share."""

    # Where scikit-learn's routing is on, `groups` reaches `fit` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    network: str | None
    size: int | None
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
        """Nothing is left of an earlier fit, nor of one that fails."""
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
            rows = validate_data(self, X, reset=reset)
            side = round(rows.shape[1] ** 0.5)
            flattened = reset or self.image_shape or hasattr(self, "n_features_in_")
            if not flattened and 2 * side < self._side:
                raise ValueError(ONE_IMAGE.format(rows.shape))
            try:
                images = rows.reshape(len(rows), *(self.image_shape or (side, side)))
            except ValueError as error:
                raise ValueError(
                    f"Rows of {rows.shape[1]} values are not images of shape "
                    f"{self.image_shape or (side, side)}. Set image_shape, or do not flatten them."
                ) from error
        check_shapes(images)
        return images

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
        for value in self.get_params(deep=False).values():
            if isinstance(value, Unavailable):
                raise ValueError(value.reason)
        drawn = int(check_random_state(self.random_state).randint(2**31))
        return Request.of(
            network,
            filters=self.filters,
            features=self.features,
            size=size and int(size),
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
        self._side, self._narrowest = images.side, min(probe.shape[1] for probe in images.probes)
        return images

    def _prepared_chunks(self, X: Any) -> Iterator[list[Arrays]]:
        check_is_fitted(self, "model_")
        shape: Any = getattr(X, "shape", ())
        channels = len(shape) == 3 and (
            shape[2] <= MOST_COLOURS < shape[1] or 1 < shape[2] == self.model_.reader.channels
        )
        if channels and shape[2] < self._narrowest:
            raise ValueError(ONE_IMAGE.format(shape))
        reader = self.model_.reader.with_choices(self._reading())

        def prepared(position: int, image: AnyImage) -> Arrays:
            try:
                picture = reader(image)
            except StretchnetError as error:
                raise BadValueError(f"{name_of(image, position)}: {error}.") from error
            if picture.remark:
                warnings.warn(f"A file has {picture.remark}.", stacklevel=2)
            return self.model_.prepare(picture.pixels)

        images = self._images(X, reset=False)
        return chunks(map(prepared, range(len(images)), images))


class StretchedFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Stretched):
    """The features that `StretchedClassifier` compares images by, for any other estimator.

    Their inner products are an averaged kernel, as in the 2014 paper's Algorithm 2.

    X is an array of (images, height, width) or (images, height, width, channels); a list or Series
    of arrays of any sizes, of PIL images or of files' paths; or a row for each image.

    A method is a name, "mypackage.module:Class", a dict of `method` and its settings, or an object.

    Parameters
    ----------
    network : "best", "beyond", "auto", "tiny", "small", "medium", "large" or None
        "best" averages the kernel of our recipe with those of other features, and chooses among
        the averages on the training images. "beyond" is our recipe alone. The others are stretched
        networks, of which "auto" suits the images' size. By default it is "best", as for the
        commands, or "auto" if `filters` is given.
    size : int or None
        What each image's longer side is scaled to. By default, the network's own size.
    iterations : int or None
        Sets of filters. Time and the number of features grow in proportion. By default 3, but for
        "best" 1 unless there are 1,000 to 10,000 images.
    filters : "rbm", "psd", "identity", another method or None
        What a stretched network's first stage stretches: an RBM of the images' patches, which is
        the default, their predictive sparse decomposition, or nothing learned.
    features : "hog", "scattering", another method or None
        Further features for "best" to try.
    grey : bool
        Discard the colour of RGB images.
    image_shape : tuple or None
        The shape of an image, if X has a row for each. By default, square and grey.
    planes : "max", "mean", "middle", "first", "channels" or None
        What stands for a file that is a stack. By default, a stack is refused.
    alpha : "transparency", "channel" or None
        What a fourth channel is. By default, each image's values decide.
    random_state : int, RandomState or None
        An int is the commands' `--seed`.
    device : "cpu", "cuda", "cuda:N", "mps" or "torch-cpu"
        Where the heavy work is done. It may be changed after fitting.
    """

    def __init__(
        self,
        *,
        network: str | None = None,
        size: int | None = None,
        iterations: int | None = None,
        filters: Named | None = None,
        features: Named | None = None,
        grey: bool = False,
        image_shape: Sequence[int] | None = None,
        planes: Planes | None = None,
        alpha: Alpha | None = None,
        random_state: Any = 0,
        device: str = CPU,
    ) -> None:
        self.network, self.size, self.iterations, self.filters = network, size, iterations, filters
        self.grey, self.image_shape, self.random_state = grey, image_shape, random_state
        self.features = features
        self.planes, self.alpha, self.device = planes, alpha, device

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Only "best" looks at y and `groups`, to choose its average as the classifier does.

        Without a class for each image, it takes three parts of our recipe to one of the colours.
        """
        with self._fitting():
            request, given = self._request(), self._images(X, reset=True)
            images = self._training_images(given, np.arange(len(given)))
            recipe, examples = request.recipe_for(images), None
            chooses = len(list(candidates(recipe))) > 1 and y is not None
            if chooses and type_of_target(y) in ("binary", "multiclass"):
                check_consistent_length(given, y)
                labels = np.unique(checked_labels(y), return_inverse=True)[1]
                names = None if groups is None else checked_groups(groups, len(labels))
                examples = _examples(images, labels, names, np.ones(len(labels)), recipe.seed)
            bench = Workbench(images.pixels, len(images))
            self.model_, self.features_ = fit_mixture(images, bench, examples, recipe)
            self.network_, self._n_features_out = recipe.preset.name, self.model_.length
        return self

    def transform(self, X: Any) -> Array:
        """(images, features), in float32."""
        pieces, mixture = self._prepared_chunks(X), self.model_
        with self._computing():
            return np.vstack([mixture.joined(mixture.features(piece)) for piece in pieces])


class StretchedClassifier(ClassifierMixin, _Stretched):
    """A machine on a kernel of `StretchedFeatures`. All classes weigh the same.

    X and the other parameters are as for `StretchedFeatures`.

    Parameters
    ----------
    pretrained : str, path or None
        With "best", also try the features of this network, such as "facebook/dinov2-small". It is
        a name on Hugging Face, or a folder.
    classifier : "ridge", "svm" or another method
    last_layer : "arc_cosine", "repeated", "ntk", "linear", another method or None
        What is applied to the features' inner products. By default, the classifier's own.
    C : float or None
        The inverse of the penalty. By default, the best of 1, 10 and 100 on held-out images.

    Attributes
    ----------
    classes_ : array
    C_ : float
    network_ : str
    features_ : str
        What was chosen, in words.
    """

    model_: Model

    def __init__(
        self,
        *,
        network: str | None = None,
        size: int | None = None,
        iterations: int | None = None,
        filters: Named | None = None,
        features: Named | None = None,
        grey: bool = False,
        image_shape: Sequence[int] | None = None,
        planes: Planes | None = None,
        alpha: Alpha | None = None,
        classifier: Named = DEFAULT_CLASSIFIER,
        last_layer: Named | None = None,
        C: float | None = None,
        random_state: Any = 0,
        pretrained: str | os.PathLike | None = None,
        device: str = CPU,
    ) -> None:
        self.network, self.size, self.iterations, self.filters = network, size, iterations, filters
        self.grey, self.image_shape, self.random_state = grey, image_shape, random_state
        self.features = features
        self.planes, self.alpha, self.device = planes, alpha, device
        self.last_layer = last_layer
        self.classifier, self.C, self.pretrained = classifier, C, pretrained

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On blobs of two features, which are no images.
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """A `sample_weight` counts within the image's class. `groups` names each image's specimen.

        All that is chosen or calibrated is scored on specimens that were left out whole. Without
        `groups`, images that look alike are taken for one specimen.
        """
        with self._fitting():
            request = self._classifiers_request()
            if y is None:
                raise ValueError(
                    "StretchedClassifier requires y to be passed, but the target y is None."
                )
            given, y = self._images(X, reset=True), checked_labels(y)
            check_consistent_length(given, y)
            weights = checked_weights(sample_weight, len(y))
            used = np.flatnonzero(weights)
            names = None if groups is None else checked_groups(groups, len(y))[used]
            classes, labels = np.unique(y[used], return_inverse=True)
            if len(classes) < 2:
                raise ValueError("At least 2 classes are needed, but y has 1 class.")
            images, texts = self._training_images(given, used), list(map(str, classes))
            recipe = request.recipe_for(images)
            examples = _examples(images, labels, names, weights[used], recipe.seed)
            if told := giveaways(images.probes, labels, examples.groups, texts):
                warnings.warn(" ".join([*told, GIVEAWAY_ADVICE]), stacklevel=2)
            model = fit_model(
                images, Workbench(images.pixels, len(images)), examples, recipe, texts
            )
            if classes.dtype.kind in "biuf":
                model.training["labels"] = classes.tolist()
            return self._adopt(model, classes)

    def _classifiers_request(self) -> Request:
        positive = isinstance(self.C, Real) and 0 < self.C < np.inf
        require(self.C is None or positive, "C", "positive", self.C)
        return self._request(
            classifier=self.classifier,
            last_layer=self.last_layer,
            c=self.C and float(self.C),
            pretrained=self.pretrained and os.fspath(self.pretrained),
        )

    def _adopt(self, model: Model, classes: Array) -> Self:
        self.model_, self.classes_, self.network_ = model, classes, model.training.get("network")
        self.C_, self.features_ = model.training.get("c"), model.training.get("chosen")
        return self

    def _column(self, X: Any, name: str) -> Array:
        pieces, model = self._prepared_chunks(X), self.model_
        with self._computing():
            parts = [getattr(model.judge(piece), name) for piece in pieces]
        if parts[0] is None:
            raise ValueError("A model of release 0.2.0 gives only scores and labels. Fit it again.")
        return np.concatenate(parts)

    def decision_function(self, X: Any) -> Array:
        """A score for each class. With two classes, one score, which is positive for the second."""
        scores = self._column(X, "decisions")
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self._column(X, "decisions").argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        """(images, classes), for images like the training images and with their mix of classes.

        `predict` weighs all classes the same, so a rare class that it names may not be likeliest.
        """
        return self._column(X, "probabilities")

    def unfamiliar(self, X: Any) -> Array:
        """True for each image that is unlike all of the training images."""
        return self._column(X, "unfamiliar")

    def save(self, path: str | os.PathLike) -> None:
        """Write the file that `load_model` and `stretchnet predict` read."""
        check_is_fitted(self, "model_")
        storage.save_model(self.model_, Path(path))


def _stored_methods(training: Json, allowed: Collection[str]) -> Json:
    """Predicting does not need all of them, so one that cannot be had stops only `fit`."""
    stored = {key: training[key] for key in METHODS if key in training}
    for key, named in stored.items():
        try:
            parse_method(named, METHODS[key], key, allowed)
        except (NotAllowedError, BadValueError) as error:
            stored[key] = Unavailable(str(error))
    return stored


def load_model(
    path: str | os.PathLike,
    pretrained: str | os.PathLike | None = None,
    allow: Iterable[str | type] = (),
) -> StretchedClassifier:
    """Return the fitted estimator in a file that `stretchnet fit` or its own `save` wrote.

    `pretrained` is a folder that holds the model's pretrained network, if that has moved. `allow`
    lists the classes of your own that the model may use, as classes or as "module:Class".
    """
    allowed = {each if isinstance(each, str) else name_of_class(each) for each in allow}
    moved = None if pretrained is None else os.fspath(pretrained)
    model = storage.load_model(Path(path), moved, allowed)
    training = model.training
    steps = model.network.steps
    estimator = StretchedClassifier(
        network=training.get("network"),
        size=steps.resize,
        iterations=len(model.network.iterations),
        grey=not steps.colour,
        C=training.get("fixed_c"),
        random_state=training.get("seed", 0),
        pretrained=pretrained or training.get("pretrained"),
        **model.reader.reading._asdict(),
        **_stored_methods(training, allowed),
    )
    side = training.get("side")
    estimator._side = side if isinstance(side, int) else steps.resize or 0
    labels = training.get("labels")
    numbered = isinstance(labels, list) and list(map(str, labels)) == model.classes
    return estimator._adopt(model, np.array(labels if numbered else model.classes))
