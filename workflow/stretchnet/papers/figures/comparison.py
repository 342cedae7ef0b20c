"""Our scores and times beside the papers', with a row for each experiment."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from stretchnet.chart_style import BLUE, GREEN, RED
from stretchnet.papers.claims import claim_of
from stretchnet.papers.figures.frame import COLUMN, Key
from stretchnet.papers.figures.marks import (
    METRICS,
    error_bars,
    mark,
    name_rows,
    named,
    plain_logarithms,
    point_style,
    timed,
)
from stretchnet.papers.uncertainty import METHOD, score_estimate
from stretchnet.records.record import Record

ROW = 0.17  # The inches of a row.
AROUND = 0.58  # The inches of a panel's title and axis.
BAND = "0.87"
KINDS = {
    "ours, within tolerance": ("o", BLUE),
    "ours, outside it": ("s", RED),
    "our variant": ("^", GREEN),
    "ours": ("o", BLUE),
}


def _kind(record: Record) -> str:
    claim = claim_of(record)
    if not claim:
        return "ours"
    if claim.variant_of:
        return "our variant"
    return "ours, within tolerance" if claim.within_tolerance(record) else "ours, outside it"


def _numbers(axes: Axes, texts: Sequence[str]) -> None:
    """A column at the right of the rows."""
    for row, text in enumerate(texts):
        axes.annotate(
            text, (1, row), (3, 0), axes.get_yaxis_transform(), "offset points", va="center", size=7
        )


def _scores(axes: Axes, records: Sequence[Record]) -> None:
    texts = []
    for row, record in enumerate(records):
        mean, low, high = score_estimate(record)
        style = point_style(*KINDS[_kind(record)], record)
        axes.errorbar(mean, row, xerr=error_bars(mean, low, high), zorder=3, **style)
        texts.append(f"{mean:.{2 if mean > 95 else 1}f}")
        claim = claim_of(record)
        if claim and claim.protocol:
            tolerance = claim.protocol["tolerance"]
            axes.barh(row, 2 * tolerance, 0.7, claim.published - tolerance, color=BAND)
            axes.plot(claim.published, row, "|k", markersize=8)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.set_title(records[0].data["title"], loc="left", parse_math=False)
    axes.set_xlabel(f"test {METRICS[records[0].metric]}")
    name_rows(axes, named(records))
    _numbers(axes, texts)


def _key(records: Sequence[Record], *notes: str) -> Key:
    kinds = set(map(_kind, records))
    marks: list = []
    if any(map(claim_of, records)):
        marks += [mark(kind, *style) for kind, style in KINDS.items() if kind in kinds]
        marks += [mark("the paper's", "|", "black"), Patch(color=BAND, label="its tolerance")]
    return Key(marks, [f"The numbers are ours, and bars are {METHOD}", *notes])


def _panels(figure: Figure, rows: Sequence[int]) -> Sequence[Axes]:
    figure.set_size_inches(COLUMN, sum(ROW * count + AROUND for count in rows))
    return list(figure.subplots(len(rows), height_ratios=rows, squeeze=False).flat)


def plot_comparison(figure: Figure, records: Sequence[Record]) -> Key:
    """A panel for each data set."""
    groups: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        groups.setdefault((record.data["title"], record.metric), []).append(record)
    panels = _panels(figure, list(map(len, groups.values())))
    for axes, group in zip(panels, groups.values(), strict=True):
        _scores(axes, group)
    return _key(records)


def plot_cost(figure: Figure, records: Sequence[Record]) -> Key:
    """The 2014 paper's Table 1: scores above, and times below."""
    scores, times = _panels(figure, [len(records)] * 2)
    _scores(scores, records)
    ours = [record.draw_minutes() for record in records]
    theirs = {row: c.minutes for row, c in enumerate(map(claim_of, records)) if c and c.minutes}
    for row, record in enumerate(records):
        times.errorbar(ours[row], row, **point_style(*KINDS[_kind(record)], record))
    times.plot(list(theirs.values()), list(theirs), "|k", markersize=8)
    low = min(ours) / 2
    high = 2 * max([*ours, *theirs.values()])
    times.set(xscale="log", xlim=(low, high), xlabel="time to train and test (minutes)")
    plain_logarithms(times.xaxis, low, 3 * high)
    name_rows(times, timed(records))
    _numbers(times, [f"{minutes:,.{1 if minutes >= 1 else 2}f}" for minutes in ours])
    rough = " The paper's are rough or upper bounds, from another machine." if theirs else ""
    return _key(records, f"Our times are processor time.{rough}")
