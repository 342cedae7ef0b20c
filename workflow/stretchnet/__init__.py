"""Stretched and multi-stage networks for object recognition.

The public names are those in `__all__`. They are imported on first use, and the subpackages'
`__init__` files import nothing, so that a rule depends on just the modules that it uses.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stretchnet.model.estimators import (
        StretchedClassifier,
        StretchedFeatures,
        arc_cosine_kernel,
        load_model,
    )
    from stretchnet.pipeline.paths import snakefile
    from stretchnet.results import load_filters, load_kernel, load_predictions

__version__ = "0.3.0"
__all__ = [
    "StretchedClassifier",
    "StretchedFeatures",
    "arc_cosine_kernel",
    "load_filters",
    "load_kernel",
    "load_model",
    "load_predictions",
    "snakefile",
]
_MODULES = {
    "StretchedClassifier": "model.estimators",
    "StretchedFeatures": "model.estimators",
    "arc_cosine_kernel": "model.estimators",
    "load_model": "model.estimators",
    "load_filters": "results",
    "load_kernel": "results",
    "load_predictions": "results",
    "snakefile": "pipeline.paths",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'stretchnet' has no attribute {name!r}")
    return getattr(import_module(f"stretchnet.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
