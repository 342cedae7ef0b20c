"""What tests make up: networks, records, the publishers' files and server, and processes."""

import gzip
import hashlib
import json
import os
import signal
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
from PIL import Image

from stretchnet.datasets.readers import read_idx
from stretchnet.datasets.sources import sources
from stretchnet.datasets.store import ImageStore, write_images
from stretchnet.estimator.recipe import Request
from stretchnet.files import load_bundle
from stretchnet.images.image_set import ImageSet, Probe
from stretchnet.images.opening import read_picture
from stretchnet.images.reading import Reading
from stretchnet.network.stages import Stage
from stretchnet.records.record import Record
from stretchnet.records.stated import completed


def recipe_for(network, side=28, colour=False, count=10):
    """That of so many images, which are never read."""
    probes = [Probe(shape=(side, side, 3 if colour else 1))] * count
    return Request.of(network).recipe_for(
        ImageSet([], [], probes, np.zeros(count, bool), Reading())
    )


def picture_in(image, **reading):
    return read_picture(image, Reading(**reading))


def open_image(path):
    return picture_in(path).pixels


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def random_network(rng):
    return [
        Stage(
            maps=int(rng.integers(3, 36)),
            size=int(rng.integers(1, 5)),
            fan_in=2 if depth and rng.random() < 0.5 else None,
            tanh=rng.random() < 0.5,
            rectifier=rng.choice(["relu", "abs", "none"]),
            normalise=rng.random() < 0.7,
            normalise_at=rng.choice(["before_rectifier", "before_pooling", "after_pooling"]),
            floor=float(rng.choice([1, 0.5, 3])),
            border=rng.choice(["reweight", "zero"]),
            pooling=rng.choice(["average", "max"]),
            pool_size=int(rng.integers(1, 4)),
            pool_stride=int(rng.integers(1, 3)),
        )
        for depth in range(rng.integers(1, 4))
    ]


def sample_digits(part, count):
    folder = sources()["mnist_sample"].folder("")
    images = read_idx(folder / f"{part}-images-idx3-ubyte.gz", 3)
    return images[:count], read_idx(folder / f"{part}-labels-idx1-ubyte.gz", 1)[:count]


def stored(folder, images):
    write_images(folder / "images.npy", images, len(images))
    return ImageStore(folder / "images.npy")


def write_idx(folder, part, images, labels):
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in (("images-idx3", images), ("labels-idx1", labels)):
        header = struct.pack(f">{1 + array.ndim}i", 2048 + array.ndim, *array.shape)
        content = header + array.astype(np.uint8).tobytes()
        (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(content, mtime=0))


def write_class_folders(root, names, count):
    """Noisy stripes in JPEGs of several sizes, with a direction for each class."""
    rng = np.random.default_rng(0)
    for number, name in enumerate(names):
        (root / name).mkdir(parents=True)
        angle = np.pi * number / len(names)
        for i in range(count):
            y, x = np.mgrid[: 40 + i, : 48 - i]
            wave = np.sin(x * np.cos(angle) + y * np.sin(angle) + rng.uniform(0, 6))
            pixels = 128 + 80 * wave + rng.normal(0, 10, wave.shape)
            Image.fromarray(pixels.astype(np.uint8)).save(root / name / f"image_{i:04}.jpg")


@contextmanager
def serving(answer, with_headers=False):
    """Serve `answer(path) -> (status, body, stated length)`. Yields the address and its log.

    `with_headers` makes that `answer(path, headers) -> (status, body, stated length, headers)`.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            reply = answer(self.path, self.headers) if with_headers else (*answer(self.path), {})
            status, body, length, headers = reply
            self.send_response(status)
            for name, value in {"Content-Length": length, **headers}.items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def started(command, **options):
    """A process that heeds interrupts. It is killed with its jobs when the block ends.

    Popen's own block would wait for it without limit, even after a timeout.
    """
    with subprocess.Popen(
        command,
        text=True,
        start_new_session=True,
        # A shell's background jobs ignore interrupts, and so would their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def fake_record(name="caltech_sdn", scores=(74.0,) * 5, source="caltech101", **changes):
    """A made-up record at the size of the paper's experiment, unless `changes` say otherwise."""
    mnist = source.startswith("mnist")
    draw = {
        "images": {
            "classes": 10 if mnist else 101,
            "train": changes.get("train", 60000 if mnist else 3030),
            "validation": 505,
            "test": changes.get("test", 10000 if mnist else 2263),
        },
        "c": 10.0,
        "converged": changes.get("converged", True),
        "validation": [{"c": 10.0, "score": 60.0, "converged": True}],
        "seconds": {"kernel_shard": 60.0},
        "peak_mb": 500,
        "commits": [changes.get("commit", "0123456789")],
    }
    settings = {
        "dataset": {"metric": "accuracy" if mnist else "recall", "preprocess": {}, "split": {}},
        "network": [] if mnist else [{"maps": 64}, {"maps": changes.get("maps", 256)}],
        "filters": {"method": "rbm", "units": 1000},
        "classifier": {"method": "svm"},
        "iterations": changes.get("iterations", 20),
    }
    return Record(
        id=name,
        created=changes.get("created", "2026-01-01T00:00:00+00:00"),
        data={
            "source": source,
            "title": sources()[source].title,
            "sample": sources()[source].embedded,
            "verified": changes.get("verified", True),
            "digest": changes.get("digest", "d"),
        },
        settings=completed(settings),
        changed=changes.get("changed", []),
        code=changes.get("code", "c"),
        draws=[
            draw
            | {"draw": changes.get("first_draw", 0) + i}
            | {fit: {"accuracy": score, "recall": score} for fit in ("test", "before_refit")}
            for i, score in enumerate(scores)
        ],
    )


def results_of(root, preset="sample"):
    """A run's records, studies, weights and predictions, less their times and memory."""

    varying = "created", "seconds", "core_minutes", "peak_mb"

    def timeless(entry):
        return {k: v for k, v in entry.items() if k not in varying}

    folder, found = root / "results" / preset, {}
    for path in [*folder.glob("records/*.json"), *folder.glob("studies/*.json")]:
        found[path.relative_to(folder)] = json.loads(path.read_text(), object_hook=timeless)
    for path in [*folder.glob("models/*/*.npz"), *folder.glob("scores/*/*.npz")]:
        arrays = load_bundle(path)[1]
        found[path.relative_to(folder)] = {k: sha256(v.tobytes()) for k, v in arrays.items()}
    assert found
    return found
