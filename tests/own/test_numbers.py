"""Numbers keep their meaning: in a set, in a model, and in each form that an image may take."""

from pathlib import Path

import numpy as np
import pydicom
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from stretchnet import StretchedClassifier, load_model
from stretchnet.common import StretchnetError
from stretchnet.estimator.inputs import image_set
from stretchnet.images.reading import Reading
from stretchnet.images.survey import Collection, survey
from support import open_image, picture_in


def checked(images):
    return image_set(images, np.arange(len(images)), Reading())


def save_dicom(path, values, photometric="MONOCHROME2", bits=None, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(values, photometric, bits or 8 * values.itemsize)
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)
    return Path(path)


@pytest.mark.parametrize("kind", ["f4", "f8", "i2", "i4", "u4"])
def test_a_set_of_free_numbers_has_one_scale(rng, kind):
    values = (rng.integers(500, size=(6, 9, 9)) + 1000 * np.arange(6)[:, None, None]).astype(kind)
    images = checked(list(values))
    levels = np.array([images.pixels(number)[..., 0] for number in range(6)])
    assert_allclose(levels, (values - values.min()) * (255 / np.ptp(values)), atol=1e-3)


def test_a_hot_pixel_does_not_decide_the_scale_and_each_measured_channel_has_its_own(rng):
    values = rng.random((100, 9, 9, 2)) * [1e6, 1e-3]
    values[0, 0, 0] = 1e30
    assert checked(list(values)).scale.high == pytest.approx((1e6, 1e-3), rel=1e-3)


def test_images_that_differ_only_in_level_are_not_copies(rng):
    image = np.float32(rng.integers(9, size=(9, 9)))
    assert len(set(checked([image, image + 40, image.copy()]).digests)) == 2


def test_bytes_and_fractions_are_the_same_pictures_to_a_model_of_either(rng):
    pictures = rng.integers(256, size=(4, 9, 9, 1), dtype=np.uint8)
    for training in pictures, pictures / 255, pictures.astype(int):
        reader = checked(list(training)).reader(1)
        for same in pictures[0], training[0]:
            assert_allclose(reader(same).pixels, pictures[0], atol=1.5)
    reader, overshot = checked(list(pictures)).reader(1), pictures[0] / 255
    overshot[0, :2, 0] = 1.1, -0.05
    assert_allclose(reader(overshot).pixels, 255 * overshot, atol=1e-3)
    with pytest.raises(ValueError, match="run from -1 to"):
        reader(np.linspace(-1, 1, 81).reshape(9, 9))


