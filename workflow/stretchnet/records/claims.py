"""The papers' numbers, and the verdict that a record gives on each."""

import csv
import fnmatch
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from stretchnet.bundled import load_bundled
from stretchnet.common import RESOURCES, Json
from stretchnet.records.record import Record, known_copy

REDUCED = "reduced"
SAMPLE = "sample data"
NOT_THEIRS = "Our variant, which is not among the paper's numbers."
STATUSES = "reproduced", "differs", REDUCED, "not run", "quoted"  # Of a paper's number.


@dataclass(frozen=True)
class Claim:
    id: str
    paper: str
    item: str
    published: float
    protocol: Json | None  # None for a number that the paper quotes from others.
    minutes: float | None  # The time that the paper reports.
    note: str
    variant_of: str = ""  # For a variant of ours, the claim whose number it is set beside.

    def within_tolerance(self, record: Record) -> bool:
        assert self.protocol
        return round(abs(record.score()[0] - self.published), 6) <= self.protocol["tolerance"]


def _variants(claim: Claim, variants: Json, protocols: Json) -> Iterator[Claim]:
    for suffix, variant in variants.items():
        if any(fnmatch.fnmatchcase(claim.id, pattern) for pattern in variant["of"]):
            yield replace(
                claim,
                id=variant.get("id", claim.id + suffix),
                item=f"{claim.item}, with {variant['change']}",
                protocol=protocols.get(variant.get("protocol"), claim.protocol),
                minutes=None,
                note=f"{NOT_THEIRS} {variant.get('note', '')}".strip(),
                variant_of=claim.id,
            )


@cache
def claims() -> dict[str, Claim]:
    """Each of the papers' numbers, followed by our variants of it."""
    protocols = load_bundled("resources/protocols.yaml") | {"quoted": None}
    variants, found = load_bundled("resources/variants.yaml"), []
    with (RESOURCES / "published.csv").open(encoding="utf-8", newline="") as stream:
        rows: list[Json] = list(csv.DictReader(stream))
    for row in rows:
        row.update(published=float(row["published"]), protocol=protocols[row["protocol"]])
        row["minutes"] = float(row["minutes"]) if row["minutes"] else None
        claim = Claim(**row)
        found += [claim, *_variants(claim, variants, protocols)]
    return {claim.id: claim for claim in found}


def claim_of(record: Record) -> Claim | None:
    """The claim that a record tests. One made on other data, such as a sample, tests none."""
    claim = claims().get(record.id)
    if claim and claim.protocol and claim.protocol["source"] == record.data["source"]:
        return claim
    return None


def bears_on_papers(record: Record) -> bool:
    """Say whether a record may test a paper's statement. One on a sample or other data may not."""
    if record.data["sample"]:
        return False
    return record.id not in claims() or claim_of(record) is not None


def cell_claim(row: str, column: str, suffix: str) -> Claim | None:
    """Of the 2009 paper's Table 1 with that suffix. A cell with no variant is in both."""
    name = f"table1_{row}_{column}"
    return claims().get(name + suffix) or claims().get(name)


def best_published(source: str) -> float | None:
    """The best score that either paper claims for itself on a data set."""
    own = (claim for claim in claims().values() if not claim.variant_of)
    return max(
        (c.published for c in own if c.protocol and c.protocol["source"] == source), default=None
    )


def _sizes(record: Record, protocol: Json) -> Iterator[tuple[str, int, int]]:
    """What is counted, the run's count, and the paper's."""
    settings = record.settings
    yield "draws", len(record.draws), protocol["runs"]
    yield "iterations", settings.get("iterations", 0), protocol.get("iterations", 0)
    yield "training images", record.fitted_images, protocol["train"]
    yield "test images", record.images["test"], protocol["test"]
    maps, filters = [stage["maps"] for stage in settings["network"]], settings["filters"]
    if not maps and "units" in filters:
        maps = [filters["units"], *filters.get("later_units", [])]
    for ours, theirs in zip(maps, protocol.get("maps", []), strict=False):
        yield "units", ours, theirs


def shortfalls(record: Record) -> list[str]:
    """Each way in which a run is smaller than the paper's."""
    if record.data["sample"]:
        return [SAMPLE]
    claim = claim_of(record)
    sizes = _sizes(record, claim.protocol) if claim and claim.protocol else []
    reasons = [f"{ours:,} of {theirs:,} {what}" for what, ours, theirs in sizes if ours < theirs]
    if any(draw.get("hit_cap") for draw in record.draws):
        cap = record.settings.get("refinement", {}).get("epochs")
        reasons.append(f"stopped at the cap of {cap} epochs" if cap else "stopped at its cap")
    return reasons


def is_reduced(*records: Record) -> bool:
    """Say whether any of the runs is smaller than the paper's."""
    return any(map(shortfalls, records))


def completeness(record: Record) -> tuple[bool, bool]:
    """Rank the records of one experiment: the paper's data set counts first, then a full run."""
    return claim_of(record) is not None, not is_reduced(record)


def qualified(verdict: str, records: Iterable[Record]) -> str:
    records = list(records)
    reason = REDUCED if is_reduced(*records) else ""
    if any(record.data["sample"] for record in records):
        reason = SAMPLE
    return f"{verdict} ({reason})" if reason else verdict


def status(claim: Claim, record: Record | None) -> str:
    if claim.protocol is None:
        return "quoted"
    if record is None:
        return "not run"
    if is_reduced(record):
        return REDUCED
    if claim.variant_of:
        return "variant"
    return "reproduced" if claim.within_tolerance(record) else "differs"


def caveats(record: Record) -> list[str]:
    """What a reader must know before using a record's number."""
    sentences = []
    if reasons := shortfalls(record):
        sentences.append(f"Reduced: {', '.join(reasons)}.")
    if not record.data["verified"]:
        sentences.append("The data is unverified: it is not the publisher's.")
        if copy := known_copy(record.data):
            sentences.append(f"This copy is {copy['kind']}: {copy['fault']}.")
    if record.changed:
        sentences.append(f"Changed from the preset: {', '.join(record.changed)}.")
    if record.cards:
        sentences.append(f"Its time leaves out the work on a GPU: {', '.join(record.cards)}.")
    if not all(draw["converged"] for draw in record.draws):
        sentences.append("The solver did not converge.")
    if not record.data["sample"] and any(
        not commit.isalnum() for draw in record.draws for commit in draw["commits"]
    ):
        sentences.append("The code was not that of a commit.")
    return sentences
