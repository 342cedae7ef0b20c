"""Write a data set's preprocessed images, and an index with their labels."""

import json

from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.readers import read
from stretchnet.data.sources import sources
from stretchnet.data.store import write_images
from stretchnet.files import digest
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    source = sources()[job.params.source]
    raw = read(source, source.folder(job.config["data_dir"]))
    count = len(raw.labels)
    images = progress("images", map(Preprocessing(**job.params.steps), raw.images), total=count)
    write_images(job.output("images"), images, count)

    columns = {name: getattr(raw, name) for name in ("labels", "is_test", "groups", "folds")}
    index = {name: column for name, column in columns.items() if column is not None}
    data = json.loads(job.input("receipt").read_bytes())
    data["digest"] = digest(source.files, job.params.content)
    job.save("index", {"data": data, "steps": job.params.steps, "classes": raw.classes}, index)
