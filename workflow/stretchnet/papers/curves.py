"""The papers' own curves, to set under ours."""

from fnmatch import fnmatchcase
from functools import cache

from stretchnet.bundled import load_bundled
from stretchnet.common import Json
from stretchnet.papers.claims import bears_on_papers, claim_of, claims
from stretchnet.records.record import Record

WHOLE_NORB = 4860  # The training images of a class.


@cache
def _curves() -> dict[str, Json]:
    return load_bundled("resources/curves.yaml")


def curve_beside(record: Record) -> dict[int, float]:
    """Return the accuracy at each point of the paper's curve that a record belongs with, if any."""
    if not bears_on_papers(record):
        return {}
    claim = claim_of(record)
    name = claim.variant_of if claim and claim.variant_of else record.id
    for curve in _curves().values():
        if fnmatchcase(name, curve["of"]) and record.data["source"] == curve["source"]:
            return curve["points"]
    return {}


def published_scores() -> dict[str, float]:
    """Return each experiment's score in a paper: from its text, or else from its plot of NORB."""
    plotted = {
        name if size == WHOLE_NORB else f"{name}_{size}": score
        for name, curve in _curves().items()
        if curve["source"] == "norb"
        for size, score in curve["points"].items()
    }
    return plotted | {name: claim.published for name, claim in claims().items()}
