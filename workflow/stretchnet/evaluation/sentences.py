"""The sentences that depend on what was found, for the page and the terminal."""

import numpy as np

from stretchnet.common import Array, Json
from stretchnet.images.specimens.finding import Grouping, Specimens
from stretchnet.images.survey import Survey

EARLIER_LEARNING = (
    "The patterns are those that an earlier run learned, without labels, from these images or most "
    "of them. Without the kept work, others are learned, and results differ as with another seed."
)


def specimen_notes(surveyed: Survey, specimens: Specimens, grouping: Grouping) -> list[str]:
    """Return notes on the copies and look-alikes that were found, and what became of them."""
    groups, left_out = grouping
    _, copies, look_alikes = specimens

    def example(pairs: Array) -> str:
        return " and ".join(surveyed.entries[image].name for image in pairs[0])

    notes = []
    if len(copies):
        notes.append(
            f"{len(np.unique(copies)):,} images are near-copies of one another, such as "
            f"{example(copies)}. These are never split between training and testing."
        )
    mixed = copies[surveyed.labels[copies[:, 0]] != surveyed.labels[copies[:, 1]]]
    if len(mixed):
        notes.append(f"Near-copies have different labels, such as {example(mixed)}.")
    if len(look_alikes):
        notes.append(
            f"{len(np.unique(look_alikes)):,} images look like another shot of one specimen, such "
            f"as {example(look_alikes)}. These are never split between training and testing. If "
            "they are different specimens, say so in a table with a column called group."
        )
    if surveyed.grouped and groups.max() < surveyed.groups.max():
        counts = f"{surveyed.groups.max() + 1:,} groups become {groups.max() + 1:,}"
        notes.append(f"Groups that share a near-copy are joined, so {counts}.")
    if left_out.any():
        notes.append(
            f"Training images left out, as shots of a test image's specimen: {left_out.sum():,}."
        )
    return notes


def further_shots(metrics: Json) -> str:
    """Return a sentence on the score with look-alikes apart, if there is one."""
    apart = metrics["look_alikes"]["apart"]
    if not apart:
        return ""
    return (
        "On further shots of the specimens that it trained on, it would score about "
        f"{apart['balanced_accuracy']:.1f}%. That says nothing of a new specimen."
    )
