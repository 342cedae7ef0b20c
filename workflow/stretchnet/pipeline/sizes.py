"""What the estimates of cost rest on: a machine's rates, and the sizes of an experiment.

The rates are rounded from runs on one core of an AMD EPYC with AVX2. Times are a guide. Memory is
what Snakemake schedules by, so it errs high.
"""

import math
from dataclasses import dataclass

from stretchnet.common import Json
from stretchnet.data.survey import source_of
from stretchnet.filters.peers import ORIENTATIONS, PEERS, octaves
from stretchnet.network.coding import coded_shapes, coding_stages, is_coding
from stretchnet.network.stages import SPECTRAL_INPUTS, build_network, shapes
from stretchnet.pipeline.experiments import image_shape

START_SECONDS = 1.5
BASE_BYTES = 350e6  # The interpreter and its libraries.
FLOPS = 50e9  # In large float32 products.
ENTRY_SECONDS = 12e-9  # To pass one kernel entry through the arc-cosine step, or through libsvm.
DISK_RATE = 500e6


@dataclass(frozen=True)
class Cost:
    work_seconds: float = 0
    working_bytes: float = 0
    disk_bytes: float = 0
    download_bytes: float = 0
    threads: int = 1

    @property
    def seconds(self) -> float:
        return START_SECONDS + self.work_seconds + self.disk_bytes / DISK_RATE

    @property
    def limit_minutes(self) -> int:
        """When a cluster may stop the job: with room for a slower node, and for compiling."""
        return 10 + math.ceil(4 * self.seconds / 60)

    @property
    def memory_mb(self) -> int:
        return math.ceil((BASE_BYTES + 1.1 * self.working_bytes) / 1e6)


class Sizes:
    """For one data set and, where a rule needs them, a network, filters and classifier."""

    def __init__(self, settings: Json, batch_size: int) -> None:
        self.settings, self.batch_size = settings, batch_size
        self.source = source = source_of(settings["dataset"])
        self.shape = image_shape(settings["dataset"])
        self.pixels = math.prod(self.shape)
        stages = settings.get("network", [])
        self.coding = coding_stages(stages) if is_coding(stages) else ()
        self.network = build_network([] if self.coding else stages)
        split, (train, test) = settings["dataset"]["split"], source.images
        self.classes = max(source.classes - len(split["exclude"]), 2)
        if "path" in settings["dataset"]:  # Its excluded classes are gone already.
            self.classes, parts = source.classes, split.get("test_parts", 5)
            if parts and not test:
                train, test = train - train // parts, train // parts
        self.train = min(train, split.get("train_per_class", train) * self.classes)
        test = test or train - self.train
        self.test = min(test, split.get("test_per_class", test) * self.classes)
        self.images = self.train + self.test
        self.entries = self.images * self.train

    def _basis(self) -> tuple[int, int]:
        inputs = self.network[0].size ** 2 * self.shape[2] if self.network else self.pixels
        return inputs, self.settings["filters"].get("units", inputs)

    def _width(self) -> int:
        """The features of an image, where there are no stages."""
        if (method := self.settings["filters"]["method"]) in PEERS:
            grid, (height, width, channels) = self.settings["filters"]["grid"], self.shape
            if method == "hog":
                return 36 * grid**2
            scales = octaves(min(height, width), grid)
            paths = 1 + ORIENTATIONS * scales + ORIENTATIONS**2 * math.comb(scales, 2)
            return paths * (channels if channels != 3 else 2) * height * width // 4**scales
        inputs, units = self._basis()
        finite = self.settings.get("classifier", {}).get("method") == "linear_svm"
        whole = finite or self.settings["filters"].get("rectify")
        return self.settings.get("width", units if whole else min(inputs, units))

    def _forward(self) -> tuple[float, float, int]:
        """An image's seconds, a batch's bytes, and the number of outputs."""
        if self.coding:
            return self._coding_forward()
        chain = shapes(self.network, self.shape)
        flops = buffers = 0.0
        for stage, (height, width, inputs) in zip(self.network, chain, strict=False):
            outputs = stage.convolved(height) * stage.convolved(width) * stage.maps
            if stage.normalise and stage.normalise_at == "before_rectifier":
                buffers += 12 * outputs * self.batch_size  # Its passes hand over unpooled maps.
            flops += outputs * (40 + 25 * stage.tanh)
            if inputs >= SPECTRAL_INPUTS:
                flops += height * width * stage.maps * (3 * inputs + 6 * width)
                buffers += height * width * stage.maps * (8 * inputs + 10 * self.batch_size)
            else:
                flops += outputs * 2 * stage.size**2 * inputs
                buffers += 4 * outputs
        buffers += 12 * self.batch_size * max(map(math.prod, chain))
        return 1e-4 + flops / FLOPS, buffers, math.prod(chain[-1])

    def _coding_forward(self) -> tuple[float, float, int]:
        chain, flops = coded_shapes(self.coding, self.shape), 0
        for stage, (height, width, inputs) in zip(self.coding, chain, strict=False):
            rank = min(stage.rank, patch := stage.size**2 * inputs)
            flops += height * width * (2 * rank * (patch + stage.maps) + 30 * stage.maps)
        views = 1 + self.settings["filters"].get("mirror", False)
        buffers = 16 * self.batch_size * max(map(math.prod, chain))
        return views * (1e-4 + flops / FLOPS), buffers, math.prod(chain[-1])
