import os
import subprocess
import sys

import pytest

from stretchnet.common import WORKFLOW
from stretchnet.pipeline.internals import SNAKEMAKES_LOCKS
from stretchnet.pipeline.locks import LAST_HOST
from stretchnet.pipeline.ownership import MARKS

BEGIN_RUN = f"begin_run(Path({str(SNAKEMAKES_LOCKS)!r}))"


def start(folder, call):
    """A process that has made the call, and lives until its input closes; and what it returned."""
    process = subprocess.Popen(
        [sys.executable, "-uc", f"from stretchnet.pipeline.locks import *; print({call}); input()"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(WORKFLOW)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    return process, process.stdout.readline().strip()


def kill(process):
    process.kill()
    process.communicate()


def next_run_unlocks(folder):
    process, said = start(folder, BEGIN_RUN)
    kill(process)
    assert (said == "True") != (folder / SNAKEMAKES_LOCKS / "0.output.lock").exists()
    return said == "True"


@pytest.fixture
def run(tmp_path):
    process, _ = start(tmp_path, BEGIN_RUN)
    (tmp_path / SNAKEMAKES_LOCKS).mkdir()
    (tmp_path / SNAKEMAKES_LOCKS / "0.output.lock").write_text("results/sample/README.md\n")
    (tmp_path / MARKS).mkdir()
    (tmp_path / MARKS / "sample").touch()
    return process


def test_a_lock_stays_while_its_run_or_any_of_its_jobs_lives(tmp_path, run):
    assert not next_run_unlocks(tmp_path)
    job, _ = start(tmp_path, "join_run()")
    kill(run)
    assert not next_run_unlocks(tmp_path)
    kill(job)
    assert next_run_unlocks(tmp_path)


def test_another_workflows_lock_stays(tmp_path, run):
    theirs = tmp_path / SNAKEMAKES_LOCKS / "1.output.lock"
    theirs.write_text("results/aligned/reads.bam\n")
    kill(run)
    assert next_run_unlocks(tmp_path)
    assert theirs.exists()


def test_another_hosts_lock_stays(tmp_path, run):
    kill(run)
    (tmp_path / LAST_HOST).write_text("elsewhere")
    assert not next_run_unlocks(tmp_path)
    assert not next_run_unlocks(tmp_path)
