"""Decodes each of a user's files once, and remembers what it showed for the next run here."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from stretchnet.files import digest, write_text
from stretchnet.images.arrays import Member
from stretchnet.images.decoding import each_image
from stretchnet.images.image_set import Probe
from stretchnet.images.reading import Reading

PROBES = Path(".snakemake/image-probes.json")


@cache
def _code() -> str:
    """Return a digest of the code that reads images."""
    modules = sorted(Path(__file__).parent.glob("*.py"))
    return digest([module.read_text(encoding="utf-8") for module in modules])


def _stamp(path: Path | Member, reading: Reading) -> str:
    """No tool can keep the status-change time when it replaces a file."""
    with suppress(OSError):
        status = (path.file if isinstance(path, Member) else path).stat()
        return digest(str(path), reading, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return digest(str(path))


def _remembered() -> dict[str, Probe]:
    with suppress(OSError, LookupError, ValueError, TypeError):
        probes = json.loads(PROBES.read_bytes())[_code()]
        return {stamp: Probe.from_json(fields) for stamp, fields in probes.items()}
    return {}


def probe_files(paths: Sequence[Path | Member], reading: Reading) -> list[Probe]:
    """Return each file's probe. Only files that have changed since the last run are decoded."""
    known = _remembered()
    stamps = [_stamp(path, reading) for path in paths]
    new = {stamp: path for stamp, path in zip(stamps, paths, strict=True) if stamp not in known}
    if new:
        probed = each_image("checking images", partial(Probe.of, reading=reading), [*new.values()])
        known.update(zip(new, probed, strict=True))
        sound = {stamp: probe for stamp, probe in known.items() if not probe.problem}
        with suppress(OSError):
            write_text(PROBES, json.dumps({_code(): sound}))
    return [known[stamp] for stamp in stamps]
