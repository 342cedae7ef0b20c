import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps, PngImagePlugin

from stretchnet.common import StretchnetError
from stretchnet.datasets.pixels import as_picture
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.images import opening, picture, raster
from stretchnet.images.opening import is_image
from support import open_image, picture_in

RAMP = np.tile(np.linspace(300, 4000, 400), (3, 1))


@pytest.fixture
def reopened(tmp_path):
    def save_and_open(image, name, **options):
        image.save(tmp_path / name, **options)
        return open_image(tmp_path / name)

    return save_and_open


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("<u2", "a.png"), ("<u2", "a.tif"), (">u2", "a.tif"), ("i4", "a.tif"), ("f4", "a.tif")],
)
def test_a_deep_ramp_keeps_all_its_steps(reopened, dtype, name):
    line = reopened(Image.fromarray(RAMP.astype(dtype)), name)[0, :, 0]
    assert np.all(np.diff(line) > 0)
    assert np.corrcoef(line, RAMP[0])[0, 1] > 0.999999


def test_a_shape_in_alpha_alone_is_black_on_white_in_every_mode(reopened):
    inside = np.pad(np.ones((4, 4), np.uint8), 3)
    palette = Image.fromarray(inside).convert("P")
    palette.putpalette([0] * 6)
    found = [
        reopened(Image.fromarray(np.dstack([0 * inside] * 3 + [255 * inside])), "rgba.png"),
        reopened(Image.fromarray(np.dstack([0 * inside, 255 * inside])), "la.png"),
        reopened(palette, "palette.png", transparency=0),
    ]
    for pixels in found:
        assert_array_equal(pixels[..., 0], 255 * (1 - inside))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
def test_a_photo_stored_on_its_side_comes_upright(reopened, rng, name):
    upright, exif = rng.integers(256, size=(6, 9, 3), dtype=np.uint8), Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(np.rot90(upright))
    assert_array_equal(reopened(stored, name, exif=exif, lossless=True), upright)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("CMYK", "a.jpg"), ("YCbCr", "a.tif"), ("LAB", "a.tif"), ("P", "a.gif"), ("RGB", "a.bmp")],
)
def test_other_modes_keep_their_colour(reopened, mode, name):
    image = Image.new("RGB", (16, 16), (204, 51, 0)).convert(mode)
    assert_allclose(reopened(image, name)[8, 8], [204, 51, 0], atol=12)


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_an_image_without_colour_has_one_channel(reopened, mode):
    assert_array_equal(reopened(Image.new(mode, (2, 1), "white"), "a.png"), [[[255], [255]]])


def test_each_bad_file_has_its_cause(tmp_path, rng, monkeypatch):
    Image.fromarray(rng.integers(256, size=(64, 64), dtype=np.uint8)).save(tmp_path / "whole.jpg")
    (tmp_path / "half.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:1200])
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    Image.fromarray(np.array([[1, np.nan]], np.float32)).save(tmp_path / "nan.tif")
    Image.new("1", (101, 100)).save(tmp_path / "vast.png")
    monkeypatch.setattr(opening, "MOST_PIXELS", 10_000)
    causes = {"half.jpg": "truncated", "empty.png": "is empty", "text.jpg": "not an image"}
    causes |= {"nan.tif": "NaN", "vast.png": "limit of 10,000", "gone.png": "no such file"}
    for name, cause in causes.items():
        assert is_image(tmp_path / name)
        with pytest.raises(StretchnetError, match=cause):
            open_image(tmp_path / name)
    assert is_image((tmp_path / "whole.jpg").rename(tmp_path / "no extension"))


@pytest.mark.parametrize("shape", [(1, 1000), (1000, 1), (1, 1), (3000, 2000)])
def test_any_shape_fits_and_a_line_is_not_lost(reopened, rng, shape):
    waves = 127 * (1 + np.sin(np.indices(shape).sum(axis=0) / 15))
    pixels = reopened(Image.fromarray(waves.astype(np.uint8)), "a.bmp")
    prepared = Preprocessing(resize=96, standardise=True, normalise=True)(pixels)
    assert prepared.shape == (88, 88, 1)
    assert (np.abs(prepared).max() > 0.1) == (shape != (1, 1))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "P", "LA"])
