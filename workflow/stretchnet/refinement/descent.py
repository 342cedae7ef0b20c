"""Epochs of minibatch descent, with early stopping and a checkpoint after each."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.checkpoint import Checkpoint
from stretchnet.classifiers.logistic import cross_entropy
from stretchnet.classifiers.metrics import scores
from stretchnet.common import Array, Json, StretchnetError
from stretchnet.datasets.splits import Split
from stretchnet.datasets.store import ImageStore
from stretchnet.network.stages import Network
from stretchnet.progress import progress
from stretchnet.refinement.optimisers import Marquardt, Momentum, gauss_newton_diagonal
from stretchnet.refinement.schedule import Refinement
from stretchnet.refinement.trainable import (
    Dropout,
    Parameters,
    Recogniser,
    logits,
    mean_features,
    moved,
    named,
)
from stretchnet.seeds import stream

GROUPS = ("current", "velocity", "best")
TRACKING = 0.1  # How far the features' mean and scale move towards those of each minibatch.
CENTRING_IMAGES = 512  # Their mean is off by about 1/23 of the features' spread.
CURVATURE_IMAGES = 500  # As in Kavukcuoglu's thesis.
# Gives the parameters to start from, for training on those rows of the training images.
Start: TypeAlias = Callable[[Array], Parameters]
log = logging.getLogger(__name__)


@dataclass
class State:
    """All that the next epoch depends on. `history` starts with epoch 0, before any step."""

    current: Parameters
    velocity: Parameters = field(default_factory=dict)
    best: Parameters = field(default_factory=dict)
    history: list[Json] = field(default_factory=list)
    refitted: int = 0

    @property
    def best_epoch(self) -> int:
        """This is the epoch that validated best so far."""
        return self.best_of(self.history)

    @staticmethod
    def best_of(rows: list[Json]) -> int:
        """Return the epoch of the row with the best score, and of those the lowest loss."""
        return max(rows, key=lambda row: (row["validation"], -row["validation_loss"]))["epoch"]

    @contextmanager
    def on_device(self) -> Iterator[None]:
        """Hold the parameters on the device, contiguous so that steps can work in place."""
        contiguous = moved(self.current, lambda value: np.asarray(value, order="C"))
        self.current = moved(contiguous, to_device)
        self.velocity = moved(self.velocity, to_device)
        yield
        self.current = moved(self.current, to_host)
        self.velocity = moved(self.velocity, to_host)

    def arrays(self) -> dict[str, Array]:
        """Return all the parameters under the names "GROUP.NAME", for a checkpoint."""
        return {f"{g}.{name}": value for g in GROUPS for name, value in getattr(self, g).items()}


@dataclass
class Descent:
    """The training of one draw's network and classifier, an epoch at a time."""

    store: ImageStore
    split: Split
    network: Network
    settings: Refinement
    masks: Parameters  # Each bank's connection table.
    c: float
    metric: str
    seed: int
    draw: int

    @cached_property
    def _masks_on_device(self) -> Parameters:
        return moved(self.masks, to_device)

    def _minibatches(self, order: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the images and the labels of those rows of the training images."""
        size = self.settings.minibatch
        batches = self.store.batches(self.split.train[order], size)
        for start, images in zip(range(0, len(order), size), batches, strict=True):
            yield images, self.split.train_labels[order[start : start + size]]

    def _optimiser(
        self, state: State, model: Recogniser, order: Array, epoch: int
    ) -> Momentum | Marquardt:
        if self.settings.optimiser == "momentum":
            return Momentum(self.settings, state.velocity)
        rng = stream("curvature", self.seed, self.draw, epoch, state.refitted)
        samples = (
            (len(images), model.gradients_for_own_labels(state.current, images, rng))
            for images, _ in self._minibatches(order[-CURVATURE_IMAGES:])
        )
        return Marquardt(self.settings, gauss_newton_diagonal(samples))

    def _epoch(self, state: State, rows: Array, epoch: int) -> float:
        """Make one epoch's passes over the training `rows`, and return the mean loss."""
        rng = stream("order", self.seed, self.draw, epoch, state.refitted)
        passes = math.ceil(self.settings.least_images / len(rows))
        order = np.concatenate([rng.permutation(rows) for _ in range(passes)])
        with state.on_device():
            loss = self._steps(state, order, epoch, penalty=1 / (self.c * len(rows)))
        if self.settings.recentre:
            # The loss is blind to the mean, which can outrun its running average.
            sample = self.split.train[order[:CENTRING_IMAGES]]
            state.current["mean"] = mean_features(self.network, state.current, self.store, sample)
        return loss

    def _steps(self, state: State, order: Array, epoch: int, penalty: float) -> float:
        size = self.settings.minibatch
        pace = self.settings.decay ** (epoch - 1)
        model = Recogniser(self.network, state.current, self.store.shape, self.settings.recentre)
        masks = self._masks_on_device
        optimiser = self._optimiser(state, model, order, epoch)
        losses = []  # They are fetched at the end, since each fetch waits for a card's work.
        rng = stream("dropout", self.seed, self.draw, epoch, state.refitted)
        dropout = Dropout(self.settings.input_dropout, self.settings.hidden_dropout, rng)
        starts = progress(f"epoch {epoch}", range(0, len(order), size))
        for _, (images, labels) in zip(starts, self._minibatches(order), strict=True):
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                loss, gradients = model.gradients(state.current, images, labels, dropout)
                gradients |= {name: gradients[name] * mask for name, mask in masks.items()}
                optimiser.step(state.current, gradients, pace, penalty)
                for name, value in model.statistics.items():
                    state.current[name] += TRACKING * (value - state.current[name])
            losses.append(loss)
        means = to_host(backend().xp.stack(losses))
        if not (means < 1e3).all():
            raise StretchnetError(
                f"Refinement diverged in epoch {epoch}. Lower `classifier_rate` (now "
                f"{self.settings.classifier_rate:g}) or `learning_rate` (now "
                f"{self.settings.learning_rate:g}) in its entry under `refinements`."
            )
        return float(np.average(means, weights=np.bincount(np.arange(len(order)) // size)))

    def _validate(self, state: State, loss: float | None) -> None:
        held_out = self.split.held_out
        labels = self.split.train_labels[held_out]
        outputs = logits(self.network, state.current, self.store, self.split.train[held_out])
        row = {
            "epoch": len(state.history),
            "loss": loss and round(loss, 5),
            "validation_loss": round(float(cross_entropy(outputs, labels)[0].mean(dtype=float)), 5),
            "validation": scores(labels, outputs.argmax(axis=1))[self.metric],
        }
        log.debug("%s", row)
        state.history.append(row)
        if state.best_epoch == row["epoch"]:
            state.best = {name: value.copy() for name, value in state.current.items()}

    def stalled(self, state: State) -> bool:
        """Say whether patience has run out since the best epoch.

        The first steps unsettle the fitted start, so progress is measured from epoch 1.
        """
        trained = state.history[1:]
        return bool(trained) and len(trained) - state.best_of(trained) >= self.settings.patience

    def summary(self, state: State) -> Json:
        """Return what a record says of the training."""
        score = state.history[state.best_epoch]["validation"]
        return {
            "c": self.c,
            "converged": True,
            "validation": [{"c": self.c, "score": score, "converged": True}],
            "epochs": state.history,
            "best_epoch": state.best_epoch,
            "hit_cap": not self.stalled(state),
            "refit_epochs": state.refitted,
        } | ({"retrained": True} if self.settings.retrain else {})

    def _refit(self, state: State, start: Start) -> bool:
        """Do the next epoch on all the training images, if there is one."""
        rows = np.arange(len(self.split.train))
        retrain = self.settings.retrain
        if not state.refitted:
            best = {name: value.copy() for name, value in state.best.items()}
            state.current = start(rows) if retrain else best
            state.velocity = {}
        if state.refitted == (state.best_epoch if retrain else self.settings.refit_epochs):
            return False
        state.refitted += 1
        self._epoch(state, rows, state.refitted + (0 if retrain else state.best_epoch))
        return True

    def advance(self, state: State, start: Start) -> bool:
        """Do the next epoch, if there is one. At the end, `current` is the final model."""
        rows = np.flatnonzero(~self.split.held_out)
        if not state.history:
            state.current = start(rows)
            self._validate(state, None)
        elif len(state.history) <= self.settings.epochs and not self.stalled(state):
            self._validate(state, self._epoch(state, rows, len(state.history)))
        else:
            return self._refit(state, start)
        return True


def refine(descent: Descent, start: Start, checkpoint: Checkpoint) -> State:
    """Run to the end, from the checkpoint if there is one."""
    state = State({})
    saved = checkpoint.load()
    if saved:
        meta, arrays = saved
        current, velocity, best = (named(arrays, group) for group in GROUPS)
        state = State(current, velocity, best, meta["history"], meta["refitted"])
        log.info("Resuming after epoch %d.", len(state.history) - 1 + state.refitted)
    while descent.advance(state, start):
        checkpoint.save({"history": state.history, "refitted": state.refitted}, state.arrays())
    return state
