import errno
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from stretchnet.common import WORKFLOW, DamagedFileError, StretchnetError
from stretchnet.datasets.store import ImageStore, write_images
from stretchnet.files import load_bundle, save_bundle, whole_file


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    (tmp_path / "result").write_text("old")
    with pytest.raises(OSError, match="full"), whole_file(tmp_path / "result") as stream:
        stream.write(b"half of the n")
        raise OSError(errno.ENOSPC, "full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result": "old"}


def test_two_writers_of_one_file_each_leave_it_whole(tmp_path):
    path = tmp_path / ("é" * 120)
    with whole_file(path) as slow:
        slow.write(b"the first half")
        slow.flush()
        with whole_file(path) as quick:
            quick.write(b"short")
        slow.write(b" and the rest")
        slow.flush()
        assert path.read_bytes() == b"short"
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"the first half and the rest"]


@pytest.mark.parametrize("reaped", [True, False])
def test_what_a_killed_writer_left_goes_with_the_next_write(tmp_path, reaped):
    killed = "with whole_file(Path('a')): os._exit(0)"
    imports = "import os; from pathlib import Path; from stretchnet.files import whole_file"
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW)}
    command = [sys.executable, "-c", f"{imports}\n{killed}"]
    writer = subprocess.Popen(command, cwd=tmp_path, env=environment)
    while psutil.Process(writer.pid).status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    if reaped:
        writer.wait()
    (left,) = tmp_path.iterdir()
    recent, old = (tmp_path / f".a.{'0' * 16}-1-{n * 8}.partial" for n in "12")  # Another host's.
    recent.touch()
    old.touch()
    os.utime(old, (0, 0))
    with whole_file(tmp_path / "a"):
        assert (left.exists(), recent.exists(), old.exists()) == (False, True, False)
    writer.wait()


@pytest.mark.parametrize("seed", range(20))
def test_a_bundle_cut_or_altered_anywhere_in_its_values_is_refused(tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "shard.npz"
    values = rng.normal(size=500)
    save_bundle(path, {"class": "café"}, {"values": values})
    meta, arrays = load_bundle(path)
    assert meta == {"class": "café"}
    assert_array_equal(arrays["values"], values)
    whole = path.read_bytes()
    altered = bytearray(whole)
    altered[whole.index(values.tobytes()) + rng.integers(4000)] ^= 1
    for content in whole[: rng.integers(len(whole)) * bool(seed)], altered:
        path.write_bytes(content)
        with pytest.raises(DamagedFileError, match=r"shard\.npz is cut short or damaged"):
            load_bundle(path)


def test_a_bundle_of_another_format_is_refused(tmp_path):
    save_bundle(tmp_path / "a.npz", {"format": 99}, {})
    with pytest.raises(StretchnetError, match="another version"):
        load_bundle(tmp_path / "a.npz")


def test_the_image_store_returns_what_it_was_given_and_notices_a_cut(tmp_path, rng):
    images, path = rng.standard_normal((7, 3, 4, 2), np.float32), tmp_path / "images.npy"
    write_images(path, iter(images), 7)
    order = np.array([6, 0, 3])
    assert_array_equal(np.concatenate(list(ImageStore(path).batches(order, 2))), images[order])
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(DamagedFileError):
        ImageStore(path)


@pytest.mark.parametrize("size", [1, 4, 7, 48, 60])
def test_only_the_last_batch_of_images_is_short(rng, size):
    images, order = rng.standard_normal((130, 2, 2, 1), np.float32), rng.permutation(130)
    expected = np.split(images[order], range(size, 130, size))
    for batch, wanted in zip(ImageStore(images).batches(order, size), expected, strict=True):
        assert_array_equal(batch, wanted)
