"""Digests of what Snakemake would not notice by itself: library code, and the data's content."""

import ast
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from stretchnet.common import PACKAGE, WORKFLOW
from stretchnet.data.sources import Source
from stretchnet.data.verify import class_images, differences
from stretchnet.files import digest, write_text

CACHE = Path(".snakemake/digests")
SOUND_DATA = digest({})
# How a job logs and reports. It decides no result, so editing it rebuilds nothing.
PLUMBING = {"stretchnet.pipeline.job", "stretchnet.progress"}
TRIAL = "trial_"  # Before a rule's name: the same script, with a temporary output.


def _imported(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _remembered(key: str, compute: Callable[[], Any]) -> Any:
    """A JSON value that is kept from run to run, where the folder can be written to."""
    with suppress(OSError, ValueError):
        return json.loads((CACHE / key).read_bytes())
    found = compute()
    with suppress(OSError):
        write_text(CACHE / key, json.dumps(found))
    return found


def _summary(code: str, path: Path) -> tuple[str, list[str]]:
    tree = ast.parse(code, path)
    for node in ast.walk(tree):
        documented = ast.Module | ast.ClassDef | ast.FunctionDef
        if isinstance(node, documented) and ast.get_docstring(node):
            node.body[0] = ast.Pass()
    return digest(ast.unparse(tree)), sorted(_imported(tree))


@cache
def _parse(path: Path) -> tuple[str, set[Path]]:
    """A digest of a file less comments, docstrings and layout, and the modules that it imports."""
    code = path.read_text(encoding="utf-8")
    found, imported = _remembered(digest(code, sys.version), lambda: _summary(code, path))
    names = {name for name in imported if name.startswith("stretchnet.")} - PLUMBING
    files = {PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py") for name in names}
    return found, {file for file in files if file.is_file()}


def sources_of(rule: str) -> list[Path]:
    """A rule's script, and every library module that it imports, directly or not."""
    found, waiting = set(), {WORKFLOW / "scripts" / f"{rule.removeprefix(TRIAL)}.py"}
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
    return _remembered(key, lambda: digest(differences(source, folder)))
