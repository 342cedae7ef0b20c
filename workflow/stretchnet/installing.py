"""The command that adds an optional extra to this copy of the project.

The project is not on PyPI, where its bare name could fetch a stranger's package. So the command
always says where the project comes from.
"""

import json
import shlex
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from stretchnet.common import INSTALLED, Json


def _without_credentials(url: str) -> str:
    """A token can stand as the user, as the password or in the query. SSH needs its user `git`."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    user = "git@" if parts.username == "git" else ""
    return parts._replace(netloc=user + host, query="").geturl()


def _requirement(origin: Json, extra: str) -> str | None:
    """Return what pip takes for the origin in a `direct_url.json`, or None if that is gone."""
    if "url" not in origin:
        return None
    url = _without_credentials(origin["url"])
    repository = origin.get("vcs_info")
    if repository:
        url = url.replace("file:///", "file://localhost/")  # Older pips want a host here.
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    if url.startswith("file:"):
        path = Path(url2pathname(urlsplit(url).path))
        return f"{path}[{extra}]" if path.exists() else None
    if "subdirectory" in origin:
        url += f"#subdirectory={origin['subdirectory']}"
    return f"stretchnet[{extra}] @ {url}"


def pip_install(requirement: str) -> str:
    """Return pip's command for the running environment, which need not be the one on the PATH."""
    return shlex.join([sys.executable, "-m", "pip", "install", requirement])


def install_command(extra: str) -> str:
    """Return the command for an extra: from a checkout's pins, or from an install's origin."""
    if not INSTALLED:
        return f".venv/bin/pip install -r envs/{extra}.txt"
    origin = json.loads(distribution("stretchnet").read_text("direct_url.json") or "{}")
    requirement = _requirement(origin, extra)
    if requirement:
        return pip_install(requirement)
    return pip_install(f".[{extra}]") + "  # in a clone of the project"
