"""How a name finds a method. See docs/add-a-method.md."""

import sys
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from stretchnet.common import BadValueError, StretchnetError

METHODS = [
    "filters.rbm:Rbm",
    "filters.dbm:Dbm",
    "filters.psd:Psd",
    "filters.identity:Identity",
    "filters.uniform:Random",
    "filters.gabor:Gabor",
    "extractors.coded:Kmeans",
    "extractors.hog:Hog",
    "extractors.scattering:Scattering",
    "extractors.pretrained:Pretrained",
    "kernels.last_layers.arc_cosine:ArcCosine",
    "kernels.last_layers.linear:Linear",
    "kernels.last_layers.repeated:Repeated",
    "kernels.last_layers.tangent:Tangent",
    "classifiers.svm:Svm",
    "classifiers.ridge:Ridge",
    "classifiers.logistic:Logistic",
    "classifiers.online_softmax:OnlineSoftmax",
    "classifiers.linear_svm:LinearSvm",
]


@cache
def methods_of(kind: type) -> dict[str, Any]:
    """Return our classes of that kind, by the name that `method` gives them."""
    classes = (resolve_name(f"stretchnet.{place}") for place in METHODS)
    return {method.method: method for method in classes if issubclass(method, kind)}


class NotAllowedError(StretchnetError):
    """A file names a user's class, and the user has not."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"The model needs the class {name!r}, and importing that runs its code. If you trust "
            "it, name it with `predict --allow`, or in `load_model`'s `allow`."
        )


def import_method(name: str, kind: type) -> Any:
    """Import a user's own class, from Python's path or from the current folder.

    That runs its module, so the name must come from the user, and never from a file of results.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise BadValueError(f"{name} cannot be imported: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, kind)):
        raise BadValueError(f"{name} is not a subclass of {kind.__module__}.{kind.__name__}.")
    return found
