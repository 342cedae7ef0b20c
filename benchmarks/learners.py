"""The SVM, the RBM and PSD's inference beside what scikit-learn offers in their place."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import sklearn
from sklearn.decomposition import sparse_encode
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import BernoulliRBM
from sklearn.svm import SVC

from benchmarks.timing import Quality, Result, Times, check_agreement, race, timed
from stretchnet.classifiers.base import Classifier
from stretchnet.common import Array
from stretchnet.datasets.splits import Split
from stretchnet.filters.psd import Psd, descend, infer, train_dictionary
from stretchnet.filters.rbm import BoltzmannMachine, Rbm, train_rbm
from stretchnet.kernels.matrices import ExactKernel
from stretchnet.parallel import using_threads
from stretchnet.seeds import stream

NAME = f"scikit-learn {sklearn.__version__}"
SVC_CACHE_MB = 2000  # More than any pair of MNIST's classes can fill.
TUNING_IMAGES = 3000
RBM_IMAGES = 10_000
PSD_MINIBATCHES = 20


class _CountingKernel(ExactKernel):
    """Notes the size of each block that it computes."""

    def __init__(self, features: Array) -> None:
        super().__init__(features)
        self.entries: list[int] = []

    def against_on_device(self, columns: Array) -> Callable[[Array], Array]:
        between = super().against_on_device(columns)

        def counted(rows: Array) -> Array:
            self.entries.append(len(rows) * len(columns))
            return between(rows)

        return counted

    def among_on_device(self, rows: Array) -> Array:
        self.entries.append(len(rows) ** 2 // 2)
        return super().among_on_device(rows)


def _tuned_svc(features: Array, split: Split) -> SVC:
    """With the C that does best on some validation images, after fitting on a few others."""
    seen, held = (np.flatnonzero(split.held_out == h)[:TUNING_IMAGES] for h in (False, True))

    def score(c: float) -> float:
        fitted = SVC(C=c).fit(features[seen], split.train_labels[seen])
        return fitted.score(features[held], split.train_labels[held])

    return SVC(C=max([1, 10, 100], key=score), cache_size=SVC_CACHE_MB)


def svm(
    case: str, features: Array, split: Split, classifier: Classifier, c: float, threads: int
) -> Result:
    """The kernel, a fit on all training images and the test images' classes, from rows of A'x."""
    labels, train = split.train_labels, np.arange(len(split.train))
    kernel, svc = _CountingKernel(features), _tuned_svc(features, split)

    def ours() -> Array:
        with using_threads(threads):
            (machine,) = classifier.fit(kernel, labels, train, [c])
            return machine.predict(kernel, labels, split.test_rows)

    def theirs() -> Array:
        svc.fit(features[train], labels)  # libsvm fits on one thread, whatever it is allowed.
        with ThreadPoolExecutor(threads) as pool:
            parts = np.array_split(features[split.test_rows], threads)
            return np.concatenate(list(pool.map(svc.predict, parts)))

    predictions, seconds = zip(timed(ours), timed(theirs), strict=True)
    accuracy = (round(100 * np.mean(guesses == split.test_labels), 2) for guesses in predictions)
    return Result(
        case,
        Times(seconds[0], f"{NAME} SVC; RBF; C {svc.C}", seconds[1]),
        f"fitting {len(train)} images and predicting {len(split.test)}",
        count=1,
        flops=2 * sum(kernel.entries) * features.shape[1],
        quality=Quality("test accuracy", *accuracy),
        threads=threads,
    )


def _reconstruction_error(rbm: BoltzmannMachine, data: Array) -> float:
    return round(float(np.mean((rbm.reconstruct(rbm.activate(rbm.drive(data))) - data) ** 2)), 5)


def rbm_epoch(case: str, seen: Array, held: Array, settings: Rbm) -> Result:
    """One epoch on rows of pixels. The peer's learning rate is the best of four on `held`."""
    seen, settings = seen[:RBM_IMAGES], replace(settings, epochs=1)

    def ours() -> BoltzmannMachine:
        return train_rbm(seen, settings, stream("benchmark", 2))[0]

    def theirs(rate: float) -> BoltzmannMachine:
        options = {"learning_rate": rate, "batch_size": settings.minibatch, "random_state": 0}
        rbm = BernoulliRBM(settings.units, n_iter=1, **options).fit(seen)
        biases = rbm.intercept_visible_, rbm.intercept_hidden_
        return BoltzmannMachine(rbm.components_.T, *biases, binary=True, sigmoid=True)

    errors = {rate: _reconstruction_error(theirs(rate), held) for rate in (0.003, 0.01, 0.03, 0.1)}
    rate = min(errors, key=errors.__getitem__)
    our_error = _reconstruction_error(ours(), held)
    return Result(
        case,
        race(ours, {f"{NAME} BernoulliRBM; rate {rate}": partial(theirs, rate)}),
        f"an epoch of {len(seen)} images",
        count=1,
        flops=10 * seen.size * settings.units,
        quality=Quality("mean squared reconstruction error", our_error, errors[rate]),
    )


