"""The plain answer to each of the page's questions, from the content of metrics.json.

Each is a short answer, and then the evidence for it.
"""

from itertools import combinations

import numpy as np

from stretchnet.common import Json

SMALL = 2  # Points of balanced accuracy that would change no decision.
BASELINES = {
    "pretrained_logistic": "The pretrained network alone",
    "features_logistic": "The further features alone",
    "random_network": "A network of random patterns",
    "histogram": "Counting colours and tones",
    "pixel_svm": "Comparing 32×32 pixels directly",  # noqa: RUF001
    "majority": "Guessing the commonest class",
}


def confusions(metrics: Json) -> list[tuple[str, str, int]]:
    """Return the ten commonest mistakes: the label, the answer and how often it was given."""
    wrong = np.array(metrics["confusion"])
    names = metrics["classes"]
    np.fill_diagonal(wrong, 0)
    rows, columns = np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:10], wrong.shape)
    return [
        (names[row], names[column], int(wrong[row, column]))
        for row, column in zip(rows, columns, strict=True)
        if wrong[row, column]
    ]


def weakest_class(metrics: Json) -> tuple[str, str]:
    """Name the class of which the fewest images were found."""
    rows = [row for row in metrics["per_class"] if row["recall"] is not None]
    worst, best = (pick(rows, key=lambda row: row["recall"]) for pick in (min, max))
    if worst["recall"] == best["recall"]:
        return "All equally well.", f"It found {best['recall']:.0f}% of each class's images."
    return (
        f"The weakest class is “{worst['class']}”.",
        f"It found {worst['recall']:.0f}% of its images, against {best['recall']:.0f}% for "
        f"“{best['class']}”.",
    )


def commonest_confusion(metrics: Json) -> tuple[str, str]:
    """Name the commonest mistake."""
    for label, answer, count in confusions(metrics):
        tests = sum(metrics["confusion"][metrics["classes"].index(label)])
        return (
            f"Most often, “{label}” is taken for “{answer}”.",
            f"That happened in {count:,} of its {tests:,} tests.",
        )
    return "None.", "Every tested image got its own label."


def simpler_method(metrics: Json) -> tuple[str, str]:
    """Say whether the best of the baselines is worse than the model, ties with it or beats it."""
    baselines = metrics["baselines"]
    name = max(baselines, key=lambda name: baselines[name]["balanced_accuracy"])
    gain = baselines[name]["our_lead"]["gain"]
    low, high = baselines[name]["our_lead"]["interval"]
    title = BASELINES[name]
    evidence = (
        f"This model's score less that one's is {gain:+.1f} points "
        f"(95% interval {low:+.1f} to {high:+.1f})."
    )
    if low > 0:
        return "No.", f"The best of them is {title[0].lower()}{title[1:]}. {evidence}"
    if high < 0:
        return f"Yes. {title} does better.", evidence
    return f"It might. {title} ties with this model, as far as these images can tell.", evidence


def _values_differ(values: list[Json]) -> bool:
    return any(
        one["classes"] == other["classes"]
        and max(one["interval"][0], other["interval"][0])
        > min(one["interval"][1], other["interval"][1])
        for one, other in combinations(values, 2)
    )


def predicts_class(column: Json, metrics: Json) -> bool:
    """Say whether a column alone does clearly better than guessing."""
    guessing = metrics["baselines"]["majority"]["balanced_accuracy"]
    return column["alone"]["interval"][0] > guessing + SMALL


def telling_columns(metrics: Json) -> tuple[str, str]:
    """Name the columns whose values score clearly apart, or that predict the class alone."""
    columns = {f"“{name}”": column for name, column in metrics["columns"].items() if column}
    apart = [name for name, column in columns.items() if _values_differ(column["values"])]
    telling = [name for name, column in columns.items() if predicts_class(column, metrics)]
    evidence = [f"The class can be guessed from {' and from '.join(telling)} alone."] * bool(
        telling
    )
    if apart:
        return f"Yes, on {' and on '.join(apart)}.", " ".join(
            ["Some of its values score clearly apart.", *evidence]
        )
    if telling:
        return "It may.", evidence[0]
    if not columns:
        return "These columns cannot tell.", "None has from 2 to 50 values."
    return "Not clearly.", "No two comparable values have intervals that lie apart."


def trusted_probabilities(metrics: Json) -> tuple[str, str]:
    """Say whether each band's mean probability is in the interval of the share that was right."""
    bands = metrics["calibration"]
    gap = np.average(
        [abs(band["stated"] - band["right"]) for band in bands],
        weights=[band["answers"] for band in bands],
    )
    off = [
        band
        for band in bands
        if not band["interval"][0] - SMALL <= band["stated"] <= band["interval"][1] + SMALL
    ]
    if not off:
        return (
            "Yes, as far as these images can tell.",
            f"On average they are {gap:.0f} in 100 away from the share that was right.",
        )
    band = max(off, key=lambda band: band["answers"])
    way = "too sure" if band["stated"] > band["right"] else "too cautious"
    return (
        f"Not fully: it can be {way}.",
        f"Where it said {band['stated']:.0f}%, {band['right']:.0f}% of its answers were right.",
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
