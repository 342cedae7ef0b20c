"""Score a refined network on the test images, as it was before any refit and after."""

from stretchnet.classifiers.metrics import draw_results
from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.network.stages import build_network
from stretchnet.pipeline.job import running_job
from stretchnet.refinement.descent import named
from stretchnet.refinement.model import logits

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    (model, arrays), network = load_bundle(job.input("model")), build_network(job.params.network)
    groups = ["best", "current"] if model["selection"]["refit_epochs"] else ["best"]
    predicted = [
        logits(network, named(arrays, g), store, split.test).argmax(axis=1) for g in groups
    ]
    results = draw_results(split, predicted[0], predicted[-1]) | model["selection"]
    description = {"data": meta["data"], "draw": meta["draw"], "results": results}
    job.save("score", description, {"predicted": predicted[-1]})
