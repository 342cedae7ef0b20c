"""All that we take from Snakemake beyond its documented interface, which has no way to do these.

`workflow` is the object of that name in a Snakefile. The tests of the workflow use each function.
"""

import shlex
import sys
from typing import Any

from stretchnet.costs import Cost
from stretchnet.pipeline.forecast import PlannedJob


def named_targets(workflow: Any) -> set[str]:
    """The rules and files on the command line. They are known once the Snakefile has been read."""
    return set(workflow.dag_settings.targets)


def rule_names(workflow: Any) -> list[str]:
    return [rule.name for rule in workflow.rules]


def is_dry_run(workflow: Any) -> bool:
    return workflow.output_settings.dryrun


def is_main_process(workflow: Any) -> bool:
    return workflow.is_main_process


def is_module(workflow: Any) -> bool:
    """Say whether the Snakefile is being read for another workflow's `module` statement."""
    return not workflow.modifier.is_main_snakefile()


def storage_provider(workflow: Any) -> str | None:
    return workflow.storage_settings.default_storage_provider


def has_changed_folder(workflow: Any) -> bool:
    """Say whether `--directory` was given."""
    return workflow.overwrite_workdir is not None


def config_files(workflow: Any) -> list[Any]:
    """Return the files of `--configfile`, and of any `configfile:` that came before ours."""
    return list(workflow.configfiles)


def given_cores(workflow: Any) -> int:
    return workflow.resource_settings.cores or 1


def runs_jobs_here(workflow: Any) -> bool:
    """It is known once the run has started."""
    return workflow.local_exec


def set_budget(workflow: Any, resource: str, default: int) -> int:
    """Unless `--resources` has set one. Returns the budget."""
    budget = workflow.global_resources.get(resource).value or default
    workflow.register_resource(resource, budget)
    if workflow.scheduler:  # It would never count down a resource that is set after its start.
        workflow.scheduler.global_resources[resource] = budget
    return budget


def card_requests(workflow: Any) -> dict[str, int]:
    """The card's memory that each waiting job asks for, before any budget cuts that down."""
    asked = {}
    for job in workflow.dag.needrun_jobs(exclude_finished=False):
        request = job.rule.resources.get("gpu_mem_mb").evaluate(job.wildcards)
        if request.value:
            asked[" ".join([job.name, *job.wildcards])] = request.value
    return asked


def needed_files(workflow: Any) -> set[str]:
    """The outputs of the run's jobs, whether or not they are up to date."""
    return {str(file) for job in workflow.dag.jobs for file in job.output}


def _cost(job: Any) -> Cost:
    """A rule that a user adds states no cost, or means something else by the word."""
    cost = job.params.get("cost")
    return cost if isinstance(cost, Cost) else Cost()


def waiting_jobs(workflow: Any) -> list[PlannedJob]:
    jobs = workflow.dag.needrun_jobs(exclude_finished=False) if workflow.dag else []
    deleting = not workflow.storage_settings.notemp
    return [
        PlannedJob(
            " ".join([job.name, *job.wildcards]),
            _cost(job),
            job.priority,
            list(map(str, job.input)),
            list(map(str, job.output)),
            deleting and any(file.flags.get("temp") for file in job.output),
        )
        for job in jobs
        if not job.rule.norun
    ]


def lift_default_rate_limit(workflow: Any) -> None:
    """Under a limit, each job that ends leaves a timer that reruns the scheduler every second.

    A few hundred of those take a whole core. No option lifts the limit, and it never binds.
    """
    limit = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


class _ShellWord(str):
    def __format__(self, spec: str) -> str:
        return shlex.quote(str(self))


def quote_interpreter() -> None:
    """Snakemake formats Python's own path into each job's command without quoting it."""
    sys.executable = _ShellWord(sys.executable)
