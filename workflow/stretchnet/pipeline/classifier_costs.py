"""The estimated costs of the rules that average a kernel, and fit and score classifiers."""

import math

from stretchnet.classifiers.working_set import WORTHWHILE
from stretchnet.kernels.tiles import TILE
from stretchnet.pipeline.sizes import ENTRY_SECONDS, FLOPS, Cost, Sizes


class ClassifierCosts(Sizes):
    def average_kernel(self) -> Cost:
        seconds = self.entries * 8e-9 * self.settings["iterations"]
        return Cost(seconds, 26 * self.entries, 4 * self.entries)

    def _logistic(self, count: int) -> Cost:
        rank = min(self._forward()[2], self.train)
        seconds = (
            count * 60 * rank * (self.classes * (4 * self.train / FLOPS + 6e-8) + 1e-9 * self.train)
        )
        return Cost(seconds, rank * (4 * self.images + 16 * self.train + 200 * self.classes))

    def _kernel(self) -> tuple[float, float]:
        """The bytes that the final kernel takes, and the seconds to get one entry from it."""
        if self.settings["classifier"]["method"] == "logistic":
            return 4 * self.images * min(self._forward()[2], self.train), 0
        if "blocks" in self.settings:  # One piece is mapped at a time.
            return 2 * self.train**2 / self.settings["blocks"] ** 2, ENTRY_SECONDS
        if self.settings["network"]:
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
        working += stored * (2 if self.settings["network"] else 1) + self._prediction_bytes()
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
        seconds += selection.work_seconds * self.settings["classifier"].get("leave_one_out", 0)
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
