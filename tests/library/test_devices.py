"""The back end of PyTorch gives the results of `cpu`, on the processor and on simulated cards."""

import pickle
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks import timing
from stretchnet import StretchedClassifier
from stretchnet.backends import devices
from stretchnet.backends.base import Solving
from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.backends.devices import check_device, device_name, using_device
from stretchnet.checkpoint import Checkpoint
from stretchnet.classifiers.logistic import Logistic
from stretchnet.classifiers.online_softmax import OnlineSoftmax
from stretchnet.classifiers.ridge import Ridge
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.classifiers.svm import Svm
from stretchnet.common import StretchnetError
from stretchnet.config.loading import load_configuration
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.splits import Split
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors import detail
from stretchnet.extractors.base import Draw
from stretchnet.extractors.boltzmann import MeanField
from stretchnet.extractors.coded import Kmeans
from stretchnet.extractors.dense import Exact, Finite
from stretchnet.extractors.stretched import Stretched
from stretchnet.extractors.unstretched import PyramidKernel, Unstretched
from stretchnet.filters.dbm import Dbm
from stretchnet.filters.psd import Psd
from stretchnet.filters.rbm import Rbm
from stretchnet.filters.uniform import Random
from stretchnet.kernels import tiles
from stretchnet.kernels.blocks import average_block
from stretchnet.kernels.matrices import ExactKernel, LinearKernel, StoredKernel
from stretchnet.kernels.shards import linear_kernel
from stretchnet.network import layers
from stretchnet.network.coding import CodingStage, Dictionary
from stretchnet.network.stages import Filters, Stage, pack, shapes, smallest_input
from stretchnet.parallel import each, using_threads
from stretchnet.pipeline.description import sizes_of
from stretchnet.refinement.descent import Descent, refine
from stretchnet.refinement.schedule import Refinement
from stretchnet.refinement.start import connection_masks, starting_point
from stretchnet.seeds import Position
from support import random_network, sample_digits

torch = pytest.importorskip("torch")
from benchmarks import on_device  # noqa: E402
from simulated_card import using_card  # noqa: E402

PLACES = {
    "torch-cpu": partial(using_device, "torch-cpu"),
    "card": using_card,
    "card without float64": partial(using_card, has_float64=False),
}
if torch.cuda.is_available():
    PLACES["cuda"] = partial(using_device, "cuda")
if torch.backends.mps.is_available():
    PLACES["mps"] = partial(using_device, "mps")
SHARED = {"tanh": True, "rectifier": "abs", "pool_size": 2, "pool_stride": 2}
STAGES = (Stage(maps=8, size=5, **SHARED), Stage(maps=6, size=5, fan_in=3, **SHARED))
RBM = Rbm(units=12, patches=300, epochs=1, minibatch=50)
FIRST = Position(0, 0)


@pytest.fixture(params=PLACES)
def place(request):
    return PLACES[request.param]


@pytest.fixture(scope="module")
def draw():
    (images, labels), rows = sample_digits("train", 120), np.arange(100)
    labels = labels.astype(int)
    split = Split(rows, labels[:100], rows % 5 == 0, np.arange(100, 120), labels[100:])
    return Draw(ImageStore(images[..., None] / np.float32(255)), split, FIRST, 48)


