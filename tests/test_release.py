"""Every name of every release keeps working, and every preset means what it meant."""

import inspect

import pytest
import yaml

import stretchnet
from benchmarks.timing import Result, Times
from released import FOLDER, RELEASES, WITHDRAWN, recorded_settings, surface
from stretchnet.cli.arguments import parser
from stretchnet.cli.predict import COLUMNS
from stretchnet.cli.reference import json_schema
from stretchnet.config.loading import load_configuration
from stretchnet.records.stated import changed_keys, completed, stated

pytestmark = pytest.mark.parametrize("release", RELEASES)
# The default method may improve. tests/own checks that each released one is as it was.
IMPROVED = {"network", "iterations", "filters"}


def test_exported_names_keep_their_parameters_and_defaults(release):
    for name, released in surface(release)["exports"].items():
        parameters = inspect.signature(getattr(stretchnet, name)).parameters.values()
        defaults = {p.name: None if p.default is p.empty else p.default for p in parameters}
        improved = dict.fromkeys(released.keys() & IMPROVED)
        assert (released | improved).items() <= defaults.items(), name


def test_commands_keep_their_flags_defaults_and_choices(release):
    commands = parser()._subparsers._group_actions[0].choices
    for command, flags in surface(release)["flags"].items():
        for flag, before in flags.items():
            action = commands[command]._option_string_actions[flag]
            assert flag.lstrip("-") in IMPROVED or action.default == before["default"], flag
            assert action.choices is None or set(before["choices"]) <= set(action.choices), flag


def test_the_table_of_speeds_keeps_its_columns(release):
    columns = surface(release)["speed_columns"]
    row = Result("case", Times(1, "peer", 2), "unit", 1, 1).row(1)
    assert list(row)[: len(columns)] == columns


def test_predictions_keep_their_first_columns(release):
    columns = surface(release)["predict_columns"]
    assert COLUMNS[: len(columns)] == columns


@pytest.mark.parametrize("preset", ["sample", "paper"])
def test_the_released_presets_still_mean_what_their_records_say(release, preset):
    config = yaml.safe_load((FOLDER / release / f"{preset}.yaml").read_bytes())
    typed, warnings = load_configuration(config | {"preset": "empty"})
    recorded = recorded_settings(release, preset)
    assert (recorded.keys(), warnings) == (typed.experiments.keys(), [])
    for name, settings in recorded.items():
        now = stated(typed.experiment(name))
        assert list(changed_keys(completed(settings, format_number=1), now)) == [], name


def test_every_key_and_choice_of_the_configuration_is_kept(release):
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

    assert set(surface(release)["config_keys"]) - WITHDRAWN - set(keys(schema, "")) == set()
