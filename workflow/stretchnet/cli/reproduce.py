"""`stretchnet reproduce` and `./run`: Snakemake on our workflow, behind one progress bar."""

import os
import runpy
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml
from platformdirs import user_cache_path

from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.config.file import refuse_runaway_yaml
from stretchnet.config.locating import CALLED_FROM

FULL_LOG = "--full-log"
OTHER_LOGS = (FULL_LOG, "--verbose", "--logger", "--debug-dag")


def _snakemake_arguments() -> list[str]:
    project = WORKFLOW.parent
    profile = project / "profiles/default"
    return [
        "--snakefile",
        str(project / "Snakefile"),
        "--workflow-profile",
        str(profile),
        "--cores=all",
    ]


def cache_variables() -> dict[str, str]:
    """Snakemake cannot start without a cache. If the home folder cannot hold it, this one does."""
    usual = user_cache_path("snakemake")
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
        if os.access(usual, os.W_OK):
            return {}
    here = Path(".snakemake/cache").absolute()
    return {"XDG_CACHE_HOME": str(here), "MPLCONFIGDIR": str(here / "matplotlib")}


def _refuse_runaways(arguments: Sequence[str]) -> None:
    """Snakemake parses `--config` and `--configfile` before the workflow can look at them."""
    for argument in arguments:
        key, _, value = argument.partition("=")
        path = Path(value if key.startswith("--") else argument)
        with suppress(yaml.YAMLError, OSError):  # Snakemake reports these, if they matter.
            refuse_runaway_yaml(value, key)
            if path.suffix in (".yaml", ".yml", ".json"):
                refuse_runaway_yaml(path.read_bytes(), path)


def reproduce(arguments: Sequence[str]) -> None:
    """Run the workflow in the current folder, with `arguments` for Snakemake."""
    try:
        _refuse_runaways(arguments)
    except StretchnetError as error:
        sys.exit(f"Error: {error}")
    os.environ.update(cache_variables())
    os.environ.setdefault(CALLED_FROM, str(Path.cwd()))
    brief = not any(argument.startswith(OTHER_LOGS) for argument in arguments)
    ours = ["--logger=stretchnet", *_snakemake_arguments()] if brief else _snakemake_arguments()
    sys.argv = ["snakemake", *ours, *(argument for argument in arguments if argument != FULL_LOG)]
    try:
        runpy.run_module("snakemake", run_name="__main__")
    except KeyboardInterrupt:  # Before any job started. Later, the workflow says how to go on.
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
