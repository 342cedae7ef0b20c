"""What training takes of memory, before any of it is done. The estimate errs high."""

import math
from dataclasses import replace

from stretchnet.classifiers.selection import MOST_LEFT_OUT
from stretchnet.common import StretchnetError
from stretchnet.costs import BASE_BYTES, Sizes
from stretchnet.datasets.store import BATCH
from stretchnet.estimator.describing import SAMPLED_FROM
from stretchnet.estimator.recipe import Recipe
from stretchnet.extractors import detail
from stretchnet.extractors.coded import Kmeans
from stretchnet.images.feature_cache import PIECE

THREAD_BYTES = 150e6  # For the random network of the baselines, or a pretrained one.


def threads_within(budget_mb: int, cores: int, recipe: Recipe, images: int, reading: float) -> int:
    """Return as many of the `cores` as the budget allows. Refuse a run that one would overrun.

    `reading` is the bytes that it takes to read the largest image.
    """
    shape = recipe.steps.output_shape((0, 0, recipe.channels))
    if isinstance(recipe.filters, Kmeans):  # A view that no iteration takes is free.
        views = recipe.filters.views[: recipe.iterations]
        recipe = replace(recipe, filters=replace(recipe.filters, views=views))
    sizes = Sizes(images, 0, images, 0, shape, BATCH)
    extractor = recipe.extractor
    _, buffers, width = extractor.pass_cost(sizes)
    symmetries = len(recipe.preset.symmetries) or 1
    row_bytes = 4 * width * symmetries
    value_bytes = 1 if extractor.is_rounded else 4
    # The features and their triangles of products, if the splits should choose every symmetry.
    kept = symmetries * recipe.iterations
    held = BASE_BYTES + kept * images * (value_bytes * width + 2 * images) + 8 * images**2
    for descriptor in recipe.descriptors.values():
        held += descriptor.working_bytes + 4 * images * descriptor.length(shape)
    if recipe.detail_sides:  # Each scale's statistics, both poolings of them, and their products.
        held += len(recipe.detail_sides) * images * (4 * 14 * detail.MAPS + 4 * images)
        reading += 16 * detail.MAPS * (max(recipe.detail_sides) / detail.CELL) ** 2
    # The kernel, and the solver's two copies; or the features for the model's file.
    solving = max(20 * images**2, 4 * images**2 + 3 * images * width * recipe.iterations)
    solving += 60 * min(images, MOST_LEFT_OUT) ** 2
    per_thread = THREAD_BYTES + max(reading, buffers + 2 * PIECE * row_bytes, solving)
    unrounded = max(4 * images * width, min(images, SAMPLED_FROM) * row_bytes)
    needed = held + max(extractor.learning.cost(sizes).working_bytes, unrounded, per_thread)
    if needed > 1e6 * budget_mb:
        raise StretchnetError(
            f"Nothing was started: this needs about {math.ceil(needed / 1e6):,} MB of memory, and "
            f"the budget is {budget_mb:,} MB. Raise --memory-mb if the machine has more, or use "
            "fewer images, fewer --iterations or a smaller --size."
        )
    return min(cores, int((1e6 * budget_mb - held) / per_thread))
