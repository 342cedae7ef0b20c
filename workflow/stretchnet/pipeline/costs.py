"""Each job's time, memory and disk, estimated from its settings before any data is read."""

import math
from itertools import pairwise

from stretchnet.filters.dictionaries import SAMPLE
from stretchnet.network.coding import coded_shapes
from stretchnet.network.stages import shapes
from stretchnet.pipeline.classifier_costs import ClassifierCosts
from stretchnet.pipeline.sizes import DISK_RATE, FLOPS, Cost


class Costs(ClassifierCosts):
    """A method for each heavy rule, of the same name."""

    def preprocess(self) -> Cost:
        count, steps = sum(self.source.images), self.settings["dataset"]["preprocess"]
        raw = 0 if self.source.reader == "folders" else count * math.prod(self.source.shape)
        each = 50e-6 + self.pixels * (200e-9 if steps["normalise"] else 15e-9)
        return Cost(count * each, 1.6 * raw, 4 * count * self.pixels)

    def learn_filters(self) -> Cost:
        filters, weights = self.settings["filters"], math.prod(self._basis())
        cases = filters.get("patches", self.train) if filters["method"] != "identity" else 0
        seconds = cases * filters.get("epochs", 1) * (5e-6 + 10 * weights / FLOPS)
        data = 12 * (cases if self.network else self.train) * self._basis()[0]
        return Cost(seconds, data + 24 * weights, 4 * weights)

    def learn_dictionaries(self) -> Cost:
        filters, chain = self.settings["filters"], coded_shapes(self.coding, self.shape)
        images, patches = min(self.train, SAMPLE), filters["patches"]
        patch = max(s.size**2 * shape[2] for s, shape in zip(self.coding, chain, strict=False))
        atoms = sum(stage.rank * stage.maps for stage in self.coding)
        flops = patches * (4 * patch**2 + 3 * atoms * filters["rounds"])
        working = 14 * images * max(map(math.prod, chain)) + 24 * patch * (patches + patch)
        return Cost(1 + 1.5 * images * self._forward()[0] + flops / FLOPS, working)

    def describe_images(self) -> Cost:
        each = self.pixels * (2e-7 if self.settings["filters"]["method"] == "hog" else 3e-6)
        count = sum(self.source.images)
        return Cost(count * each, 9 * count * self._width() + 200e6)

    def peer_features(self) -> Cost:
        stored = 4 * (sum(self.source.images) + self.images) * self._width()
        return Cost(stored / DISK_RATE, stored)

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

    def exact_kernel(self) -> Cost:
        inputs, units = self._basis()
        features = 4 * self.images * self._width()
        return Cost(features * inputs / 2 / FLOPS, 2 * features + 24 * inputs * units, features)

    def finite_features(self) -> Cost:
        units, features = self._basis()[1], 4 * self.images * self._width()
        seconds = features * (units / 2 / FLOPS + 1 / DISK_RATE)  # Its file is temporary.
        return Cost(seconds, 1.1 * features + 4 * units * (self.images + self._width()))
