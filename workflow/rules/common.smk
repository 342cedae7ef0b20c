"""Loads the configuration, and adapts the library's plan to Snakemake."""

import atexit
import re
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
from snakemake.utils import update_config

LIBRARY = str(Path(workflow.basedir, "workflow"))
sys.path.insert(0, LIBRARY)

from stretchnet.common import COMMAND, RESOURCES, StretchnetError
from stretchnet.data.sources import sources
from stretchnet.pipeline import notices
from stretchnet.pipeline.config_file import read_config
from stretchnet.pipeline.digests import code_digest, file_digest
from stretchnet.pipeline.lineage import lineage_digest, look_up
from stretchnet.pipeline.locks import begin_run
from stretchnet.pipeline.plan import PUBLISHED, Plan

ENVIRONMENT = "../../envs/environment.yaml"
CLAIMS_DIGEST = file_digest(RESOURCES / "published.csv", RESOURCES / "protocols.yaml")


class ShellWord(str):
    """Snakemake formats Python's own path into each job's command without quoting it."""

    def __format__(self, spec):
        return shlex.quote(str(self))


def stop(message):
    """Snakemake would bury the message of an exception among stack frames."""
    print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(1)


@contextmanager
def plain_errors():
    try:
        yield
    except StretchnetError as error:
        stop(str(error))


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def setting(key):
    """A rule's parameter: one entry of the job's settings, so that the others rerun nothing."""
    return lambda wildcards: look_up(plan.facts(wildcards), key)


def lineage(rule):
    return lambda wildcards: lineage_digest(rule, plan.facts(wildcards))


def for_experiment(pattern):
    return lambda wildcards: plan.file(pattern, wildcards)


def images(pattern):
    return lambda wildcards: plan.images(pattern, wildcards)


def receipt(wildcards):
    """A user's own images are not downloaded."""
    dataset = plan.job_settings(wildcards)["dataset"]
    return [] if "path" in dataset else plan.SOURCE.format(**dataset)


def in_report(file, caption, category, name):
    return report(file, caption=f"../report/{caption}.rst", category=category, labels={"name": name})


def requested_files(wildcards):
    """The files of the other targets on the command line."""
    known = plan.targets | {"all": [f"{plan.root}/README.md"], "claims": [f"{plan.root}/claims.csv"]}
    return [file for name in sorted(workflow.dag_settings.targets) for file in known.get(name, [])]


def benchmark_digits(wildcards):
    """The files of the preset's `mnist_sdn`, if it has one."""
    if "mnist_sdn" not in plan.experiments:
        return {}
    first = {"experiment": "mnist_sdn", "draw": 0}
    return {
        "images": plan.images(plan.IMAGES, first),
        "split": plan.file(plan.SPLIT, first),
        "kernel": plan.kernel(first),
        "model": plan.file(plan.MODEL, first),
    }


def memory(wildcards, rulename):
    return plan.cost(rulename, wildcards).memory_mb


def cores(wildcards, rulename):
    return plan.cost(rulename, wildcards).threads


def runtime(wildcards, rulename):
    return plan.cost(rulename, wildcards).limit_minutes


def memory_budget():
    """`--resources mem_mb`, else `memory_mb`, else most of this machine's memory."""
    if given := workflow.global_resources.get("mem_mb").value:
        return given
    return plan.settings.get("memory_mb", int(0.9 * psutil.virtual_memory().total / 1e6))


def waiting_jobs():
    return [
        (" ".join([job.name, *job.wildcards]), plan.cost(job.name, job.wildcards))
        for job in (workflow.dag.needrun_jobs(exclude_finished=False) if workflow.dag else [])
        if not job.rule.norun
    ]


def announce_costs():
    if jobs := waiting_jobs():
        print(notices.estimate(jobs, workflow.resource_settings.cores or 1, memory_budget()), file=sys.stderr)


def check_before_starting():
    """A job that fails takes its old output with it. These faults are known sooner."""
    with plain_errors():
        for job in workflow.dag.jobs:
            if job.name == "download":
                plan.refuse_unverified(job.wildcards.source)
        if jobs := waiting_jobs():
            notices.refuse_oversized(jobs, memory_budget())


def drop_default_rate_limit():
    """Under a limit, each job that ends leaves a timer that reruns the scheduler every second.

    A few hundred of those take a whole core. No option lifts the limit, and the default never binds.
    """
    limit = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def announce_results():
    built = {str(file) for job in workflow.dag.jobs for file in job.output}
    records = [Path(record) for record in plan.records() if record in built]
    page = Path(plan.root, "README.md")
    with plain_errors():
        closing = notices.closing(records, page if str(page) in built else None, plan.preset, plan.published())
    print(closing, file=sys.stderr)


with plain_errors():
    # In place of `configfile:`, which takes only UTF-8 and does not name a faulty line.
    given = read_config(Path("config.yaml" if Path("config.yaml").exists() else f"{workflow.basedir}/config.yaml"))
    update_config(given, config)
    config.update(given)
    plan = Plan(config)

PUBLISHED_DIGEST = file_digest(*sorted(plan.published().glob("*/*.json")))
# Scripts read these from the configuration: as parameters, changing them would rerun jobs.
config.update({key: plan.settings[key] for key in ("data_dir", "accept_unverified", "mirrors", "batch_size")})
workflow.register_resource("mem_mb", memory_budget())
sys.executable = ShellWord(sys.executable)
# Left to itself, glibc returns each batch's maps to the system, and a tenth of the time goes in
# getting them back.
KEEP_MEMORY = "MALLOC_MMAP_THRESHOLD_=33000000 MALLOC_TRIM_THRESHOLD_=200000000"
shell.prefix("set -euo pipefail; export PYTHONPATH={LIBRARY:q} {KEEP_MEMORY}; ")

if workflow.output_settings.dryrun:
    # Snakemake calls no handler in a dry run, which is where the estimate is most wanted.
    atexit.register(announce_costs)
elif workflow.is_main_process and begin_run():
    print("The last run here was killed. Its lock is removed, and its finished work kept.", file=sys.stderr)


wildcard_constraints:
    source=one_of(sources()),
    dataset=one_of(plan.settings["datasets"]),
    network=one_of(plan.settings["networks"]),
    filters=one_of(plan.settings["filters"]),
    experiment=one_of(plan.rows),
    search=one_of(plan.searches),
    words=r"[1-9]\d*",
    figure=one_of(plan.figures),
    draw=r"\d+",
    block=r"\d+",
    first=r"\d+",
    second=r"\d+",
    blocks=r"[1-9]\d*",
    iteration=r"[1-9]\d*",
    iterations=r"[1-9]\d*",
