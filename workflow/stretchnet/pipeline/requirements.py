"""Says what to install, to a user who has started a checkout's workflow with Snakemake alone.

It imports only the standard library, since it runs before anything else is known to be there.
"""

import re
import shlex
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path


def stop_if_any_is_missing(project: Path) -> None:
    """Exit with advice if a package that the checkout `project` depends on is not installed."""
    description = project / "pyproject.toml"
    if not description.exists():  # A wheel has none, and was installed with its dependencies.
        return
    requirements = tomllib.loads(description.read_text(encoding="utf-8"))["project"]["dependencies"]
    names = sorted({re.split(r"[^\w.-]", requirement)[0] for requirement in requirements})
    missing = [name for name in names if not list(distributions(name=name))]
    if missing:
        pins = project / "envs/requirements.txt"
        command = shlex.join([sys.executable, "-m", "pip", "install", "-r", str(pins)])
        sys.exit(
            f"Error: this workflow needs packages beside Snakemake: {', '.join(missing)}.\n"
            f"Install them with\n  {command}\n"
            f"or start {project / 'run'}, which makes an environment of its own."
        )
