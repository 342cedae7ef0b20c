import pytest

from stretchnet.images.survey import survey


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Surveys are remembered, in memory and in the current folder."""
    survey.cache_clear()
    (tmp_path / "current").mkdir()
    monkeypatch.chdir(tmp_path / "current")
