"""The command that installs an extra says where the project comes from."""

import json
import shlex
import sys
from importlib.metadata import Distribution

import pytest

from stretchnet import installing
from stretchnet.common import WORKFLOW

GIT = {"vcs_info": {"vcs": "git", "commit_id": "0a1b"}}


@pytest.fixture
def requirement(tmp_path, monkeypatch):
    """What the command gives to pip, in an install that recorded that origin."""
    monkeypatch.setattr(installing, "INSTALLED", True)
    monkeypatch.setattr(installing, "distribution", lambda _: Distribution.at(tmp_path))

    def of(origin):
        if origin:
            (tmp_path / "direct_url.json").write_text(json.dumps(origin))
        *pip, last = shlex.split(installing.install_command("torch"), comments=True)
        assert pip == [sys.executable, "-m", "pip", "install"]
        return last

    return of


@pytest.mark.parametrize(
    ("url", "more", "expected"),
    [
        ("https://example.org/s.git", GIT, "git+https://example.org/s.git@0a1b"),
        ("https://me:secret@example.org:8/s", GIT, "git+https://example.org:8/s@0a1b"),
        ("https://secret@example.org/s", GIT, "git+https://example.org/s@0a1b"),
        ("ssh://git@example.org/s", GIT, "git+ssh://git@example.org/s@0a1b"),
        ("file:///src/s.git", GIT, "git+file://localhost/src/s.git@0a1b"),
        ("https://example.org/s.whl?token=secret", {}, "https://example.org/s.whl"),
        (
            "https://a.example/s.zip",
            {"subdirectory": "s"},
            "https://a.example/s.zip#subdirectory=s",
        ),
    ],
)
def test_a_url_is_given_without_credentials(requirement, url, more, expected):
    assert requirement({"url": url} | more) == f"stretchnet[torch] @ {expected}"


def test_a_folder_is_given_by_its_path(requirement, tmp_path):
    folder = tmp_path / "my clone"
    folder.mkdir()
    assert requirement({"url": folder.as_uri(), "dir_info": {}}) == f"{folder}[torch]"


@pytest.mark.parametrize("origin", [None, {"url": "file:///gone/s.whl"}])
def test_an_origin_that_is_lost_leads_to_a_clone(requirement, origin):
    assert requirement(origin) == ".[torch]"


@pytest.mark.parametrize("extra", ["torch", "pretrained"])
def test_a_checkout_installs_pins_that_exist(extra):
    assert (WORKFLOW.parent / installing.install_command(extra).split()[-1]).is_file()
