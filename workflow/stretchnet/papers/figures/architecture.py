"""The 2014 paper's Figure 3: a configured network, with its real shapes."""

from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from stretchnet.config.experiment import Experiment
from stretchnet.network.stages import Shape, Stage, shapes
from stretchnet.papers.figures.labels import SMALL

SHEETS = 5  # The maps shown in a stack.
SHIFT = 0.035  # Their offset.
GAP = 0.62  # An arrow's room.


def _steps(experiment: Experiment) -> Iterator[tuple[str, Shape]]:
    """Each stack of maps after the image, with what makes it."""
    network = [stage for stage in experiment.network if isinstance(stage, Stage)]
    chain = shapes(network, experiment.dataset.image_shape)
    for depth, (stage, (height, width, inputs)) in enumerate(zip(network, chain, strict=False)):
        source = ("random" if depth else "AW/√L") if experiment.stretch else ""
        bank = [f"{stage.size}x{stage.size} filters", source, f"fan-in {stage.fan_in or inputs}"]
        pool = [
            f"{stage.pooling} pool",
            f"{stage.pool_size}x{stage.pool_size}, step {stage.pool_stride}",
        ]
        layers = ["tanh"] if stage.tanh else []
        if stage.rectifier != "none":
            layers.append(stage.rectifier)
        if stage.normalise:
            names = pool if stage.normalise_at == "after_pooling" else layers
            names.insert(
                stage.tanh if stage.normalise_at == "before_rectifier" else len(names), "normalise"
            )
        yield (
            "\n".join(filter(None, bank + layers)),
            (stage.convolved(height), stage.convolved(width), stage.maps),
        )
        yield "\n".join(pool), chain[depth + 1]


def plot_architecture(figure: Figure, experiment: Experiment) -> None:
    """Plot a network's stages, with the shapes of their maps."""
    image = experiment.dataset.image_shape
    steps = [("", image), *_steps(experiment)]
    axes = figure.subplots()
    left = 0.0
    unit = max(image[:2])
    arrow = {"arrowstyle": "->", "color": "0.3"}
    for label, (height, width, maps) in steps:
        if label:
            axes.annotate("", (left + GAP - 0.05, 0), (left + 0.05, 0), arrowprops=arrow)
            axes.text(left + GAP / 2, 0.06, label, ha="center", va="bottom", fontsize=SMALL)
            left += GAP
        sheets = min(maps, SHEETS)
        across = 0.8 * width / unit
        down = 0.8 * height / unit
        for sheet in reversed(range(sheets)):
            corner = left + SHIFT * sheet, SHIFT * (sheet - (sheets - 1) / 2) - down / 2
            axes.add_patch(
                Rectangle(
                    corner, across, down, facecolor="#dbe7f3", edgecolor="0.25", linewidth=0.7
                )
            )
        extent = across + SHIFT * (sheets - 1)
        axes.text(left + extent / 2, -0.62, f"{maps} x {height} x {width}", ha="center")
        left += extent
    ending = [f"inner products of\n{maps * height * width:,} values"]
    classifier = experiment.classifier
    if experiment.iterations:
        ending.append(f"averaged over\nT = {experiment.iterations} iterations")
    if classifier.reads == "kernel" and classifier.finish.last_layer.method == "arc_cosine":
        ending.append("arc-cosine layer")
    axes.annotate("", (left + 0.25, 0), (left + 0.05, 0), arrowprops=arrow)
    text = "\n\N{DOWNWARDS ARROW}\n".join([*ending, classifier.method])
    box = {"boxstyle": "round", "facecolor": "0.96", "edgecolor": "0.25"}
    axes.text(left + 0.65, 0, text, ha="center", va="center", fontsize=SMALL, bbox=box)
    axes.set(xlim=(-0.05, left + 1.05), ylim=(-0.7, 0.7), aspect="equal")
    axes.set_axis_off()
    figure.set_size_inches(1.3 * (left + 1.1), 1.9)
