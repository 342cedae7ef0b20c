"""Scores by each further column of the user's table, such as the site or the microscope."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.common import Array, Json
from stretchnet.datasets.splits import Split

MOST_VALUES = 50
MOST_NUMBERS = 12


def categories(cells: Sequence[str]) -> tuple[list[str], Array]:
    """Return the values in order, and each image's place among them. Many numbers make 4 ranges."""
    texts = np.array(cells, object)
    filled = ~np.isin(texts, ["", "NA", "NaN", "nan"])
    # A comma may be the decimal point. As a separator of thousands, it keeps whole numbers apart.
    numbers = pd.to_numeric([text.replace(",", ".") for text in texts[filled]], errors="coerce")
    if not (filled.any() and np.isfinite(numbers).all()):
        names, places = np.unique(texts, return_inverse=True)
        return names.tolist(), places
    order = np.argsort(numbers, kind="stable")
    if len(set(numbers)) > MOST_NUMBERS:
        quarters = np.searchsorted(np.quantile(numbers, [0.25, 0.5, 0.75]), numbers)
        typed = texts[filled]
        for quarter in np.unique(quarters):
            rows = order[quarters[order] == quarter]
            typed[rows] = " to ".join(dict.fromkeys(typed[rows[[0, -1]]]))
        texts[filled] = typed
    ordered = dict.fromkeys([*texts[filled][order], *texts[~filled]])
    place = {name: number for number, name in enumerate(ordered)}
    return list(ordered), np.array([place[text] for text in texts])


def _guessed(places: Array, labels: Array, splits: Sequence[Split]) -> Array:
    """Guess each tested image's class from the training images that share its value."""
    guesses = []
    for split in splits:
        counts = np.zeros((places.max() + 1, labels.max() + 1))
        np.add.at(counts, (places[split.train], labels[split.train]), 1)
        guesses.append((counts / counts.sum(axis=0)).argmax(axis=1)[places[split.test]])
    return np.concatenate(guesses)


def by_column(
    cells: Sequence[str], outcomes: Outcomes, labels: Array, groups: Array, splits: Sequence[Split]
) -> Json | None:
    """Score each of a column's values. Return None if it has only one, or too many to list."""
    names, places = categories(cells)
    if not 1 < len(names) <= MOST_VALUES:
        return None
    values = []
    for place in np.unique(places[outcomes.images]):
        own = outcomes.among(places[outcomes.images] == place)
        values.append(
            {
                "value": names[place],
                "tested": len(set(own.images)),
                "classes": len(set(own.truth)),
                "balanced_accuracy": own.balanced_accuracy(),
                "interval": own.interval(groups),
            }
        )
    alone = outcomes._replace(predicted=_guessed(places, labels, splits))
    return {
        "values": values,
        "alone": {
            "balanced_accuracy": alone.balanced_accuracy(),
            "interval": alone.interval(groups),
        },
    }
