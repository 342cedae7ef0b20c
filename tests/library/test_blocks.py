"""Kernels on disk, and the SVM that reads only some of their rows."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from stretchnet.classifiers import svm
from stretchnet.classifiers.kernel import Problem
from stretchnet.classifiers.svm import Svm
from stretchnet.datasets.splits import Split
from stretchnet.files import map_array, save_bundle
from stretchnet.kernels import tiles
from stretchnet.kernels.blocks import average_block, block_pairs, deal, summarise
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.matrices import BlockKernel, ExactKernel, Finish
from stretchnet.methods import methods_of
from stretchnet.parallel import each, using_threads
from support import sample_digits


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_mapped_array_is_the_saved_one(tmp_path, rng, order):
    arrays = {name: np.array(rng.normal(size=(5, 7)), "f4", order=order) for name in ("a", "b_c")}
    save_bundle(tmp_path / "x.npz", {}, arrays)
    for name, values in arrays.items():
        assert_array_equal(map_array(tmp_path / "x.npz", name), values)


@pytest.mark.parametrize(("blocks", "test"), [(2, 9), (3, 0), (4, 2), (5, 11), (30, 3)])
def test_blocks_on_disk_are_the_kernel_of_the_joined_features(
    tmp_path, rng, monkeypatch, blocks, test
):
    monkeypatch.setattr(tiles, "TILE", 4)
    train, labels = 23, rng.integers(3, size=23 + test)
    features = 1 + rng.standard_normal((3, train + test, 6), np.float32)
    split = Split(np.arange(train), labels[:train], None, np.arange(test), labels[train:])
    parts, files, paths = deal(split, blocks), [], []
    for i, j in block_pairs(blocks):
        used = {i, j, blocks + i, blocks + j}
        iterations = ({str(part): own[parts[part]] for part in used} for own in features)
        files.append(average_block(iterations, i, j, blocks))
        paths.append(tmp_path / f"{i}_{j}.npz")
        save_bundle(paths[-1], {}, files[-1])
    index = summarise(parts, files)

    rows, columns = rng.permutation(train + test), rng.permutation(train)[:17]
    for layer, centre, unit in product(["arc_cosine", "linear"], [False, True], [False, True]):
        finish = Finish(
            last_layer=methods_of(LastLayer)[layer](), centre=centre, unit_diagonal=unit
        )
        whole = ExactKernel.from_linear(np.hstack(features) / np.float32(3**0.5), train, finish)
        kernel = BlockKernel(paths, blocks, index, finish)
        assert_allclose(kernel.between(rows, columns), whole.between(rows, columns), atol=2e-5)
        assert_allclose(kernel.diagonal(columns), whole.diagonal(columns), atol=2e-5)


@pytest.fixture(scope="module")
def digits():
    images, labels = sample_digits("train", 1500)
    features = (images.reshape(1500, -1) / 255).astype(np.float32)
    return ExactKernel(features - features.mean(axis=0)), labels.astype(int)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_working_set_solves_the_whole_problem_from_part_of_it(digits, monkeypatch, weighted):
    monkeypatch.setattr(svm, "SMALLEST_BATCH", 32)
    kernel, labels = digits
    members, signs, grid = np.arange(1500), np.where(labels == 3, 1.0, -1.0), [0.3, 10]
    shares, whole = 2 + signs if weighted else None, kernel.among(members) / 25
    found = Svm().solve_by_working_set(Problem(kernel, members, 25, signs[:, None], shares), grid)
    for c, ours in zip(grid, found, strict=True):
        theirs = SVC(C=c, kernel="precomputed").fit(whole, signs, shares)
        decisions = whole @ ours.weights[:, 0] + ours.intercepts
        assert_allclose(decisions, theirs.decision_function(whole), atol=0.01)
        assert ours.converged


def test_large_pairs_of_classes_predict_as_small_ones(digits, monkeypatch):
    kernel, labels = digits
    train, test = np.arange(1000), np.arange(1000, 1500)
    classifier, arguments = Svm(scheme="one_vs_one"), (kernel, labels[train], train, [3])
    (whole,) = classifier.fit(*arguments)
    monkeypatch.setattr(svm, "SMALLEST_BATCH", 32)
    monkeypatch.setattr(svm, "WORTHWHILE", 1)
    (partial,) = classifier.fit(*arguments)
    assert not np.array_equal(whole.weights, partial.weights)
    assert_array_equal(*(m.predict(kernel, labels[train], test) for m in (whole, partial)))


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_threads_take_a_generators_pieces_in_order_and_only_as_they_need_them(threads):
    made = []

    def pieces():
        for number in range(9):
            made.append(number)
            yield number

    with using_threads(threads):
        found = [(square, len(made)) for square in each(lambda n: n * n, pieces())]
    assert [square for square, _ in found] == [n * n for n in range(9)]
    assert all(ahead <= done + threads for done, (_, ahead) in enumerate(found, 1))


def test_two_threads_give_the_bits_that_one_gives(digits, monkeypatch):
    monkeypatch.setattr(tiles, "TILE", 200)
    kernel, labels = digits
    train, classifier, found = np.arange(600), Svm(scheme="one_vs_one"), []
    for threads in 1, 2:
        with threadpool_limits(1), using_threads(threads):
            (machine,) = classifier.fit(kernel, labels[train], train, [3])
            found.append([machine.weights, machine.predict(kernel, labels[train], np.arange(1500))])
    for one, two in zip(*found, strict=True):
        assert_array_equal(one, two)
