"""`stretchnet evaluate`: the method and its baselines on the same splits."""

from argparse import Namespace
from pathlib import Path

from stretchnet.cli.outputs import refuse_replacing, table_bytes, write_outputs
from stretchnet.cli.preparing import prepare, refuse_inside, request_of, running
from stretchnet.cli.work_folder import working_in
from stretchnet.common import Json, StretchnetError
from stretchnet.evaluation.metrics import measure
from stretchnet.evaluation.page import page
from stretchnet.evaluation.predictions import predictions
from stretchnet.evaluation.sentences import further_shots
from stretchnet.evaluation.testing import run_trial
from stretchnet.files import json_text

TABLE = "predictions.csv"
PAGE = "report.html"
METRICS = "metrics.json"
OUTPUTS = TABLE, PAGE, METRICS


def _refuse_output(out: Path, data: Path) -> None:
    refuse_inside(out, data)
    if out.exists() and not out.is_dir():
        raise StretchnetError(f"{out} is a file. --out takes a folder.")
    for name in OUTPUTS:
        refuse_replacing(out / name)
    if (out / TABLE).resolve() == data.resolve():
        raise StretchnetError(f"{data} is the input, so it is left alone. Name another folder.")


def _tell(metrics: Json, report: Path) -> None:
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


def run(options: Namespace) -> None:
    """Score the method and its baselines, and write the predictions, report and metrics."""
    out: Path = options.out
    _refuse_output(out, options.data)
    request = request_of(options)
    with working_in(out / ".work", options.keep_work), running(options):
        trial = run_trial(prepare(options, request, tested=True), options.splits)
        metrics = measure(trial)
        contents = {
            out / TABLE: table_bytes(predictions(trial)),
            out / PAGE: page(metrics, trial).encode(),
            out / METRICS: json_text(metrics).encode(),
        }
        write_outputs(contents)
    _tell(metrics, out / PAGE)
