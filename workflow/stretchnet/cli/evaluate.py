"""`stretchnet evaluate`: the method and its baselines on the same splits."""

import json
import shlex
from argparse import Namespace
from pathlib import Path

import numpy as np

from stretchnet.cli.outputs import refuse_replacing, table_bytes, write_outputs
from stretchnet.cli.preparing import prepare, refuse_as_output, refuse_inside, request_of, running
from stretchnet.cli.unlabelled import predict_unlabelled, way_on
from stretchnet.cli.work_folder import working_in
from stretchnet.common import Json, StretchnetError
from stretchnet.estimator.training import model_of
from stretchnet.evaluation.metrics import measure
from stretchnet.evaluation.page import page
from stretchnet.evaluation.predictions import Prediction, table, tested
from stretchnet.evaluation.sentences import further_shots
from stretchnet.evaluation.testing import Trial, run_trial
from stretchnet.files import json_text

TABLE = "predictions.csv"
PAGE = "report.html"
METRICS = "metrics.json"
OUTPUTS = TABLE, PAGE, METRICS


def _refuse_output(out: Path, data: Path) -> None:
    refuse_inside(out, data)
    if out.exists() and not out.is_dir():
        raise StretchnetError(f"{out} is a file. --out takes a folder.")
    refuse_as_output(out / TABLE, data)
    for name in OUTPUTS:
        refuse_replacing(out / name)


def _command(options: Namespace, metrics: Json) -> str:
    """Return the command that repeats the evaluation, in the folder that holds its data."""
    settings = metrics["settings"] | {
        "splits": len(metrics["splits"]),
        "encoding": options.encoding,
    }
    flags = {"grey": not settings.pop("colour")}
    flags |= {
        name: getattr(options, name) for name in ("skip_unreadable", "unlabelled", "no_pictures")
    }
    name = metrics["data"]["name"]
    words = ["stretchnet", "evaluate", f"./{name}" if name.startswith("-") else name]
    words += ["--out", "repeated"]
    for key, value in (settings | flags).items():
        if value is not None and value is not False:
            words.append(f"--{key.replace('_', '-')}")
            words += (
                []
                if value is True
                else [json.dumps(value) if isinstance(value, dict) else str(value)]
            )
    return shlex.join(words)


def _unlabelled(trial: Trial) -> list[Prediction]:
    """Predict the images that have no label, by a model of all that may be trained on."""
    surveyed, recipe, *_ = trial.task
    if not surveyed.unlabelled:
        return []
    results = trial.scored.results
    examples = results.examples(np.flatnonzero(~surveyed.is_test & ~trial.scored.grouping.left_out))
    model, _ = model_of(surveyed.images, results.described, examples, recipe, surveyed.classes)
    return predict_unlabelled(model, surveyed)


def _tell(metrics: Json, report: Path, pictures: bool) -> None:
    for sentence in metrics["giveaways"]:
        print(f"The score may be too high. {sentence}")
    accuracy = metrics["balanced_accuracy"]
    low, high = metrics["interval"]
    print(f"Balanced accuracy {accuracy:.1f}% (95% interval {low:.1f} to {high:.1f}).")
    baselines = metrics["baselines"]
    scores = [f"{name} {score['balanced_accuracy']:.1f}%" for name, score in baselines.items()]
    print("Baselines:", ", ".join(scores))
    sentence = further_shots(metrics)
    if sentence:
        print(sentence)
    print(f"The report is {report}")
    if pictures:
        print("It holds copies of some of your images. To leave them out, add --no-pictures.")


def run(options: Namespace) -> None:
    """Score the method and its baselines, and write the predictions, report and metrics."""
    out: Path = options.out
    _refuse_output(out, options.data)
    request = request_of(options)
    pictures = not options.no_pictures
    with working_in(out / ".work", options.keep_work), running(options):
        trial = run_trial(prepare(options, request, tested=True), options.splits)
        metrics = measure(trial)
        surveyed = trial.task.survey
        contents = {
            out / TABLE: table_bytes(table(surveyed, [*_unlabelled(trial), *tested(trial)])),
            out / PAGE: page(metrics, trial, _command(options, metrics), pictures).encode(),
            out / METRICS: json_text(metrics).encode(),
        }
        write_outputs(contents)
    _tell(metrics, out / PAGE, pictures)
    if surveyed.unlabelled:
        print(way_on(surveyed, out / TABLE))
