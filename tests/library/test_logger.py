"""What the progress bar's logger says of a job that a cluster ended."""

import logging
from types import SimpleNamespace

import pytest
from snakemake.jobs import GroupJob, Job
from snakemake.logging import DefaultFormatter, logger
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from snakemake_logger_plugin_stretchnet import LogHandler

# As Snakemake's Slurm plugin words it.
TIMEOUT = "SLURM-job '41' failed, SLURM status is: 'TIMEOUT'. "
CANCELLED = "JOB 41 ON node CANCELLED AT 2026-01-01T00:10:00 DUE TO TIME LIMIT"


class Cluster(RemoteExecutor):
    run_job = check_active_jobs = cancel_jobs = None

    def __init__(self):
        """It submits nothing, and so needs no workflow."""


class FailedJob:
    """It reports its error with Snakemake's own code."""

    log_error, get_log_error_info = Job.log_error, Job.get_log_error_info
    rule = SimpleNamespace(name="kernel_shard")
    input = output = log = ()
    container_img = shellcmd = None
    dag = SimpleNamespace(
        jobid=lambda job: 7,
        workflow=SimpleNamespace(deployment_settings=SimpleNamespace(deployment_method=())),
    )


class FailedGroup:
    log_error = GroupJob.log_error
    groupid = "shards"
    jobs = (FailedJob(),)


@pytest.mark.parametrize("job", [FailedJob(), FailedGroup()], ids=["alone", "in a group"])
def test_a_timeout_is_named_with_the_log_that_has_something(tmp_path, monkeypatch, capsys, job):
    handler = LogHandler(SimpleNamespace(dryrun=False, stdout=False), None)
    handler.setFormatter(DefaultFormatter(quiet=set()))
    monkeypatch.setattr(logger, "handlers", [handler])
    monkeypatch.setattr(logger, "level", logging.INFO)
    empty, slurms = tmp_path / "empty.log", tmp_path / "41.log"
    empty.touch()
    slurms.write_text(f"Running\nslurmstepd: error: *** {CANCELLED} ***\n")
    Cluster().print_job_error(
        SubmittedJobInfo(job, "41"), TIMEOUT, aux_logs=[str(empty), str(slurms)]
    )
    said = capsys.readouterr().err
    assert said.count("failed. See") == 1
    assert str(slurms) in said
    assert str(empty) not in said
    assert "For further error details" not in said
    assert (TIMEOUT.strip() if isinstance(job, FailedJob) else CANCELLED) in said
    assert "--set-resources kernel_shard:runtime=" in said
