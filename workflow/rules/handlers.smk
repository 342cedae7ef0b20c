"""What happens before the first job and after the last."""

import atexit
import signal
import threading

from stretchnet.backends.devices import card_memory_mb, is_card, require_package
from stretchnet.pipeline import notices, ownership
from stretchnet.pipeline.job import INTERRUPTED_STATUS
from stretchnet.pipeline.locks import begin_run
from stretchnet.pipeline.workers import Workers

interrupted = threading.Event()


def tell(*lines):
    logger.info("\n".join(lines), extra={"stretchnet": True})


def estimate(jobs):
    return notices.estimate(jobs, internals.given_cores(workflow), MEMORY_BUDGET, plan.config.device)


def estimate_dry_run():
    if jobs := internals.waiting_jobs(workflow):
        print(estimate(jobs), file=sys.stderr)


def note_interrupt(*arguments):
    interrupted.set()
    signal.default_int_handler(*arguments)


def prepare_device(name):
    """On a cluster, only the nodes have cards, and the scheduler shares those out."""
    require_package(name)
    if is_card(name) and internals.runs_jobs_here(workflow):
        budget = internals.set_budget(workflow, "gpu_mem_mb", int(device.CARD_SHARE * card_memory_mb(name)))
        internals.set_budget(workflow, "gpu", device.JOBS_ON_A_CARD)
        if requests := internals.card_requests(workflow):
            notices.refuse_oversized_for_card(requests, budget)


def start():
    """A job that fails takes its old output with it, so faults that are known sooner stop the run."""
    needed, jobs = internals.needed_files(workflow), internals.waiting_jobs(workflow)
    with plain_errors():
        for source in sources():
            if plan.SOURCE.format(source=source) in needed:
                plan.refuse_unverified(source)
        if rules.benchmark.output.table in needed:
            ownership.claim(Path(rules.benchmark.output.table).parent)
        if jobs:
            prepare_device(plan.config.device)
            notices.refuse_oversized(jobs, MEMORY_BUDGET)
            tell(estimate(jobs))
    internals.lift_default_rate_limit(workflow)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, note_interrupt)


def succeed():
    needed = internals.needed_files(workflow)
    with plain_errors():
        lines = notices.scores([r for r in plan.records(plan.experiments) if r in needed], plan.published())
    if plan.PAGE in needed:
        lines += notices.way_on(plan.PAGE, plan.config.preset, len(left_out()))
    tell(*lines)


def fail():
    tell(notices.INTERRUPTED if interrupted.is_set() else notices.FAILED)
    if interrupted.is_set():
        raise SystemExit(INTERRUPTED_STATUS)


if plan.config.device != CPU:
    Workers()

if internals.is_main_process(workflow):
    for warning in plan.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    with plain_errors():
        ownership.refuse_foreign(Path(plan.root))
    if internals.is_dry_run(workflow):
        atexit.register(estimate_dry_run)  # Snakemake calls no handler in a dry run.
    else:
        ownership.claim(Path(plan.root))
        if begin_run():
            print("The last run here was killed. Its lock is removed, and its finished work kept.", file=sys.stderr)


onstart:
    start()


onsuccess:
    succeed()


onerror:
    fail()