def test_bands_give_what_the_whole_picture_does(reopened, rng, monkeypatch, orientation, mode):
    monkeypatch.setattr(picture, "KEPT_SIDE", 12)
    monkeypatch.setattr(raster, "BAND_PIXELS", 250)
    values = rng.integers(256, size=(29, 40, 4), dtype=np.uint8)
    values[5:20, :, 3] = 255  # A cut-out is opaque somewhere.
    image = Image.fromarray(values)
    image = image.convert("RGB").convert(mode) if mode == "P" else image.convert(mode)
    image.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    whole = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    expected = np.asarray(whole.convert("RGB").reduce(3))[..., : 1 if mode == "LA" else 3]
    assert_array_equal(reopened(image, "a.png", exif=image.getexif()), expected)


def exif_of(*tags):
    """Each is a number, a type, a count and a value."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


SIDEWAYS = (274, 3, 1, b"\6")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize(
    "tags",
    [
        [SIDEWAYS, (282, 2, 3, b"72")],
        [SIDEWAYS, (34665, 4, 1, b"\xff\xff\xff")],
        [(274, 2, 2, b"6")],
        [(274, 1, 1, b"\6")],
        [(274, 3, 2, b"\6\0\6")],
    ],
)
def test_odd_exif_leaves_a_picture_readable_and_upright(reopened, rng, name, tags):
    stored = Image.fromarray(rng.integers(256, size=(6, 9, 3), dtype=np.uint8))
    expected = np.rot90(reopened(stored, name), -1)
    assert_array_equal(reopened(stored, name, exif=exif_of(*tags)), expected)


def test_large_or_damaged_metadata_does_not_hide_a_png(reopened, tmp_path):
    image, text = Image.new("L", (3, 2), 7), PngImagePlugin.PngInfo()
    text.add_text("history", "x" * 3_000_000, zip=True)
    expected = np.full((2, 3, 1), 7)
    assert_array_equal(reopened(image, "a.png", pnginfo=text, icc_profile=bytes(2**21)), expected)
    path = tmp_path / "a.png"
    path.write_bytes(path.read_bytes().replace(b"history", b"mystery"))
    assert_array_equal(open_image(path), expected)


@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.png_encode,
        lambda values: imagecodecs.png_encode(np.dstack([values, values[..., 0] | 65535])),
        lambda values: imagecodecs.jpeg2k_encode(values, reversible=True),
        lambda values: b"P6 9 6 65535\n" + values.astype(">u2").tobytes(),
    ],
)
def test_dim_colour_keeps_its_levels_in_every_deep_format(tmp_path, rng, encode):
    values = rng.integers(256, 512, (6, 9, 3), np.uint16)
    (tmp_path / "picture").write_bytes(encode(values))
    assert_allclose(open_image(tmp_path / "picture") * 257, values, rtol=1e-6)


def test_a_phones_heic_comes_upright(tmp_path):
    upright, exif = np.zeros((96, 64, 3), np.uint8), Image.Exif()
    upright[:32], upright[32:, :16], exif[0x0112] = (200, 40, 40), (40, 40, 200), 6
    heif = pillow_heif.from_pillow(Image.fromarray(np.rot90(upright)))
    heif.save(path := tmp_path / "IMG_0001.HEIC", exif=exif.tobytes(), quality=90)
    assert is_image(path)
    assert np.abs(open_image(path) - upright).mean() < 3


def test_an_animation_is_a_stack(tmp_path):
    first, second = (Image.new("L", (2, 2), level) for level in (10, 200))
    first.save(path := tmp_path / "a.gif", append_images=[second])
    with pytest.raises(StretchnetError, match=r"a stack of 2 planes.*--planes"):
        open_image(path)
    assert picture_in(path, planes="channels").pixels[0, 0].tolist() == [10, 200]


@pytest.mark.parametrize("channels", [2, 3, 5])
@pytest.mark.parametrize("normalise", [False, True])
def test_a_faint_channel_is_prepared_as_it_would_be_alone(rng, channels, normalise):
    pixels = rng.uniform(0, 255, (30, 20, channels))
    steps = {"resize": 24, "standardise": True, "normalise": normalise}
    alone = Preprocessing(**steps)(pixels[..., -1:])
    pixels[..., -1] /= 500
    prepared = Preprocessing(**steps, separate=True)(pixels)
    assert_allclose(prepared[..., -1:], alone, atol=1e-4)
    grey = Preprocessing(**steps, separate=True, colour=False)(pixels)
    assert_allclose(grey, prepared.mean(axis=2, keepdims=True))


@pytest.mark.parametrize("channels", [2, 4, 7])
def test_every_channel_shows_in_a_picture(channels):
    shown = as_picture(np.eye(channels)[None] * 10.0 ** -np.arange(channels))[0]
    assert len(np.unique(shown.round(), axis=0)) == channels
    assert shown.max(axis=1).min() > 100
