"""The 2009 paper's filters and classifiers."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, LogisticRegression

from stretchnet.classifiers.logistic import fit_logistic
from stretchnet.common import StretchnetError
from stretchnet.filters.gabor import Gabor, gabor_bank
from stretchnet.filters.psd import Decomposition, Psd, infer, train_psd
from stretchnet.filters.uniform import Random
from stretchnet.kernels.pyramid import histograms, intersections
from stretchnet.kernels.span import Span
from stretchnet.network.layers import forward
from stretchnet.network.stages import Stage
from stretchnet.seeds import Position
from support import sample_digits, stored

PSD = Psd(sparsity=0.4, patches=40_000, minibatch=100, step_size=0.1)
NETWORK = [
    Stage(maps=16, size=5, tanh=True, rectifier="abs", pool_size=2, pool_stride=2),
    Stage(maps=8, size=3, fan_in=4),
]
SHORT_PSD = replace(PSD, patches=2000, later_patches=2000)
FIRST = Position(0, 0)


@pytest.fixture
def store(tmp_path):
    return stored(tmp_path, sample_digits("train", 20)[0][..., None] / 255)


def test_psd_inference_is_a_lasso_on_the_dictionary_over_an_identity(rng):
    atoms, x, predicted = (
        rng.normal(size=(9, 14)),
        rng.normal(size=(5, 9)),
        rng.normal(size=(5, 14)),
    )
    atoms /= np.linalg.norm(atoms, axis=0)
    lasso = Lasso(alpha=0.9 / (2 * 23), fit_intercept=False, tol=1e-12, max_iter=10**5)
    expected = lasso.fit(np.vstack([atoms, np.eye(14)]), np.hstack([x, predicted]).T).coef_
    assert 0 < (expected == 0).mean() < 1
    assert_allclose(infer(x, atoms, predicted, 0.9, tolerance=1e-10), expected, atol=1e-7)
    assert_allclose(infer(x, atoms, predicted, 0.9), expected, atol=0.02)


@pytest.mark.parametrize("biases", [[], [4]])
def test_psd_descends_the_gradient_of_equation_4(rng, biases):
    x = rng.normal(size=(6, 5))
    point = [rng.normal(size=s) / 2 for s in [(5, 4), (5, 4), 4, *biases]]
    gradients, z = Decomposition(*point).gradients(x, 0.3)

    def energy(w, k, g, d=0):  # The codes minimise it, so their own change is of second order.
        return (np.sum((x - z @ w.T) ** 2) + np.sum((z - g * np.tanh(x @ k + d)) ** 2)) / 6

    steps = [1e-7 * rng.normal(size=p.shape) for p in point]
    change = energy(*map(np.add, point, steps)) - energy(*point)
    assert change == pytest.approx(sum(map(np.vdot, gradients, steps)), rel=1e-4)


def sparse_source(rng, scale=1.0):
    atoms = np.linalg.qr(rng.normal(size=(16, 8)))[0]

    def draw(count):
        codes = rng.normal(size=(count, 8)) * (rng.random((count, 8)) < 0.2)
        return (scale * codes @ atoms.T).astype(np.float32)

    return atoms, draw


@pytest.mark.parametrize("scale", [0.01, 100])
def test_psd_recovers_planted_atoms_at_any_scale(rng, scale):
    atoms, draw = sparse_source(rng, scale)
    filters, *_ = train_psd(draw, np.ones((16, 12), bool), PSD, rng)
    nearest = np.abs(atoms.T @ (filters / np.linalg.norm(filters, axis=0))).max(axis=1)
    assert np.median(nearest) > 0.9  # Chance is about 0.5. A pair may stay mixed: E is not convex.
    assert 0.05 < np.abs(draw(500) @ filters).max() < 5


@pytest.mark.parametrize("start", [0.05, 5])
def test_psd_steers_its_sparsity_to_the_size_of_code_that_is_asked_for(rng, monkeypatch, start):
    sizes, real = [], Decomposition.gradients

    def watched(self, patches, sparsity):
        gradients, codes = real(self, patches, sparsity)
        sizes.append([np.abs(codes).mean(), (patches**2).sum(axis=1).mean()])
        return gradients, codes

    monkeypatch.setattr(Decomposition, "gradients", watched)
    settings = replace(PSD, sparsity=start, code_size=0.2, energy=1, patches=30_000, minibatch=50)
    train_psd(sparse_source(rng)[1], np.ones((16, 12), bool), settings, rng)
    assert np.mean(sizes[-100:], axis=0) == pytest.approx([0.2, 12], rel=0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sparsity": 100}, r"at zero\. Lower `sparsity` \(now 100\)"),
        ({"step_size": 1e4}, "Lower `step_size`"),
    ],
)
def test_psd_that_fails_names_the_setting(rng, change, message):
    with pytest.raises(StretchnetError, match=message):
        train_psd(sparse_source(rng)[1], np.ones((16, 8), bool), replace(PSD, **change), rng)


def test_a_psd_bank_can_be_stretched(store, rng):
    basis = replace(SHORT_PSD, units=7).learn_basis(store, np.arange(20), 5, rng).matrix
    assert basis.shape == (25, 7)
    assert np.linalg.matrix_rank(basis) == 7


def test_gabor_filters_have_no_mean_and_eight_orientations():
    bank = gabor_bank(9, 64)
    assert_allclose(bank.sum(axis=(0, 1)), 0, atol=1e-12)
    power = np.abs(np.fft.fft2(bank, (256, 256), axes=(0, 1))).reshape(-1, 64)
    fy, fx = np.fft.fftfreq(256)[np.array(np.unravel_index(power.argmax(axis=0), (256, 256)))]
    assert_array_equal(np.round(np.arctan2(fy, fx) / (np.pi / 8)) % 8, np.arange(64) // 2 % 8)


def test_all_methods_keep_to_the_same_connection_table(store):
    methods = [Random(scale=2), SHORT_PSD, Gabor(scale=2)]
    weights = [method.learn_weights(store, np.arange(20), NETWORK, FIRST) for method in methods]
    tables = [own[1].bank.any(axis=(0, 1)) for own in weights]
    assert (tables[0].sum(axis=0) == 4).all()
    assert_array_equal(tables[1:], tables[:1] * 2)
    for (bank, gain, _), inputs in zip(weights[0], [25, 36], strict=True):
        assert 0.95 < np.abs(bank).max() / (2 / inputs**0.5) <= 1
        assert (gain == 1).all()


def test_a_bound_holds_in_every_stage_and_gives_gabor_filters_the_same_norm(store):
    random, gabor = (
        method(bound=0.11).learn_weights(store, np.arange(20), NETWORK, FIRST)
        for method in (Random, Gabor)
    )
    for uniform, designed in zip(random, gabor, strict=True):
        assert 0.105 < np.abs(uniform.bank).max() <= 0.11
        assert np.linalg.norm(designed.bank) == pytest.approx(np.linalg.norm(uniform.bank), rel=0.1)


def test_templates_are_patches_of_the_first_stages_output(store):
    first, (templates, *_) = Gabor(scale=2).learn_weights(store, np.arange(3), NETWORK, FIRST)
    maps = forward(next(store.batches(np.arange(3), 3)), NETWORK[:1], [first])
    patches = np.lib.stride_tricks.sliding_window_view(maps, (3, 3, 16), (1, 2, 3)).reshape(-1, 144)
    for template in templates.reshape(144, 8).T:
        own = patches[:, template != 0]
        cosines = (
            own @ template[template != 0] / np.linalg.norm(own, axis=1) / np.linalg.norm(template)
        )
        assert cosines.max() > 0.9999


@pytest.mark.parametrize("width", [12, 90])
def test_logistic_regression_in_the_span_is_scikit_learns_on_the_features(rng, width):
    labels = np.arange(80) % 4
    x = (5 + rng.normal(size=(4, width))[labels] / 2 + rng.normal(size=(80, width))).astype(
        np.float32
    )
    span = Span(x[:60].copy())
    machines = fit_logistic(span.coordinates, labels[:60], 4, [1, 30], 1000)
    for c, ours in zip([1, 30], machines, strict=True):
        theirs = LogisticRegression(C=c / x[:60].var(axis=0).sum(), tol=1e-10, max_iter=10**4)
        theirs.fit(x[:60].astype(float) - x[:60].mean(axis=0), labels[:60])
        assert ours.converged
        assert_allclose(
            span.lift(ours.weights), theirs.coef_.T, atol=0.01 * np.abs(theirs.coef_).max()
        )
        expected = theirs.decision_function(x[60:] - x[:60].mean(axis=0))
        assert_allclose(
            span.project(x[60:].copy()) @ ours.weights + ours.intercepts, expected, atol=0.03
        )


def test_logistic_regression_reports_a_bound_and_survives_identical_images(rng):
    labels = np.arange(30) % 3
    assert not fit_logistic(rng.normal(size=(30, 9)), labels, 3, [1e4], 1)[0].converged
    (flat,) = fit_logistic(Span(np.ones((30, 50), np.float32)).coordinates, labels, 3, [10], 100)
    assert np.ptp(flat.intercepts) < 1e-6


def test_the_pyramid_match_is_the_weighted_count_of_matches(rng):
    words = rng.integers(5, size=(40, 8, 8))
    pyramids = histograms(words, 5)
    kernel = intersections(pyramids, pyramids[:3]) / 4
    for i, j in np.ndindex(40, 3):
        expected = 0
        for side, weight in (8, 1 / 4), (4, 1 / 4), (2, 1 / 2):
            for y, x, word in np.ndindex(8 // side, 8 // side, 5):
                cell = np.s_[y * side : (y + 1) * side, x * side : (x + 1) * side]
                expected += weight * min(
                    (words[i][cell] == word).sum(), (words[j][cell] == word).sum()
                )
        assert kernel[i, j] == expected


@pytest.mark.parametrize(("bias_scale", "odd"), [(0, True), (0.5, False)])
def test_with_no_rectifier_only_biases_keep_a_network_from_being_odd(store, bias_scale, odd):
    network = [replace(stage, tanh=True, rectifier="none") for stage in NETWORK]
    weights = Random(bias_scale=bias_scale).learn_weights(store, np.arange(10), network, FIRST)
    plain = Random(bias_scale=0).learn_weights(store, np.arange(10), network, FIRST)
    assert_array_equal(weights[1].bank, plain[1].bank)
    images = next(iter(store.batches(np.arange(3))))
    assert (
        np.allclose(forward(-images, network, weights), -forward(images, network, weights)) == odd
    )
