"""The YAML files that come with the workflow."""

from typing import Any

import yaml

from stretchnet.common import WORKFLOW


def load_bundled(name: str) -> Any:
    """Read a YAML file of the workflow's. Every run does, so it prefers the faster C parser."""
    return yaml.load((WORKFLOW / name).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
