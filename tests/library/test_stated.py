"""The settings that records state, and records and studies of format 1."""

import json
import shutil
from dataclasses import asdict, fields, replace

import pytest

from released import FOLDER
from stretchnet.bundled import load_bundled
from stretchnet.classifiers.base import Classifier
from stretchnet.common import WORKFLOW
from stretchnet.config.loading import load_configuration
from stretchnet.filters.learner import FilterMethod
from stretchnet.methods import methods_of
from stretchnet.papers.claims import completeness
from stretchnet.records.archive import merge
from stretchnet.records.record import load_record, load_records
from stretchnet.records.stated import changed_keys, completed, stated
from stretchnet.records.studies import load_study

PUBLISHED = WORKFLOW.parent / "results/published/records"
RECORD_1 = FOLDER / "formats/record1.json"
STUDY_1 = FOLDER / "formats/caltech_sparsity.json"


@pytest.fixture(scope="module")
def paper():
    return load_configuration({"preset": "paper"}).config


@pytest.fixture(scope="module")
def preset(paper):
    return {name: stated(paper.experiment(name)) for name in paper.experiments}


def test_every_published_record_matches_its_experiment(preset):
    """If you added a setting, add its former value to workflow/resources/unstated.yaml."""
    records = load_records(PUBLISHED)
    assert len(records) > 100
    for record in records:
        assert list(changed_keys(record.settings, preset[record.id])) == record.changed, record.id


def test_merging_leaves_the_published_records_as_they_are(preset, tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.json")}

    folder = shutil.copytree(PUBLISHED, tmp_path / "records")
    merge(load_records(PUBLISHED), folder, preset, completeness)
    assert files(folder) == files(PUBLISHED)


def test_a_record_of_format_1_opens_whole_and_moves_to_the_history_as_it_is(tmp_path):
    stored = json.loads(RECORD_1.read_bytes())
    record = load_record(RECORD_1)
    assert asdict(record) | {"format": 1, "settings": stored["settings"]} == stored
    assert "max_steps" in stored["settings"]["classifier"].keys() - record.settings["classifier"]
    assert record.settings["classifier"]["last_layer"] == "arc_cosine"
    record.save(tmp_path / "again")
    assert load_record(tmp_path / "again") == record

    shutil.copy(RECORD_1, tmp_path / f"{record.id}.json")
    merge([], tmp_path, preset={})
    (moved,) = tmp_path.rglob("*.json")
    assert (moved.parent.name, moved.read_bytes()) == ("history", RECORD_1.read_bytes())


def test_a_study_of_format_1_opens_whole():
    stored = json.loads(STUDY_1.read_bytes())
    study = load_study(STUDY_1)
    assert study | {"format": 1, "trials": stored["trials"]} == stored
    for old, new in zip(stored["trials"], study["trials"], strict=True):
        assert new | {"settings": old["settings"]} == old
        assert old["settings"]["filters"].items() < new["settings"]["filters"].items()


def test_a_record_states_the_defaults_that_apply_and_no_others(preset):
    stretched = preset["caltech_sdn_ridge"]
    assert (stretched["blocks"], stretched["filters"]["hidden"]) == (1, "relu")
    assert not {"centre", "rectify", "later_units"} & stretched["filters"].keys()
    fixed = preset["table1_RR_avg"]
    assert not {"curve", "blocks", "folds", "activation"} & fixed.keys()
    assert not {"scheme", "max_steps"} & fixed["classifier"].keys()


def test_a_changed_default_is_noticed_in_a_record_that_left_it_unsaid(paper, monkeypatch):
    experiment = paper.experiment("caltech_sdn_ridge")
    (field,) = (field for field in fields(experiment.filters) if field.name == "input_scale")
    monkeypatch.setattr(field, "default", 2.0)
    now = stated(replace(experiment, filters=replace(experiment.filters, input_scale=2.0)))
    record = load_record(PUBLISHED / "caltech_sdn_ridge.json")
    assert list(changed_keys(record.settings, now)) == ["filters.input_scale"]


def test_a_setting_that_should_be_idle_is_stated_if_it_is_not_neutral(preset):
    assert completed(preset["table1_RR_avg"] | {"blocks": 2})["blocks"] == 2


@pytest.mark.parametrize(("part", "kind"), [("filters", FilterMethod), ("classifier", Classifier)])
def test_the_table_of_unstated_values_pads_no_method(part, kind):
    table = load_bundled("resources/unstated.yaml")[part]
    assert table.keys() - {"any"} <= methods_of(kind).keys()
    for name, method in methods_of(kind).items():
        assert set(table["any"] | table.get(name, {})) <= {field.name for field in fields(method)}


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"method": "arc_cosine"}, []),
        ({"method": "linear"}, ["classifier.last_layer"]),
        ({"method": "arc_cosine", "depth": 2}, ["classifier.last_layer"]),
    ],
)
def test_a_text_equals_a_method_of_that_name_with_no_other_setting(after, expected):
    old, new = ({"classifier": {"last_layer": layer}} for layer in ("arc_cosine", after))
    assert list(changed_keys(old, new)) == list(changed_keys(new, old)) == expected
