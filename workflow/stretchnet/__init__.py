"""Stretched and multi-stage networks for object recognition.

The public names are those in `__all__`. They are imported on first use, and the subpackages'
`__init__` files import nothing, so that a rule depends on just the modules that it uses.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stretchnet.classifiers.base import Classifier as Classifier
    from stretchnet.classifiers.kernel import KernelClassifier as KernelClassifier
    from stretchnet.classifiers.machines import Solution as Solution
    from stretchnet.estimator.classifier import StretchedClassifier as StretchedClassifier
    from stretchnet.estimator.classifier import load_model as load_model
    from stretchnet.estimator.kernel_function import arc_cosine_kernel as arc_cosine_kernel
    from stretchnet.estimator.transformer import StretchedFeatures as StretchedFeatures
    from stretchnet.extractors.base import NetworkKind as NetworkKind
    from stretchnet.extractors.descriptor import Descriptor as Descriptor
    from stretchnet.filters.learner import PatchLearner as PatchLearner
    from stretchnet.filters.learner import StagewiseLearner as StagewiseLearner
    from stretchnet.filters.stretch import Basis as Basis
    from stretchnet.kernels.last_layers.base import LastLayer as LastLayer
    from stretchnet.pipeline.paths import snakefile as snakefile
    from stretchnet.results import load_filters as load_filters
    from stretchnet.results import load_kernel as load_kernel
    from stretchnet.results import load_predictions as load_predictions

__version__ = "0.4.0"
_MODULES = {
    # For users' own images.
    "StretchedClassifier": "estimator.classifier",
    "StretchedFeatures": "estimator.transformer",
    "arc_cosine_kernel": "estimator.kernel_function",
    "load_model": "estimator.classifier",
    # For the workflow.
    "load_filters": "results",
    "load_kernel": "results",
    "load_predictions": "results",
    "snakefile": "pipeline.paths",
    # For a method of one's own.
    "Basis": "filters.stretch",
    "Classifier": "classifiers.base",
    "Descriptor": "extractors.descriptor",
    "KernelClassifier": "classifiers.kernel",
    "LastLayer": "kernels.last_layers.base",
    "NetworkKind": "extractors.base",
    "PatchLearner": "filters.learner",
    "Solution": "classifiers.machines",
    "StagewiseLearner": "filters.learner",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'stretchnet' has no attribute {name!r}")
    return getattr(import_module(f"stretchnet.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
