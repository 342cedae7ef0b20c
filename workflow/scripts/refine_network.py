"""Refine one draw's network and classifier together. It reads no test image."""

from functools import partial
from typing import cast

from stretchnet.checkpoint import Checkpoint
from stretchnet.classifiers.logistic import Logistic
from stretchnet.extractors.unstretched import Unstretched
from stretchnet.files import load_meta
from stretchnet.pipeline.inputs import draw_of, learned_of
from stretchnet.pipeline.job import running_job
from stretchnet.refinement.descent import Descent, refine
from stretchnet.refinement.schedule import Refinement
from stretchnet.refinement.start import STARTS, connection_masks

with running_job() as job:
    draw = draw_of(job)
    learned = learned_of(job)
    extractor = cast(Unstretched, job.settings.extractor)
    classifier = cast(Logistic, job.settings.classifier)
    (c,) = classifier.c_grid
    inputs = extractor.refined_inputs(draw.images, draw.split.train, learned)
    draw = draw._replace(images=inputs)
    descent = Descent(
        draw.images,
        draw.split,
        extractor.stages,
        cast(Refinement, job.settings.refinement),
        connection_masks(learned),
        c,
        job.settings.metric,
        draw.position.seed,
        draw.position.draw,
    )
    checkpoint = Checkpoint(job.output("model").with_suffix(".checkpoint"), job.identity)
    start = partial(STARTS[descent.settings.optimiser], draw, extractor.stages, learned, classifier)
    state = refine(descent, start, checkpoint)
    state.velocity = {}
    data = load_meta(job.input("split"))["data"]
    job.save("model", {"data": data, "selection": descent.summary(state)}, state.arrays())
    checkpoint.remove()
