import json
import os
import shutil
import subprocess
import sys

import pytest

from stretchnet.backends.cpu import compiling
from stretchnet.common import PACKAGE

HELPER = """
from stretchnet.backends.cpu.simd import LANES, inlined

@inlined
def helper(x):
    return x + LANES
"""
LOOP = """
from stretchnet.backends.cpu.compiling import compiled
from stretchnet.backends.cpu.helper import helper

@compiled
def loop(x):
    return 2 * helper(x)
"""
JOB = """
import json, sys
from stretchnet.backends.cpu.loop import loop
result = loop(json.loads(sys.argv[1]))
print(json.dumps([result, len(loop.stats.cache_misses), "scipy.linalg" in sys.modules]))
"""


def start(root, x=1, job=JOB):
    own = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    own |= {"PYTHONPATH": str(root), "PYTHONDONTWRITEBYTECODE": "1"}
    own |= {"HOME": str(root / "home"), "XDG_CACHE_HOME": str(root / "home")}
    command = [sys.executable, "-W", "error", "-c", job, str(x)]
    return subprocess.Popen(command, cwd=root, env=own, stdout=subprocess.PIPE)


def finish(process):
    """The result, how many signatures were compiled, and whether SciPy's BLAS was imported."""
    printed, _ = process.communicate()
    assert process.returncode == 0
    return json.loads(printed)


def run(root, x=1):
    return finish(start(root, x))[:2]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    skipped = shutil.ignore_patterns("__pycache__", "project")
    shutil.copytree(PACKAGE, root / "stretchnet", ignore=skipped)
    (root / "stretchnet/backends/cpu/helper.py").write_text(HELPER)
    (root / "stretchnet/backends/cpu/loop.py").write_text(LOOP)
    assert run(root) == [34, 1]
    return root


@pytest.fixture
def loops_folder(original, tmp_path):
    """In a copy with its cache, at another path and with other modification times."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)
    return tmp_path / "stretchnet/backends/cpu"


@pytest.mark.long
def test_a_copy_loads_no_compiler_whatever_else_was_edited(loops_folder, tmp_path):
    edit(loops_folder / "loops.py", "1 / count", "2 / count")
    assert finish(start(tmp_path)) == [34, 0, False]


@pytest.mark.long
@pytest.mark.parametrize(
    ("file", "old", "new", "result"),
    [("helper.py", "x + LANES", "x - LANES", -30), ("simd.py", "LANES = 16", "LANES = 32", 66)],
)
def test_an_edit_to_what_a_loop_inlines_takes_effect(
    loops_folder, tmp_path, file, old, new, result
):
    edit(loops_folder / file, old, new)
    assert run(tmp_path) == [result, 1]
    assert len(list(loops_folder.glob("__pycache__/*"))) == 1


@pytest.mark.long
def test_damaged_machine_code_is_compiled_again(loops_folder, tmp_path):
    (saved,) = loops_folder.glob("__pycache__/*.nbc")
    saved.write_bytes(saved.read_bytes()[:-100])
    assert run(tmp_path) == [34, 1]


@pytest.mark.long
def test_jobs_that_compile_at_once_keep_every_signature(loops_folder, tmp_path):
    shutil.rmtree(loops_folder / "__pycache__")
    jobs = [start(tmp_path, x) for x in (1, 0.25)]
    assert [finish(job)[:2] for job in jobs] == [[34, 1], [32.5, 1]]
    assert [run(tmp_path, x) for x in (1, 0.25)] == [[34, 0], [32.5, 0]]


@pytest.mark.long
def test_a_read_only_install_uses_the_users_cache_or_none(loops_folder, tmp_path):
    # A file in a folder's place stops root too, as permissions would not.
    shutil.rmtree(loops_folder / "__pycache__")
    (loops_folder / "__pycache__").touch()
    assert [run(tmp_path), run(tmp_path)] == [[34, 1], [34, 0]]
    shutil.rmtree(tmp_path / "home")
    (tmp_path / "home").touch()
    assert run(tmp_path) == [34, 1]


@pytest.mark.long
def test_a_users_function_compiles_after_ours_and_is_cached_as_ever(loops_folder, tmp_path):
    own = "import numba\n@numba.njit(cache=True)\ndef own(x):\n    return x + 1\n"
    (tmp_path / "own.py").write_text(own)
    assert finish(start(tmp_path, job=JOB + "import own\nassert own.own(1) == 2"))[:2] == [34, 0]
    assert len(list(tmp_path.glob("__pycache__/own.own-*.nbi"))) == 1


def test_the_stamp_covers_the_compilers_flags_and_numbas_settings(monkeypatch):
    files = compiling._files_behind(str(PACKAGE / "backends/cpu/loops.py"))
    assert {PACKAGE / "backends/cpu/compiling.py", PACKAGE / "backends/cpu/simd.py"} <= set(files)
    before = compiling.source_stamp(files)
    monkeypatch.setattr(compiling.numba.config, "LOOP_VECTORIZE", 0)
    assert compiling.source_stamp(files) != before


@pytest.mark.long
def test_a_module_edited_after_its_import_leaves_no_old_code_in_the_cache(loops_folder, tmp_path):
    editing = """
import pathlib
from stretchnet.backends.cpu import helper
path = pathlib.Path(helper.__file__)
path.write_text(path.read_text().replace("x + LANES", "x - LANES"))
"""
    assert finish(start(tmp_path, job=editing + JOB))[0] == 34
    assert run(tmp_path) == [-30, 1]
