"""The 2014 paper's Figure 1, and its theorems' simulations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from stretchnet.chart_style import BLUE, GREEN, RED
from stretchnet.common import Json
from stretchnet.papers.figures.frame import COLUMN, PAGE, Key
from stretchnet.papers.theorems import slope
from stretchnet.papers.uncertainty import wilson

# Each panel's title and axis, and the labels of its curves.
LIMITS = {
    "covariance": (
        "Theorem 3.2: covariance",
        "L",
        {"corrected": "AA\u1d40/L", "printed": "printed, AA\u1d40/M"},
    ),
    "convergence": (
        "Theorem 4.1: kernel",
        "L",
        {"corrected": "|A\u1d40x|", "printed": "printed, |Ax|"},
    ),
    "pooled": ("Section 5.1: pooled kernel", "T, at L = 16", {"corrected": "Algorithm 1"}),
}
# Each form of the bound, with its label, its mark, and a shift that keeps marks apart.
BOUNDS = {
    ("average", "printed"): ("average pooling", "o", BLUE, -1.7),
    ("max", "printed"): ("max pooling, as printed", "s", RED, 0),
    ("max", "corrected"): ("max pooling, without 1/I²", "^", GREEN, 1.7),
}
INSIDE = 0.95


def plot_vectors(figure: Figure, studies: Sequence[Json]) -> Key:
    """Plot weight vectors before and after stretching."""
    basis, stretched = (np.array(studies[0]["vectors"][key]) for key in ("original", "stretched"))
    root = np.linalg.cholesky(basis @ basis.T)
    radius = np.sqrt(-2 * np.log(1 - INSIDE))
    angles = np.linspace(0, 2 * np.pi, 200)
    inside = np.mean(np.linalg.norm(np.linalg.solve(root, stretched), axis=0) < radius)
    figure.set_figheight(2.8)
    axes = figure.subplots()
    axes.plot(*stretched, ".C0", markersize=2, label="columns of AW, before dividing by √L")
    axes.plot(
        *radius * root @ [np.cos(angles), np.sin(angles)],
        "k",
        linewidth=1,
        label=f"{INSIDE:.0%} ellipse of AA\u1d40, which holds {inside:.1%} of them",
    )
    axes.plot(*np.stack([0 * basis, basis], axis=1), "C1")
    axes.plot(*basis, "oC1", label="columns of A")
    axes.set(aspect="equal", xlabel="first input", ylabel="second input")
    return Key(axes.get_legend_handles_labels()[0])


def plot_limits(figure: Figure, studies: Sequence[Json]) -> None:
    """Plot how the simulations approach the 2014 paper's limits."""
    figure.set_size_inches(PAGE, 2.4)
    panels = figure.subplots(1, len(LIMITS), sharey=True)
    for axes, (name, (title, axis, curves)) in zip(panels, LIMITS.items(), strict=True):
        result = studies[0][name]
        for form, label in curves.items():
            label = f"{label}: slope {slope(result['steps'], result[form]):+.2f}"
            axes.loglog(
                result["steps"], result[form], "s-C1" if form == "printed" else "o-C0", label=label
            )
        axes.set(title=title, xlabel=axis)
        axes.legend(loc="lower left")
    panels[0].set_ylabel("relative error, RMS over repeats")


def plot_bound(figure: Figure, studies: Sequence[Json]) -> Key:
    """For each δ, the T and L at which the bound fails most often."""
    study = studies[0]
    figure.set_size_inches(COLUMN, 2.1)
    panels = figure.subplots(1, 2, sharey=True)
    patches = study["patches"]
    deltas = sorted({case["delta"] for case in study["bound"]})
    for axes, filled in zip(panels, (patches, 1), strict=True):
        top = 100 * deltas[-1] + 8
        axes.fill_between([0, top], [0, top], color="0.9", lw=0, label="allowed by the theorem")
        for (pooling, form), (label, shape, colour, shift) in BOUNDS.items():
            worst: dict[float, float] = dict.fromkeys(deltas, 0)
            for case in study["bound"]:
                if (case["pooling"], case["filled"]) == (pooling, filled):
                    worst[case["delta"]] = max(worst[case["delta"]], 100 * case[form])
            shares = np.array(list(worst.values()))
            bars = np.abs(np.transpose([wilson(s, study["trials"]) for s in shares]) - shares)
            places = 100 * np.array(deltas) + shift
            axes.errorbar(places, shares, bars, fmt=shape, c=colour, elinewidth=0.8, label=label)
        axes.set_xticks([100 * delta for delta in deltas])
        axes.set(xlim=(0, top), ylim=(-4, 104), xlabel="allowed share, δ (%)")
        axes.set_title(f"{filled} of {patches} patches active", size=7.5)
    panels[0].set_ylabel("trials beyond the bound (%)")
    cases = len({(case["iterations"], case["width"]) for case in study["bound"]})
    note = (
        f"Each point is the worst of {cases} choices of T and L, with Wilson's 95% interval over "
        f"{study['trials']:,} trials. I counts the patches in a pool; those not active are zero."
    )
    return Key(panels[0].get_legend_handles_labels()[0], [note])