def psd_inference(case: str, sample_patches: Callable[[int], Array], settings: Psd) -> Result:
    """The codes of minibatches under a learned dictionary, as each step of learning needs them.

    E is a lasso whose dictionary is [W; I], and whose target is a patch and its predicted code.
    The peer takes the fewest sweeps of coordinate descent that reach our E, or else LARS.
    """
    mask = np.ones((sample_patches(1).shape[1], 64), bool)
    psd, scale = train_dictionary(sample_patches, mask, settings, stream("benchmark", 3))
    patches = [scale * sample_patches(settings.minibatch) for _ in range(PSD_MINIBATCHES)]
    problems = [(x, psd.dictionary, psd.gain * np.tanh(x @ psd.filters)) for x in patches]
    atoms = np.vstack([psd.dictionary, np.eye(len(psd.gain), dtype=np.float32)]).T.copy()
    targets = [np.hstack([x, predicted]) for x, _, predicted in problems]

    def energy(codes: list[Array]) -> float:
        stacked = np.vstack(codes, dtype=np.float64)
        misses = np.sum((np.vstack(targets) - stacked @ atoms) ** 2)
        return (misses + settings.sparsity * np.abs(stacked).sum()) / len(stacked)

    def ours() -> list[Array]:
        return [infer(*problem, settings.sparsity) for problem in problems]

    def theirs(algorithm: str, sweeps: int = 1000) -> list[Array]:
        options = {"algorithm": algorithm, "max_iter": sweeps, "check_input": False}
        gram, alpha = atoms @ atoms.T, settings.sparsity / 2
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return [
                sparse_encode(y, atoms, gram=gram, alpha=alpha, init=start.copy(), **options)
                for y, (_, _, start) in zip(targets, problems, strict=True)
            ]

    reached, least = energy(ours()), energy(theirs("lasso_lars"))
    check_agreement(np.array(reached), np.array(least), "The least E", tolerance=1e-3)
    enough = (n for n in range(1, 30) if energy(theirs("lasso_cd", n)) <= reached)
    sweeps = next(enough, 1000)
    peers = {
        f"{NAME} sparse_encode; lasso_cd; {sweeps} sweeps": partial(theirs, "lasso_cd", sweeps),
        f"{NAME} sparse_encode; lasso_lars": partial(theirs, "lasso_lars"),
    }
    times = race(ours, peers)
    steps = np.mean([len(list(descend(*problem, settings.sparsity))) for problem in problems])
    inputs, units = mask.shape
    return Result(
        case,
        times,
        f"a minibatch of {settings.minibatch} patches",
        count=len(problems),
        flops=2 * len(problems) * settings.minibatch * units * (inputs + steps * units),
        quality=Quality("mean E", round(reached, 5), round(energy(peers[times.peer]()), 5)),
    )
