"""Digests of what Snakemake would not notice by itself: library code, and the data's content."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from stretchnet.common import PACKAGE, WORKFLOW
from stretchnet.data.sources import Source
from stretchnet.data.verify import class_images, differences
from stretchnet.files import digest, write_text

DATA_CACHE = Path(".snakemake/data-digests")
SOUND_DATA = digest({})
# How a job logs and reports. It decides no result, so editing it rebuilds nothing.
PLUMBING = {"stretchnet.pipeline.job", "stretchnet.progress"}


def _imported(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def _parse(path: Path) -> tuple[str, set[Path]]:
    """A file's code without comments, docstrings or layout, and the library files it imports."""
    tree = ast.parse(path.read_bytes(), path)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            node.body[0] = ast.Pass()
    names = {name for name in _imported(tree) if name.startswith("stretchnet.")} - PLUMBING
    files = {PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py") for name in names}
    return ast.unparse(tree), {file for file in files if file.is_file()}


def sources_of(rule: str) -> list[Path]:
    """A rule's script, and every library module that it imports, directly or not."""
    found, waiting = set(), {WORKFLOW / "scripts" / f"{rule}.py"}
    while waiting:
        found |= waiting
        waiting = {module for path in waiting for module in _parse(path)[1]} - found
    return sorted(found)


@cache
def code_digest(rule: str) -> str:
    return digest([_parse(path)[0] for path in sources_of(rule)])


def file_digest(*paths: Path) -> str:
    return digest([path.read_text(encoding="utf-8", errors="replace") for path in paths])


def data_digest(source: Source, folder: Path) -> str:
    """Equal for all sound copies of a source, present or yet to be downloaded.

    The answer is cached under the files' status-change times, which, unlike modification times,
    no tool can keep when it replaces a file.
    """
    paths = [folder / name for name in source.files if (folder / name).exists()]
    paths += [image for path in paths if path.is_dir() for image in class_images(path)]
    stats = [(str(path), path.stat()) for path in paths]
    key = digest(
        source.files, [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]
    )
    with suppress(OSError):
        return (DATA_CACHE / key).read_text()
    found = digest(differences(source, folder))
    with suppress(OSError):
        write_text(DATA_CACHE / key, found)
    return found
