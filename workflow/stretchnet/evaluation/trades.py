"""With two classes, the trade between misses and false alarms."""

from collections.abc import Sequence

import numpy as np

from stretchnet.classifiers.catching import catch_for, raised
from stretchnet.common import Array, Json
from stretchnet.evaluation.answers import Answers

SHARES = 0.8, 0.9, 0.95, 0.99


def _answers_to_catch(results: Answers, label: int, share: float) -> Array | None:
    """Return the answers of `fit --catch`, whose threshold sees a split's training images alone."""
    answers = []
    for number, trained in enumerate(results.trained):
        catch = catch_for(trained.left_out, label, share)
        if catch is None:
            return None
        answers.append(raised(results.decisions[results.split_of == number], catch).argmax(axis=1))
    return np.concatenate(answers)


def trades(results: Answers, classes: Sequence[str]) -> Json | None:
    """Return the AUC and each class's table, the rarer first, or None unless two were tested."""
    from sklearn.metrics import roc_auc_score

    truth = results.survey.labels[results.tested]
    if not len(classes) == len(set(truth)) == 2:
        return None

    def row(label: int, share: float | None, answers: Array) -> Json:
        own = truth == label
        return {
            "class": classes[label],
            "catch": share and round(100 * share),
            "misses": int(np.sum(own & (answers != label))),
            "of_class": int(own.sum()),
            "false_alarms": int(np.sum(~own & (answers == label))),
            "of_others": int(np.sum(~own)),
        }

    rows = []
    for label in np.argsort(np.bincount(truth), kind="stable").tolist():
        rows.append(row(label, None, results.predicted))
        for share in SHARES:
            answers = _answers_to_catch(results, label, share)
            rows += [] if answers is None else [row(label, share, answers)]
    auc = roc_auc_score(truth, results.even_probabilities[:, 1])
    return {"auc": round(100 * float(auc), 2), "thresholds": rows}
