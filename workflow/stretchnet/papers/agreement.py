"""A user's own run beside the published records."""

import statistics
from pathlib import Path
from typing import NamedTuple

from stretchnet.papers.claims import claims
from stretchnet.papers.differences import Paired
from stretchnet.records.record import Record, load_record
from stretchnet.records.stated import changed_keys

OTHER_TOLERANCE = 0.5  # Points, on a data set that neither paper uses.


class Agreement(NamedTuple):
    """A row of agreement.csv."""

    id: str
    here: str
    published: str
    difference: str
    draws: int  # Those that both have. The scores are over these alone.
    verdict: str


def tolerance(source: str) -> float:
    """Return the papers' tolerance. Another processor's rounding can send training astray."""
    protocols = [claim.protocol for claim in claims().values() if claim.protocol]
    return next((p["tolerance"] for p in protocols if p["source"] == source), OTHER_TOLERANCE)


def compare(record: Record, published: Path) -> Agreement | None:
    """Compare a record with the published one of its name and data set, if there is one."""
    path = published / "records" / f"{record.id}.json"
    known = load_record(path) if path.exists() else None
    if known is None or known.data["source"] != record.data["source"]:
        return None
    paired = Paired.of(known, record)
    if not paired.before:
        return None
    gap = paired.difference()[0]
    if any(changed_keys(known.settings, record.settings)):
        verdict = "other settings"
    elif known.data["digest"] != record.data["digest"]:
        verdict = "another copy of the data"
    elif paired.before == paired.after:
        verdict = "identical"
    else:
        verdict = "agrees" if abs(gap) <= tolerance(record.data["source"]) else "disagrees"
    ours = f"{statistics.fmean(paired.after):.2f}"
    theirs = f"{statistics.fmean(paired.before):.2f}"
    return Agreement(record.id, ours, theirs, f"{gap:+.2f}", len(paired.before), verdict)
