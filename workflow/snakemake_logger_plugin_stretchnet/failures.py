"""Words the failure of a job, with the executor's reason and the logs that have something to read.

A job that a cluster ends, for lack of time or of memory, cannot say so in its own log.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

# A remote executor adds this to each reason that it gives.
SEE_THE_LOGS = (
    "For further error details see the cluster/cloud log and the log files of the involved rule(s)."
)
SLURMS_ERROR = re.compile(r"^.*(?:slurmstepd|CANCELLED AT|oom.kill).*$", re.MULTILINE)
OUT_OF_TIME = re.compile(r"TIMEOUT|TIME LIMIT")


def _written(logs: Iterable[str]) -> list[str]:
    return [log for log in logs if Path(log).is_file() and Path(log).stat().st_size]


def _account(subject: str, places: Sequence[str], reason: str, rules: Sequence[str]) -> str:
    lines = [f"{subject} failed. See {', '.join(places)}" if places else f"{subject} failed."]
    if reason:
        lines.append(reason)
    if OUT_OF_TIME.search(reason):
        longer = " ".join(f"{rule}:runtime=MINUTES" for rule in rules)
        lines.append(f"Give it more time with --set-resources {longer}")
    return "\n  ".join(lines)


def of_job(name: str, job: Any) -> str:
    """Return the account of Snakemake's event `JOB_ERROR`."""
    places = _written(job.log) + [f"{key} {value}" for key, value in job.aux.items()]
    reason = (job.rule_msg or "").replace(SEE_THE_LOGS, "").strip()
    return _account(f"The job {name}", places, reason, [job.rule_name])


def of_group(group: Any) -> str:
    """Return the account of `GROUP_ERROR`. That event has no reason, so Slurm's log gives it."""
    jobs = group.job_error_info
    rules = sorted({job["rule_name"] for job in jobs})
    cluster_logs = _written(group.aux_logs)
    text = "\n".join(Path(log).read_text(errors="replace") for log in cluster_logs)
    reason = "\n  ".join(SLURMS_ERROR.findall(text))
    places = cluster_logs + _written(log for job in jobs for log in job["log"])
    return _account(f"A submission of {', '.join(rules)}", places, reason, rules)