def test_a_model_keeps_its_scale_for_arrays_and_for_every_kind_of_file(rng):
    labels = np.arange(24) % 2
    values = np.int16(rng.integers(500, size=(24, 20, 20)) + 2000 * labels[:, None, None] - 1000)
    StretchedClassifier().fit(values[:16], labels[:16]).save("m")
    model, new = load_model("m"), values[16:]
    assert model.score(new, labels[16:]) == 1
    for suffix, save in {"tif": tifffile.imwrite, "npy": np.save, "npz": np.savez}.items():
        for number, image in enumerate(new):
            save(f"{number}.{suffix}", np.float32(image))
        files = [f"{number}.{suffix}" for number in range(len(new))]
        assert_allclose(model.decision_function(files), model.decision_function(new), atol=1e-5)
    shifted = np.uint16(new[1] + 1024)
    scan = save_dicom("scan", shifted, RescaleSlope=1, RescaleIntercept=-1024)
    assert_allclose(model.decision_function([scan]), model.decision_function(new[1:2]), atol=1e-5)
    tifffile.imwrite("two.tif", new[:2], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(ValueError, match="number of channels is 2, and the model was trained on 1"):
        model.predict(["two.tif"])


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("mode", ["RGB", "P", "L", "1", "RGBA", "I;16"])
def test_a_pil_image_is_read_as_its_file_is(rng, name, mode):
    values, exif = rng.integers(256, size=(6, 9, 3), dtype=np.uint8), Image.Exif()
    exif[0x0112] = 6
    deep = Image.fromarray(values[..., 0] * np.uint16(200))
    deep = deep.convert("L") if name == "a.webp" else deep
    (deep if mode == "I;16" else Image.fromarray(values).convert(mode)).save(name, exif=exif)
    with Image.open(name) as opened:
        assert_array_equal(open_image(opened), open_image(Path(name)))
        assert open_image(opened).shape[:2] == (9, 6)


def in_each_form(values):
    np.save("a.npy", values)
    tifffile.imwrite("a.tif", values)
    Image.fromarray(values).save("a.png")
    return [values, Image.fromarray(values), *sorted(Path().glob("a.*"))]


@pytest.mark.parametrize("strongest", [0, 200, 255])
def test_a_fourth_stain_is_a_channel_in_every_form(rng, strongest):
    values = rng.integers(256, size=(20, 20, 4), dtype=np.uint8)
    values[..., 3] = np.linspace(-300, strongest, 400).clip(0).reshape(20, 20)
    for image in in_each_form(values):
        assert_array_equal(open_image(image), values)
        assert picture_in(image, alpha="transparency").pixels[0, 0].min() == 255


def test_a_cut_out_is_on_white_in_every_form(rng):
    inside = np.pad(np.ones((8, 8, 1), np.uint8), [(6, 6), (6, 6), (0, 0)])
    colours = inside * rng.integers(256, size=(20, 20, 3), dtype=np.uint8)
    values = np.dstack([colours, 255 * inside])
    for image in in_each_form(values):
        assert_array_equal(open_image(image), np.where(inside, colours, 255))
        assert_array_equal(picture_in(image, alpha="channel").pixels, values)


def test_dicom_gives_units_polarity_colour_and_frames(rng):
    values = rng.integers(4096, size=(3, 8, 9), dtype=np.uint16)
    plain = picture_in(save_dicom("a", values[0], bits=12))
    assert_allclose(plain.pixels[..., 0], values[0] * (255 / 4095), rtol=1e-6)
    inverted = picture_in(save_dicom("a", values[0], "MONOCHROME1", 12))
    assert_allclose(inverted.pixels, 255 - plain.pixels, atol=1e-3)
    scaled = picture_in(save_dicom("a", values[0], RescaleSlope=0.5, RescaleIntercept=-7))
    assert_allclose(scaled.numbers()[..., 0], values[0] / 2 - 7, atol=1e-3)
    colour = np.uint8(np.moveaxis(values, 0, 2) % 256)
    assert_array_equal(open_image(save_dicom("a", colour, "RGB")), colour)
    with pytest.raises(StretchnetError, match="a stack of 3 planes"):
        open_image(save_dicom("a", values))
    assert_allclose(picture_in(Path("a"), planes="max").numbers()[..., 0], values.max(0), atol=1e-2)


def test_dicom_files_of_one_patient_are_kept_together(rng):
    for number in range(24):
        (folder := Path("data", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        values = rng.integers(256, size=(8, 8), dtype=np.uint8)
        save_dicom(folder / f"IM{number}", values, PatientID=f"P{number // 4}")
    (patients,) = survey(Collection("data")).kinships.values()
    assert sorted(np.unique(patients, return_counts=True)[1]) == [4] * 6


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.arange(5), r"shape \(5,\), which is no image"),
        (np.array([[print]]), "not real numbers"),
        (np.ones((3, 20, 20)), "a stack of 3 planes"),
        (np.full((2, 2), np.nan), "NaN"),
    ],
)
def test_a_saved_array_that_is_no_picture_is_refused(values, cause):
    np.save("a.npy", values)
    with pytest.raises(StretchnetError, match=cause):
        open_image(Path("a.npy"))


def medmnist(rng, **changes):
    arrays = {}
    for part, count in ("train", 8), ("val", 2), ("test", 4):
        arrays[f"{part}_images"] = rng.integers(256, size=(count, 28, 28, 3), dtype=np.uint8)
        arrays[f"{part}_labels"] = np.arange(count)[:, None] % 2
    arrays = {name: array for name, array in (arrays | changes).items() if array is not None}
    np.savez_compressed("set.npz", **arrays)
    return arrays


def test_medmnist_s_layout_gives_its_parts_labels_and_pixels(rng):
    arrays = medmnist(rng)
    found = survey(Collection("set.npz"))
    assert (found.classes, found.source.images, found.one_size) == (["0", "1"], (10, 4), (28, 28))
    for number, entry in enumerate(found.entries):
        name, place = entry.given.removesuffix("]").split("[")
        assert_array_equal(found.images.pixels(number), arrays[name][int(place)])
        assert (entry.label, entry.is_test) == (str(int(place) % 2), name == "test_images")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"val_labels": None}, "it has val_images, but no val_labels"),
        ({"train_labels": np.ones((8, 14))}, "one label for each of the 8 images"),
        ({"test_images": np.ones((4, 784))}, "not an image in each row"),
        (dict.fromkeys(["train_images", "val_images", "test_images"]), "needs the arrays"),
    ],
)
def test_an_archive_in_another_layout_is_refused(rng, changes, message):
    medmnist(rng, **changes)
    with pytest.raises(StretchnetError, match=message):
        survey(Collection("set.npz"))
