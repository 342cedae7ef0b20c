"""Other executors give the results that the local one gives."""

import os

import pytest

from support import results_of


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


@pytest.mark.skipif("STRETCHNET_TEST_SLURM" not in os.environ, reason="needs tests/with_slurm")
def test_the_sample_preset_through_slurm(sample, unrun):
    output = unrun.run("--profile", "profiles/slurm", timeout=7200)
    assert results_of(unrun.root) == results_of(sample.root)
    assert 0 < output.count("submitted with SLURM jobid") < sample.output.count("Finished jobid")


def test_the_scheduler_rests_until_a_job_ends(finished):
    output = finished.run("tiny", "--verbose", "--config", "iterations=7", cores=1)
    assert 0 < output.count("Ready jobs:") <= output.count("Finished jobid")
