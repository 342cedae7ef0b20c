"""Ways to start the workflow that would lose files or settings are refused by name."""

import shutil

import pytest


def test_settings_that_would_not_be_read_are_named(unrun, tmp_path):
    (unrun.root / "config.yml").write_text("iterations: 7\n")
    assert "config.yml would not be read" in unrun.run("-n", "fashion_identity", fails=True)
    assert unrun.planned("fashion_identity", "--configfile", "config.yml")["kernel_shard"] == 7


@pytest.mark.parametrize("brief", [True, False], ids=["our command", "plain Snakemake"])
def test_settings_that_a_change_of_directory_leaves_behind_are_named(unrun, brief):
    left = unrun.root / "left"
    left.mkdir()
    (left / "config.yaml").write_text("iterations: 7\n")
    variables = {"PYTHONPATH": str(unrun.root / "workflow")} if brief else {"PWD": str(left)}
    unrun.root = left
    arguments = "-n", "-s", "../Snakefile", "--directory", "../out"
    output = unrun.run(*arguments, fails=True, brief=brief, env=variables)
    assert f"{left / 'config.yaml'} would not be read" in output


def test_with_snakemake_alone_the_message_says_what_to_install(unrun):
    unrun.edit("pyproject.toml", '"numpy>=2.2",', '"numpy>=2.2", "stretchnet-absent>=1",')
    unrun.edit("workflow/stretchnet/common.py", "import tempfile", "import stretchnet_absent")
    output = unrun.run("-n", fails=True)
    assert "needs packages beside Snakemake: stretchnet-absent." in output
    assert "-m pip install -r" in output


def test_a_storage_provider_is_refused(unrun):
    """The option itself would need a storage plugin to be installed."""
    setting = "workflow.storage_settings.default_storage_provider = 'fs'"
    unrun.edit("Snakefile", "\nreport: ", f"\n{setting}\nreport: ")
    output = unrun.run("-n", fails=True)
    assert "--default-storage-provider fs is not supported" in output


def test_a_users_folder_with_our_name_is_left_alone(unrun):
    page = unrun.root / "results/sample/README.md"
    page.parent.mkdir()
    page.write_text("mine")
    assert "results/sample holds files" in unrun.run(fails=True)
    assert page.read_text() == "mine"


def test_results_without_snakemakes_notes_do_not_pass_for_up_to_date(finished):
    shutil.rmtree(finished.root / ".snakemake")
    assert "results/sample holds files" in finished.run("tiny", fails=True)
