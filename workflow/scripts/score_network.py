"""Score a refined network on the test images, as it was before any refit and after."""

from typing import cast

from stretchnet.classifiers.metrics import results_of_draw
from stretchnet.extractors.unstretched import Unstretched
from stretchnet.files import load_bundle
from stretchnet.pipeline.inputs import draw_of, learned_of, save_results
from stretchnet.pipeline.job import running_job
from stretchnet.refinement.trainable import logits, named

with running_job() as job:
    images, split, *_ = draw_of(job)
    model, arrays = load_bundle(job.input("model"))
    extractor = cast(Unstretched, job.settings.extractor)
    inputs = extractor.refined_inputs(images, split.test, learned_of(job))
    refitted = model["selection"]["refit_epochs"] or "retrained" in model["selection"]
    groups = ["best", "current"] if refitted else ["best"]
    predicted = [
        logits(extractor.stages, named(arrays, group), inputs, split.test).argmax(axis=1)
        for group in groups
    ]
    results = results_of_draw(split, predicted[0], predicted[-1]) | model["selection"]
    save_results(job, "score", results, {"predicted": predicted[-1]})
