"""What release 0.2.0 gave, from `tests/release`, and how to get the same from the present code."""

import json
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from stretchnet.files import digest

FOLDER = Path(__file__).with_name("release")
VARYING = {
    "created",
    "code",
    "seconds",
    "core_minutes",
    "peak_mb",
    "commits",
    "processors",
    "versions",
}


def pinned(name):
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def arithmetic():
    """Where this is what it was for the pinned results, they must come out exactly."""
    return [get_host_cpu_name(), *map(version, ("numpy", "scipy", "numba", "scikit-learn"))]


def timeless(path):
    """A record or study, less what differs from one run to the next."""
    return json.loads(
        path.read_bytes(), object_hook=lambda entry: {k: entry[k] for k in entry.keys() - VARYING}
    )


def settings_digest(settings):
    """It does not tell 1 from 1.0, and nor does a comparison of records."""
    return digest(json.loads(json.dumps(settings), parse_int=float))
