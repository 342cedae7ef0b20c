"""The commands' arguments and their help."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import yaml

from stretchnet import __version__
from stretchnet.backends import devices
from stretchnet.backends.devices import CPU
from stretchnet.cli.reproduce import FULL_LOG
from stretchnet.common import Json
from stretchnet.estimator.presets import AUTO, BEST, CHOICES, ITERATIONS
from stretchnet.estimator.recipe import DEFAULT_CLASSIFIER
from stretchnet.extractors.pretrained import DEFAULT
from stretchnet.images.reading import Alpha, Planes

DATA = (
    "a folder for each class, with or without train/ and test/ above them; a table with the "
    "columns path and label, and optionally split and group; a corrected predictions.csv; or a "
    ".npz file as MedMNIST has them"
)
METHODS = (
    "A METHOD is a name, your own class as mypackage.module:Class, or either with its settings, "
    "as in '{method: ntk, depth: 2}'."
)
DEVICE = f"where the heavy work is done: {devices.CHOICES}. By default, {CPU}"
REPRODUCE = """Run the papers' workflow in the current folder, with its config.yaml if it has one.
Its arguments go to Snakemake. With none, it runs every kind of step on sample data.
For the real data, add `--config preset=paper`; `-n` shows the cost first."""


def _whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isascii() and text.isdigit() and least <= int(text) <= most):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")
        return int(text)

    return parse


def _path(text: str) -> Path:
    if not text:
        raise ArgumentTypeError("it is empty")
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111


def _name_or_folder(text: str) -> str:
    """Make a folder's path absolute, since a command works in another folder than the user's."""
    folder = _path(text)
    return str(folder) if folder.is_dir() else text


def _method(text: str) -> str | Json:
    try:
        return yaml.safe_load(text) if text.lstrip().startswith("{") else text
    except yaml.YAMLError as error:
        raise ArgumentTypeError(f"{text!r} is not like '{{method: ntk, depth: 2}}'") from error


def _class_and_share(text: str) -> tuple[str, float]:
    """A share is in percent. One of at most 1 must say so, since it may be meant as a fraction."""
    found = re.fullmatch(r"(.+)= *([0-9]+(?:[.,][0-9]+)?) *(%?)", text)
    percent = float(found[2].replace(",", ".")) if found else 0
    if not found or not (0 if found[3] else 1) < percent < 100:
        raise ArgumentTypeError(
            f"{text!r} is not a class and a percentage under 100, as in crack=95"
        )
    return found[1], percent / 100


def _reading_options(command: ArgumentParser) -> Any:
    add = command.add_argument_group("reading").add_argument
    add(
        "--planes",
        choices=get_args(Planes),
        help="what stands for an image that is a stack in depth or time; channels keeps them all",
    )
    add(
        "--alpha",
        choices=get_args(Alpha),
        help="what a fourth channel is; by default, each file's values decide",
    )
    add(
        "--encoding",
        metavar="NAME",
        help="of a table, such as cp1251. UTF-8, UTF-16 and Windows-1252 need no name",
    )
    return add


def _training_options(command: ArgumentParser) -> None:
    command.add_argument("data", metavar="DATA", type=_path, help=DATA)
    add = command.add_argument_group("method").add_argument
    add(
        "--network",
        choices=CHOICES,
        help=f"{BEST.name}, the default, chooses among several kinds of features; beyond is our "
        f"recipe alone; the others are stretched networks, of which {AUTO} suits the images' size",
    )
    add(
        "--pretrained",
        nargs="?",
        const=DEFAULT,
        type=_name_or_folder,
        metavar="NAME",
        help="also try a pretrained network's features: a name on Hugging Face, or a folder "
        "(%(const)s). It needs the extra `pretrained`",
    )
    add(
        "--size",
        type=_whole(1, 10**6),
        metavar="PIXELS",
        help="scale each image's longer side to this; by default, the network's own size",
    )
    add(
        "--detail",
        type=_whole(0, 10**6),
        metavar="PIXELS",
        help="look for small details with as many pixels as a square of this side, or with 0 not "
        f"at all; by default, {BEST.name} chooses",
    )
    add("--grey", "--gray", action="store_true", help="discard colour")
    add(
        "--iterations",
        type=_whole(1, 100),
        metavar="T",
        help=f"sets of filters to average ({ITERATIONS}, but 1 for {BEST.name} on fewer than "
        f"{BEST.iterated[0]:,} training images or more than {BEST.iterated[1]:,})",
    )
    add("--seed", type=_whole(0, 2**32), default=0, help="the root of all randomness (%(default)s)")
    add = command.add_argument_group("methods", METHODS).add_argument
    for option, meaning in {
        "--classifier": f"what is fitted to the kernel: {DEFAULT_CLASSIFIER}, the default, or svm",
        "--last-layer": "what ends the kernel: arc_cosine, the default, repeated, ntk or linear",
        "--features": f"further features for {BEST.name} to try, such as hog or scattering",
        "--filters": f"what a stretched network stretches: rbm, psd or identity. It implies {AUTO}",
    }.items():
        add(option, type=_method, metavar="METHOD", help=meaning)
    command.set_defaults(classifier=DEFAULT_CLASSIFIER)
    add = _reading_options(command)
    add("--skip-unreadable", action="store_true", help="leave out bad images, and do not stop")
    add(
        "--unlabelled",
        "--unlabeled",
        action="store_true",
        help="let a table leave labels blank, and predict those images, the least sure first",
    )
    add = command.add_argument_group("running").add_argument
    add("--device", default=CPU, help=DEVICE)
    add("--cores", type=_whole(1, 4096), metavar="N", help="by default, all")
    add(
        "--memory-mb", type=_whole(1, 10**9), metavar="MB", help="by default, 90%% of the machine's"
    )
    add(
        "--keep-work",
        action="store_true",
        help="keep the hidden work folder, for later runs with other labels or more images",
    )
    add("--quiet", action="store_true", help="show no progress bars")


def parser() -> ArgumentParser:
    """Return the parser of all the commands."""
    top = ArgumentParser(
        prog="stretchnet",
        description="Classify images, with filters that are learned without labels.",
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, more: str) -> ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}. {more}",
            allow_abbrev=False,
        )

    resumes = "If it is interrupted, the same command resumes it."
    evaluate = command("evaluate", "measure how well your images can be classified", resumes)
    evaluate.add_argument(
        "--out",
        required=True,
        metavar="DIR",
        type=_path,
        help="the folder for report.html, predictions.csv and metrics.json",
    )
    evaluate.add_argument(
        "--splits",
        type=_whole(1, 100),
        metavar="N",
        help="every 5 test each image once (5, or 1 if DATA has a test set)",
    )
    evaluate.add_argument(
        "--no-pictures", action="store_true", help="keep all copies of your images off the page"
    )
    _training_options(evaluate)
    fit = command(
        "fit", "train a model on your images", f"A test set in DATA is left out. {resumes}"
    )
    fit.add_argument("--model", required=True, metavar="FILE", type=_path, help="the file to write")
    fit.add_argument(
        "--catch",
        metavar="CLASS=PERCENT",
        type=_class_and_share,
        help="set the threshold so that this share of the class's new images gets its label",
    )
    _training_options(fit)
    predict = command(
        "predict", "label images with a model", "An image that cannot be read gets a row too."
    )
    predict.add_argument("model", metavar="FILE", type=Path, help="a model that `fit` wrote")
    predict.add_argument(
        "images",
        metavar="IMAGES",
        type=Path,
        nargs="+",
        help="files, or folders to search; one table with the column path, and optionally group; "
        "or one .npz file as MedMNIST has them",
    )
    predict.add_argument(
        "--output",
        required=True,
        metavar="CSV",
        type=_path,
        help="the table to write: path, label, runner_up, margin, error, probability, unfamiliar",
    )
    predict.add_argument(
        "--page", metavar="HTML", type=_path, help="also write a page of the pictures, by label"
    )
    predict.add_argument(
        "--maps",
        metavar="DIR",
        type=_path,
        help="also write each picture, with the evidence for its label marked",
    )
    predict.add_argument(
        "--pretrained",
        metavar="FOLDER",
        type=_name_or_folder,
        help="where the model's pretrained network is now, if it has moved or cannot be fetched",
    )
    predict.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="CLASS",
        help="import this class of your own, as mypackage.module:Class, if the model needs it",
    )
    _reading_options(predict)
    predict.add_argument("--device", default=CPU, help=DEVICE)
    predict.add_argument("--quiet", action="store_true", help="show no progress bar")
    workflow = commands.add_parser(
        "reproduce",
        help="run the two papers' experiments in the current folder",
        description=REPRODUCE,
        epilog="`snakemake --help` lists Snakemake's arguments.",
    )
    workflow.add_argument(
        FULL_LOG, action="store_true", help="print Snakemake's full log, not one progress bar"
    )
    workflow.add_argument(
        "arguments", nargs="*", metavar="ARGUMENT", help="a target or option of Snakemake's"
    )
    settings = command("settings", "describe every key of config.yaml", "It prints Markdown.")
    settings.add_argument("--json-schema", action="store_true", help="print a JSON schema instead")
    return top
