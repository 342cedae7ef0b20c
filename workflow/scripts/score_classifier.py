"""Score a draw's classifier on the test images, as it was before the refit and after."""

from stretchnet.classifiers.machines import Machine
from stretchnet.classifiers.metrics import draw_results
from stretchnet.classifiers.selection import load_model
from stretchnet.common import settings_of
from stretchnet.data.splits import load_split
from stretchnet.files import load_meta
from stretchnet.kernels.matrices import Finish, load_kernel
from stretchnet.pipeline.job import running_job

with running_job() as job:
    (meta, split), model = load_split(job.input("split")), load_model(job.input("model"))
    finish = settings_of(Finish, load_meta(job.input("model"))["classifier"])
    kernel = load_kernel(job.input("kernel"), finish)
    before_refit, predicted = (
        machine.predict(kernel, split.train_labels, split.test_rows)
        for machine in (model.before_refit, model.final)
    )
    results = draw_results(split, before_refit, predicted) | model.selection
    description = {"data": meta["data"], "draw": meta["draw"], "results": results}
    arrays = {"predicted": predicted}
    if isinstance(model.final, Machine) and model.final.intercepts.ndim == 1:
        arrays["decisions"] = model.final.decisions(kernel, split.test_rows)
    job.save("score", description, arrays)
