"""The features are those of each network's own processor and pooling."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from stretchnet.extractors.pretrained import Pretrained, backbone
from tiny_networks import MEAN, PROCESSOR, SQUARE, STD, saved

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

CROP = {"height": 12, "width": 12}
BIT = PROCESSOR | {"image_processor_type": "BitImageProcessor", "crop_size": CROP}
PROCESSORS = {
    "a crop": (BIT | {"size": {"shortest_edge": 12}}, (12, 12)),
    "a crop that is off": (BIT | {"do_center_crop": False}, (16, 16)),
    "a crop that its kind never makes": (PROCESSOR | {"crop_size": CROP}, (16, 16)),
    "no resizing": (PROCESSOR | {"size": CROP, "do_resize": False}, (16, 16)),
    "an oblong": (PROCESSOR | {"size": {"height": 24, "width": 12}}, (24, 12)),
    "no normalising": (PROCESSOR | {"do_normalize": False}, (16, 16)),
    "no rescaling": (PROCESSOR | {"do_rescale": False}, (16, 16)),
    "another scale": (PROCESSOR | {"rescale_factor": 1 / 100}, (16, 16)),
    "its kind's defaults": ({"image_processor_type": "ViTImageProcessor"}, (224, 224)),
    "an offset, and normalising twice": (
        PROCESSOR | {"image_processor_type": "EfficientNetImageProcessor", "rescale_offset": True},
        (16, 16),
    ),
    "blue first": (
        {"image_processor_type": "MobileViTImageProcessor", "size": 16, "crop_size": SQUARE},
        (16, 16),
    ),
}


def features(folder, picture):
    pretrained = Pretrained(name=str(folder)).pinned()
    return pretrained.describe(pretrained.framed(picture, None)[None])[0]


def processed(folder, picture):
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    return processor(Image.fromarray(picture), return_tensors="pt")["pixel_values"].float()


@pytest.fixture
def picture(rng):
    return rng.integers(256, size=(16, 16, 3), dtype=np.uint8)


@pytest.mark.parametrize("name", PROCESSORS)
def test_the_network_gets_what_its_own_processor_would_give_it(tmp_path, rng, name):
    processor, size = PROCESSORS[name]
    network = saved(tmp_path, processor=processor)
    picture = rng.integers(256, size=(*size, 3), dtype=np.uint8)
    pixels = processed(tmp_path, picture)
    assert pixels.shape[2:] == size
    assert_allclose(features(tmp_path, picture)[:8], network(pixels).pooler_output[0], atol=1e-4)


def test_the_whole_picture_is_fitted_into_an_oblong(tmp_path):
    saved(tmp_path, processor=PROCESSORS["an oblong"][0])
    framed = Pretrained(name=str(tmp_path)).framed(np.full((60, 20, 1), 255, np.uint8), None)
    expected = np.zeros((24, 12, 3))
    expected[:, 2:10] = 1
    assert_allclose(framed, expected, atol=1e-6)


def test_the_usual_settings_are_pinned_as_they_are_written(tmp_path):
    saved(tmp_path)
    reading = Pretrained(name=str(tmp_path)).pinned().reading
    assert (list(reading.mean), list(reading.std)) == (MEAN, STD)


@pytest.mark.parametrize("kind", ["dinov2", "vit", "deit", "dinov2_with_registers", "dinov3_vit"])
def test_a_class_token_is_joined_by_the_mean_of_the_patches_alone(tmp_path, picture, kind):
    network = saved(tmp_path, kind, num_register_tokens=3)
    tokens = network(processed(tmp_path, picture)).last_hidden_state[0]
    expected = torch.cat([tokens[0], tokens[-16:].mean(dim=0)])
    assert_allclose(features(tmp_path, picture), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["resnet", "swin", "siglip_vision_model", "clip_vision_model"])
def test_other_networks_pool_in_their_own_way(tmp_path, picture, kind):
    network = saved(tmp_path, kind)
    expected = network(processed(tmp_path, picture)).pooler_output.flatten()
    assert_allclose(features(tmp_path, picture), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_a_model_of_images_and_text_gives_its_half_for_images(tmp_path, picture, kind):
    network = saved(tmp_path, kind)
    outputs = network(pixel_values=processed(tmp_path, picture), input_ids=torch.tensor([[0, 1]]))
    embedding = torch.from_numpy(features(tmp_path, picture))
    if kind == "clip":
        embedding = network.visual_projection(embedding)
    assert_allclose(embedding / embedding.norm(), outputs.image_embeds[0], atol=1e-4)


@pytest.mark.parametrize(("kind", "places"), [("ijepa", 1), ("poolformer", (2, 3))])
def test_a_network_that_does_not_pool_gives_its_mean(tmp_path, rng, kind, places):
    side = 16 if kind == "ijepa" else 64
    network = saved(tmp_path, kind, processor=PROCESSOR | {"size": side})
    picture = rng.integers(256, size=(side, side, 3), dtype=np.uint8)
    expected = network(processed(tmp_path, picture)).last_hidden_state.mean(dim=places)[0]
    assert_allclose(features(tmp_path, picture), expected, atol=1e-4)


def test_a_masked_autoencoder_sees_every_patch_and_repeats_itself(tmp_path, picture):
    network = saved(tmp_path, "vit_mae", auto="AutoModelForPreTraining", decoder_hidden_size=16)
    network.config.mask_ratio = 0.0
    tokens = network.vit(processed(tmp_path, picture)).last_hidden_state[0]
    assert len(tokens) == 17
    found = features(tmp_path, picture)
    assert_allclose(found, torch.cat([tokens[0], tokens[1:].mean(dim=0)]), atol=1e-4)
    assert_array_equal(features(tmp_path, picture), found)


def test_a_classifier_may_lack_a_pooler_that_is_not_used(tmp_path, picture):
    network = saved(tmp_path, "vit", auto="AutoModelForImageClassification")
    assert backbone(Pretrained(name=str(tmp_path))).checkpoint.missing
    class_token = torch.from_numpy(features(tmp_path, picture)[:8])
    expected = network(processed(tmp_path, picture)).logits[0]
    assert_allclose(network.classifier(class_token), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["dinov2", "resnet"])
def test_each_pooling_is_its_part_of_the_widest_and_of_the_patches(tmp_path, picture, kind):
    saved(tmp_path / kind, kind)
    pretrained = Pretrained(name=str(tmp_path / kind)).pinned()
    framed = pretrained.framed(picture, None)[None]
    forms = pretrained.forms()
    widest = forms["all"][0].describe(framed)
    for form, columns in forms.values():
        assert_array_equal(form.describe(framed), widest[:, columns])
    states = backbone(pretrained).outputs(framed).last_hidden_state[0].numpy()
    patches = states[1:] if kind == "dinov2" else states.reshape(len(states), -1).T
    assert_array_equal(
        widest[0, forms["extremes"][1]], [*patches.max(axis=0), *patches.min(axis=0)]
    )

    # All of a feature's contribution goes to the one patch that passes its usual value.
    assert backbone(pretrained).ends_in_mean_patch
    usual, contributions = widest[0] - 1e-4, np.zeros(widest.shape[1])
    contributions[forms["extremes"][1].start] = 3
    evidence = forms["all"][0].evidence(framed[0], usual, contributions).ravel()
    assert evidence[patches[:, 0].argmax()] == pytest.approx(3)
