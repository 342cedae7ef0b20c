"""Words in place of ids, for figures and LaTeX."""

import fnmatch
from collections import Counter
from collections.abc import Sequence
from functools import cache

from stretchnet.bundled import load_bundled
from stretchnet.common import Json
from stretchnet.records.record import Record, mean_and_sd

# The 2009 paper's Table 1.
ROWS = {
    "One stage": {
        "U+": "PSD, refined",
        "R+": "Random, refined",
        "U": "PSD",
        "R": "Random",
        "G": "Gabor",
    },
    "Two stages": {
        "U+U+": "PSD, refined",
        "R+R+": "Random, refined",
        "UU": "PSD",
        "RR": "Random",
        "GT": "Gabor, templates",
    },
}
COLUMNS = {
    "abs_n_avg": "abs, N, average",
    "abs_avg": "abs, average",
    "n_max": "N, max",
    "n_avg": "N, average",
    "avg": "average",
    "pmk": "pyramid match",
}
KEY = "abs is the rectifier, N is contrast normalisation, and average or max is the pooling."
CLASSIFIERS = {"": "the authors' classifier", "_converged": "a converged classifier"}  # By suffix.
DAGGER = "\N{DAGGER}"  # It marks a reduced run.


@cache
def _words() -> Json:
    return load_bundled("resources/words.yaml")


def _name(experiment: str) -> str:
    row, _, column = experiment.removeprefix("table1_").partition("_")
    if experiment.startswith("table1_") and column in COLUMNS:
        return f"{row}: {COLUMNS[column]}"
    table = _words()["experiments"]
    return next((table[key] for key in table if fnmatch.fnmatchcase(experiment, key)), experiment)


def names(experiments: Sequence[str]) -> list[str]:
    """Return the experiments' names in words. Those that would share a name keep their ids."""
    words = list(map(_name, experiments))
    counts = Counter(words)
    return [w if counts[w] == 1 else name for name, w in zip(experiments, words, strict=True)]


def change(setting: str, first: str, value: str) -> str:
    """Return a search's value, as a change from its first."""
    words = _words()["settings"].get(setting)
    if isinstance(words, str):
        return words.format(value=value, first=first)
    return (words or {}).get(value, f"{setting}: {first} \N{RIGHTWARDS ARROW} {value}")


def score(record: Record) -> str:
    """Return a record's score, with its standard deviation if it has several draws."""
    mean, sd = record.score()
    return f"{mean:.2f}" if sd is None else f"{mean:.2f} ± {sd:.2f}"


def score_on_folds(record: Record) -> str:
    """Return the same over its folds, or nothing if it has none."""
    if not record.folds:
        return ""
    mean, sd = mean_and_sd([fold[record.metric] for fold in record.folds])
    return f"{mean:.2f} ± {sd or 0:.2f}"


def axis(setting: str) -> str:
    """Return the label of an axis that shows a setting."""
    return _words()["axes"].get(setting, setting)
