"""An entry of `refinements`, and what it costs."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal

from annotated_types import Gt, Le

from stretchnet.classifiers.base import Classifier
from stretchnet.costs import FLOPS, Cost, Sizes
from stretchnet.extractors.unstretched import Unstretched
from stretchnet.settings import Count, Fraction, Positive, Settings, Whole

USUAL_BEST = 3  # In the published records, the best epoch is about this many times the patience.


class Refinement(Settings):
    """How a network and its classifier are trained together on labels, by minibatch descent."""

    epochs: Count = 15
    """The most epochs. A run that needs more is marked as reduced."""
    patience: Count = 3
    """Stop this many epochs after the best one on validation images, not counting the start."""
    refit_epochs: Whole = 0
    """Further epochs from the best model, with the validation images included."""
    retrain: bool = False
    """In place of `refit_epochs`, train again from the start on all the training images, for as
    many epochs as were best on the validation images."""
    minibatch: Count = 16
    """The images in one step."""
    least_images: Count = 1
    """An epoch goes through a smaller training set as often as it takes to see this many."""
    optimiser: Literal["momentum", "marquardt"] = "momentum"
    """With `marquardt`, the classifier starts at random and reads the outputs as they are. Each
    image moves each weight at the rate `learning_rate` / (its curvature + `damping`), and
    `largest_step`, `classifier_rate`, `momentum` and the classifier's C do nothing."""
    learning_rate: Positive = 0.01
    """The step for filters and gains."""
    damping: Positive = 0.02
    """What `marquardt` adds to each curvature."""
    largest_step: Positive = 0.02
    """The most that one minibatch moves a filter bank or its gains, as a share of their norm.
    Gradients differ in scale by orders of magnitude between architectures."""
    joint_step: bool = False
    """Give a filter bank and its biases one rate and one such limit. Without it, biases are limited
    by their own norm, so those that start at zero need it."""
    recentre: bool = False
    """Centre and scale the classifier's input by each minibatch's own statistics. After each
    epoch the model takes the running average of the scale, and measures the mean afresh."""
    classifier_rate: Positive = 1.0
    """The step for the classifier."""
    momentum: Fraction = 0.9
    """The share of each step that carries over to the next."""
    decay: Annotated[float, Gt(0), Le(1)] = 0.9
    """What both steps are multiplied by after each epoch."""
    input_dropout: Fraction = 0.0
    """The share of the classifier's inputs that each step leaves out, at random."""
    hidden_dropout: Fraction = 0.0
    """The same for the units of its hidden layers."""

    @property
    def moves_biases_from_zero(self) -> bool:
        """This is false if a bias's step is limited to a share of the biases' own norm."""
        return self.joint_step or self.optimiser == "marquardt"

    def problems(self) -> Iterator[str]:
        """Yield each way in which its settings do not fit each other."""
        if self.retrain and self.refit_epochs:
            yield "its refinement takes `retrain` or `refit_epochs`, not both."
        if self.recentre and self.optimiser == "marquardt":
            yield "its refinement takes `recentre` or `optimiser: marquardt`, not both."

    def cost(self, sizes: Sizes, extractor: Unstretched, classifier: Classifier) -> Cost:
        """Estimate the cost of a run that stops as early as most do."""
        each, buffers, width = extractor.pass_cost(sizes)
        training = sizes._replace(test=0)
        start = extractor.extraction_cost(training)
        head = classifier.fit_cost(sizes, extractor.reading_cost(sizes), 1)
        weights = sum(map(math.prod, pairwise((width, *extractor.pretrained_units, sizes.classes))))
        step = 3 * each + weights * (6 / FLOPS + 1e-8 / self.minibatch)
        most = self.epochs + (self.epochs if self.retrain else self.refit_epochs)
        best = min(self.epochs, USUAL_BEST * self.patience)
        again = best if self.retrain else self.refit_epochs
        epochs = min(self.epochs, best + self.patience) + again
        images = max(sizes.train, self.least_images)
        seconds = (1 + self.retrain) * start.work_seconds + epochs * images * step
        maps = extractor.stages[0].maps if extractor.stages else 1
        kept = 8 * self.minibatch * sizes.pixels * maps + 2 * buffers
        working = max(start.working_bytes + head.working_bytes, kept + 60 * weights)
        return Cost(seconds, working, 8 * weights, overrun=most / epochs)
