"""Write the table of speeds."""

import pandas as pd

from stretchnet.benchmark.forward import caltech_forward
from stretchnet.files import write_text
from stretchnet.network.stages import build_network
from stretchnet.pipeline.job import log, running_job

with running_job() as job:
    table = pd.DataFrame(
        [caltech_forward(build_network(job.params.network), job.params.batch_size)]
    )
    text = table.to_csv(index=False, float_format="%.2f")
    write_text(job.output("table"), text)
    log.info("Milliseconds an image, on one thread:\n%s", text)
