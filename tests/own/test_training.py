"""How `best` chooses, how sure it says it is, and what a test image can reach."""

import json
from contextvars import copy_context
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge

from stretchnet import StretchedClassifier, arc_cosine_kernel, load_model
from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.ridge import Ridge
from stretchnet.cli import fit
from stretchnet.cli.arguments import parser
from stretchnet.cli.preparing import prepare, request_of
from stretchnet.common import StretchnetError
from stretchnet.estimator import describing, storage
from stretchnet.estimator.confidence import Familiar, Summaries
from stretchnet.estimator.model import one_thread
from stretchnet.evaluation.answers import Evaluation
from stretchnet.extractors.colours import Histogram, sample_colours
from stretchnet.images.specimens.finding import Grouping
from stretchnet.kernels.matrices import StoredKernel
from stretchnet.network.views import View
from support import recipe_for, sample_digits, write_class_folders

BEST = {"network": "best", "iterations": 1}


def examples(labels, groups, weights=None):
    return Examples.of(labels, labels < 0, groups, weights)


@pytest.mark.parametrize("groups", [np.arange(24), np.arange(24) // 5, np.arange(24) % 17])
def test_leaving_out_a_group_is_refitting_without_it(rng, groups):
    kernel = StoredKernel(arc_cosine_kernel(rng.normal(size=(24, 6))))
    given = examples(rng.permutation(24) % 3, groups, rng.uniform(1, 3, 24))
    problem = Ridge(balanced=True).problem(kernel, given.labels, given.rows, given.weights)
    block, means = problem.block(), np.average(problem.targets, axis=0, weights=problem.shares)
    (found,) = Ridge(balanced=True).left_out_decisions(kernel, given, [4])
    for left in (groups == group for group in set(groups)):
        ridge = KernelRidge(alpha=1 / 4, kernel="precomputed")
        ridge.fit(block[~left][:, ~left], problem.targets[~left] - means, problem.shares[~left])
        assert_allclose(found[left], ridge.predict(block[left][:, ~left]) + means, atol=1e-8)


def test_a_sample_keeps_the_classes_shares_and_the_rarest_class(rng):
    labels = np.repeat([0, 1, 2], [600, 399, 1])
    sample = examples(labels, np.arange(1000)).at_most(51, rng)
    assert np.bincount(labels[sample.rows]).tolist() == [30, 20, 1]
    assert_array_equal(labels[sample.rows], sample.packed().labels)


def test_one_new_image_in_fifty_is_unfamiliar_even_if_the_known_have_twins(rng):
    known, new = rng.normal(size=(2, 1500, 8))
    twinned = np.vstack([known, known + 0.01])

    def summaries(rows, contrast=1):
        return Summaries({"kind": rows}, np.full(len(rows), contrast))

    familiar = Familiar.of(summaries(twinned), np.arange(3000) % 1500)
    assert familiar.unfamiliar(summaries(new)).mean() == pytest.approx(0.02, abs=0.01)
    assert familiar.unfamiliar(summaries(new[:20] + 5)).all()
    assert familiar.unfamiliar(summaries(new[:20], contrast=0.4)).all()


@pytest.mark.parametrize("channels", [1, 3, 5])
def test_a_histogram_ignores_places_and_the_cameras_range(rng, channels):
    images = rng.uniform(0, 255, (6, 48, 48, channels)) * rng.uniform(0.3, 1, (6, 1, 1, channels))

    def described(images):
        samples = np.stack([sample_colours(image, channels) for image in images])
        return Histogram.unscaled(samples)(samples)

    found = described(images)
    assert_allclose(described(images.swapaxes(1, 2) / 16), found, atol=1e-6)
    assert np.ptp(found, axis=0).max() > 0.1


def test_best_takes_the_histogram_for_brightness_which_the_recipe_cannot_see(rng):
    labels = np.arange(40) % 2
    images = np.uint8(rng.normal(100, 10, (40, 16, 16)) + 15 * labels[:, None, None])
    model = StretchedClassifier(**BEST).fit(images[:20], labels[:20])
    assert "colours and tones" in model.features_
    assert model.score(images[20:], labels[20:]) == model.score(images[20:] / 255, labels[20:]) == 1


@pytest.mark.parametrize("sampled_from", [1000, 50])
def test_best_takes_a_symmetry_only_where_the_classes_have_it(rng, monkeypatch, sampled_from):
    monkeypatch.setattr(describing, "SAMPLED_FROM", sampled_from)
    monkeypatch.setattr(describing, "SAMPLE", 45)
    images, digits = sample_digits("train", 600)
    kept = np.flatnonzero(np.isin(digits, [3, 4, 7]))[:60]
    turned = np.stack([np.rot90(image, rng.integers(4)) for image in images[kept]])
    model = StretchedClassifier(**BEST).fit(turned, digits[kept])
    assert "quarter turns" in model.features_
    views = [turned[0], np.rot90(turned[0]), turned[0].T]
    assert_allclose(np.ptp(model.decision_function(views), axis=0), 0, atol=1e-4)

    facing = np.arange(60) % 2
    mirrored = np.where(facing[:, None, None], images[kept], images[kept, :, ::-1])
    assert "mirror" not in StretchedClassifier(**BEST).fit(mirrored, facing).features_


def test_shots_of_one_specimen_inflate_no_probability_whether_or_not_groups_are_given(rng):
    specimens, groups = rng.uniform(0, 255, (30, 16, 16)), np.arange(90) // 3
    images = np.uint8((specimens[groups] + rng.normal(0, 30, (90, 16, 16))).clip(0, 255))
    found, given, denied = (
        StretchedClassifier().fit(images, groups % 2, groups=names).predict_proba(images[:9])
        for names in (None, [f"slide {group}" for group in groups], np.arange(90))
    )
    assert given.max() < 0.9  # The labels are arbitrary, so nothing carries over to a new slide.
    assert_allclose(found, given)
    assert denied.max(axis=1).min() > 0.95


@pytest.mark.parametrize("classifier", ["ridge", "svm"])
def test_a_saved_model_is_small_and_answers_as_it_did(tmp_path, classifier):
    (images, digits), (new, _) = sample_digits("train", 100), sample_digits("t10k", 8)
    model = StretchedClassifier(**BEST, classifier=classifier).fit(images, digits)
    model.save(tmp_path / "m")
    loaded, new = load_model(str(tmp_path / "m")), [*new, np.full((28, 28), 200, np.uint8)]
    for name in "predict", "decision_function", "predict_proba", "unfamiliar":
        assert_array_equal(getattr(loaded, name)(new), getattr(model, name)(new))
    assert loaded.unfamiliar(new).tolist() == [False] * 8 + [True]
    assert (tmp_path / "m").stat().st_size < 100 * 33_000  # So that 3,000 take under 100 MB.


def test_best_looks_at_large_images_in_three_ways_and_its_file_keeps_them(tmp_path, rng):
    images = [rng.integers(256, size=(96, 60, 3), dtype=np.uint8) for _ in range(8)]
    model = StretchedClassifier(network="best", iterations=3, C=100).fit(images[:6], [0, 1] * 3)
    model.save(tmp_path / "m")
    assert_array_equal(
        load_model(tmp_path / "m").decision_function(images), model.decision_function(images)
    )
    stored = storage.load_model(tmp_path / "m")
    extractor = stored.network
    anew = stored.shares["network"] ** 0.5 * extractor(extractor.prepare(images[0])[None])
    assert_allclose(stored.support[:1, : extractor.length], anew, atol=1e-4)
    seen = [(net.view.shape(net.image), net.stages[0].cells) for net in extractor.iterations]
    assert seen == [((96, 96, 3), 32), ((58, 58, 3), 19), ((125, 125, 1), 42)]

    for views, message in [
        ([{"zoom": 1000}], "views.0.zoom: Input should be less"),
        ([{"grey": True}], "do not fit its description"),
        ([], "views: List should have at least 1 item"),
    ]:
        with ZipFile(tmp_path / "m") as old, ZipFile(tmp_path / "bad", "w") as new:
            description = json.loads(old.read("model.json")) | {"views": views}
            new.writestr("model.json", json.dumps(description))
            for name in old.namelist()[1:]:
                new.writestr(name, old.read(name))
        with pytest.raises(StretchnetError, match=message):
            load_model(tmp_path / "bad")


@pytest.mark.parametrize(("network", "side"), [("best", 95), ("beyond", 160)])
def test_small_images_and_the_released_recipe_have_one_view(network, side):
    assert recipe_for(network, side, True).filters.views == (View(),)


def evaluation(data, *options):
    options = parser().parse_args(["evaluate", str(data), "--out", "out", *options])
    return Evaluation(copy_context().run(prepare, options, request_of(options), tested=True), 1)


@pytest.mark.parametrize("method", [[], ["--network=beyond", "--iterations=1", "--size=40"]])
@pytest.mark.parametrize("sampled_from", [1000, 8])
def test_a_given_test_set_contributes_nothing_and_is_scored_as_a_model_would(
    method, sampled_from, monkeypatch
):
    monkeypatch.setattr(describing, "SAMPLED_FROM", sampled_from)
    monkeypatch.setattr(describing, "SAMPLE", 7)
    write_class_folders(Path("all"), ["a", "b"], 7)
    paths = sorted(Path("all").glob("*/*"))

    def decisions(name, tested):
        """Of the first test image, whose label and company differ between calls."""
        lines = [f"{path},{path.parent.name},train" for path in paths[2:-2]]
        lines += [f"{path},{label},test" for path, label in tested]
        Path(name).write_text("\n".join(["path,label,split", *lines]))
        evaluated = evaluation(name, *method)
        results = evaluated.score(evaluated.task.specimens.together(evaluated.task.survey.is_test))
        names = [results.survey.entries[row].path.name for row in results.tested]
        return results.decisions[names.index(paths[0].name)], results.probabilities

    with one_thread():
        alone, _ = decisions("alone.csv", [(paths[0], "a")])
        company, _ = decisions("company.csv", [(paths[0], "b"), (paths[1], "a"), (paths[-1], "a")])
        copy_context().run(fit.run, parser().parse_args(["fit", "alone.csv", "--model=m", *method]))
    assert_allclose(company, alone, atol=1e-5)
    assert load_model("m").decision_function([paths[0]]) == pytest.approx(
        (alone[1] - alone[0]) / 2, abs=1e-3
    )


def test_a_refit_on_all_training_images_is_the_splits_own_fit():
    write_class_folders(Path("all"), ["a", "b"], 6)
    with one_thread():
        evaluated = evaluation("all")
        results = evaluated.score(Grouping(np.arange(12) // 2, np.zeros(12, bool)))
        (split,) = results.splits
        assert not set(split.train // 2) & set(split.test // 2)
        whole, two = results.refits(0, [split.train, split.train[[0, -1]]])
        assert_allclose(whole, results.decisions, atol=1e-6)
        assert not np.allclose(two, results.decisions)


def test_best_has_one_iteration_and_the_released_networks_their_three():
    write_class_folders(Path("all"), ["a", "b"], 3)
    best, beyond = (evaluation("all", *more).task.recipe for more in ([], ["--network", "beyond"]))
    assert (best.preset.name, best.iterations, beyond.iterations) == ("best", 1, 3)
    assert [recipe_for("best", count=n).iterations for n in (999, 1000, 10_000, 10_001)] == [
        1,
        3,
        3,
        1,
    ]
