"""The scikit-learn classifier of images, and loading one from its file."""

import os
import warnings
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    ClassifierMixin,
)
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from stretchnet.backends.devices import CPU
from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.common import Array, BadValueError, Json
from stretchnet.estimator import storage
from stretchnet.estimator.base import StretchedEstimator, Unavailable, examples_of
from stretchnet.estimator.goals import Goal
from stretchnet.estimator.inputs import (
    checked_groups,
    checked_labels,
    checked_weights,
    require,
)
from stretchnet.estimator.model import EVIDENCE_CHUNK, Model, chunks
from stretchnet.estimator.recipe import DEFAULT_CLASSIFIER, Named, Request
from stretchnet.estimator.training import fit_model
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.filters.learner import BasisLearner
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.images.giveaways import GIVEAWAY_ADVICE, giveaways
from stretchnet.images.reading import Alpha, Planes
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kinds import name_of_class
from stretchnet.methods import NotAllowedError
from stretchnet.parsing.entries import parse_method

# The parameters that name a method, each with its kind.
METHODS: dict[str, type] = {
    "filters": BasisLearner,
    "features": Descriptor,
    "classifier": KernelClassifier,
    "last_layer": LastLayer,
}


class StretchedClassifier(ClassifierMixin, StretchedEstimator):
    """Classify images by a kernel of `StretchedFeatures`. All classes weigh the same.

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
    catch : (label, share) or None
        Set that class's threshold so that this share of its new images, such as 0.95, is caught.

    Attributes
    ----------
    classes_ : array
    C_ : float
    network_ : str
    features_ : str
        What was chosen, in words.
    left_out_ : dict or None
        The `balanced_accuracy`, its `interval` and each class's `recall`, in percent, of the
        training images when their specimens were left out.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> classifier = StretchedClassifier().fit(digits.images[:100], digits.target[:100])
    >>> classifier.predict_proba(digits.images[100:103]).shape
    (3, 10)
    """

    model_: Model

    def __init__(
        self,
        *,
        network: str | None = None,
        size: int | None = None,
        detail: int | None = None,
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
        catch: tuple[Any, float] | None = None,
        random_state: Any = 0,
        pretrained: str | os.PathLike | None = None,
        device: str = CPU,
    ) -> None:
        self.network = network
        self.size = size
        self.detail = detail
        self.iterations = iterations
        self.filters = filters
        self.features = features
        self.grey = grey
        self.image_shape = image_shape
        self.planes = planes
        self.alpha = alpha
        self.classifier = classifier
        self.last_layer = last_layer
        self.C = C
        self.catch = catch
        self.random_state = random_state
        self.pretrained = pretrained
        self.device = device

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
        """Fit to the images X. The other arguments have an entry for each image.

        A `sample_weight` counts within the image's class. `groups` names each image's specimen.
        All that is chosen or calibrated is scored on specimens that were left out whole. Without
        `groups`, images that look alike are taken for one specimen.
        """
        with self._fitting():
            request = self._classifiers_request()
            goal = self._goal()
            if y is None:
                raise ValueError(
                    "StretchedClassifier requires y to be passed, but the target y is None."
                )
            given = self._images(X, reset=True)
            y = checked_labels(y)
            check_consistent_length(given, y)
            weights = checked_weights(sample_weight, len(y))
            used = np.flatnonzero(weights)
            names = None if groups is None else checked_groups(groups, len(y))[used]
            classes, labels = np.unique(y[used], return_inverse=True)
            if len(classes) < 2:
                raise ValueError("At least 2 classes are needed, but y has 1 class.")
            images = self._training_images(given, used)
            class_names = list(map(str, classes))
            recipe = request.recipe_for(images)
            examples = examples_of(images, labels, names, weights[used], recipe.seed)
            told = giveaways(images.probes, labels, examples.groups, class_names)
            if told:
                warnings.warn(" ".join([*told, GIVEAWAY_ADVICE]), stacklevel=2)
            cache = FeatureCache.of(images)
            model, _ = fit_model(images, cache, examples, recipe, class_names, goal)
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

    def _goal(self) -> Goal | None:
        catch: Any = self.catch
        if catch is None:
            return None
        is_pair = isinstance(catch, tuple | list) and len(catch) == 2
        is_sound = is_pair and isinstance(catch[1], Real) and 0 < float(catch[1]) < 1
        require(is_sound, "catch", "a label and a share between 0 and 1", catch)
        return Goal(str(catch[0]), float(catch[1]))

    def _adopt(self, model: Model, classes: Array) -> Self:
        self.model_ = model
        self.classes_ = classes
        self.network_ = model.training.get("network")
        self.C_ = model.training.get("c")
        self.features_ = model.training.get("chosen")
        self.left_out_ = model.training.get("left_out")
        return self

    def _column(self, X: Any, name: str) -> Array:
        pieces = self._prepared_chunks(X)
        model = self.model_
        with self._computing():
            parts = [getattr(model.judge(piece), name) for piece in pieces]
        if parts[0] is None:
            raise ValueError("A model of release 0.2.0 gives only scores and labels. Fit it again.")
        return np.concatenate(parts)

    def decision_function(self, X: Any) -> Array:
        """Return scores as (images, classes), or with two classes the second's, as (images,)."""
        scores = self._column(X, "decisions")
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return each image's class, as (images,)."""
        best = self._column(X, "decisions").argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        """Return (images, classes), for images like the training ones and in their mix of classes.

        `predict` weighs all classes the same, so a rare class that it names may not be likeliest.
        """
        return self._column(X, "probabilities")

    def unfamiliar(self, X: Any) -> Array:
        """Return (images,), which is true for each that is unlike all the training images."""
        return self._column(X, "unfamiliar")

    def evidence(self, X: Any, labels: ArrayLike | None = None) -> Array:
        """Return (images, 64, 64): where each image speaks for its label, or else for the answer.

        A map is stretched over the whole of its image. Its values are what each place adds to that
        class's score, so a negative one speaks against it.
        """
        images = self._pixels(X)
        numbers: Iterable[Array | None] = repeat(None)
        if labels is not None:
            check_consistent_length(X, labels)
            places = {label: number for number, label in enumerate(self.classes_.tolist())}
            given = np.asarray(labels, object).ravel().tolist()
            for label in given:
                require(label in places, "Each of labels", "one of classes_", label)
            numbers = map(np.array, chunks(map(places.get, given), EVIDENCE_CHUNK))
        with self._computing():
            return np.concatenate(
                list(map(self.model_.evidence, chunks(images, EVIDENCE_CHUNK), numbers))
            )

    def save(self, path: str | os.PathLike) -> None:
        """Write the file that `load_model` and `stretchnet predict` read."""
        check_is_fitted(self, "model_")
        storage.save_model(self.model_, Path(path))


def _stored_methods(training: Json, allowed: Collection[str]) -> Json:
    """Return the methods that a model names. One that cannot be had stops only `fit`."""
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
    catch = training.get("catch")
    estimator = StretchedClassifier(
        network=training.get("network"),
        size=steps.resize,
        detail=training.get("detail"),
        iterations=len(model.network.iterations),
        grey=not steps.colour,
        C=training.get("fixed_c"),
        catch=tuple(catch) if isinstance(catch, list) else None,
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
