"""Publishing replaces only what it wrote and nobody has edited."""

import json

import pytest

from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.datasets.verify import checksum
from stretchnet.records import publishing


def publish(folder, text):
    with publishing.revising(folder) as draft:
        for name in "README.md", "claims.csv":
            (draft / name).write_text(text)


def test_its_own_files_are_replaced_and_others_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    publish(tmp_path, "first")
    publish(tmp_path, "second")
    assert (tmp_path / "README.md").read_text() == "second"
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("was_published", [False, True], ids=["a user's", "edited"])
def test_another_file_stops_it_before_any_is_replaced(tmp_path, was_published):
    if was_published:
        publish(tmp_path, "first")
    (tmp_path / "claims.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(StretchnetError, match=r"(?s)left alone.*claims\.csv"):
        publish(tmp_path, "second")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_it_goes_on_after_an_interruption(tmp_path, monkeypatch):
    publish(tmp_path, "first")
    opening, opened = publishing.whole_file, []

    def failing_at_the_second(path):
        if opened:
            raise KeyboardInterrupt
        opened.append(path)
        return opening(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(publishing, "whole_file", failing_at_the_second)
        publish(tmp_path, "second")
    publish(tmp_path, "third")
    assert [(tmp_path / name).read_text() for name in ("README.md", "claims.csv")] == ["third"] * 2


def test_the_repositorys_published_files_are_as_publishing_wrote_them():
    folder = WORKFLOW.parent / "results/published"
    listed = json.loads((folder / publishing.CHECKSUMS).read_bytes())["written_by_publish"]
    assert "README.md" in listed
    assert listed == {name: [checksum(folder / name)] for name in listed}
