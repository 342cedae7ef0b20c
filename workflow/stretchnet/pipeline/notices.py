"""What the user is told before a run and after it."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from stretchnet.backends.devices import CPU
from stretchnet.common import COMMAND, StretchnetError
from stretchnet.papers.agreement import compare
from stretchnet.papers.claims import caveats
from stretchnet.pipeline.forecast import PlannedJob, rehearse, speed_here
from stretchnet.records.record import load_record

INTERRUPTED = "Interrupted. Finished work is kept: the same command goes on from there."
KILLED = "The last run here was killed. Its lock is removed, and its finished work kept."
FAILED = (
    "Finished work is kept. Once the error above is mended, the same command goes on from there."
)


def _size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds > 5400 else f"{max(seconds / 60, 1):.0f} min"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def estimate(jobs: Sequence[PlannedJob], cores: int, budget_mb: int, device: str = CPU) -> str:
    """Return a table of the time, memory, disk and download that the jobs will take."""
    seconds, disk = rehearse(jobs, cores, speed_here())
    free = shutil.disk_usage(".").free
    largest = sorted((1e6 * job.cost.memory_mb for job in jobs), reverse=True)
    together = min(sum(largest[:cores]), 1e6 * budget_mb)
    download = sum(job.cost.download_bytes for job in jobs)
    room = f"only {_size(free)}" if free < disk else _size(free)
    caveat = "" if device == CPU else f" on the device cpu; there is no estimate for {device}"
    return (
        f"Estimate for {_counted(len(jobs), 'job')} on {_counted(cores, 'core')}:\n"
        f"  time      about {_duration(seconds)}{caveat}\n"
        f"  memory    {_size(largest[0])} for the largest job, at most {_size(together)} at once\n"
        f"  disk      {_size(disk)} at the peak, with {room} free\n"
        f"  download  {_size(download) if download else 'nothing'}"
    )


def refuse_oversized(jobs: Sequence[PlannedJob], budget_mb: int) -> None:
    """Raise if a job needs more than the budget, to which Snakemake would cut its request."""
    job = max(jobs, key=lambda job: job.cost.memory_mb)
    if job.cost.memory_mb > budget_mb:
        raise StretchnetError(
            f"Nothing was started: {job.name} needs about {job.cost.memory_mb} MB of memory, and "
            f"the budget is {budget_mb} MB. Raise `memory_mb` (or --memory-mb) if the machine has "
            "more. Or use fewer training images, or `blocks` and `scheme: one_vs_one` in "
            "config.yaml."
        )


def refuse_oversized_for_card(jobs: Sequence[PlannedJob], budget_mb: int) -> None:
    """Raise if a job needs more of the card's memory than the budget."""
    job = max(jobs, key=lambda job: job.card_mb)
    if job.card_mb > budget_mb:
        raise StretchnetError(
            f"Nothing was started: {job.name} needs about {job.card_mb} MB of the card's memory, "
            f"and the budget is {budget_mb} MB. Run that experiment on the device cpu, or with "
            f"`blocks`. The estimate errs high, so `--resources gpu_mem_mb={job.card_mb}` may do."
        )


def refuse_early_publishing(jobs: Sequence[PlannedJob]) -> None:
    """Raise if a job that must be the last would go to a cluster with others."""
    for job in jobs:
        if len(jobs) > 1 and job.step in ("publish", "article"):
            raise StretchnetError(
                f"Nothing was started: on a cluster, `{job.step}` cannot wait for the other jobs. "
                "Run it in a command of its own, once they have finished."
            )


def scores(records: Sequence[str], published: Path) -> list[str]:
    """Return a line for each record's score, with how it compares to the published one."""
    lines = []
    verdicts = Counter[str]()
    for record in (load_record(Path(path)) for path in records):
        mean, sd = record.score()
        score = f"{mean:.2f}%" + ("" if sd is None else f" ± {sd:.2f}")
        parts = [f"{record.id}: {score} on {record.data['title']}.", *map(str, caveats(record))]
        agreement = compare(record, published)
        if agreement:
            verdicts[agreement.verdict] += 1
            parts.append(
                f"Published on the same draws: {agreement.published} ({agreement.verdict})."
            )
        lines.append(" ".join(parts))
    if records:
        counts = ", ".join(f"{verdict} {count}" for verdict, count in verdicts.most_common())
        lines.append(f"Against the published records: {counts or 'none is of this data'}.")
    return lines


def way_on(page: str, preset: str, left_out: int) -> list[str]:
    """Return the lines that follow a run which made the report."""
    lines = [f"The report is {page}"]
    if left_out:
        lines.append(
            f"To add the {left_out} experiments and searches that were left out: {COMMAND} all"
        )
    if preset == "sample":
        lines.append(
            f"To run the papers on the real data: {COMMAND} --config preset=paper  "
            "(-n shows the cost)"
        )
    return lines
