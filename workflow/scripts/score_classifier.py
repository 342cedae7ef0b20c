"""Score a draw's classifier on the test images, as it was before the refit and after."""

from stretchnet.classifiers.metrics import scores
from stretchnet.classifiers.selection import load_model
from stretchnet.data.splits import load_split
from stretchnet.kernels.matrices import load_kernel
from stretchnet.pipeline.job import running_job

with running_job() as job:
    meta, split = load_split(job.input("split"))
    model, kernel = load_model(job.input("model")), load_kernel(job.input("kernel"))
    before_refit, predicted = (
        machine.predict(kernel, split.train_labels, split.test_rows)
        for machine in (model.before_refit, model.final)
    )
    results = {
        "images": split.sizes(),
        "test": scores(split.test_labels, predicted),
        "before_refit": scores(split.test_labels, before_refit),
        **model.selection,
    }
    description = {"data": meta["data"], "draw": meta["draw"], "results": results}
    job.save("score", description, {"predicted": predicted})
