"""Write the table of speeds."""

import pandas as pd

from stretchnet.benchmark.cases import caltech_forward, caltech_train_step
from stretchnet.files import write_text
from stretchnet.network.stages import build_network
from stretchnet.pipeline.job import log, running_job

with running_job() as job:
    rows = [
        caltech_forward(build_network(job.params.stretched), job.params.batch_size),
        caltech_train_step(build_network(job.params.refined), job.params.minibatch),
    ]
    text = pd.DataFrame(rows).to_csv(index=False, float_format="%.2f")
    write_text(job.output("table"), text)
    log.info("Milliseconds an image, on one thread:\n%s", text)
