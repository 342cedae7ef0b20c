"""Write each table as a page of HTML, which Snakemake's report can show in place."""

import pandas as pd

from stretchnet.files import write_text
from stretchnet.pipeline.job import running_job

HEAD = """<!doctype html>
<meta charset="utf-8">
<style>
  body { font: 14px sans-serif; }
  table { border-collapse: collapse; }
  th, td { padding: 4px 10px; border-bottom: 1px solid #ddd; text-align: left; }
  th { position: sticky; top: 0; background: #eee; }
</style>
"""

with running_job() as job:
    for source, page in zip(job.inputs("tables"), job.outputs(), strict=True):
        table = pd.read_csv(source, dtype=str, keep_default_na=False)
        body = table.to_html(index=False, border=0) if len(table) else "<p>It has no rows.</p>"
        write_text(page, HEAD + body)
