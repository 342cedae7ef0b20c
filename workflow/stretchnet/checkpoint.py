"""The state of a long job, from which it resumes if it is killed."""

from pathlib import Path
from typing import NamedTuple

from stretchnet.common import Arrays, Json
from stretchnet.files import load_bundle, save_bundle


class Checkpoint(NamedTuple):
    """The file in which one job saves its state."""

    path: Path  # Not an output of its rule, since Snakemake removes those before a job starts.
    identity: str  # The job's, which covers its settings, code and inputs.

    def load(self) -> tuple[Json, Arrays] | None:
        """Return what was last saved, unless that was under another identity."""
        meta, arrays = load_bundle(self.path) if self.path.exists() else ({}, {})
        return (meta, arrays) if meta.get("identity") == self.identity else None

    def save(self, meta: Json, arrays: Arrays) -> None:
        """Replace the saved state, whole or not at all."""
        save_bundle(self.path, meta | {"identity": self.identity}, arrays)

    def remove(self) -> None:
        """Delete the saved state, if there is any."""
        self.path.unlink(missing_ok=True)
