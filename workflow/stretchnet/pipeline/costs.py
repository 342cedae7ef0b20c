"""Each job's time, memory and disk, estimated from its settings before any data is read.

The rates are rounded from runs on one core of an AMD EPYC with AVX2. Times are a guide. Memory is
what Snakemake schedules by, so it errs high.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

from stretchnet.classifiers.working_set import WORTHWHILE
from stretchnet.common import Json
from stretchnet.data.survey import source_of
from stretchnet.kernels.tiles import TILE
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


class Costs:
    """For one data set and, where a rule needs them, a network, filters and classifier."""

    def __init__(self, settings: Json, batch_size: int) -> None:
        self.settings, self.batch_size = settings, batch_size
        self.source = source = source_of(settings["dataset"])
        self.shape = image_shape(settings["dataset"])
        self.pixels = math.prod(self.shape)
        self.network = build_network(settings.get("network", []))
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

    def preprocess(self) -> Cost:
        count, steps = sum(self.source.images), self.settings["dataset"]["preprocess"]
        raw = 0 if self.source.reader == "folders" else count * math.prod(self.source.shape)
        each = 50e-6 + self.pixels * (200e-9 if steps["normalise"] else 15e-9)
        return Cost(count * each, 1.6 * raw, 4 * count * self.pixels)

    def _basis(self) -> tuple[int, int]:
        inputs = self.network[0].size ** 2 * self.shape[2] if self.network else self.pixels
        return inputs, self.settings["filters"].get("units", inputs)

    def learn_filters(self) -> Cost:
        filters, weights = self.settings["filters"], math.prod(self._basis())
        cases = filters.get("patches", self.train) if filters["method"] != "identity" else 0
        seconds = cases * filters.get("epochs", 1) * (5e-6 + 10 * weights / FLOPS)
        data = 12 * (cases if self.network else self.train) * self._basis()[0]
        return Cost(seconds, data + 24 * weights, 4 * weights)

    def _forward(self) -> tuple[float, float, int]:
        """An image's seconds, a batch's bytes, and the number of outputs."""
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

    def kernel_shard(self) -> Cost:
        each, buffers, outputs = self._forward()
        features = self.images * outputs
        seconds = self.images * each + 1.5 * features * self.train / FLOPS
        return Cost(seconds, buffers + 5 * features + 4 * self.entries, 4 * self.entries)

    unstretched_kernel = kernel_shard

    def feature_shard(self) -> Cost:
        (each, buffers, outputs), images = self._forward(), self.images / self.settings["blocks"]
        return Cost(images * each, buffers + 5 * images * outputs, 4 * images * outputs)

    def kernel_block(self) -> Cost:
        """The mean of one job. A block with itself takes half the time of the others."""
        blocks, outputs = self.settings["blocks"], self._forward()[2]
        features = 8 * self.images * outputs / blocks
        stored = 4 * (self.entries + self.test * self.train) / blocks**2
        products = 2 * (self.entries + self.test * self.train) * outputs / blocks / (blocks + 1)
        seconds = self.settings["iterations"] * (products / FLOPS + features / DISK_RATE)
        mean = stored * (1 - self.test / (self.images + self.test) * 2 / (blocks + 1))
        return Cost(seconds, stored + 2 * features, mean)

    def index_blocks(self) -> Cost:
        blocks, block = self.settings["blocks"], self.kernel_block()
        seconds = blocks * (blocks + 1) / 2 * block.disk_bytes / DISK_RATE
        return Cost(seconds, 2.2 * block.disk_bytes)

    def _dense_layers(self) -> list[tuple[int, int]]:
        """The sizes of a belief network's weights, if this is one."""
        filters = self.settings["filters"]
        units = [self.pixels, filters.get("units", 0), *filters.get("later_units", [])]
        return [] if self.network else list(pairwise(units))

    def learn_weights(self) -> Cost:
        filters, seconds = self.settings["filters"], 0.0
        if filters["method"] in ("random", "identity"):
            return Cost()
        if layers := self._dense_layers():
            weights = sum(map(math.prod, layers))
            seconds = self.train * filters["epochs"] * 14 * weights / FLOPS
            return Cost(seconds, 16 * self.train * max(inputs for inputs, _ in layers), 4 * weights)
        if filters["method"] == "rbm":
            return self.learn_filters()
        each, buffers, _ = self._forward()
        for depth, (stage, shape) in enumerate(
            zip(self.network, shapes(self.network, self.shape), strict=False)
        ):
            weights = stage.size**2 * shape[2] * stage.maps
            patches = filters.get("later_patches" if depth else "patches", 0)
            seconds += (
                patches * (2e-5 + 20 * weights / FLOPS) + bool(depth) * min(self.train, 1000) * each
            )
        return Cost(seconds, buffers + min(800e6, 16 * self.train * self.pixels + 50e6))

    def _span(self, images: int) -> Cost:
        """The features of that many images, in the span of the training images'."""
        each, buffers, outputs = self._forward()
        rank = min(outputs, self.train)
        seconds = images * each + (2 * images * outputs * rank + 8 * rank**3) / FLOPS
        return Cost(seconds, buffers + 4.5 * images * outputs + 16 * rank**2 + 12 * images * rank)

    def extract_features(self) -> Cost:
        return self._span(self.images)  # Its file is temporary.

    def pyramid_kernel(self) -> Cost:
        each, buffers, _ = self._forward()
        seconds = 15 + 1.4 * self.images * each + 1e-7 * self.entries
        return Cost(
            seconds, buffers + 500e6 + 8e4 * self.images + 4 * self.entries, 4 * self.entries
        )

    def refine_network(self) -> Cost:
        """If it runs to its cap on epochs."""
        (each, buffers, outputs), start = self._forward(), self._span(self.train)
        settings, weights = self.settings["refinement"], outputs * self.classes
        weights += sum(map(math.prod, self._dense_layers()))
        step = 3 * each + weights * (6 / FLOPS + 1e-8 / settings["minibatch"])
        seconds = (settings["epochs"] + settings["refit_epochs"]) * self.train * step
        maps = self.network[0].maps if self.network else 1
        kept = 8 * settings["minibatch"] * self.pixels * maps + 2 * buffers
        working = max(start.working_bytes + self._logistic(1).working_bytes, kept + 60 * weights)
        return Cost(start.work_seconds + seconds, working, 8 * weights)

    def score_network(self) -> Cost:
        each, buffers, outputs = self._forward()
        passes = 1 + bool(self.settings["refinement"]["refit_epochs"])
        return Cost(passes * self.test * each, buffers + 16 * outputs * self.classes)

    def _logistic(self, count: int) -> Cost:
        rank = min(self._forward()[2], self.train)
        seconds = (
            count * 60 * rank * (self.classes * (4 * self.train / FLOPS + 6e-8) + 1e-9 * self.train)
        )
        return Cost(seconds, rank * (4 * self.images + 16 * self.train + 200 * self.classes))

    def average_kernel(self) -> Cost:
        seconds = self.entries * 8e-9 * self.settings["iterations"]
        return Cost(seconds, 26 * self.entries, 4 * self.entries)

    def exact_kernel(self) -> Cost:
        inputs, units = self._basis()
        features = 4 * self.images * self._width()
        return Cost(features * inputs / 2 / FLOPS, 2 * features + 24 * inputs * units, features)

    def _width(self) -> int:
        """The features of an image, where there are no stages."""
        inputs, units = self._basis()
        finite = self.settings.get("classifier", {}).get("method") == "linear_svm"
        whole = finite or self.settings["filters"].get("rectify")
        return self.settings.get("width", units if whole else min(inputs, units))

    def finite_features(self) -> Cost:
        units, features = self._basis()[1], 4 * self.images * self._width()
        seconds = features * (units / 2 / FLOPS + 1 / DISK_RATE)  # Its file is temporary.
        return Cost(seconds, 1.1 * features + 4 * units * (self.images + self._width()))

    def _kernel(self) -> tuple[float, float]:
        """The bytes that the final kernel takes, and the seconds to get one entry from it."""
        if self.settings["classifier"]["method"] == "logistic":
            return 4 * self.images * min(self._forward()[2], self.train), 0
        if "blocks" in self.settings:  # One piece is mapped at a time.
            return 2 * self.train**2 / self.settings["blocks"] ** 2, ENTRY_SECONDS
        if self.network:
            return 4 * self.entries, ENTRY_SECONDS / 2
        width = self._width()
        return 4 * self.images * width, ENTRY_SECONDS + 2 * width / FLOPS

    def _fit(self, count: int) -> Cost:
        """Fitting `count` values of C, on each block once."""
        classifier, (stored, entry_seconds) = self.settings["classifier"], self._kernel()
        if classifier["method"] == "logistic":
            return self._logistic(count)
        if classifier["method"] == "linear_svm":
            values = self.train * self._width()
            return Cost((1 + count) * values * self.classes * 3e-9, stored + 4.5 * values)
        pairwise = classifier["scheme"] == "one_vs_one"
        blocks, problems = (math.comb(self.classes, 2), 1) if pairwise else (1, self.classes)
        side = 2 * self.train / self.classes if pairwise else self.train
        block_bytes = 8 * (1.1 * side if pairwise else side) ** 2  # Classes differ in size.
        entries, threads = side**2 / 2, self._threads()
        if classifier["method"] == "ridge":
            solve, working = side**3 / FLOPS, 2 * block_bytes
        else:
            solve = problems * (1e-3 + side**2 * ENTRY_SECONDS / 8)
            working = block_bytes + min(block_bytes, 200e6)  # libsvm's cache.
        if threads > 1:  # Working sets that average a fifth of the images, and seldom pass half.
            entries, working = side**2 / 5, threads * (working - block_bytes / 2)
        seconds = blocks * (entries * entry_seconds + count * solve)
        working += stored * (2 if self.network else 1) + self._prediction_bytes()
        return Cost(seconds, working, threads=threads)

    def _threads(self) -> int:
        """Large pairs of classes are long work that cannot be dealt into jobs."""
        classifier = self.settings["classifier"]
        pairwise = (classifier["method"], classifier["scheme"]) == ("svm", "one_vs_one")
        return 2 if pairwise and 2 * self.train / self.classes >= WORTHWHILE else 1

    def _prediction_bytes(self) -> float:
        classifier, each = self.settings["classifier"], 12.0 * self.train
        if classifier["scheme"] == "one_vs_one":
            each = each / self.classes + 32 * self.classes**2
        return TILE * each * self._threads() * (classifier["method"] in ("svm", "ridge"))

    def train_classifier(self) -> Cost:
        selection, refit = self._fit(len(self.settings["classifier"]["c_grid"])), self._fit(1)
        seconds = 0.7 * selection.work_seconds + refit.work_seconds
        return Cost(seconds, refit.working_bytes, 16 * self.train * self.classes, 0, refit.threads)

    def score_classifier(self) -> Cost:
        stored, entry_seconds = self._kernel()
        if self.settings["classifier"]["method"] == "linear_svm":
            entry_seconds = 0
        working = 2 * stored + self._prediction_bytes()
        return Cost(self.test * self.train * entry_seconds, working, threads=self._threads())

    def score_folds(self) -> Cost:
        whole = self.train_classifier()
        return Cost(self.settings["folds"] * whole.work_seconds / 10, whole.working_bytes)

    def score_iterations(self) -> Cost:
        fit, average = self._fit(1), self.average_kernel()
        seconds = average.work_seconds + len(self.settings["curve"]) * fit.work_seconds
        threads = 2 if self.train >= WORTHWHILE else 1  # It ends a run, with little beside it.
        return Cost(seconds, average.working_bytes + threads * fit.working_bytes, threads=threads)
