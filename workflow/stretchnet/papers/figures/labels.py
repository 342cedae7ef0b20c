"""Names beside points and lines, each moved to the nearest place where it covers nothing."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.text import Annotation

from stretchnet.common import Array

SMALL = 6.5  # The size of a label, in points. No text in a figure is smaller.
POINT = "names a point"
LINE = "names a line"
DISTANCES = 4, 8, 13, 19, 26, 34, 43, 53  # In points, from a point to its label.
TOUCHING = 5  # A label that is further away has a line to its point.
SIDES = [side for side in product((1, -1, 0), (0, 1, -1)) if any(side)]


def _loose(axes: Axes, text: str, point: tuple[float, float], **style: str) -> None:
    label = axes.annotate(text, point, (0, 0), textcoords="offset points", parse_math=False)
    label.set(size=SMALL, in_layout=False, va="bottom", annotation_clip=False, **style)


def name_point(axes: Axes, text: str, point: tuple[float, float]) -> None:
    """`place_labels` finds its place, once the figure is laid out."""
    _loose(axes, text, point, gid=POINT)


def name_line(axes: Axes, text: str, height: float, colour: str) -> None:
    """Likewise, for a level line across axes whose width is settled."""
    _loose(axes, text, (axes.get_xlim()[0], height), gid=LINE, color=colour)


def _obstacles(axes: Axes, unit: float) -> list[Array]:
    """Boxes in pixels, as (left, bottom, right, top), around markers, lines and bars."""
    boxes = []
    strokes = [
        axes.transData.transform(segment)
        for bars in axes.collections
        if isinstance(bars, LineCollection)
        for segment in bars.get_segments()
    ]
    for line in axes.lines:
        points = line.get_transform().transform(line.get_xydata())
        if line.get_marker() == "None":
            strokes.append(points)
        else:
            boxes += list(np.hstack([points - 2.5 * unit, points + 2.5 * unit]))
    return boxes + [np.r_[ends.min(0) - unit / 2, ends.max(0) + unit / 2] for ends in strokes]


def _covered(boxes: Array, others: Array) -> Array:
    """The area that each of `boxes` shares with the `others`."""
    low = np.maximum(boxes[:, None, :2], others[:, :2])
    high = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return np.maximum(high - low, 0).prod(axis=2).sum(axis=1)


def _boxes(axes: Axes, corners: Array, size: Array, taken: list[Array]) -> tuple[Array, Array]:
    """A label's box at each corner, and what each would cover or lose beyond the axes."""
    pad = axes.figure.dpi / 144
    boxes = np.hstack([corners - pad, corners + size + pad])
    outside = (size + 2 * pad).prod() - _covered(boxes, np.array([axes.bbox.extents]))
    return boxes, np.round(_covered(boxes, np.array(taken)) + 3 * outside)


def _place_on_line(axes: Axes, label: Annotation, taken: list[Array], unit: float) -> None:
    """At an end if it can be, and above the line rather than below."""
    start = axes.transData.transform(label.xy)
    size = np.array(label.get_window_extent().size)
    room = axes.bbox.width - size[0] - 6 * unit
    shares = (0, 1, 0.25, 0.75, 0.5)
    heights = (1.5 * unit, -1.5 * unit - size[1])
    steps = np.array([(3 * unit + share * room, y) for share in shares for y in heights])
    boxes, clashes = _boxes(axes, start + steps, size, taken)
    label.xyann = tuple(steps[np.argmin(clashes)] / unit)
    taken.append(boxes[np.argmin(clashes)])


def _place_by_point(
    axes: Axes, label: Annotation, rivals: Array, taken: list[Array], unit: float
) -> None:
    """`rivals` are the other named points, which it should not seem to name."""
    point = axes.transData.transform(label.xy)
    size = np.array(label.get_window_extent().size)
    far, sides = map(np.array, zip(*product(DISTANCES, SIDES), strict=True))
    steps = unit * far[:, None] * sides / np.linalg.norm(sides, axis=1, keepdims=True)
    corners = point + steps + size * (sides - 1) / 2
    boxes, clashes = _boxes(axes, corners, size, taken)
    # Of the free places the nearest is best, unless its line would cross something.
    along = point + steps[:, None] * np.linspace(0, 1, 16)[:, None]
    others = np.array(taken)
    apart = others[_covered(others, np.r_[point - 1, point + 1][None]) == 0]
    crosses = ((along[:, :, None] > apart[:, :2]) & (along[:, :, None] < apart[:, 2:])).all(axis=3)
    reach = unit * np.array([8, 5])
    misleads = _covered(boxes, np.hstack([rivals - reach, rivals + reach])) > 0
    best = int(
        np.argmin(1e3 * clashes + far + 12 * crosses.any(axis=1).sum(axis=1) + 20 * misleads)
    )
    label.xyann = tuple((corners[best] - point) / unit)
    taken.append(boxes[best])
    if far[best] > TOUCHING:
        ends = axes.transData.inverted().transform([point, point + steps[best]])
        axes.plot(*ends.T, color="0.6", linewidth=0.4, zorder=1, scalex=False, scaley=False)
        taken += list(np.hstack([along[best] - 1, along[best] + 1]))


def place_labels(figure: Figure) -> None:
    """Move the names of points and lines to where they cover least."""
    unit = figure.dpi / 72
    for axes in figure.axes:
        lines, labels = (
            [text for text in axes.texts if isinstance(text, Annotation) and text.get_gid() == gid]
            for gid in (LINE, POINT)
        )
        if not labels:
            continue
        taken = _obstacles(axes, unit)
        for label in lines:
            _place_on_line(axes, label, taken, unit)
        points = axes.transData.transform([label.xy for label in labels])
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        for index in np.argsort(-(1 / (unit + distances)).sum(axis=1)):  # The most crowded first.
            _place_by_point(axes, labels[index], np.delete(points, index, axis=0), taken, unit)
