"""Refine one draw's network and classifier together. It reads no test image."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.features import pooled_features
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import build_network, pack, unpack
from stretchnet.pipeline.job import running_job
from stretchnet.refinement.descent import Descent, Refinement, refine
from stretchnet.refinement.model import Parameters
from stretchnet.refinement.start import initial_head
from stretchnet.seeds import stream

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    _, weights = load_bundle(job.input("weights"))
    network = build_network(job.params.network)
    classifier, seed = job.params.classifier, job.params.seed

    def start() -> Parameters:
        fast, fit = FastNetwork(network, unpack(weights), store.shape), ~split.held_out
        features = pooled_features(store, split.train[fit], fast, job.config["batch_size"])
        rng, classes = stream("classifier", seed, meta["draw"]), len(meta["classes"])
        sigmoid = [layer for name, layer in weights.items() if name.startswith("sigmoid")]
        head = initial_head(features, split.train_labels[fit], classes, classifier, rng, sigmoid)
        return pack(unpack(weights)) | head

    masks = {name: (bank != 0).max(axis=(0, 1)) for name, bank in weights.items() if bank.ndim == 4}
    settings, (c,) = Refinement(**job.params.refinement), classifier["c_grid"]
    descent = Descent(
        store, split, network, settings, masks, c, job.params.metric, seed, meta["draw"]
    )
    # Not an output, since Snakemake removes those before a job starts.
    checkpoint = job.output("model").with_suffix(".checkpoint")
    state = refine(descent, start, checkpoint, job.params.lineage)
    state.velocity = {}
    job.save("model", {"data": meta["data"], "selection": descent.summary(state)}, state.arrays())
    checkpoint.unlink()
