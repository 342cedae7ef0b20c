"""Score a draw's classifier on the test images, as it was before the refit and after."""

from stretchnet.classifiers.machines import Machine
from stretchnet.classifiers.metrics import results_of_draw
from stretchnet.classifiers.selection import Fitted
from stretchnet.files import load_bundle
from stretchnet.pipeline.inputs import kernel_of, save_results, split_of
from stretchnet.pipeline.job import running_job

with running_job() as job:
    _, split = split_of(job)
    meta, arrays = load_bundle(job.input("model"))
    kernel = kernel_of(job)
    fitted = Fitted.restored(job.settings.classifier, meta["selection"], arrays)
    before_refit = fitted.before_refit.predict(kernel, split.train_labels, split.test_rows)
    if isinstance(fitted.final, Machine) and fitted.final.intercepts.ndim == 1:
        decisions = fitted.final.decisions(kernel, split.test_rows)
        arrays = {"decisions": decisions, "predicted": decisions.argmax(axis=1)}
    else:
        arrays = {"predicted": fitted.final.predict(kernel, split.train_labels, split.test_rows)}
    results = results_of_draw(split, before_refit, arrays["predicted"]) | fitted.selection
    save_results(job, "score", results, arrays)
