"""The page that `evaluate` writes."""

from collections import Counter
from typing import cast

import numpy as np

from stretchnet.common import Array, Json
from stretchnet.datasets.grouping import components
from stretchnet.estimator.choosing import has_choice
from stretchnet.estimator.recipe import NETWORK
from stretchnet.evaluation import charts, replies, sentences
from stretchnet.evaluation.answers import Answers
from stretchnet.evaluation.mistakes import DOUBTING_ODDS
from stretchnet.evaluation.templating import filled
from stretchnet.evaluation.testing import Trial
from stretchnet.evaluation.thumbnails import first_filters, marked, network_views, picture
from stretchnet.extractors.detail import SIDES
from stretchnet.extractors.fitted import NetworkFeatures
from stretchnet.images.giveaways import GIVEAWAY_ADVICE
from stretchnet.images.survey import Survey

LARGEST_MATRIX = 120  # Classes. Beyond that, the page lists the commonest confusions alone.
MISTAKES = 24
PAIRS = 6


def _pairs(surveyed: Survey, pairs: Array) -> list[list[Json]]:
    """Show a pair from each of a few sets, from the closest to the least close."""

    def shown(image: int) -> Json:
        pixels = surveyed.images.pixels(image)
        return {"image": surveyed.entries[image].name, "picture": picture(pixels, "jpeg")}

    chains = components(pairs, len(surveyed.entries))[pairs[:, 0]]
    firsts = np.sort(np.unique(chains, return_index=True)[1])
    spread = np.linspace(0, len(firsts) - 1, min(PAIRS, len(firsts))).round().astype(int)
    return [list(map(shown, pair)) for pair in pairs[firsts[spread]]]


def _class_examples(results: Answers) -> list[Json]:
    """Return, of each class's right answers, the one in the middle by its probability."""
    surveyed = results.survey
    examples = []
    for label, name in enumerate(surveyed.classes):
        rows = np.flatnonzero(
            (surveyed.labels[results.tested] == label) & (results.predicted == label)
        )
        if len(rows):
            row = rows[
                np.argsort(results.probabilities[rows, label], kind="stable")[len(rows) // 2]
            ]
            examples.append(
                {"image": surveyed.entries[results.tested[row]].name, "predicted": name}
            )
    return examples


def _with_evidence(results: Answers, shown: list[Json]) -> list[Json]:
    """Add a marked picture to each of those, which name a tested `image` and what it got."""
    surveyed = results.survey
    tests = zip(results.tested, results.predicted, strict=True)
    places = {
        (surveyed.entries[image].name, surveyed.classes[predicted]): row
        for row, (image, predicted) in enumerate(tests)
    }
    # A doubted label's likeliest class over several tests may have been the answer in none.
    any_test = {image: row for (image, _), row in places.items()}
    rows = np.array(
        [places.get((it["image"], it["predicted"]), any_test[it["image"]]) for it in shown], int
    )
    labels = np.array([surveyed.classes.index(it["predicted"]) for it in shown], int)
    return [
        entry | marked(surveyed.images.pixels(results.tested[row]), evidence)
        for entry, row, evidence in zip(shown, rows, results.evidence(rows, labels), strict=True)
    ]


def _pictures(trial: Trial, galleries: dict[str, list[Json]]) -> Json:
    """Return all that the page shows of the user's images."""
    surveyed = trial.task.survey
    results = trial.scored.results
    form = results.choices[0].forms[NETWORK]
    network = cast(NetworkFeatures, results.described.features(NETWORK, form).fitted)
    marked_rows = iter(
        _with_evidence(results, [row for rows in galleries.values() for row in rows])
    )
    return {name: [next(marked_rows) for _ in rows] for name, rows in galleries.items()} | {
        "look_alikes": _pairs(surveyed, trial.task.specimens.look_alikes),
        "copies": _pairs(surveyed, trial.task.specimens.copies),
        "views": list(network_views(surveyed, network)),
        "filters": first_filters(network),
    }


def _finer_detail(trial: Trial) -> int | None:
    """Return a finer scale to suggest, if the images have far more pixels than were tried."""
    tried = trial.task.recipe.detail_sides
    side = min(int(trial.task.survey.images.square_side), SIDES[1])
    return side if tried and side >= 1.5 * max(tried) else None


def page(metrics: Json, trial: Trial, command: str, pictures: bool) -> str:
    """Return the report as HTML. `command` repeats it. Without `pictures`, it shows no image."""
    results = trial.scored.results
    doubted = {row["image"] for row in metrics["doubted_labels"]}
    others = [row for row in metrics["mistakes"] if row["image"] not in doubted]
    galleries = {"doubted": metrics["doubted_labels"][:MISTAKES], "mistakes": others[:MISTAKES]}
    shown: Json = galleries | {name: [] for name in ("examples", "look_alikes", "copies", "views")}
    if pictures:
        shown |= _pictures(
            trial, galleries | {"examples": _class_examples(results)[:LARGEST_MATRIX]}
        )
    baselines = [
        (title, metrics["baselines"].get(name)) for name, title in replies.BASELINES.items()
    ]
    return filled(
        "page.html",
        m=metrics,
        pictures=pictures,
        replies=replies,
        giveaway_advice=GIVEAWAY_ADVICE,
        further_shots=sentences.further_shots(metrics),
        methods=[("This model", metrics), *(row for row in baselines if row[1])],
        whole_matrix=len(metrics["classes"]) <= LARGEST_MATRIX,
        charts=charts,
        doubting_odds=DOUBTING_ODDS,
        other_mistakes=len(others),
        chooses=has_choice(trial.task.recipe),
        choices=Counter(choice.words() for choice in results.choices).most_common(),
        detail_sides=trial.task.recipe.detail_sides,
        finer_detail=_finer_detail(trial),
        command=command,
        **shown,
    )
