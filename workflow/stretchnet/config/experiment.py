"""An experiment: everything that decides the result of one of its draws."""

from collections.abc import Iterator
from functools import cached_property
from typing import cast

from stretchnet.classifiers.base import Classifier
from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.classifiers.logistic import Logistic
from stretchnet.common import StretchnetError
from stretchnet.config.dataset import Dataset
from stretchnet.extractors.base import Extractor, IteratedExtractor, NetworkKind
from stretchnet.extractors.boltzmann import MeanField
from stretchnet.extractors.choosing import stretched_extractor
from stretchnet.extractors.dense import Activation, Finite
from stretchnet.extractors.unstretched import (
    PyramidKernel,
    RawOutputs,
    Unstretched,
    UnstretchedKernel,
)
from stretchnet.filters.dbm import Dbm
from stretchnet.filters.learner import BasisLearner, FilterLearner, FilterMethod
from stretchnet.filters.rbm import Rbm
from stretchnet.filters.uniform import Random
from stretchnet.kernels.matrices import Finish
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Stage
from stretchnet.refinement.schedule import Refinement
from stretchnet.settings import Settings


class Experiment(Settings):
    """A row of `experiments`, with the entries that it names in place of their names."""

    seed: int
    dataset: Dataset
    network: tuple[Stage | CodingStage, ...]
    filters: FilterMethod
    classifier: Classifier
    refinement: Refinement | None = None
    stretch: bool = True
    iterations: int | None = None  # None unless the network is stretched and has stages.
    curve: tuple[int, ...] = ()
    folds: int = 0
    blocks: int = 1
    width: int | None = None
    activation: Activation = "relu"

    @property
    def pyramid_words(self) -> int | None:
        """The words of its pyramid match kernel, or None if it has no such kernel."""
        return (
            self.classifier.pyramid_words if isinstance(self.classifier, KernelClassifier) else None
        )

    @cached_property
    def extractor(self) -> Extractor:
        """Only of an experiment that has no `problems`."""
        if self.classifier.reads == "wide features":
            basis = cast(BasisLearner, self.filters)
            return Finite(filters=basis, width=self.width, activation=self.activation)
        if self.stretch:
            return stretched_extractor(self.network, self.filters)
        stages = cast(tuple[Stage, ...], self.network)
        filters = cast(FilterLearner, self.filters)
        if isinstance(filters, Dbm):
            return MeanField(stages=(), filters=filters)
        if self.pyramid_words:
            return PyramidKernel(stages=stages, filters=filters, words=self.pyramid_words)
        kinds = {"kernel": UnstretchedKernel, "outputs": Unstretched, "raw outputs": RawOutputs}
        return kinds[self.classifier.reads](stages=stages, filters=filters)

    def problems(self) -> list[str]:
        """Each way in which its parts do not fit each other."""
        problems = [
            *self._network_problems(),
            *self._classifier_problems(),
            *self.classifier.problems(),
            *self.filters.problems(bool(self.network)),
        ]
        if self.blocks > 1 and self.curve:
            problems.append("`blocks` takes no `curve`. Add an experiment for each T.")
        return problems or list(self._extractor_problems())

    def _network_problems(self) -> Iterator[str]:
        filters = self.filters
        reads = self.classifier.reads
        if isinstance(filters, NetworkKind):
            yield from filters.stage_problems(self.network)
            if not self.stretch or reads != "kernel" or self.pyramid_words:
                yield f"{filters.method} needs svm or ridge, and takes no `stretch: false`."
            return
        if any(isinstance(stage, CodingStage) for stage in self.network):
            yield "stages with `cells` go with kmeans filters, and each needs the other."
        stretchable = isinstance(filters, BasisLearner)
        if self.stretch:
            if (
                not stretchable
                or reads.endswith("outputs")
                or self.pyramid_words
                or self.refinement
            ):
                yield "its filters, classifier or refinement need `stretch: false`."
        elif not self.network and self.refinement:
            belief = isinstance(filters, Rbm) and filters.hidden == "sigmoid"
            if not belief and not isinstance(filters, Dbm):
                yield "with no stages, refinement needs an rbm with `hidden: sigmoid`, or a dbm."
        elif not self.network and not (stretchable and reads == "wide features"):
            yield (
                "with no stages, `stretch: false` needs a refinement, or linear_svm and a matrix A."
            )
        if isinstance(filters, Rbm) and filters.later_units and not self.refinement:
            yield "`later_units` in its filters needs a refinement."
        from_zero = isinstance(filters, Random) and filters.biases and not filters.bias_scale
        if from_zero and self.refinement and not self.refinement.moves_biases_from_zero:
            yield "its biases would stay at zero. Set `joint_step: true` in its refinement."

    def _classifier_problems(self) -> Iterator[str]:
        classifier = self.classifier
        finite = classifier.reads == "wide features"
        if self.refinement and not (
            isinstance(classifier, Logistic) and len(classifier.c_grid) == 1
        ):
            yield "refinement needs a logistic classifier with one value in `c_grid`."
        if self.refinement:
            yield from self.refinement.problems()
        if self.refinement and self.refinement.optimiser == "marquardt" and not self.network:
            yield "`optimiser: marquardt` needs a network with stages."
        if isinstance(classifier, Logistic) and classifier.hidden_units and not self.refinement:
            yield "`hidden_units` needs a refinement."
        if finite and self.network:
            yield "linear_svm needs a network with no stages. Use svm with `last_layer: linear`."
        if bool(self.width) != (finite and self.stretch):
            yield "`width` goes with linear_svm on a stretched network, and each needs the other."
        if self.activation != "relu" and not finite:
            yield "`activation` needs linear_svm."
        if classifier.reads != "kernel" or self.pyramid_words:
            given = {
                key: value != getattr(Finish(), key)
                for key, value in vars(classifier.finish).items()
            }
            given |= {"folds": bool(self.folds), "standardise": self.filters.standardise}
            for key in filter(given.get, given):
                yield f"`{key}` needs svm or ridge, without `pyramid_words`."

    def _extractor_problems(self) -> Iterator[str]:
        try:
            self.extractor.check_fit(self.dataset.image_shape)
        except StretchnetError as error:
            yield f"{error}."
        if self.blocks > 1 and not isinstance(self.extractor, IteratedExtractor):
            yield "`blocks` needs a stretched network with stages."
        elif self.blocks > 1 and cast(IteratedExtractor, self.extractor).standardises:
            yield "`blocks` cannot `standardise`, since no job sees all the images."
