"""The content of metrics.json, which docs/formats.md describes. Scores are in percent."""

import numpy as np

from stretchnet import __version__
from stretchnet.common import Array, Json
from stretchnet.datasets.grouping import components
from stretchnet.estimator.choosing import Choice
from stretchnet.estimator.recipe import NETWORK
from stretchnet.evaluation.columns import by_column
from stretchnet.evaluation.mistakes import doubted, surest_mistakes
from stretchnet.evaluation.more_images import learning_curve
from stretchnet.evaluation.scores import calibration, confusion, per_class, summary
from stretchnet.evaluation.testing import Scored, Trial
from stretchnet.evaluation.trades import trades
from stretchnet.images.survey import Survey

FORMAT = 1


def _sets(surveyed: Survey, pairs: Array) -> list[list[str]]:
    """Return the paths that chains of pairs link, the set with the closest pair first."""
    chains = components(pairs, len(surveyed.entries))
    sets: dict[int, list[str]] = {}
    for image in dict.fromkeys(pairs.ravel().tolist()):
        sets.setdefault(chains[image], []).append(surveyed.entries[image].given)
    return list(sets.values())


def _look_alikes(trial: Trial) -> Json:
    sets = _sets(trial.task.survey, trial.task.specimens.look_alikes)
    return {
        "sets": sets,
        "grouped": summary(trial.scored) | {"pairs_still_apart": 0} if sets else None,
        "apart": summary(trial.apart) if trial.apart else None,
    }


def _misjudged(trial: Trial) -> Json:
    surveyed = trial.task.survey
    results = trial.scored.results
    outcomes = trial.scored.outcomes()

    def named(image: int, predicted: int) -> Json:
        entry = surveyed.entries[image]
        return {"image": entry.name, "label": entry.label, "predicted": surveyed.classes[predicted]}

    def mistake(row: int) -> Json:
        predicted = results.predicted[row]
        margin = results.decisions[row, predicted] - results.decisions[row, outcomes.truth[row]]
        return named(results.tested[row], predicted) | {
            "margin": round(float(margin), 4),
            "probability": round(100 * float(results.probabilities[row, predicted]), 2),
        }

    return {
        "mistakes": list(map(mistake, surest_mistakes(outcomes, results.probabilities))),
        "doubted_labels": [
            named(image, predicted)
            | {"probability": round(100 * best, 2), "label_probability": round(100 * own, 2)}
            for image, predicted, best, own in doubted(outcomes, results.even_probabilities)
        ],
    }


def _baseline(scored: Scored, predicted: Array) -> Json:
    gain, interval = scored.outcomes().gain_over(scored.outcomes(predicted), scored.grouping.groups)
    return summary(scored, predicted) | {"our_lead": {"gain": gain, "interval": interval}}


def _chosen(choice: Choice) -> Json:
    return choice._asdict() | {"symmetry": choice.forms[NETWORK]}


def measure(trial: Trial) -> Json:
    """Return all that metrics.json holds. It fits the baselines and the learning curve too."""
    surveyed = trial.task.survey
    recipe = trial.task.recipe
    scored = trial.scored
    (groups, left_out), results = scored
    outcomes = scored.outcomes()
    labels = surveyed.labels
    reading = surveyed.reading._asdict()
    return {
        "format": FORMAT,
        "stretchnet": __version__,
        "giveaways": trial.task.giveaways,
        **summary(scored),
        "baselines": {name: _baseline(scored, own) for name, own in results.baselines().items()},
        "iterations": [
            {"iterations": t, "balanced_accuracy": scored.outcomes(own).balanced_accuracy()}
            for t, own in results.curve.items()
        ],
        "classes": surveyed.classes,
        "confusion": confusion(outcomes, len(surveyed.classes)),
        "per_class": per_class(outcomes, surveyed.classes, groups),
        "two_classes": trades(results, surveyed.classes),
        "columns": {
            name: by_column(cells, outcomes, labels, groups, results.splits)
            for name, cells in surveyed.columns.items()
        },
        "learning_curve": learning_curve(results, outcomes, labels, groups, recipe.seed),
        "calibration": calibration(outcomes, results.probabilities, groups),
        "unfamiliar": round(100 * float(results.unfamiliar.mean()), 2),
        "chosen": list(map(_chosen, results.choices)),
        "filters_learned_once": not surveyed.is_test.any(),
        **_misjudged(trial),
        "copies": {
            "sets": _sets(surveyed, trial.task.specimens.copies),
            "left_out": [surveyed.entries[image].given for image in np.flatnonzero(left_out)],
        },
        "look_alikes": _look_alikes(trial),
        "data": {
            "name": surveyed.title,
            "images": len(surveyed.entries),
            "tested": len(set(results.tested)),
            "groups": int(groups.max()) + 1,
            "groups_given": surveyed.grouped,
            "own_test_set": bool(surveyed.is_test.any()),
            "notes": [*surveyed.notes, *trial.notes],
        },
        "settings": recipe.settings() | {name: value for name, value in reading.items() if value},
    }
