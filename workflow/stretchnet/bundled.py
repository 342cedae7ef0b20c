"""The YAML files that come with the workflow."""

from typing import Any

import yaml

from stretchnet.common import WORKFLOW


def load_bundled(name: str) -> Any:
    """Every run starts by reading these, so it takes the C parser where there is one."""
    return yaml.load((WORKFLOW / name).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
