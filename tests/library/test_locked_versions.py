"""pyproject.toml, the pins and the conda file agree. envs/lock.py checks the wheels, online."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from stretchnet.common import WORKFLOW

ROOT = WORKFLOW.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
NEEDED = [Requirement(line) for line in PROJECT["dependencies"]]
DECLARED = NEEDED + [Requirement(line) for line in EXTRAS["test"] + EXTRAS["cluster"]]
CONDA = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"]
PLATFORMS = ["linux x86_64", "linux aarch64", "darwin x86_64", "darwin arm64", "win32 AMD64"]


def listed(name):
    lines = (ROOT / "envs" / name).read_text().splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith(("#", "-c "))]


def in_force(requirements, platform, python):
    system, machine = platform.split()
    where = {"sys_platform": system, "platform_machine": machine}
    where |= {"python_version": python, "python_full_version": f"{python}.0"}
    return [r for r in requirements if r.marker is None or r.marker.evaluate(where)]


def names(requirements):
    return {canonicalize_name(requirement.name) for requirement in requirements}


def versions(pins):
    found = {}
    for pin in pins:
        (specifier,) = pin.specifier
        assert specifier.operator == "=="
        assert pin.name not in found
        found[pin.name] = specifier.version
    return found


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14", "3.15"])
def test_run_installs_what_is_declared_at_one_version_within_its_bounds(platform, python):
    declared = in_force(DECLARED, platform, python)
    installed = in_force(listed("requirements.txt") + listed("slurm.txt"), platform, python)
    assert names(installed) == names(declared)
    pinned = versions(in_force(listed("constraints.txt"), platform, python))
    for wanted in declared + in_force(listed("limits.txt"), platform, python):
        version = pinned[canonicalize_name(wanted.name)]
        assert wanted.specifier.contains(version, prereleases=True), wanted


@pytest.mark.parametrize("name", ["requirements.txt", "slurm.txt"])
def test_each_list_that_run_installs_is_held_to_the_pins(name):
    assert "-c constraints.txt" in (ROOT / "envs" / name).read_text().splitlines()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_conda_gives_jobs_the_same_versions(platform):
    python = CONDA[0].removeprefix("python=")
    for_jobs = versions(in_force(map(Requirement, CONDA[-1]["pip"]), platform, python))
    pinned = versions(in_force(listed("constraints.txt"), platform, python))
    assert for_jobs.items() <= pinned.items()
    assert names(in_force(NEEDED, platform, python)) <= set(for_jobs)


def test_every_dependency_has_a_lower_bound():
    everything = NEEDED + [Requirement(line) for extra in EXTRAS.values() for line in extra]
    assert not [r for r in everything if not {">=", "=="} & {s.operator for s in r.specifier}]


def test_no_list_names_an_address_or_an_index():
    lists = [*(ROOT / "envs").glob("*.txt"), ROOT / "envs/environment.yaml"]
    assert not [p.name for p in lists if "://" in p.read_text() or "--index" in p.read_text()]


@pytest.mark.parametrize(("name", "faulty"), [("imagecodecs", "2026.1.14"), ("pillow", "11.2.1")])
def test_a_version_that_cannot_read_a_documented_format_is_ruled_out(name, faulty):
    (wanted,) = (requirement for requirement in NEEDED if requirement.name == name)
    assert faulty not in wanted.specifier


def test_snakemake_is_held_to_the_minor_version_that_is_tested():
    (wanted,) = (requirement for requirement in NEEDED if requirement.name == "snakemake")
    pinned = versions(in_force(listed("constraints.txt"), PLATFORMS[0], "3.11"))["snakemake"]
    major, minor = map(int, pinned.split(".")[:2])
    assert f"{major}.{minor + 1}" not in wanted.specifier
