"""Other executors give the results that the local one gives."""

import os
import re

import pytest

from support import results_of

PRINT_CLASSES = """
import io, pickle

class Modules(pickle.Unpickler):
    seen = set()

    def find_class(self, module, name):
        self.seen.add(module)
        return super().find_class(module, name)

onstart:
    given = [config, [list(job.params) for job in workflow.dag.jobs]]
    Modules(io.BytesIO(pickle.dumps(given))).load()
    print("modules:", *Modules.seen)
    raise SystemExit(1)
"""


@pytest.mark.long
def test_through_the_generic_cluster_executor(reference, fresh, tmp_path):
    submit, submitted = tmp_path / "submit", tmp_path / "submitted"
    submit.write_text(
        f'#!/bin/sh\necho "$1 $2 $3" >>{submitted}\nsh "$4" >/dev/null 2>&1 &\necho $!'
    )
    submit.chmod(0o755)
    fresh.run(
        "tiny",
        *("--executor", "cluster-generic", "--jobs", "4", "--seconds-between-status-checks", "1"),
        "--cluster-generic-submit-cmd",
        f"{submit} {{threads}} {{resources.mem_mb}} {{resources.runtime}}",
        *("--groups", "kernel_shard=shards", "--group-components", "shards=3"),
    )
    assert results_of(fresh.root) == results_of(reference.root)
    requests = [list(map(int, line.split())) for line in submitted.read_text().splitlines()]
    assert len(requests) == 8  # The three shards make one, and the download none.
    assert all(threads >= 1 and mb > 300 and minutes > 10 for threads, mb, minutes in requests)


@pytest.mark.long
@pytest.mark.skipif("STRETCHNET_TEST_SLURM" not in os.environ, reason="needs tests/with_slurm")
def test_the_sample_preset_through_slurm(sample, unrun):
    output = unrun.run("--profile", "profiles/slurm", timeout=7200)
    assert results_of(unrun.root) == results_of(sample.root)
    assert 0 < output.count("submitted with SLURM jobid") < 100


@pytest.mark.long
def test_the_scheduler_rests_until_a_job_ends(finished):
    output = finished.run("tiny", "--verbose", "--config", "iterations=7", cores=1)
    assert 0 < output.count("Ready jobs:") <= output.count("Finished jobid")


@pytest.mark.long
def test_a_jobs_parameters_can_be_read_by_another_version_of_python(fresh):
    """As in a conda environment. Python 3.13 moved the class of a path, so none may hold one."""
    with (fresh.root / "Snakefile").open("a") as snakefile:
        snakefile.write(PRINT_CLASSES)
    output = fresh.run("all", "publish", "benchmark", fails=True)
    modules = set(re.search(r"modules: (.*)", output)[1].split())
    assert {"stretchnet.filters.rbm", "stretchnet.config.figure_settings"} <= modules
    assert not [module for module in modules if not module.startswith("stretchnet.")]
