"""The picture that a DICOM file means. pydicom decodes its numbers, and its tags explain them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from pydicom import dcmread
from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array

from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.pixels import has_known_range
from stretchnet.files import digest
from stretchnet.images.raster import Header, Raster, of_numbers
from stretchnet.images.reading import Alpha


def _rescaling(tags: Any, frame: int) -> Any:
    """Return the tags that give a frame's units. A file of many frames may keep them in a group."""
    shared = tags.get("SharedFunctionalGroupsSequence", [])[:1]
    own = tags.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    groups = (group.get("PixelValueTransformationSequence") for group in [*own, *shared])
    return next((found[0] for found in groups if found), tags)


def _in_units(values: Array, tags: Any) -> Array:
    """Convert to the modality's units, such as Hounsfield's. Values in them keep their type."""
    if tags.get("ModalityLUTSequence"):
        return apply_modality_lut(values, tags).astype(np.float64)
    slope = float(tags.get("RescaleSlope") or 1)
    intercept = float(tags.get("RescaleIntercept") or 0)
    return values if (slope, intercept) == (1, 0) else slope * values + intercept


def _decode(stream: BinaryIO, tags: Any, frame: int) -> Raster:
    stream.seek(0)
    values = pixel_array(stream, index=frame)
    if tags.PhotometricInterpretation == "PALETTE COLOR":
        return of_numbers(apply_color_lut(values, tags)[..., :3])
    values = np.atleast_3d(_in_units(values, _rescaling(tags, frame)))
    white = 2**tags.BitsStored - 1 if has_known_range(values) else None
    if tags.PhotometricInterpretation == "MONOCHROME1":  # Its least value is white.
        values = white - values if white else -values.astype(np.float64)
    return of_numbers(values, None, white)


@contextmanager
def dicom_header(stream: BinaryIO, _: Alpha | None) -> Iterator[Header]:
    """Give a DICOM file's header. A viewer's window is not applied, so that no level is lost."""
    tags = dcmread(stream, stop_before_pixels=True)
    if "Rows" not in tags:
        raise StretchnetError("it is a DICOM file with no picture in it")
    channels = tags.get("SamplesPerPixel", 1)
    patient = tags.get("PatientID")
    yield Header(
        tags.Columns,
        tags.Rows,
        channels,
        24 * tags.Columns * tags.Rows * channels,
        lambda frame: _decode(stream, tags, frame),
        planes=int(tags.get("NumberOfFrames") or 1),
        format="DICOM",
        compression=str(tags.file_meta.get("TransferSyntaxUID", "")),
        patient=digest(str(patient)) if patient else "",
    )
