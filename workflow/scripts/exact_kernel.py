"""Write A'x for each image of a draw."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.filters.stretch import Basis
from stretchnet.kernels.dense import narrowed, responses
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store = ImageStore(job.input("images"))
    _, split = load_split(job.input("split"), job.params.tested)
    filters, arrays = load_bundle(job.input("filters"))
    settings, basis = filters["settings"], Basis(**arrays)
    basis = basis if settings.get("rectify") else narrowed(basis)
    features = responses(store, split, basis, settings)
    job.save("kernel", {"kind": "exact", "train": len(split.train)}, {"features": features})
