"""The scikit-learn transformer from images to features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import type_of_target

from stretchnet.backends.devices import CPU
from stretchnet.common import Array
from stretchnet.estimator.base import StretchedEstimator, examples_of
from stretchnet.estimator.choosing import has_choice
from stretchnet.estimator.inputs import (
    checked_groups,
    checked_labels,
)
from stretchnet.estimator.recipe import Named
from stretchnet.estimator.training import fit_mixture
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.images.reading import Alpha, Planes


class StretchedFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, StretchedEstimator):
    """Give the features that `StretchedClassifier` compares images by, for any other estimator.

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
    detail : int or None
        For "best", the scale at which to look for small details: the side of a square with as many
        pixels. With 0, it looks for none. By default, the scale is chosen on the training images.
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

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> images = load_digits().images[:100]
    >>> features = StretchedFeatures(network="tiny", iterations=1).fit_transform(images)
    >>> len(features)
    100
    """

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
        random_state: Any = 0,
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
        self.random_state = random_state
        self.device = device

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Learn the features. Only "best" looks at y and `groups`, to choose its average.

        Without a class for each image, it takes three parts of our recipe to one of the colours.
        """
        with self._fitting():
            request = self._request()
            given = self._images(X, reset=True)
            images = self._training_images(given, np.arange(len(given)))
            recipe = request.recipe_for(images)
            examples = None
            chooses = has_choice(recipe) and y is not None
            if chooses and type_of_target(y) in ("binary", "multiclass"):
                check_consistent_length(given, y)
                labels = np.unique(checked_labels(y), return_inverse=True)[1]
                names = None if groups is None else checked_groups(groups, len(labels))
                examples = examples_of(images, labels, names, np.ones(len(labels)), recipe.seed)
            cache = FeatureCache.of(images)
            self.model_, self.features_ = fit_mixture(images, cache, examples, recipe)
            self.network_ = recipe.preset.name
            self._n_features_out = self.model_.length
        return self

    def transform(self, X: Any) -> Array:
        """Return the images' features, as (images, features) in float32."""
        pieces = self._prepared_chunks(X)
        mixture = self.model_
        with self._computing():
            return np.vstack([mixture.joined(mixture.features(piece)) for piece in pieces])
