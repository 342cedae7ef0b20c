"""A cluster's node: limits on cores and memory, no home folder, and no file locks."""

import errno
import os
import threading
import tracemalloc
from contextvars import copy_context

import numpy as np
import pytest
import tifffile
from PIL import Image

from stretchnet import machine
from stretchnet.cli.reproduce import cache_variables
from stretchnet.cli.work_folder import working_in
from stretchnet.common import StretchnetError
from stretchnet.images import decoding
from stretchnet.images.opening import decoding_bytes
from support import open_image


@pytest.mark.parametrize(
    ("own", "limits", "budget"),
    [
        ("0::/job/step", {"job/memory.max": "200000000", "job/step/memory.max": "max"}, 180),
        ("0::/not/mounted", {"memory.max": "100000000\n"}, 90),
        ("5:cpu:/a\n4:memory:/b", {"memory/b/memory.limit_in_bytes": "100000000"}, 90),
        ("0::/", {"other/memory.max": "1"}, None),
    ],
)
def test_a_control_groups_limit_bounds_the_budget(tmp_path, monkeypatch, own, limits, budget):
    for name, text in {"own": own, **limits}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "ALL_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "absent")
    whole = machine.memory_budget_mb()
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    assert machine.memory_budget_mb() == (budget or whole)


@pytest.mark.parametrize(
    ("cores", "memory_mb", "threads"), [(1, 9000, 1), (3, 9000, 3), (4, 1000, 1), (4, 1300, 2)]
)
def test_images_are_read_within_the_cores_and_the_memory(
    tmp_path, monkeypatch, cores, memory_mb, threads
):
    monkeypatch.setattr(decoding, "decoding_bytes", lambda path: 400e6)
    together = threading.Barrier(threads, timeout=30)

    def read(path):
        together.wait()
        return threading.get_ident()

    def read_all():
        machine.allow(cores, memory_mb)
        return decoding.each_image("reading", read, [tmp_path] * 60)

    assert len(set(copy_context().run(read_all))) == threads


def test_an_image_too_large_for_the_budget_is_refused_before_it_is_decoded(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "vast.png")
    context = copy_context()
    context.run(machine.allow, 1, 400)
    with pytest.raises(StretchnetError, match=r"vast.png needs about 4\d\d MB .* budget is 400 MB"):
        context.run(decoding.each_image, "reading", pytest.fail, [tmp_path / "vast.png"])


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "rowsperstrip": 3000}])
def test_reading_takes_no_more_memory_than_the_header_says(tmp_path, options):
    tifffile.imwrite(path := tmp_path / "a.tif", np.ones((3000, 3000, 3), np.uint16), **options)
    stated = decoding_bytes(path)
    tracemalloc.start()
    open_image(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert stated / 3 < peak < stated + decoding.THREAD_BYTES


def test_the_cache_moves_only_if_it_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert cache_variables() == {}
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file/cache"))
    assert cache_variables()["XDG_CACHE_HOME"] == str(tmp_path / "current/.snakemake/cache")


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_work_folder_takes_one_run_where_files_cannot_be_locked(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    for _ in range(2):
        with working_in(tmp_path / "work", keep=True):  # noqa: SIM117
            with pytest.raises(StretchnetError, match="Another run"):
                working_in(tmp_path / "work", keep=False).__enter__()
