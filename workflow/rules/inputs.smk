# The inputs that depend on a job's settings. `w` are its wildcards.


def receipt(w):
    """Return the receipt of a data set's download. A user's own images have none."""
    job = plan.describe(w)
    return [] if job.collection else plan.file(plan.SOURCE, {"source": job.source})


def images(w):
    """Return the output `images` of the rule `preprocess`."""
    return plan.images(plan.IMAGES, w)


def index(w):
    """Return the output `index` of the rule `preprocess`."""
    return plan.images(plan.INDEX, w)


def split(w):
    """Return the output of the rule `split`."""
    return plan.file(plan.SPLIT, w)


def first_shards(w, count):
    """Return the shards of the first `count` iterations."""
    return [plan.kernel_file(plan.SHARD, w, iteration=t) for t in range(1, count + 1)]


def feature_shards(w, block):
    """Return each iteration's features of one block."""
    iterations = range(1, plan.describe(w).iterations + 1)
    return [plan.file(plan.FEATURE_SHARD, w, iteration=t, block=block) for t in iterations]


def model(w):
    """Return an experiment's refined network, or else its classifier."""
    return plan.file(plan.REFINED if plan.describe(w).refinement else plan.MODEL, w)


def trial_models(w):
    """Return the model of each of a search's trials and draws."""
    draws = range(plan.config.searches[w.search].draws)
    trials = plan.trials[w.search]
    return [model({"experiment": trial, "draw": draw}) for trial in trials for draw in draws]


def final_weights(w):
    """Return the final weights of an unstretched experiment's first draw."""
    first = {"experiment": w.experiment, "draw": 0}
    return model(first) if plan.describe(first).refinement else plan.learned(first)


def wanted(names):
    """Return those of some experiments or searches that are not waiting to be asked for."""
    left_out = plan.left_out()
    return [name for name in names if name not in left_out]


def shown(figure):
    """Return the experiments or searches that a figure shows: all, if too few are wanted."""
    names = figure.searches if figure.source == "searches" else figure.experiments
    if figure.source == "pairs":
        is_enough = any(wanted(pair) == list(pair) for pair in figure.pairs.values())
    else:
        is_enough = bool(wanted(names))
    return wanted(names) if is_enough else names


def figure_inputs(names):
    """Return the records and studies that some figures are plotted from."""
    records = []
    studies = []
    for name in names:
        figure = plan.config.figures[name]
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
    """Return the records and studies that the tables are made from."""
    studies = expand(plan.SEARCH, search=wanted(plan.config.searches))
    studies += figure_inputs(plan.config.figures)["studies"]
    records = plan.records(wanted(plan.experiments))
    return {"records": records, "studies": list(dict.fromkeys(studies))}


def diagrams(source, figures):
    """Return the experiments of a plan that some figures show by their settings alone."""
    names = [figure.experiments[0] for figure in figures if figure.source == "settings"]
    return {name: source.everything[name] for name in names}


def illustrated(w):
    """Return the wildcards of the first draw of a figure's experiment."""
    return {"experiment": plan.config.figures[w.figure].experiments[0], "draw": 0}


def benchmark_digits(w):
    """Return the files of the preset's `mnist_sdn`, if it has one."""
    if "mnist_sdn" not in plan.experiments:
        return {}
    first = {"experiment": "mnist_sdn", "draw": 0}
    return {
        "images": images(first),
        "split": split(first),
        "kernel": plan.kernel(first),
        "model": model(first),
    }


def benchmark_data(w):
    """Return the receipts of the timed experiments' data, so that no download is timed."""
    return [receipt({"experiment": name}) for name in TIMED_WHOLE]


def requested(w):
    """Return a target's records and studies, so that the checks before a run see their jobs."""
    if w.target == "all":
        sources = table_inputs(w)
        own = []
    else:
        figures = plan.figures_of(w.target)
        sources = figure_inputs(figures)
        pictures = expand(plan.FIGURE, figure=figures)
        own = [file for file in plan.targets[w.target] if file not in pictures]
    return sorted({*plan.awaited_by(w.target), *own, *sources["records"], *sources["studies"]})


def after_request(target, files):
    """Return a target's input function, which holds its files back until its request is met."""

    def inputs(w):
        awaited = plan.awaited_by(target)
        if awaited:
            checkpoints.request.get(target=target)
        return [*awaited, *files]

    return inputs
