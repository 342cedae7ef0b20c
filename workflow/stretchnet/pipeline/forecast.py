"""A run's time and its peak of disk, from a rehearsal of how Snakemake will schedule its jobs."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from stretchnet.costs import Cost


class PlannedJob(NamedTuple):
    name: str
    cost: Cost
    priority: float
    inputs: Sequence[str]
    outputs: Sequence[str]
    temporary: bool  # Whether its outputs are deleted once the jobs that read them are done.
    step: str | None = None  # The name of its script, if it is one of ours.
    card_mb: int = 0


class Forecast(NamedTuple):
    seconds: float
    disk_bytes: float


def rehearse(jobs: Sequence[PlannedJob], cores: int) -> Forecast:
    """Whenever a job ends, the ready jobs that fit the free cores start, by their priority."""
    makers = {file: number for number, job in enumerate(jobs) for file in job.outputs}
    needs = [{makers[file] for file in job.inputs if file in makers} for job in jobs]
    readers = defaultdict(list)
    for number, earlier in enumerate(needs):
        for maker in earlier:
            readers[maker].append(number)
    waiting, unread = (
        list(map(len, needs)),
        Counter(maker for earlier in needs for maker in earlier),
    )
    ready = [(-job.priority, number) for number, job in enumerate(jobs) if not needs[number]]
    heapq.heapify(ready)
    running: list[tuple[float, int]] = []
    threads = [min(job.cost.threads, cores) for job in jobs]
    now = disk = peak = 0.0
    while ready or running:
        passed = []
        while ready and cores:
            if threads[number := (entry := heapq.heappop(ready))[1]] > cores:
                passed.append(entry)
                continue
            cost, cores = jobs[number].cost, cores - threads[number]
            heapq.heappush(running, (now + cost.seconds, number))
            disk += cost.disk_bytes
            peak = max(peak, disk + cost.download_bytes)
        now, number = heapq.heappop(running)
        cores += threads[number]
        for maker in needs[number]:
            unread[maker] -= 1
            if jobs[maker].temporary and not unread[maker]:
                disk -= jobs[maker].cost.disk_bytes
        for reader in readers[number]:
            waiting[reader] -= 1
            if not waiting[reader]:
                passed.append((-jobs[reader].priority, reader))
        for entry in passed:
            heapq.heappush(ready, entry)
    return Forecast(now, peak)
