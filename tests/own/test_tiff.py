"""However a TIFF file is stored, it gives the picture that it means."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from stretchnet.common import StretchnetError
from stretchnet.images import picture as picture_module
from support import open_image, picture_in

COLOUR = np.random.default_rng(0).integers(256, size=(20, 35, 3), dtype=np.uint8)
COLOUR[0, :2] = [[0], [255]]
GREY = COLOUR[..., :1]
# Each type's values for a picture of bytes.
TYPES = {
    "u1": lambda pixels: pixels,
    "u2": lambda pixels: pixels * 257,
    "u4": lambda pixels: pixels * 2**24,
    "i1": lambda pixels: pixels - 128,
    "i2": lambda pixels: pixels * 100 - 9000,
    "i4": lambda pixels: pixels - 2**30,
    "f2": lambda pixels: pixels / 4,
    "f4": lambda pixels: pixels / 255,
    "f8": lambda pixels: pixels * 1e200,
}


@pytest.fixture
def reread(tmp_path):
    def write_and_read(values, planes=None, **options):
        tifffile.imwrite(tmp_path / "a.tif", values, **options)
        return picture_in(tmp_path / "a.tif", planes=planes)

    return write_and_read


def no_data(text):
    return [(42113, "s", 0, text, True)]


@pytest.mark.parametrize("seed", range(120))
def test_any_way_to_store_a_picture_gives_that_picture(reread, seed):
    rng = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[rng.integers(len(choices))]

    photometric, orientation = any_of("rgb", "minisblack", "miniswhite"), int(rng.integers(1, 9))
    pixels, kind = COLOUR if photometric == "rgb" else GREY, any_of(*TYPES)
    shown = 255 - pixels if photometric == "miniswhite" else pixels
    values = TYPES[kind](shown.astype(np.int64)).astype(kind).squeeze()
    options = any_of({}, {"tile": (16, 16)}, {"rowsperstrip": 3})
    if compression := any_of(None, "lzw", "zlib", "zstd", "lzma", "packbits"):
        options |= {"compression": compression, "predictor": any_of(None, compression == "lzw")}
    if photometric == "rgb" and any_of(True, False):
        values, options["planarconfig"] = np.moveaxis(values, 2, 0), "separate"
    picture = reread(
        values,
        photometric=photometric,
        byteorder=any_of("<", ">"),
        bigtiff=any_of(True, False),
        metadata=any_of(None, {}),
        extratags=[(274, "H", 1, orientation, True)],
        **options,
    )
    expected = Image.fromarray(pixels.squeeze())
    expected.getexif()[274] = orientation
    assert_allclose(picture.pixels, np.atleast_3d(ImageOps.exif_transpose(expected)), atol=1e-3)
    assert (picture.separate, picture.remark) == (False, "")


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *((mode, "tiff_lzw") for mode in ("L", "LA", "P", "RGB", "RGBA", "CMYK", "LAB", "YCbCr")),
        *((mode, "jpeg") for mode in ("L", "RGB", "YCbCr", "CMYK")),
        *(("1", compression) for compression in ("raw", "group3", "group4", "tiff_ccitt")),
    ],
)
def test_what_pillow_read_rightly_reads_the_same(tmp_path, monkeypatch, mode, compression):
    monkeypatch.setattr(picture_module, "KEPT_SIDE", 16)
    image = Image.fromarray(np.dstack([COLOUR, np.where(GREY > 99, 255, GREY)]))
    image = (
        image.convert(mode)
        if "A" in mode[1:] and mode != "LAB"
        else image.convert("RGB").convert(mode)
    )
    image.save(tmp_path / "a.tif", compression=compression)
    with Image.open(tmp_path / "a.tif") as stored:
        stored.convert("RGBA" if stored.has_transparency_data else "RGB").save(tmp_path / "a.png")
    assert_array_equal(open_image(tmp_path / "a.tif"), open_image(tmp_path / "a.png"))


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_packed_samples_run_from_black_to_white(reread, bits):
    top = 2**bits - 1
    values = np.array([[0, 1, top, 0]] * 2, np.min_scalar_type(top))
    assert_allclose(reread(values, bitspersample=bits).pixels[0, :3, 0], [0, 255 / top, 255], 1e-6)


@pytest.mark.parametrize(("kind", "opaque"), [("u1", 255), ("u2", 65535), ("f4", 1)])
@pytest.mark.parametrize("alpha", ["assocalpha", "unassalpha"])
def test_transparency_is_put_on_white_at_any_depth(reread, kind, opaque, alpha):
    colour, cover = np.array([[[1, 0, 0]] * 3]), np.array([[[1], [0.2], [0]]])
    values = np.dstack([colour * cover if alpha == "assocalpha" else colour, cover]) * opaque
    picture = reread(values.astype(kind), photometric="rgb", extrasamples=[alpha])
    assert_allclose(picture.pixels[0], [[255, 0, 0], [255, 204, 204], [255] * 3], atol=1e-3)


@pytest.mark.parametrize("count", [2, 3, 4, 5])
@pytest.mark.parametrize(
    ("first", "options"),
    [
        (True, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (True, {"imagej": True, "truncate": True, "byteorder": ">"}),
        (True, {"ome": True, "metadata": {"axes": "CYX"}, "compression": "zlib"}),
        (True, {"metadata": {"axes": "CYX"}}),
        (True, {"planarconfig": "separate", "metadata": None}),
        (False, {"planarconfig": "contig", "metadata": None}),
        (False, {}),
    ],
)
def test_every_channel_is_kept(reread, rng, count, first, options):
    values = rng.integers(4096, size=(20, 35, count), dtype=np.uint16)
    stored = np.moveaxis(values, 2, 0) if first else values
    picture = reread(stored, photometric="minisblack", **options)
    assert_allclose(picture.pixels * 257, values, rtol=1e-6)
    assert (picture.separate, picture.remark) == (True, "")


def test_a_fourth_sample_is_padding_or_a_channel(reread):
    def extended(extra, kind):
        return reread(np.dstack([COLOUR, extra]), photometric="rgb", extrasamples=[kind])

    assert_array_equal(extended(0 * GREY, "unspecified").pixels, COLOUR)
    assert_array_equal(extended(GREY[::-1], "unspecified").pixels[..., 3:], GREY[::-1])
    assert extended(GREY.astype(np.uint16), "unassalpha").pixels.shape[2] == 4
    assert extended(GREY.astype(np.uint16), "assocalpha").pixels.shape[2] == 3


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("ZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True}),
        ("CTYX", {"ome": True}),
        ("QYX", {}),
        ("ZYX", {"volumetric": True, "tile": (16, 16)}),
    ],
)
def test_a_stack_is_refused_until_its_planes_are_chosen(reread, rng, axes, options, kind):
    shape = [{"C": 2, "Y": 20, "X": 35}.get(axis, 3) for axis in axes]
    values = rng.integers(256, size=shape).astype(kind)
    options |= {"metadata": {"axes": axes}, "photometric": "minisblack"}
    last = np.moveaxis(values, axes.index("C"), -1) if "C" in axes else values[..., None]
    planes = last.reshape(-1, *last.shape[-3:]).astype(float)
    with pytest.raises(StretchnetError, match=f"a stack of {len(planes)} planes"):
        reread(values, **options)
    for choice, expected in {
        "first": planes[0],
        "middle": planes[len(planes) // 2],
        "max": planes.max(axis=0),
        "mean": planes.mean(axis=0),
        "channels": np.dstack(planes),
    }.items():
        assert_allclose(reread(values, choice, **options).numbers(), expected, atol=1e-3)


def test_pages_that_were_written_one_by_one_are_a_stack(tmp_path):
    for page in np.moveaxis(COLOUR, 2, 0):
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    assert_array_equal(picture_in(tmp_path / "a.tif", planes="channels").pixels, COLOUR)


def test_a_thumbnail_is_not_the_picture(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(COLOUR[::4, ::4], subfiletype=1, metadata=None)
        file.write(COLOUR, metadata=None)
    assert_array_equal(open_image(tmp_path / "a.tif"), COLOUR)


@pytest.mark.parametrize(
    ("kind", "gap", "text"),
    [
        ("f4", -9999, "-9999"),
        ("f4", -99.9, "-99.9"),
        ("f4", np.nan, "nan"),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f8", np.finfo("f8").min, "-1.7976931348623157e+308"),
        ("f4", -np.inf, "-inf"),
        ("i2", -32768, "-32768"),
        ("u2", 65535, "65535"),
    ],
)
def test_no_data_takes_the_mean_and_leaves_the_other_levels(reread, kind, gap, text):
    values = np.array([[10, 20, 60, 30]] * 2, kind)
    expected = reread(values).pixels
    values[:, 3] = gap
    assert_array_equal(reread(values, extratags=no_data(text)).pixels, expected)


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (np.ones((2, 2), "f4"), {"extratags": no_data("1")}, "all of its pixels have the no-data"),
        (np.array([[1, np.nan]], "f4"), {"extratags": no_data("1")}, "NaN"),
        (np.ones((2, 2), "c8"), {}, "not real numbers"),
        (np.ones((2, 2), "u2"), {"photometric": "cfa"}, r"raw data \(CFA\)"),
        (np.ones((65, 2, 2), "u1"), {"imagej": True}, "65 channels, and the limit is 64"),
    ],
)
def test_what_is_no_picture_is_refused_with_its_cause(reread, values, options, cause):
    with pytest.raises(StretchnetError, match=cause):
        reread(values, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "jpeg"}, {"compression": "lzw"}, {"imagej": True}, {"ome": True}],
)
def test_a_file_cut_anywhere_is_never_misread_in_silence(reread, tmp_path, options):
    values = np.moveaxis(COLOUR, 2, 0)
    expected = reread(values, photometric="minisblack", metadata={"axes": "CYX"}, **options).pixels
    whole, refused = (tmp_path / "a.tif").read_bytes(), 0
    for length in range(5, len(whole), 97):
        (tmp_path / "cut.tif").write_bytes(whole[:length])
        try:
            assert_array_equal(open_image(tmp_path / "cut.tif"), expected)
        except StretchnetError:
            refused += 1
    assert refused > 10
