"""A file of settings is read, or refused by name."""

import re

import pytest

from stretchnet.common import StretchnetError
from stretchnet.config.file import read_config
from stretchnet.config.locating import SHIPPED, config_file, refuse_unread


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "here/config").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


@pytest.mark.parametrize(
    "name", ["config.yml", "Config.YML", "config.yaml.txt", "config.json", "config/config.yaml"]
)
def test_a_file_with_nearly_the_name_is_refused_unless_one_is_given(here, name):
    (here / name).write_text("iterations: 7")
    with pytest.raises(StretchnetError, match=re.escape(f"{here / name} would not be read")):
        refuse_unread(here, [])
    refuse_unread(here, [here / name])


def test_beside_config_yaml_a_second_is_refused_but_another_programs_json_is_not(here):
    for name in "config.yaml", "config.json":
        (here / name).touch()
    refuse_unread(here, [])
    (here / "config.yml").touch()
    with pytest.raises(StretchnetError, match=r"config\.yml would not be read"):
        refuse_unread(here, [])


def test_a_file_left_behind_is_refused_unless_the_working_folder_has_its_own(here, tmp_path):
    refuse_unread(SHIPPED.parent, [])
    (tmp_path / "config.yaml").touch()
    with pytest.raises(StretchnetError, match=re.escape(f"{tmp_path / 'config.yaml'} would not")):
        refuse_unread(tmp_path, [])
    (here / "config.yaml").touch()
    refuse_unread(tmp_path, [])
    assert config_file().samefile(here / "config.yaml")


def test_a_key_that_is_given_twice_is_refused_by_line(here):
    (here / "config.yaml").write_text("filters: {a: {}}\nseed: 1\nfilters: {b: {}}\n")
    with pytest.raises(StretchnetError, match="line 3: filters is given again"):
        read_config(config_file())


def test_a_broken_link_is_not_taken_for_no_file(here):
    assert config_file() == SHIPPED
    (here / "config.yaml").symlink_to("gone.yaml")
    assert config_file().is_symlink()
