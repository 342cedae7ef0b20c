"""What training takes of memory, before any of it is done. The estimate errs high."""

import math
from dataclasses import replace

from stretchnet.common import StretchnetError
from stretchnet.costs import BASE_BYTES, Sizes
from stretchnet.data.store import BATCH
from stretchnet.extractors.coded import Kmeans
from stretchnet.model.machines import MOST_TRIED
from stretchnet.model.recipe import BEST, Method
from stretchnet.model.symmetry import SYMMETRIES
from stretchnet.model.workbench import PIECE

THREAD_BYTES = 150e6  # For the random network of the baselines, or a pretrained one.


def threads_within(budget_mb: int, cores: int, method: Method, images: int, reading: float) -> int:
    """As many of the `cores` as the budget allows. It refuses a run that one would overrun.

    `reading` is the bytes that it takes to read the largest image.
    """
    shape = method.recipe.steps.output_shape((0, 0, method.channels))
    recipe = method.recipe
    if isinstance(filters := recipe.filters, Kmeans):  # A view that no iteration takes is free.
        recipe = recipe._replace(filters=replace(filters, views=filters.views[: method.iterations]))
    sizes, extractor = Sizes(images, 0, images, 0, shape, BATCH), recipe.extractor
    _, buffers, width = extractor.pass_cost(sizes)
    row = 4 * width * (len(SYMMETRIES) if method.recipe.name == BEST else 1)
    held = BASE_BYTES + images * method.iterations * row
    held += method.pretrained.working_bytes if method.pretrained else 0
    # The kernel, and the solver's two copies; or a copy of the features, to multiply or to store.
    solving = max(24 * images**2, 8 * images**2 + 4 * images * width * (1 + method.iterations))
    solving += 60 * min(images, MOST_TRIED) ** 2
    thread = THREAD_BYTES + max(reading, buffers + 2 * PIECE * row)
    needed = held + max(extractor.learning.cost(sizes).working_bytes, solving, thread)
    if needed > 1e6 * budget_mb:
        raise StretchnetError(
            f"Nothing was started: this needs about {math.ceil(needed / 1e6):,} MB of memory, and "
            f"the budget is {budget_mb:,} MB. Raise --memory-mb if the machine has more, or use "
            "fewer images, fewer --iterations or a smaller --size."
        )
    return min(cores, int((1e6 * budget_mb - held) / thread))
