"""The sentences that depend on what was found, for the page and the terminal."""

import json
import shlex

import numpy as np

from stretchnet.common import Array, Json
from stretchnet.images.specimens.finding import Grouping, Specimens
from stretchnet.images.survey import Survey

SMALL = 2  # Points of balanced accuracy that would change no decision.
BASELINES = {
    "pretrained_logistic": "The pretrained network alone",
    "features_logistic": "The further features alone",
    "random_network": "A network of random patterns",
    "histogram": "Counting colours and tones",
    "pixel_svm": "Comparing 32×32 pixels directly",  # noqa: RUF001
    "majority": "Guessing the commonest class",
}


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


def more_images_verdict(metrics: Json) -> tuple[str, str]:
    """Return whether more images would help, and the evidence for that, as two sentences."""
    points = metrics["learning_curve"]["points"]
    step = metrics["learning_curve"]["last_step"]
    if not step:
        return "It is too early to tell.", "There are too few images to try training on fewer."
    gain = step["gain"]
    low, high = step["interval"]
    fewer, most = (point["training_images"] for point in points[-2:])
    evidence = (
        f"Going from {fewer:,} training images to {most:,} changed the score by {gain:+.1f} points "
        f"(95% interval {low:+.1f} to {high:+.1f})."
    )
    if min(high, 100 - points[-1]["balanced_accuracy"]) < SMALL:
        return "Probably not much.", evidence
    if low > 0:
        return "Probably.", f"{evidence} Doubling again usually gains somewhat less."
    return "These images cannot tell.", evidence


def options_of(metrics: Json) -> list[str]:
    """Return each option that repeats the evaluation, as a shell takes it."""
    settings = metrics["settings"] | {"splits": len(metrics["splits"])}
    options = [] if settings.pop("colour") else ["--grey"]
    for key, value in settings.items():
        text = json.dumps(value) if isinstance(value, dict) else str(value)
        options.append(f"--{key.replace('_', '-')} {shlex.quote(text)}")
    return options
