"""Write the table of speeds."""

import sys

from stretchnet.common import INSTALLED, WORKFLOW, StretchnetError
from stretchnet.pipeline.job import running_job

with running_job() as job:
    if INSTALLED:
        raise StretchnetError("The benchmarks are not installed. Run them in a checkout.")
    sys.path.append(str(WORKFLOW.parent))
    from benchmarks.speed import write_table

    write_table(job)