def assert_close(found, expected, share=1e-5):
    """In NumPy, of the same type and shape, and to that share of the largest value."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for name in expected:
            assert_close(found[name], expected[name], share)
        return
    assert isinstance(found, np.ndarray)
    assert_allclose(found, expected, 0, share * np.abs(expected).max(initial=0), strict=True)


def compare(place, work, share=1e-5):
    expected = work()
    with place():
        assert_close(work(), expected, share)


def random_weights(network, image, rng):
    weights = []
    for stage, shape in zip(network, shapes(network, image), strict=False):
        bank = rng.normal(size=(stage.size, stage.size, shape[2], stage.maps))
        gain, offset = rng.normal(size=(2, stage.maps))
        parts = bank / np.sqrt(bank[..., 0].size), gain, offset
        weights.append(Filters(*(part.astype(np.float32) for part in parts[: rng.integers(2, 4)])))
    return weights


@pytest.mark.parametrize("seed", range(12))
def test_any_network_and_its_gradient_are_the_plain_layers(place, seed):
    network = random_network(rng := np.random.default_rng(seed))
    image = (*map(int, smallest_input(network) + rng.integers(2, 9, 2)), int(rng.choice([1, 3, 9])))
    images, weights = rng.normal(size=(3, *image)), random_weights(network, image, rng)
    expected = layers.forward(images, network, weights)
    grad = rng.normal(size=expected.shape)
    gradients = pack(layers.backward(images, network, weights, grad)[1])
    with place(), torch.no_grad():
        output = backend().forward_pass(network, weights, image)(images)
        assert_close(to_host(output), expected.astype(np.float32), 1e-4)
        trainable = backend().trainable_pass(network, random_weights(network, image, rng), image)
        trainable.load(weights)
        assert_close(to_host(trainable(images)), to_host(output))
        found = pack(trainable.backward(grad))
        for name, gradient in gradients.items():
            assert_close(to_host(found[name]), gradient.astype(np.float32), 1e-3)


@pytest.mark.parametrize("level", [0, 1])
def test_flat_images_have_the_outputs_and_gradients_of_the_plain_layers(place, rng, level):
    images, grad = np.full((2, 20, 20, 1), level, np.float32), np.ones((2, 2, 2, 6), np.float32)
    weights = [Filters(*filters[:2]) for filters in random_weights(STAGES, (20, 20, 1), rng)]
    with place():
        network = backend().trainable_pass(STAGES, weights, (20, 20, 1))
        assert_allclose(
            to_host(network(images)), layers.forward(images, STAGES, weights), atol=1e-4
        )
        found = {name: to_host(part) for name, part in pack(network.backward(grad)).items()}
    for name, gradient in pack(layers.backward(images, STAGES, weights, grad)[1]).items():
        assert_allclose(
            found[name], gradient, rtol=1e-3, atol=1e-4
        )  # Some are zero but for rounding.


def test_images_in_several_groups_give_what_they_give_in_one(rng):
    images = rng.standard_normal((5, 20, 20, 1), np.float32)
    weights = random_weights(STAGES, (20, 20, 1), rng)
    with using_card() as card:
        backend().place = backend().place._replace(group_values=2 * 16 * 16 * 8)
        found = to_host(backend().forward_pass(STAGES, weights, (20, 20, 1))(images))
    assert card.calls["convolution"] == 3
    assert_close(found, layers.forward(images, STAGES, weights), 1e-4)


@pytest.mark.parametrize("maps", [2, 20])
def test_a_coding_stage(place, rng, maps):
    stage = CodingStage(maps=maps, size=3, cells=4, threshold=0.1, floor=0.3)
    images = rng.standard_normal((3, 11, 14, 2), np.float32)[:, :, ::-1]
    images[0, :6] = 0
    dictionary = Dictionary(*(rng.standard_normal(s, np.float32) / 3 for s in [(18, 7), (7, maps)]))
    compare(place, lambda: to_host(backend().coding_pass(images, stage, dictionary)))


def test_the_elementwise_operations(place, rng):
    drive, noise, start = rng.standard_normal((3, 7, 5), np.float32)
    drive.flags.writeable = False

    def results():
        found = {"sigmoid": backend().sigmoid(40 * drive)}
        found["noisy"] = backend().noisy_relu(drive.copy(), noise)
        for step in backend().ascend, backend().descend:
            value, velocity = to_device(start.copy()), to_device(noise.copy())
            step(value, velocity, drive, 0.3, 0.2, 0.9)
            found |= {step.__name__: value, f"{step.__name__}'s velocity": velocity}
        return {name: to_host(array) for name, array in found.items()}

    compare(place, results)


def test_the_solves_are_in_float64_and_refuse_what_is_not_positive(place, rng):
    rows, targets = rng.normal(size=(9, 12)), rng.normal(size=(9, 2))
    matrix = rows @ rows.T
    with place():
        solution = backend().solve_positive(matrix.copy(), targets)
        same, diagonal = backend().solve_with_diagonal(matrix.copy(), targets)
        assert_close(to_host(solution), np.linalg.solve(matrix, targets), 1e-12)
        assert_close(to_host(same), np.linalg.solve(matrix, targets), 1e-12)
        assert_close(to_host(diagonal), np.linalg.inv(matrix).diagonal(), 1e-12)
        for solve in backend().solve_positive, backend().solve_with_diagonal:
            with pytest.raises(np.linalg.LinAlgError):
                solve(-matrix, targets)


@pytest.mark.parametrize("tested", [0, 9])
def test_shards_and_blocks_across_tile_borders(place, rng, monkeypatch, tested):
    monkeypatch.setattr(tiles, "TILE", 3)
    x = rng.standard_normal((30 + tested, 5), np.float32)
    compare(place, lambda: linear_kernel(x[:30], x[30:])._asdict())
    compare(place, lambda: average_block([{"0": x[:30], "1": x[30:]}] * 2, 0, 0, 1))


@pytest.mark.parametrize(
    "classifier",
    [
        Ridge(c_grid=(1, 100), balanced=True),
        Ridge(c_grid=(1, 100), leave_one_out=True),
        Ridge(c_grid=(10,), scheme="one_vs_one"),
        Svm(c_grid=(10,)),
    ],
    ids=["balanced", "leave one out", "pairs", "svm"],
)
def test_a_classifier_on_the_exact_kernel(place, draw, monkeypatch, classifier):
    monkeypatch.setattr(tiles, "TILE", 20)
    labels, features = draw.split.train_labels % 3, draw.images.rows(np.arange(120))

    def fitted():
        kernel = ExactKernel(features)
        final = select_and_refit(kernel, labels, draw.split.held_out, classifier, "accuracy").final
        return {"weights": final.weights, "classes": final.predict(kernel, labels, draw.split.test)}

    compare(place, fitted, 1e-2 if classifier.method == "svm" else 1e-4)  # libsvm stops at 1e-3.


@pytest.mark.parametrize(
    "extractor",
    [
        Exact(filters=replace(RBM, visible="binary", largest_step=0.01)),
        Stretched(stages=STAGES, filters=RBM),
        Unstretched(stages=(), filters=replace(RBM, hidden="sigmoid", later_units=(5,))),
        Unstretched(stages=STAGES, filters=Psd(patches=200, later_patches=200, biases=True)),
    ],
    ids=["binary RBM", "Gaussian RBM", "belief network", "PSD"],
)
def test_learning_from_the_same_seeds(place, draw, extractor):
    compare(place, lambda: extractor.learning.learn(draw.images, draw.split.seen, FIRST), 1e-3)


def test_a_deep_boltzmann_machine_learns_and_infers_the_same(place, draw, tmp_path):
    dbm = Dbm(units=6, later_units=(5,), pretraining_epochs=(1, 1), epochs=1, minibatch=40)
    extractor = MeanField(stages=(), filters=replace(dbm, mean_field_steps=2, gibbs_steps=2))

    def machine():
        learned = extractor.learning.learn_in_draw(draw, Checkpoint(tmp_path / backend().name, "a"))
        inputs = extractor.refined_inputs(draw.images, draw.split.test, learned)
        return learned | {"inputs": inputs.source}

    compare(place, machine, 1e-3)


def test_the_online_softmax(place, draw):
    kernel, labels = LinearKernel(draw.images.rows(draw.split.train)), draw.split.train_labels
    compare(
        place, lambda: OnlineSoftmax(epochs=2).fit(kernel, labels, draw.split.seen, [1])[0].weights
    )


@pytest.mark.parametrize("standardise", [False, True])
def test_a_shard_is_the_cpus(place, draw, standardise):
    extractor = Stretched(stages=STAGES, filters=replace(RBM, standardise=standardise))
    learned = extractor.learning.learn(draw.images, draw.split.seen, FIRST)
    compare(place, lambda: linear_kernel(*extractor.features(draw, learned))._asdict())


def test_the_recipe_learns_and_gives_the_same_kernel(place, draw):
    stages = CodingStage(maps=6, size=4, cells=6, rank=8), CodingStage(maps=9, size=3, cells=2)
    extractor = Kmeans(patches=300, rounds=2, mirror=True, standardise=True).extractor(stages)

    def kernel():
        learned = extractor.learning.learn(draw.images, draw.split.seen[:30], FIRST)
        return linear_kernel(*extractor.features(draw, learned)).matrix()

    compare(place, kernel, 1e-3)


@pytest.mark.parametrize(
    "extractor",
    [
        Finite(filters=RBM, width=30, activation="relu"),
        PyramidKernel(stages=STAGES, filters=Random(), words=3),
    ],
    ids=["finite", "pyramid"],
)
def test_extractors_without_iterations(place, draw, extractor):
    learned = extractor.learning.learn(draw.images, draw.split.seen, FIRST)
    compare(place, lambda: extractor.extract(draw, learned)[1])


@pytest.mark.long
@pytest.mark.parametrize(
    "options", [{"network": "tiny", "filters": "identity"}, {"network": "beyond"}]
)
def test_a_model_that_was_fitted_on_one_device_predicts_on_another(place, options):
    (images, labels), tested = sample_digits("train", 12), sample_digits("t10k", 3)[0]
    with place():  # The estimator's default leaves the back end as it is.
        model = StretchedClassifier(iterations=1, **options).fit(images, labels % 2)
        there, stored = model.decision_function(tested), pickle.dumps(model)
    assert b"torch" not in stored
    assert_close(there, pickle.loads(stored).decision_function(tested), 1e-4)


def test_small_details_are_pooled_alike(place, rng):
    pixels = rng.uniform(0, 255, (40, 90, 1))
    (scale,) = detail.scales_of([60], Preprocessing(standardise=True), 1)
    learned = detail.learn_dictionaries(scale.crops(pixels, rng), 1, FIRST)
    detector = detail.Detector.of(scale, learned)
    compare(place, lambda: {"statistics": detector.statistics(pixels)}, 3e-2)  # It is in 8 bits.


def descent_of(draw, settings, classifier, stages=STAGES):
    learned = pack(Random().learn_weights(draw.images, draw.split.seen, stages, FIRST))
    masks = connection_masks(learned)
    descent = Descent(draw.images, draw.split, stages, settings, masks, 1, "accuracy", 0, 0)
    return descent, partial(starting_point, draw, stages, learned, classifier)


@pytest.mark.parametrize(
    ("changes", "stages"),
    [
        ({"recentre": True}, STAGES),
        ({"input_dropout": 0.2, "hidden_dropout": 0.5}, ()),
        ({"optimiser": "marquardt", "learning_rate": 1e-4}, STAGES),
    ],
)
def test_refinement_takes_the_same_steps(place, draw, tmp_path, changes, stages):
    settings = Refinement(epochs=1, refit_epochs=1, minibatch=40, **changes)

    def refined():
        descent, start = descent_of(draw, settings, Logistic(hidden_units=7), stages)
        return refine(descent, start, Checkpoint(tmp_path / backend().name, "a")).arrays()

    compare(place, refined, 1e-2)  # Rounding moves a few values across the kink of abs.


def test_a_shard_sends_up_only_images_and_weights_and_fetches_only_its_kernel(draw):
    extractor = Stretched(stages=STAGES, filters=RBM)
    learned = extractor.learning.learn(draw.images, draw.split.seen, FIRST)
    with using_card() as card:
        linear_kernel(*extractor.features(draw, learned))
    assert card.moved["up"] < 1.05 * draw.images.source.nbytes
    assert card.moved["down"] == 4 * 120 * 100 + 8 * 120
    assert card.calls["_fft_c2r"] == card.calls["convolution"] == 4  # One of each for a batch.


def test_the_recipes_shard_stays_on_the_card_and_no_batch_waits_for_it(draw):
    stages = CodingStage(maps=6, size=4, cells=6, rank=8), CodingStage(maps=900, size=3, cells=2)
    kmeans = Kmeans(patches=3000, mirror=True, standardise=True, flatten=3, rounded=True)
    extractor = kmeans.extractor(stages)
    learned = extractor.learning.learn(draw.images, draw.split.seen[:30], FIRST)
    expected = linear_kernel(*extractor.features(draw, learned)).matrix()
    waits = set()
    for batch in 10, 100:
        with using_card() as card:
            shard = linear_kernel(*extractor.features(draw._replace(batch=batch), learned))
        assert card.moved["down"] == 4 * 120 * 100 + 8 * 120
        assert_allclose(shard.matrix(), expected, atol=3e-3)  # A card's products have 11 bits.
        waits.add(card.waits)
    assert len(waits) == 1


def test_the_steps_of_an_rbm_do_not_wait_for_the_card(draw):
    def waits(minibatch):
        with using_card() as card:
            settings = replace(RBM, minibatch=minibatch, largest_step=0.01)
            settings.learn_from(draw.images.rows(draw.split.train), np.random.default_rng(0))
        return card.waits

    assert 0 < waits(5) == waits(50)


@pytest.mark.parametrize("held_bytes", [0, 1e9])
def test_conjugate_gradients_on_the_device(place, draw, monkeypatch, held_bytes):
    monkeypatch.setattr(tiles, "TILE", 10)
    features, labels = draw.images.rows(np.arange(100)), draw.split.train_labels % 3

    def weights():
        monkeypatch.setattr(backend(), "solving", Solving(1000, 32, held_bytes))
        ridge = Ridge(iterative=True, balanced=True)
        return ridge.fit(ExactKernel(features), labels, np.arange(100), [1, 10])[1].weights

    compare(place, weights, 1e-3)


def test_conjugate_gradients_send_the_kernel_up_once_and_fetch_only_their_result(draw):
    features, labels = draw.images.rows(np.arange(100)), draw.split.train_labels % 2
    kernel = StoredKernel(features @ features.T)
    with using_card() as card:
        Ridge(iterative=True).fit(kernel, labels, np.arange(100), [10])
    assert card.moved["up"] < 1.3 * kernel.matrix.nbytes
    assert card.moved["down"] < 0.1 * kernel.matrix.nbytes


def test_least_squares_leaves_its_kernel_on_the_card(draw):
    features, labels = draw.images.rows(np.arange(120)), draw.split.train_labels % 2
    with using_card() as card:
        kernel = ExactKernel(features)
        (machine,) = Ridge().fit(kernel, labels, np.arange(100), [10])
        machine.predict(kernel, labels, draw.split.test)
    assert card.moved["up"] < 1.05 * features.nbytes
    assert card.moved["down"] == 8 * (120 + 2 * 120)  # Squared norms, weights and decisions.


def test_refinement_moves_its_weights_once_an_epoch_and_not_at_each_step(draw, tmp_path):
    def fetched(minibatch):
        settings = Refinement(epochs=1, minibatch=minibatch)
        with using_card() as card:
            checkpoint = Checkpoint(tmp_path / str(minibatch), "a")
            refine(*descent_of(draw, settings, Logistic(hidden_units=7)), checkpoint)
        return card.moved, card.waits

    (few, few_waits), (many, many_waits) = fetched(80), fetched(20)
    assert many["up"] == few["up"]
    assert many["down"] - few["down"] == 3 * 4  # The losses of 3 further steps.
    assert many_waits == few_waits


def test_the_benchmarks_cases_run_on_the_device_and_agree_with_their_peers(draw, monkeypatch):
    monkeypatch.setattr(timing, "ROUNDS", 1)
    monkeypatch.setattr(on_device, "ON_A_CARD", (3, (2,)))
    refined = load_configuration().config.experiment("table1_R+R+_abs_n_avg")
    sizes = sizes_of(refined.dataset, 48)._replace(train=45, classes=2)
    split = replace(draw.split, train_labels=draw.split.train_labels % 2)
    split = replace(split, test_labels=split.test_labels % 2)
    with using_card():
        on_device.forward("forward", refined.network, sizes.shape, 2)  # It checks the agreement.
        assert on_device.refined_epoch("epoch", refined, sizes).unit == "an epoch of 5 images"
        quality = on_device.ridge("ridge", draw.images.rows(np.arange(120)), split).quality
    assert quality.ours == quality.theirs > 60


def test_the_simulated_card_catches_each_kind_of_mistake():
    values = np.ones(3, np.float32)
    with using_card(has_float64=False):
        held = to_device(values)
        with pytest.raises(RuntimeError, match="two devices"):
            held + torch.ones(3)
        with pytest.raises((TypeError, RuntimeError)):
            np.tanh(held)
        with pytest.raises(TypeError, match="no float64"):
            held.double()
        assert_array_equal(to_host(held + held), 2 * values)


@pytest.mark.parametrize("level", ["medium", "high", "highest"])  # The last is PyTorch's default.
def test_tf32_is_off_on_the_device_and_the_users_choice_returns(level):
    def settings():
        cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
        older = torch.get_float32_matmul_precision(), cuda.matmul.allow_tf32, cudnn.allow_tf32
        return *older, cuda.matmul.fp32_precision, cudnn.conv.fp32_precision, cudnn.deterministic

    torch.set_float32_matmul_precision(level)
    before = settings()
    with using_device("torch-cpu"):
        assert settings() == ("highest", False, False, "ieee", "ieee", True)
    assert settings() == before


@pytest.mark.parametrize(
    ("typed", "name"), [(" CUDA", "cuda"), ("cuda: 1", "cuda:1"), ("Torch_CPU", "torch-cpu")]
)
def test_a_device_may_be_typed_loosely(typed, name):
    assert device_name(typed) == load_configuration({"device": typed}).config.device == name


@pytest.mark.parametrize("typed", ["gpu", "cuda:", "cuda:-1", "cuda:01", "mps:0", "", 0, True])
def test_another_name_is_refused_with_the_choices(typed):
    with pytest.raises(ValueError, match="Use cpu, cuda, cuda:N"):
        load_configuration({"device": typed})


def test_a_missing_package_is_refused_with_the_way_on(monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    assert check_device("cpu") == "cpu"
    with pytest.raises(StretchnetError, match=r"needs PyTorch.*pip install -r envs/torch.txt"):
        check_device("torch-cpu")


@pytest.mark.parametrize(
    ("built", "cards", "starts", "reason"),
    [
        (False, 0, False, "built without CUDA"),
        (True, 0, False, "finds no card"),
        (True, 1, True, "the last card is cuda:0"),
        (True, 2, False, "driver"),
    ],
)
def test_a_missing_card_is_refused_with_the_reason(monkeypatch, built, cards, starts, reason):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: starts)
    with pytest.raises(StretchnetError, match=rf"(?s){reason}.*Or use the device cpu"):
        check_device("cuda:1")


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated: 9")]
)
def test_a_full_card_gets_advice(error):
    with pytest.raises(StretchnetError, match="gpu=1"), using_device("torch-cpu"):
        raise error
    with pytest.raises(RuntimeError, match="another fault"), using_device("torch-cpu"):
        raise RuntimeError("another fault")


def test_mps_is_used_by_one_thread_alone(monkeypatch):
    def threads():
        return set(each(lambda _: threading.current_thread(), range(4)))

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with using_device("mps"), using_threads(2):
        assert threads() == {threading.current_thread()}
    with using_threads(2):
        assert threading.current_thread() not in threads()


def test_an_inherited_precision_is_still_inherited_afterwards():
    torch.backends.cuda.matmul.fp32_precision = "none"
    with torch.backends.flags(fp32_precision="ieee"):
        with using_device("torch-cpu"):
            pass
        with torch.backends.flags(fp32_precision="tf32"):
            assert torch.backends.cuda.matmul.fp32_precision == "tf32"
