"""The workflow as a `module` of a user's own, in a folder that holds nothing of ours."""

import shutil

import pytest
import yaml

from stretchnet.common import WORKFLOW
from stretchnet.records.record import load_record

SNAKEFILE = """
import stretchnet

configfile: "config.yaml"

rule all:
    input: "mine.json"

module inner:
    snakefile: stretchnet.snakefile()
    config: config["stretchnet"]

use rule * from inner as inner_*

use rule train_classifier from inner as inner_train_classifier with:
    threads: 1

rule mine:
    input: "results/sample/records/tiny.json"
    output: "mine.json"
    shell: "cp {input} {output}"

onstart:
    print("My own handler ran.")
"""
INSTALLED = {"PYTHONPATH": str(WORKFLOW)}


@pytest.fixture
def outer(fresh, tmp_path):
    project = type(fresh)(tmp_path / "outer")
    shutil.copytree(fresh.data, project.data)
    ours = yaml.safe_load((fresh.root / "config.yaml").read_text())
    (project.root / "config.yaml").write_text(yaml.safe_dump({"reads": 3, "stretchnet": ours}))
    (project.root / "Snakefile").write_text(SNAKEFILE)
    return project


def test_a_renamed_module_gives_the_same_record_and_keeps_our_checks(reference, outer):
    output = outer.run(cores=1, env=INSTALLED)
    assert output.count("Estimate for") == output.count("My own handler ran.") == 1
    record = load_record(outer.root / "mine.json")
    expected = load_record(reference.root / "results/sample/records/tiny.json")
    assert record.score() == expected.score()
    assert record.draws[0]["seconds"].keys() == expected.draws[0]["seconds"].keys()

    outer.edit("config.yaml", "accept_unverified:\n  - mnist", "c_grid: [2]")
    assert "accept_unverified=mnist" in outer.run(fails=True, env=INSTALLED)
    assert (outer.root / "results/sample/records/tiny.json").exists()


def test_a_module_need_not_be_renamed(outer):
    outer.edit("Snakefile", "as inner_*", "exclude all")
    outer.edit("Snakefile", " as inner_train_classifier", "")
    assert outer.run("-n", env=INSTALLED).count("rule kernel_shard:") == 3


def test_a_module_leaves_a_users_folder_with_our_name_alone(outer):
    (outer.root / "results/sample/work").mkdir(parents=True)
    assert "results/sample holds files" in outer.run(fails=True, env=INSTALLED)


def test_a_prefix_is_refused(outer):
    outer.edit("Snakefile", "    snakefile:", '    prefix: "elsewhere"\n    snakefile:')
    assert "takes no `prefix`" in outer.run("-n", fails=True, env=INSTALLED)
