"""The inputs that depend on a job's settings. `w` are its wildcards."""

from stretchnet.kernels.blocks import block_pairs


def receipt(w):
    """A user's own images are not downloaded."""
    work = plan.work(w)
    return [] if work.collection else plan.file(plan.SOURCE, {"source": work.source})


def images(w):
    return plan.images(plan.IMAGES, w)


def index(w):
    return plan.images(plan.INDEX, w)


def split(w):
    return plan.file(plan.SPLIT, w)


def learned(w):
    return plan.learned(w)


def first_shards(w, count):
    return [plan.kernel_file(plan.SHARD, w, iteration=t) for t in range(1, count + 1)]


def feature_shards(w, block):
    iterations = range(1, plan.work(w).iterations + 1)
    return [plan.file(plan.FEATURE_SHARD, w, iteration=t, block=block) for t in iterations]


def kernel_blocks(w):
    blocks = plan.work(w).blocks
    pairs = block_pairs(blocks) if blocks > 1 else []
    return [plan.file(plan.KERNEL_BLOCK, w, first=i, second=j) for i, j in pairs]


def kernel(w):
    return plan.kernel(w)


def model(w):
    return plan.file(plan.REFINED if plan.work(w).refinement else plan.MODEL, w)


def trial_models(w):
    draws = range(plan.config.searches[w.search].draws)
    return [model({"experiment": trial, "draw": draw}) for trial in plan.trials[w.search] for draw in draws]


def final_weights(w):
    """Those of an unstretched experiment's first draw."""
    first = {"experiment": w.experiment, "draw": 0}
    return model(first) if plan.work(first).refinement else learned(first)


@cache
def left_out():
    return set() if internals.named_targets(workflow) else plan.left_out()


def wanted(names):
    return [name for name in names if name not in left_out()]


def shown(figure):
    """Its experiments or searches that are in this run. If too few are, it asks for them all."""
    names = figure.searches if figure.source == "searches" else figure.experiments
    enough = figure.pairs.values() if figure.source == "pairs" else zip(names)
    return wanted(names) if any(map(left_out().isdisjoint, enough)) else names


def figure_inputs(names):
    """The records and studies that those figures are plotted from."""
    records, studies = [], []
    for figure in map(plan.config.figures.get, names):
        if figure.source in ("records", "pairs"):
            records += plan.records(shown(figure))
        elif figure.source == "stimuli":
            studies += expand(plan.STIMULI, experiment=shown(figure))
        elif figure.source == "searches":
            studies += expand(plan.SEARCH, search=shown(figure))
        elif figure.source == "theorems":
            studies.append(plan.THEOREMS)
    return {"records": list(dict.fromkeys(records)), "studies": list(dict.fromkeys(studies))}


def table_inputs(w):
    studies = expand(plan.SEARCH, search=wanted(plan.config.searches))
    studies += figure_inputs(plan.config.figures)["studies"]
    return {"records": plan.records(wanted(plan.experiments)), "studies": list(dict.fromkeys(studies))}


def asks_for_a_part(word):
    """Whether a word of the command line names a target, or one figure's file or job."""
    return word in plan.targets or word.endswith(".png") or "draw_figure:figure=" in word


def diagrams(source, figures):
    """The experiments of a plan that its figures show by their settings alone."""
    names = [figure.experiments[0] for figure in figures.values() if figure.source == "settings"]
    return {name: source.everything[name] for name in names}


def illustrated(w):
    """The wildcards of the first draw of a figure's experiment."""
    return {"experiment": plan.config.figures[w.figure].experiments[0], "draw": 0}


def benchmark_digits(w):
    """The files of the preset's `mnist_sdn`, if it has one."""
    if "mnist_sdn" not in plan.experiments:
        return {}
    first = {"experiment": "mnist_sdn", "draw": 0}
    return {"images": images(first), "split": split(first), "kernel": kernel(first), "model": model(first)}


def benchmark_data(w):
    """So that no download is timed."""
    return [receipt({"experiment": name}) for name in TIMED_WHOLE]


def requested_files(w):
    """The files of the other targets on the command line."""
    known = plan.targets | {"all": [plan.PAGE], "claims": [f"{plan.root}/claims.csv"]}
    return [file for name in sorted(internals.named_targets(workflow)) for file in known.get(name, [])]
