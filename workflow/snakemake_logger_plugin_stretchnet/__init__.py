"""A Snakemake logger that shows one progress bar in place of the account of each job.

Warnings and errors still show. So does all of a dry run, whose account is its point. Snakemake
finds this package by its name, and keeps its own full log in `.snakemake/log`.
"""

import logging
import re
import sys
import threading
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from snakemake_logger_plugin_stretchnet import failures

OURS = "stretchnet"  # A message with this attribute is the workflow's own.
ROUTINE = re.compile(
    r"Using |Assuming |host: |Building DAG|Provided |Rules claiming|Conda env|Singul"
)
# These only repeat that a job failed. A job that ends with status 1 has said why.
REPEATS = re.compile(
    r"RuleException:.*non-zero exit status (1|130)\."
    r"|Exiting because a job|.*At least one job did not",
    re.DOTALL,
)
BAR = "{n_fmt} of {total_fmt} jobs |{bar:24}| {elapsed}{postfix}"
PIPED_LINES = 10


class LogHandler(LogHandlerBase):
    """Shows a progress bar and the errors, in place of Snakemake's log."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.total = self.shown = 0
        self.bar: Any = None
        self.running: dict[int, str] = {}
        self.failed: set[int] = set()
        self.interrupted = False
        self.stopped = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        details: Any = record
        event = getattr(record, "event", None)
        if self.common_settings.dryrun or event == LogEvent.SHELLCMD:
            self._say(self.format(record))
        elif hasattr(record, OURS):
            self._end_bar()
            self._say(record.getMessage())
        elif event == LogEvent.RUN_INFO:
            self.total = details.stats["total"]
        elif event == LogEvent.JOB_INFO:
            self.running[details.jobid] = " ".join([details.rule_name, *details.wildcards.values()])
            self._show(None)
        elif event == LogEvent.JOB_FINISHED:
            self.running.pop(details.job_id, None)
        elif event == LogEvent.PROGRESS:
            self.total = details.total
            self._show(details.done)
        elif event == LogEvent.JOB_ERROR:
            self._report_failure(details)
        elif event == LogEvent.GROUP_ERROR:
            self._report_group_failure(details)
        elif record.getMessage().startswith("Terminating processes on user request"):
            self.interrupted = True
        elif self._matters(record, event):
            self._say(self.format(record))

    def _matters(self, record: logging.LogRecord, event: LogEvent | None) -> bool:
        if record.levelno >= logging.WARNING:
            return not (self.interrupted or REPEATS.match(record.getMessage()))
        return event is None and not self.total and not ROUTINE.match(record.getMessage())

    def _report_failure(self, job: Any) -> None:
        if job.jobid not in self.failed and not self.interrupted:
            self.failed.add(job.jobid)
            self._say(failures.of_job(self.running.pop(job.jobid, job.rule_name), job))

    def _report_group_failure(self, group: Any) -> None:
        """Snakemake goes on to report each of the group's jobs, and has nothing to add there."""
        for job in group.job_error_info:
            self.failed.add(job["jobid"])
            self.running.pop(job["jobid"], None)
        if not self.interrupted:
            self._say(failures.of_group(group))

    def _say(self, text: str) -> None:
        if text and text != "None":
            tqdm.write(text, sys.stdout if self.common_settings.stdout else sys.stderr)

    def _show(self, done: int | None) -> None:
        if not sys.stderr.isatty():
            tenths = PIPED_LINES * done // self.total if done else 0
            if tenths > self.shown:
                self.shown = tenths
                self._say(f"{done} of {self.total} jobs done")
            return
        if self.bar is None:
            self.bar = tqdm(total=self.total, bar_format=BAR, dynamic_ncols=True)
            threading.Thread(target=self._keep_time, args=[self.bar], daemon=True).start()
        self.bar.total = self.total
        self.bar.n = self.bar.n if done is None else done
        self.bar.set_postfix_str(", ".join(self.running.values()))

    def _keep_time(self, bar: Any) -> None:
        while not self.stopped.wait(1):
            bar.refresh()

    def _end_bar(self) -> None:
        if self.bar is not None:
            self.stopped.set()
            self.bar.set_postfix_str("")
            self.bar.close()

    def close(self) -> None:
        self._end_bar()
        super().close()
