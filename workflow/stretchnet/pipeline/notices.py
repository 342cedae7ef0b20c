"""What the user is told before a run and after it."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from stretchnet.common import COMMAND, StretchnetError
from stretchnet.pipeline.sizes import Cost
from stretchnet.records.claims import caveats
from stretchnet.records.record import load_record


def _size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds > 5400 else f"{max(seconds / 60, 1):.0f} min"


def estimate(jobs: Sequence[tuple[str, Cost]], cores: int, budget_mb: int) -> str:
    """The cost of the jobs that are about to run, each given with a description."""
    costs = [cost for _, cost in jobs]
    seconds = [cost.seconds for cost in costs]
    largest = sorted((1e6 * cost.memory_mb for cost in costs), reverse=True)
    together = min(sum(largest[:cores]), 1e6 * budget_mb)
    disk, free = sum(cost.disk_bytes for cost in costs), shutil.disk_usage(".").free
    download = sum(cost.download_bytes for cost in costs)
    return (
        f"Estimate for {len(jobs)} jobs on {cores} core{'s' * (cores > 1)}:\n"
        f"  time      about {_duration(max(sum(seconds) / cores, *seconds))}\n"
        f"  memory    {_size(largest[0])} for the largest job, at most {_size(together)} at once\n"
        f"  disk      {_size(disk)}, with {'only ' * (free < disk)}{_size(free)} free\n"
        f"  download  {_size(download) if download else 'nothing'}"
    )


def refuse_oversized(jobs: Sequence[tuple[str, Cost]], budget_mb: int) -> None:
    """Snakemake would start such a job all the same, with its request cut down to the budget."""
    name, cost = max(jobs, key=lambda job: job[1].memory_mb)
    if cost.memory_mb > budget_mb:
        raise StretchnetError(
            f"Nothing was started: {name} needs about {cost.memory_mb} MB of memory, and the "
            f"budget is {budget_mb} MB. Raise `memory_mb` (or --memory-mb) if the machine has "
            "more. Or use fewer training images, or `blocks` and `scheme: one_vs_one` in "
            "config.yaml."
        )


def closing(records: Sequence[Path], report: Path | None, preset: str, published: Path) -> str:
    from stretchnet.records.agreement import compare  # Slow, and a dry run does not need it.

    lines, verdicts = [], Counter[str]()
    for record in map(load_record, records):
        mean, sd = record.score()
        score = f"{mean:.2f}%" + ("" if sd is None else f" ± {sd:.2f}")
        parts = [f"{record.id}: {score} on {record.data['title']}.", *caveats(record)]
        if found := compare(record, published):
            verdicts[found.verdict] += 1
            parts.append(f"Published on the same draws: {found.published} ({found.verdict}).")
        lines.append(" ".join(parts))
    if records:
        counts = ", ".join(f"{verdict} {count}" for verdict, count in verdicts.most_common())
        lines.append(f"Against the published records: {counts or 'none is of this data'}.")
    if report:
        lines.append(f"The report is {report}")
    if report and preset == "sample":
        lines.append(
            f"To run the papers on the real data: {COMMAND} --config preset=paper  "
            "(-n shows the cost)"
        )
    return "\n".join(lines)
