"""Loads the configuration, and defines what all the rules use."""

import os
import re
import sys
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

PROJECT = Path(str(workflow.current_basedir)).resolve().parents[1]
LIBRARY = str(PROJECT / "workflow")
sys.path.insert(0, LIBRARY)

from stretchnet.backends.devices import CPU
from stretchnet.common import COMMAND, RESOURCES, StretchnetError
from stretchnet.configuration.file import read_config
from stretchnet.configuration.finding import CALLED_FROM, config_file, refuse_unread
from stretchnet.configuration.loading import overlay
from stretchnet.costs import Cost
from stretchnet.data.sources import sources
from stretchnet.machine import allow, memory_budget_mb
from stretchnet.pipeline import costs, device, internals, steps
from stretchnet.pipeline.digests import file_digest
from stretchnet.pipeline.plan import PUBLISHED, Plan

ENVIRONMENT = "../../envs/environment.yaml"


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


def starting_folder():
    """Where the user gave the command. Under plain Snakemake, only the shell remembers that."""
    shells = os.environ.get("PWD", ".") if internals.has_changed_folder(workflow) else "."
    return Path(os.environ.pop(CALLED_FROM, shells))


def one_of(names):
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


def in_report(file, caption, category, name):
    return report(file, caption=f"../report/{caption}.rst", category=category, labels={"name": name})


if internals.is_module(workflow):
    stop(
        "stretchnet's workflow cannot be a Snakemake `module`, since Snakemake would skip the checks that it makes "
        f"before a run. To add rules of your own, write this in your Snakefile: include: {str(PROJECT / 'Snakefile')!r}"
    )
if provider := internals.storage_provider(workflow):
    stop(
        f"--default-storage-provider {provider} is not supported: jobs read data sets, checkpoints and earlier "
        "records where they lie. Leave it out, and choose a shared disk with --directory and `data_dir`."
    )

with plain_errors():
    # In place of `configfile:`, which takes only UTF-8 and does not name a faulty line.
    given = overlay(read_config(config_file()), config)
    if internals.is_main_process(workflow):
        refuse_unread(starting_folder(), internals.config_files(workflow))
    memory_mb = given.get("memory_mb")  # A user's images are checked before the parser has typed it.
    allow(internals.given_cores(workflow), memory_mb if isinstance(memory_mb, int) else None)
    plan = Plan(given)

config.update(given)  # For Snakemake's report.

known_rules = steps.Rules(plan, rules, partial(internals.rule_names, workflow))
Step = partial(steps.Step, known_rules)
Gathering = partial(steps.Gathering, plan)
CLAIMS_DIGEST = file_digest(*sorted(RESOURCES.glob("*.*")))
PUBLISHED_DIGEST = file_digest(*sorted(plan.published().glob("*/*.json")))
MEMORY_BUDGET = internals.set_budget(workflow, "mem_mb", plan.config.memory_mb or memory_budget_mb())

if os.name == "posix":
    # Snakemake clears PYTHONPATH for a conda environment, so it is set in each job's command. Left
    # to itself, glibc returns each batch's maps to the system, and a tenth of the time goes in
    # getting them back.
    KEEP_MEMORY = "MALLOC_MMAP_THRESHOLD_=33000000 MALLOC_TRIM_THRESHOLD_=200000000"
    shell.prefix("set -euo pipefail; export PYTHONPATH={LIBRARY:q} {KEEP_MEMORY}; ")
    internals.quote_interpreter()
else:
    os.environ.update(PYTHONPATH=LIBRARY)


# On a cluster, a budget for these limits each submission, as one for `mem_mb` does.
resource_scopes:
    gpu="local",
    gpu_mem_mb="local",


wildcard_constraints:
    source=one_of(sources()),
    dataset=one_of(plan.config.datasets),
    network=one_of(plan.config.networks),
    filters=one_of(plan.config.filters),
    experiment=one_of(plan.everything),
    search=one_of(plan.config.searches),
    draw=r"\d+",
    block=r"\d+",
    first=r"\d+",
    second=r"\d+",
    blocks=r"[1-9]\d*",
    iteration=r"[1-9]\d*",
    iterations=r"[1-9]\d*",
