"""Write the table of speeds."""

from collections.abc import Iterator

import pandas as pd

from stretchnet.benchmark import learners, networks
from stretchnet.benchmark.timing import Result, sgemm_rate
from stretchnet.classifiers.machines import Classifier
from stretchnet.common import settings_of
from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle, load_meta, write_text
from stretchnet.filters.patches import PatchSource
from stretchnet.filters.psd import PsdSettings
from stretchnet.filters.rbm import RbmSettings
from stretchnet.network.stages import build_network
from stretchnet.parallel import THREADS
from stretchnet.pipeline.experiments import image_shape, resolve
from stretchnet.pipeline.job import Job, log, running_job
from stretchnet.pipeline.settings import load_settings
from stretchnet.seeds import stream

PAPER = load_settings({"preset": "paper"})


def network_cases(batch_size: int) -> Iterator[Result]:
    refined = resolve(PAPER, "table1_R+R+_abs_n_avg")
    for case, run, settings, batch in (
        ("caltech_forward", networks.forward, resolve(PAPER, "caltech_sdn"), batch_size),
        ("stl_forward", networks.forward, resolve(PAPER, "stl_sdn"), batch_size),
        ("caltech_train_step", networks.train_step, refined, refined["refinement"]["minibatch"]),
    ):
        yield run(case, build_network(settings["network"]), image_shape(settings["dataset"]), batch)


def digit_cases(job: Job) -> Iterator[Result]:
    store, (_, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    features, model = load_bundle(job.input("kernel"))[1]["features"], load_meta(job.input("model"))
    classifier, c = settings_of(Classifier, model["classifier"]), model["selection"]["c"]
    yield learners.svm("mnist_svm", features, split, classifier, c, THREADS.get())

    seen, held = (store.rows(split.train[split.held_out == h]) for h in (False, True))
    rbm = settings_of(RbmSettings, PAPER["filters"]["image_rbm"])
    yield learners.rbm_epoch("rbm_epoch", seen, held, rbm)

    patches = PatchSource(held.reshape(-1, *store.shape), 9, stream("benchmark", 4))
    psd = settings_of(PsdSettings, PAPER["filters"]["psd"])
    yield learners.psd_inference("psd_inference", patches, psd)


with running_job() as job:
    networks.require_torch()
    results = list(network_cases(job.params.batch_size))
    results += digit_cases(job) if job.params.digits else []
    rate = sgemm_rate()
    text = pd.DataFrame([result.row(rate) for result in results]).to_csv(index=False)
    write_text(job.output("table"), text)
    log.info("Milliseconds for each case's unit:\n%s", text)
