"""Find the optimal stimuli of an experiment's first stage, in its first draw."""

import numpy as np

from stretchnet.common import Array
from stretchnet.files import load_bundle
from stretchnet.network.stages import unpack
from stretchnet.pipeline.job import running_job
from stretchnet.records.studies import save_study
from stretchnet.refinement.stimuli import optimal_stimuli, orientation_selectivity, starting_noise
from stretchnet.refinement.trainable import named
from stretchnet.seeds import stream


def tiles(images: Array) -> list:
    """The first 16 images, in whole numbers to keep the record small."""
    peaks = np.abs(images[:16]).max(axis=(1, 2), keepdims=True)
    return np.round(99 * images[:16] / np.maximum(peaks, 1e-30)).astype(int).tolist()


with running_job() as job:
    meta, arrays = load_bundle(job.input("weights"))
    refined = "selection" in meta
    weights = unpack(named(arrays, "current") if refined else arrays)
    stage = job.settings.stages[0]
    first = weights[0]
    noise = starting_noise(stage, first.bank.shape[2], stream("stimuli", job.settings.seed))
    stimuli = optimal_stimuli(stage, first, noise)
    kernels = weights[-1].bank.transpose(3, 2, 0, 1)
    content = {
        "experiment": job.wildcards.experiment,
        "refined": refined,
        "selectivity": orientation_selectivity(stimuli).astype(float).round(3).tolist(),
        "noise_selectivity": orientation_selectivity(noise).astype(float).round(3).tolist(),
        "filters": tiles(first.bank[:, :, 0].transpose(2, 0, 1)),
        "stimuli": tiles(stimuli[..., 0]),
        "later_filters": tiles(kernels[kernels.any(axis=(2, 3))]),
    }
    save_study(job.output("study"), "stimuli", [meta], content)
