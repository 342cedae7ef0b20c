"""Figures made of images: the 2009 paper's Figures 1, 2 and 4."""

import base64
import io
import math
import statistics
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from stretchnet.common import Array, Json
from stretchnet.papers import words
from stretchnet.papers.figures.frame import COLUMN, PAGE, Key

SCALED = "Each tile is scaled to the full range of grey."


def _sheet(tiles: Array, columns: int | None = None) -> Array:
    """(count, height, width) tiles as one image, each stretched to the full range of grey."""
    count, height, width = tiles.shape
    columns = columns or math.ceil(count**0.5)
    low = tiles.min(axis=(1, 2), keepdims=True)
    high = tiles.max(axis=(1, 2), keepdims=True)
    gap = max(1, width // 25)
    padding = (0, -count % columns), (0, gap), (0, gap)
    framed = np.pad((tiles - low) / np.maximum(high - low, 1e-12), padding, constant_values=1)
    sheet = framed.reshape(-1, columns, height + gap, width + gap).transpose(0, 2, 1, 3)
    return np.round(255 * sheet.reshape(-1, columns * (width + gap))).astype(np.uint8)


def picture(title: str, tiles: Array, columns: int) -> Json:
    """An entry of a study's `pictures`."""
    stream = io.BytesIO()
    Image.fromarray(_sheet(tiles, columns)).save(stream, "png")
    return {"title": title, "png": base64.b64encode(stream.getvalue()).decode()}


def _show(axes: Axes, sheet: Array, title: str) -> None:
    axes.imshow(sheet, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set_title(title, fontsize=7.5, pad=3, parse_math=False)
    axes.set_axis_off()


def _show_pictures(panels: Array, study: Json) -> None:
    for axes, entry in zip(panels.flat, study["pictures"], strict=True):
        with Image.open(io.BytesIO(base64.b64decode(entry["png"]))) as image:
            _show(axes, np.asarray(image), entry["title"])
        axes.set_anchor("N")


def plot_stimuli(figure: Figure, studies: Sequence[Json]) -> Key:
    """Plot filters beside the inputs that most excite them."""
    panels = []
    for study in studies:
        name = words.names([study["experiment"]])[0]
        if study["refined"]:
            panels.append([(study["later_filters"], f"{name}\nsome of the last stage's filters")])
            continue
        ours, noise = (
            statistics.median(study[key]) for key in ("selectivity", "noise_selectivity")
        )
        caption = f"their optimal stimuli\nselectivity {ours:.2f} (noise {noise:.2f})"
        panels.append(
            [(study["filters"], f"{name}\nfirst-stage filters"), (study["stimuli"], caption)]
        )
    figure.set_size_inches(max(COLUMN, min(PAGE, 2.4 * len(panels))), 4.4)
    grid = figure.add_gridspec(2, len(panels))
    for column, mosaics in enumerate(panels):
        for row, (tiles, title) in enumerate(mosaics):
            _show(figure.add_subplot(grid[row, column]), _sheet(np.array(tiles, float)), title)
    return Key(notes=["Selectivity is the median for orientation: 1 for a grating.", SCALED])


def plot_stage(figure: Figure, studies: Sequence[Json]) -> Key:
    """A column for each layer."""
    count = len(studies[0]["pictures"])
    figure.set_size_inches(PAGE, 0.4 + 2.8 * PAGE / count)
    _show_pictures(figure.subplots(1, count, squeeze=False), studies[0])
    return Key(
        notes=["Each column shows a layer's first maps, under their count and size.", SCALED]
    )


def plot_examples(figure: Figure, studies: Sequence[Json]) -> Key:
    """A row for each class."""
    count = len(studies[0]["pictures"])
    figure.set_size_inches(COLUMN, 0.92 * count)
    _show_pictures(figure.subplots(count, squeeze=False), studies[0])
    return Key(notes=["The images are as the network sees them.", SCALED])
