"""The stretched network for scikit-learn. It runs in the calling process, with no files."""

import statistics
from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.metrics.pairwise import check_pairwise_arrays
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from stretchnet.classifiers.machines import Classifier, fit_machines
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.common import Array, settings_of
from stretchnet.data.dealing import hold_out
from stretchnet.data.images import LUMA, from_array
from stretchnet.data.store import ImageStore
from stretchnet.filters.dictionaries import DictionarySettings, learn_coder
from stretchnet.filters.learn import learn_basis
from stretchnet.filters.stretch import draw_weights
from stretchnet.kernels.features import Stretched
from stretchnet.kernels.matrices import ExactKernel, Finish, StoredKernel
from stretchnet.kernels.shards import linear_kernel
from stretchnet.model.fitted import Extractor, Model, chunks, one_thread
from stretchnet.model.recipe import (
    BEYOND,
    C_GRID,
    CHOICES,
    CLASSIFIERS,
    ITERATIONS,
    RBM,
    Recipe,
    choose_recipe,
    classifier_entry,
)
from stretchnet.network.coding import Coder, coding_stages
from stretchnet.network.stages import build_network
from stretchnet.seeds import stream

FILTERS = {"rbm": RBM, "identity": {"method": "identity"}}


def arc_cosine_kernel(X: ArrayLike, Y: ArrayLike | None = None) -> Array:
    """The inner products of rows after an infinitely wide random ReLU layer.

    For rows x and y at an angle t, that is |x||y|(sin t + (pi - t) cos t) / 2pi. Returns an array
    of (len(X), len(Y)), where Y is X by default. It can be given to `SVC(kernel=...)`.
    """
    left, right = check_pairwise_arrays(X, Y, accept_sparse=False)
    rows, columns = np.arange(len(left)), len(left) + np.arange(len(right))
    return ExactKernel(np.vstack([left, right])).between(rows, columns)


def _require(holds: bool, name: str, expected: str, value: object) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}, not {value!r}.")


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


class _Stretched(BaseEstimator):
    """What the transformer and the classifier share."""

    network: str
    size: int | None
    iterations: int
    filters: str
    grey: bool
    image_shape: Sequence[int] | None
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _images(self, X: Any, reset: bool) -> Sequence[Array]:
        listed = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
        if listed and len(X) and np.ndim(X[0]) >= 2:  # Their sizes may differ.
            images: Any = [check_array(image, allow_nd=True, input_name="X") for image in X]
        elif len(getattr(X, "shape", ())) > 2:
            images = check_array(X, allow_nd=True, input_name="X")
        else:
            rows = validate_data(self, X, reset=reset)
            side = round(rows.shape[1] ** 0.5)
            try:
                images = rows.reshape(len(rows), *(self.image_shape or (side, side)))
            except ValueError as error:
                raise ValueError(
                    f"Rows of {rows.shape[1]} values are not images of shape "
                    f"{self.image_shape or (side, side)}. Set image_shape, or do not flatten them."
                ) from error
        for shape in {image.shape for image in images}:
            holds = (
                len(shape) in (2, 3)
                and 0 not in shape
                and (len(shape) == 2 or shape[2] <= max(4, min(shape[:2]) - 1))
            )
            _require(
                holds, "Each image", "of shape (height, width) or (height, width, channels)", shape
            )
        return images

    def _learn(self, images: Sequence[Array]) -> Array:
        """Set `extractor_`, and return the images as it prepares them."""
        _require(self.network in CHOICES, "network", f"one of {list(CHOICES)}", self.network)
        _require(self.filters in list(FILTERS), "filters", f"one of {list(FILTERS)}", self.filters)
        _require(_is_count(self.iterations), "iterations", "1 or more", self.iterations)
        _require(self.size is None or _is_count(self.size), "size", "a number of pixels", self.size)
        channels = max(np.atleast_3d(image).shape[2] for image in images)
        channels = 1 if self.grey and channels == len(LUMA) else channels
        side = int(statistics.median(max(image.shape[:2]) for image in images))
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        recipe = choose_recipe(self.network, self.size, side, colour=channels == len(LUMA))
        extractor = Extractor(recipe.steps, channels, [])
        with one_thread():
            prepared = np.stack([extractor.prepare(from_array(image)) for image in images])
            extractor.iterations = list(self._iterations(recipe, ImageStore(prepared), len(images)))
        self.extractor_, self.network_ = extractor, recipe.name
        return prepared

    def _iterations(
        self, recipe: Recipe, store: ImageStore, count: int
    ) -> Iterator[Stretched | Coder]:
        rows, positions = np.arange(count), [(self._seed, 0, t + 1) for t in range(self.iterations)]
        if recipe.name == BEYOND:
            stages = coding_stages(recipe.stages)
            own = settings_of(DictionarySettings, recipe.filters)
            for position in positions:
                yield learn_coder(store, rows, stages, own, stream("dictionaries", *position))
            return
        network, rng = build_network(recipe.stages), stream("filters", self._seed, 0)
        basis = learn_basis(store, rows, network[0].size, FILTERS[self.filters], rng)
        for position in positions:
            yield Stretched(network, draw_weights(basis, network, position), store.shape)

    def _prepared_chunks(self, X: Any) -> Iterator[Array]:
        check_is_fitted(self)
        for chunk in chunks(self._images(X, reset=False)):
            with one_thread():
                prepared = [self.extractor_.prepare(from_array(image)) for image in chunk]
            yield np.stack(prepared)


class StretchedFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Stretched):
    """The outputs of a stretched two-stage network, which is learned without labels.

    Their inner products are the averaged kernel of the 2014 paper's Algorithm 2.

    X is an array of (images, height, width) or (images, height, width, channels), a list of images
    of any sizes, or a row for each image.

    Parameters
    ----------
    network : "auto", "tiny", "small", "medium", "large" or "beyond"
        By default, the stretched network that suits the images' size. "beyond" is our own recipe,
        which ignores `filters`.
    size : int or None
        What each image's longer side is scaled to. By default, the network's own size.
    iterations : int
        Draws of random filters. Time and the number of features grow in proportion.
    filters : "rbm" or "identity"
        What the first stage stretches: an RBM of the images' patches, or nothing learned.
    grey : bool
        Discard the colour of RGB images.
    image_shape : tuple or None
        The shape of an image, if X has a row for each. By default, square and grey.
    random_state : int, RandomState or None
    """

    def __init__(
        self,
        *,
        network: str = "auto",
        size: int | None = None,
        iterations: int = ITERATIONS,
        filters: str = "rbm",
        grey: bool = False,
        image_shape: Sequence[int] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.network, self.size, self.iterations, self.filters = network, size, iterations, filters
        self.grey, self.image_shape, self.random_state = grey, image_shape, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: object = None) -> Self:
        self._learn(self._images(X, reset=True))
        self._n_features_out = self.iterations * self.extractor_.width
        return self

    def transform(self, X: Any) -> Array:
        """(images, features), in float32."""
        return np.concatenate(
            [self.extractor_(chunk, batch=1) for chunk in self._prepared_chunks(X)]
        )


class StretchedClassifier(ClassifierMixin, _Stretched):
    """A machine on the arc-cosine kernel of `StretchedFeatures`. All classes weigh the same.

    X and the other parameters are as for `StretchedFeatures`.

    Parameters
    ----------
    classifier : "ridge" or "svm"
    C : float or None
        The inverse of the penalty. By default, the best of 1, 10 and 100 on a fifth of the images.

    Attributes
    ----------
    classes_ : array
    C_ : float
    network_ : str
    """

    def __init__(
        self,
        *,
        network: str = "auto",
        size: int | None = None,
        iterations: int = ITERATIONS,
        filters: str = "rbm",
        grey: bool = False,
        image_shape: Sequence[int] | None = None,
        classifier: str = CLASSIFIERS[0],
        C: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.network, self.size, self.iterations, self.filters = network, size, iterations, filters
        self.grey, self.image_shape, self.random_state = grey, image_shape, random_state
        self.classifier, self.C = classifier, C

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On blobs of two features, which are no images.
        return tags

    def fit(self, X: Any, y: ArrayLike) -> Self:
        _require(
            self.classifier in CLASSIFIERS, "classifier", f"one of {CLASSIFIERS}", self.classifier
        )
        _require(
            self.C is None or (isinstance(self.C, Real) and 0 < self.C < np.inf),
            "C",
            "positive",
            self.C,
        )
        if y is None:
            raise ValueError(
                "StretchedClassifier requires y to be passed, but the target y is None."
            )
        images = self._images(X, reset=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(images, y)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("At least 2 classes are needed, but y has 1 class.")

        prepared = self._learn(images)
        features, rows = self.extractor_(prepared), np.arange(len(labels))
        products, squares = linear_kernel(features, features[:0])
        kernel = StoredKernel.from_linear(products, squares, Finish())
        settings = Classifier(**classifier_entry(self.classifier))
        if self.C is None and len(labels) > len(classes):
            held_out = hold_out(labels, rows, stream("dealt", self._seed, 0))
            chosen = select_and_refit(kernel, labels, held_out, settings, "recall")
            self.C_, machine = chosen.selection["c"], chosen.final
        else:
            self.C_ = self.C or C_GRID[1]
            (machine,) = fit_machines(kernel, labels, rows, settings, [self.C_])
        used, names = machine.weights.any(axis=1), list(map(str, classes))
        self.model_ = Model(
            self.extractor_, names, features[used], machine.weights[used], machine.intercepts
        )
        self.classes_ = classes
        return self

    def _decisions(self, X: Any) -> Array:
        return np.concatenate([self.model_.decisions(chunk) for chunk in self._prepared_chunks(X)])

    def decision_function(self, X: Any) -> Array:
        """A score for each class. With two classes, one score, which is positive for the second."""
        scores = self._decisions(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self._decisions(X).argmax(axis=1)
        return self.classes_[best]
