"""Put the 2014 paper's theorems to the test, on made-up vectors."""

from stretchnet.papers.theory import DATA, run_all
from stretchnet.pipeline.job import running_job
from stretchnet.pipeline.provenance import environment
from stretchnet.records.studies import save_study

with running_job() as job:
    source = {"data": DATA, "jobs": {"check_theorems": environment()}}
    save_study(job.output("study"), "theorems", [source], run_all(job.settings.seed))
