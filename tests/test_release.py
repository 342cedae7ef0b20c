"""Every name of release 0.2.0 keeps working, and gives what it gave."""

import inspect

import pytest
import yaml

import stretchnet
from released import FOLDER, pinned, settings_digest
from stretchnet.benchmark.timing import Result, Times
from stretchnet.classifiers.base import Classifier
from stretchnet.commands.arguments import parser
from stretchnet.commands.predict import COLUMNS
from stretchnet.commands.settings import json_schema
from stretchnet.configuration.loading import load_configuration
from stretchnet.methods import methods_of

SURFACE = pinned("surface")


@pytest.mark.parametrize("name", SURFACE["exports"])
def test_exported_names_keep_their_parameters_and_defaults(name):
    parameters = inspect.signature(getattr(stretchnet, name)).parameters.values()
    defaults = {p.name: None if p.default is p.empty else p.default for p in parameters}
    improved = dict.fromkeys(defaults.keys() & {"network", "iterations", "filters"})
    assert (SURFACE["exports"][name] | improved).items() <= defaults.items()


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_commands_keep_their_flags_defaults_and_choices(command):
    actions = parser()._subparsers._group_actions[0].choices[command]._option_string_actions
    for flag, before in SURFACE["flags"][command].items():
        # The default method may improve. tests/own checks that each released one is as it was.
        assert flag in ("--network", "--iterations") or actions[flag].default == before["default"]
        assert set(before["choices"] or ()) <= set(actions[flag].choices or methods_of(Classifier))


def test_the_table_of_speeds_keeps_its_columns():
    row = Result("case", Times(1, "peer", 2), "unit", 1, 1).row(1)
    assert list(row)[: len(SURFACE["speed_columns"])] == SURFACE["speed_columns"]


def test_predictions_keep_their_first_columns():
    assert COLUMNS[: len(SURFACE["predict_columns"])] == SURFACE["predict_columns"]


@pytest.mark.parametrize("preset", ["sample", "paper"])
def test_the_released_presets_still_mean_what_their_records_say(preset):
    config = yaml.safe_load((FOLDER / f"{preset}.yaml").read_bytes()) | {"preset": "empty"}
    typed, warnings = load_configuration(config)
    digests = {
        name: settings_digest(typed.experiment(name).recorded()) for name in typed.experiments
    }
    assert (digests, warnings) == (pinned("settings")[preset], [])


def test_every_key_and_choice_of_the_configuration_is_kept():
    schema = json_schema()

    def keys(rule, place):
        rule = schema["$defs"][rule["$ref"].rpartition("/")[2]] if "$ref" in rule else rule
        yield from (f"{place}={choice}" for choice in rule.get("enum", [rule.get("const")]))
        inner = [rule.get("additionalProperties"), rule.get("items")]
        for part in [*inner, *rule.get("anyOf", []), *rule.get("oneOf", [])]:
            yield from keys(part, place) if isinstance(part, dict) else ()
        for key, part in rule.get("properties", {}).items():
            yield f"{place}.{key}".lstrip(".")
            yield from keys(part, f"{place}.{key}".lstrip("."))

    assert set(SURFACE["config_keys"]) - set(keys(schema, "")) == set()
