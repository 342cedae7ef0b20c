"""Complete a data set's folder, and note whether its content is the publisher's."""

from stretchnet.datasets.download import obtain
from stretchnet.datasets.sources import sources
from stretchnet.datasets.verify import verify
from stretchnet.files import write_json
from stretchnet.pipeline.job import running_job

with running_job() as job:
    source = sources()[job.wildcards.source]
    folder = source.folder(job.options.data_dir)
    obtain(source, folder, job.options.mirrors.get(source.name, source.mirrors))
    write_json(
        job.output("receipt"),
        {
            "source": source.name,
            "title": source.title,
            "sample": source.embedded,
            "verified": verify(source, folder, source.name in job.options.accept_unverified),
        },
    )
