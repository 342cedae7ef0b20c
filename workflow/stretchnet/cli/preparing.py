"""What `evaluate` and `fit` share: from their options to the images and the method."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stretchnet.cli.outputs import refuse_replacing
from stretchnet.common import PACKAGE, StretchnetError
from stretchnet.estimator.memory import threads_within
from stretchnet.estimator.recipe import Recipe, Request
from stretchnet.evaluation.task import Task
from stretchnet.files import digest
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.images.giveaways import GIVEAWAY_ADVICE, giveaways
from stretchnet.images.reading import Reading
from stretchnet.images.specimens.finding import Likeness, Specimens, surveyed_specimens
from stretchnet.images.survey import Collection, Survey, survey
from stretchnet.kinds import is_users
from stretchnet.machine import allow, memory_budget_mb, usable_cores
from stretchnet.parallel import THREADS, using_threads
from stretchnet.sourcecode.digests import file_digest
from stretchnet.sourcecode.reach import files_behind

KEPT = Path("features")  # In the work folder.


def refuse_inside(output: Path, data: Path) -> None:
    """Raise if the output would lie inside the folder of images."""
    if data.is_dir() and output.resolve().is_relative_to(data.resolve()):
        raise StretchnetError(
            f"{output} is inside DATA, where it would be taken for a class. Put it elsewhere."
        )


@contextmanager
def running(options: Namespace) -> Iterator[None]:
    """Run the block with the cores and the memory that the options allow."""
    allow(options.cores, options.memory_mb)
    with using_threads(usable_cores()):
        yield


def _users_code(recipe: Recipe) -> list[Path]:
    """Return the files that the user's own methods can run, by the same rule as for a job."""
    modules = {type(method).__module__ for method in recipe.methods if is_users(method.method)}
    return [file for module in sorted(modules) for file in sorted(files_behind(module))]


def _feature_cache(surveyed: Survey, recipe: Recipe) -> FeatureCache:
    """Return a cache whose files serve only the same code, and the same scale of levels."""
    images = surveyed.images
    code = file_digest(*sorted(PACKAGE.rglob("*.py")), *_users_code(recipe))
    name = digest(code, repr(images.scale))
    return FeatureCache.of(images, (KEPT / name).absolute())


def _specimens(surveyed: Survey, cache: FeatureCache) -> Specimens:
    pairs = Likeness.of(surveyed.images, surveyed.grouped, cache).pairs(surveyed.labels)
    return surveyed_specimens(surveyed, pairs)


def refuse_as_output(table: Path, data: Path) -> None:
    """Raise if a table of predictions that is to be written is the input, or is in the way."""
    if table.resolve() == data.resolve():
        raise StretchnetError(
            f"{data} is the input, so it is left alone. Rename it, as to labels.csv, and give that."
        )
    refuse_replacing(table)


def _summary(surveyed: Survey, recipe: Recipe) -> str:
    steps = recipe.steps
    colours = f"{recipe.channels} channels" if steps.separate else "colour"
    return (
        f"{len(surveyed.entries):,} images in {len(surveyed.classes)} classes: the "
        f"{recipe.preset.name} network, at {steps.resize} pixels, in "
        f"{colours if steps.colour else 'grey'}."
    )


def request_of(options: Namespace) -> Request:
    """Check the options that decide the method. Call it in the user's own current folder."""
    names = ["classifier", "filters", "features", "last_layer", "pretrained"]
    names += ["size", "detail", "grey", "iterations", "seed"]
    return Request.of(options.network, **{name: getattr(options, name) for name in names})


def prepare(options: Namespace, request: Request, tested: bool) -> Task:
    """Check every image, find the specimens, and say what was found. Call it while `running`."""
    collection = Collection(
        path=str(options.data.expanduser().absolute()),
        skip_unreadable=options.skip_unreadable,
        tested=tested,
        encoding=options.encoding,
        reading=Reading(options.planes, options.alpha),
        unlabelled=options.unlabelled,
    )
    surveyed = survey(collection)
    recipe = request.recipe_for(surveyed.images)
    sizes = len(surveyed.entries), surveyed.images.working_bytes
    THREADS.set(threads_within(memory_budget_mb(), THREADS.get(), recipe, *sizes))
    cache = _feature_cache(surveyed, recipe)
    specimens = _specimens(surveyed, cache)
    groups = specimens.together(surveyed.is_test).groups
    told = giveaways(surveyed.probes, surveyed.labels, groups, surveyed.classes)
    if told:
        print("Warning:", *told, GIVEAWAY_ADVICE, file=sys.stderr)
    for note in surveyed.notes:
        print(f"Note: {note}", file=sys.stderr)
    print(_summary(surveyed, recipe), file=sys.stderr)
    return Task(surveyed, recipe, cache, specimens, told)
