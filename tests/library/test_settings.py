import re
from itertools import pairwise

import pytest
import yaml

from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.pipeline.experiments import changed_keys, resolve
from stretchnet.pipeline.plan import Plan
from stretchnet.pipeline.schema import schema
from stretchnet.pipeline.settings import load_settings
from stretchnet.records.claims import claims


class Wildcards(dict):
    __getattr__ = dict.__getitem__


def load(text):
    return load_settings(yaml.safe_load(text))


def test_text_takes_the_type_that_the_schema_names():
    settings = load(
        """
        filters: {patch_rbm: {learning_rate: 1e-3, patches: 1e4, epochs: "2"}}
        datasets: {fashion_mnist: {preprocess: {normalise: "False"}}}
        accept_unverified: norb
        c_grid: 10
        data_dir: 2024
        """
    )
    rbm = settings["filters"]["patch_rbm"]
    assert [repr(rbm[key]) for key in ("learning_rate", "patches", "epochs")] == [
        "0.001",
        "10000",
        "2",
    ]
    steps = settings["datasets"]["fashion_mnist"]["preprocess"]
    assert steps == {"resize": 36, "standardise": True, "normalise": False}
    assert (settings["accept_unverified"], settings["data_dir"]) == (["norb"], "2024")
    assert settings["classifiers"]["svm"]["c_grid"] == [10.0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("iterations: 0", "iterations: 0 is too small. Use 1 or more"),
        ("iteratons: 3", "iteratons: unknown key. Did you mean 'iterations'?"),
        ("iterations: 2.5", "iterations: 2.5 is not of type 'integer'"),
        ("iterations: true", "iterations: True is not of type 'integer'"),
        ("preset: papers", "preset: 'papers' is not allowed. Did you mean 'paper'?"),
        ("filters: {patch_rbm: {lr: 1e-3}}", "filters.patch_rbm.lr: unknown key. The choices are"),
        ("filters: {patch_rbm: {learning_rate: .nan}}", "learning_rate: 'nan' is not of type"),
        ("filters: {image_rbm: {centre: maybe}}", "centre: 'maybe' is not of type 'boolean'"),
        ("experiments: {mnist_sdn: {network: exakt}}", "'exakt' is unknown. Did you mean 'exact'?"),
        ("networks: {'a{b}': []}", "networks: 'a{b}' is no name"),
        ("networks: {two_stages: [{maps: 4, size: 29}]}", "at least 29x29 pixels"),
        ("accept_unverified: nrob", "Did you mean 'norb'?"),
        ("datasets: {mnist: {split: {train_per_class: 40}}}", "less than train_per_class"),
        ("datasets: {mnist: {source: caltech101}}", "Caltech-101 needs it"),
        ("experiments: {fashion_sdn: {filters: random}}", "need `stretch: false`"),
        ("experiments: {mnist_unstretched: {classifier: svm}}", "or linear_svm and a matrix A"),
        ("experiments: {mnist_sdn: {width: 100}}", "`width` goes with linear_svm"),
        ("experiments: {fashion_sdn: {classifier: linear_svm}}", "a network with no stages"),
        ("experiments: {mnist_dbn: {filters: image_rbm}}", "`hidden: sigmoid`"),
        ("experiments: {mnist_refined: {folds: 2}}", "`folds` needs svm or ridge"),
        ("filters: {patch_rbm: {biases: 0}}", "biases: 0 is not of type 'boolean'"),
        ("searches: {fashion_place: {held: {filters: rmb}}}", "'rmb' is unknown"),
        ("figures: {mine: {kind: differences, title: t}}", "its kind needs `pairs`"),
        ("classifiers: {softmax: {c_grid: [1, 2]}}", "one value in `c_grid`"),
        ("searches: {fashion_sparsity: {values: [high]}}", "sparsity: 'high' is not of type"),
        ("searches: {fashion_sparsity: {setting: filters.sparsty}}", "Did you mean 'sparsity'?"),
        ("searches: {fashion_sparsity: {setting: refinement.epochs}}", "'refinement' is unknown"),
        ("targets: {mine: [tabel_*]}", "'tabel_*' is unknown"),
        ("filters: {patch_rbm: {centre: true}}", "needs a network with no stages"),
        ("experiments: {mnist_sdn: {blocks: 2}}", "`blocks` needs a stretched network with stages"),
        ("experiments: {fashion_sdn: {blocks: 2}}", "`blocks` takes no `curve`"),
        ("filters: {patch_rbm: {standardise: true}}", "`blocks` cannot `standardise`"),
        ("experiments: {fashion_sdn: {filters: kmeans}}", "`cells` go with kmeans filters"),
        ("experiments: {fashion_beyond: {stretch: false}}", "takes no `stretch: false`"),
        ("experiments: {fashion_hog: {network: one_stage}}", "hog needs a network with no stages"),
        (
            "networks: {coded: [{maps: 4, size: 3, cells: 4, tanh: true}]}",
            "a stage without `cells`",
        ),
        ("networks: {one_stage: [{maps: 4, size: 3, rank: 4}]}", "`rank` is for a stage with `"),
        ("networks: {coded: [{maps: 4, size: 3, cells: 4}, {maps: 4, size: 1}]}", "or none"),
        ("classifiers: {svm: {leave_one_out: true}}", "`leave_one_out` needs ridge"),
    ],
)
def test_a_bad_setting_is_refused_by_key(text, message):
    with pytest.raises(StretchnetError, match=re.escape(message)):
        load(text)


def test_all_problems_are_reported_at_once():
    with pytest.raises(StretchnetError, match=r"(?s)(?=.*seed: -1)(?=.*drows: unknown)"):
        load("{seed: -1, drows: 2}")


def test_every_key_is_described_and_typed():
    def properties(rule):
        for inner in rule.get("additionalProperties"), rule.get("items"):
            if isinstance(inner, dict):
                yield from properties(inner)
        for key, inner in rule.get("properties", {}).items():
            yield key, inner
            yield from properties(inner)

    found = list(properties(schema()))
    assert len(found) > 50
    assert [key for key, rule in found if not (rule.get("description") and rule.get("type"))] == []


def test_the_shipped_config_changes_nothing_and_starts_with_the_preset():
    text = (WORKFLOW.parent / "config.yaml").read_text()
    assert text.startswith("preset: sample")
    assert load(text) == load_settings({})


def test_a_record_learns_what_was_changed_from_the_preset():
    plan = Plan({"preset": "paper", "iterations": 3, "filters": {"patch_rbm": {"units": 8}}})
    assert plan.changed(Wildcards(experiment="caltech_sdn")) == [
        "curve",
        "filters.units",
        "iterations",
    ]
    assert plan.changed(Wildcards(experiment="mnist_sdn")) == []
    assert resolve(plan.settings, "caltech_sdn")["curve"] == [1, 2]


@pytest.mark.parametrize("classifier", ["pairwise_svm", "pairwise_ridge"])
def test_no_job_at_mnists_size_declares_more_than_4_gb(classifier):
    plan = Plan({"preset": "paper", "experiments": {"mnist_sdn": {"classifier": classifier}}})
    rules = ["preprocess", "learn_filters", "exact_kernel", "train_classifier", "score_classifier"]
    declared = [plan.cost(rule, Wildcards(experiment="mnist_sdn")).memory_mb for rule in rules]
    assert 1200 < max(declared) <= 4000  # One pair's block alone is 1,200 MB.


def test_a_search_varies_one_setting_and_leaves_its_experiment_alone():
    search = {"experiment": "table1_RR_abs_n_avg", "setting": "network.border", "values": ["zero"]}
    plan = Plan({"searches": {"edges": {**search, "held": {"filters.scale": "2e0"}}}})
    (trial,), base = (
        plan.trial_settings(Wildcards(search="edges")),
        resolve(plan.settings, search["experiment"]),
    )
    assert list(changed_keys(base, trial)) == ["filters.scale", "network"]
    assert [stage["border"] for stage in base["network"] + trial["network"]] == ["reweight"] * 2 + [
        "zero"
    ] * 2
    assert not set(plan.trials("edges")) & set(plan.experiments)


def test_the_paper_preset_has_each_cell_of_table_1_as_its_id_says():
    plan = Plan({"preset": "paper"})
    cells = [name for name in claims() if name.startswith("table1_")]
    assert sorted(plan.targets["table1_fixed"] + plan.targets["table1_refined"]) == sorted(
        plan.records(cells)
    )
    for name in cells:
        _, protocol, *column = name.split("_")
        found = resolve(plan.settings, name)
        assert found["filters"]["method"] == {"R": "random", "U": "psd", "G": "gabor"}[protocol[0]]
        assert ("refinement" in found) == ("+" in protocol)
        assert len(found["network"]) == len(protocol.replace("+", ""))
        assert ("pyramid_words" in found["classifier"]) == (column == ["pmk"])
        for stage in found["network"] if column != ["pmk"] else []:
            layers = [stage["rectifier"]] * (stage["rectifier"] != "none") + ["n"] * stage[
                "normalise"
            ]
            assert [*layers, {"average": "avg", "max": "max"}[stage["pooling"]]] == column


def test_trials_share_the_files_of_equal_entries_and_skip_test_images_otherwise():
    plan = Plan({"preset": "paper"})
    plain, moved, _ = (Wildcards(experiment=t, draw=0) for t in plan.trials("reading_place"))
    assert (
        plan.kernel(plain)
        == "results/paper/work/caltech101/caltech_64_256/patch_rbm/draw0/kernel1.npz"
    )
    assert plan.kernel(moved) != plan.kernel(plain)
    plan.data_digest = lambda _: ""
    assert [plan.facts(trial)["tested"] for trial in (plain, moved)] == [True, False]


def test_each_step_between_the_papers_changes_one_thing_on_shared_splits():
    plan = Plan({"preset": "paper"})
    pairs = plan.figures["stretching_steps"]["pairs"]
    steps = [pair for change, pair in pairs.items() if change[0].isdigit()]
    assert all(first[1] == second[0] for first, second in pairwise(steps))
    assert steps[-1][1] == "caltech_sdn"
    for pair in steps:
        keys = changed_keys(*(resolve(plan.settings, name) for name in pair))
        parts = {key.split(".")[0].replace("stretch", "iterations") for key in keys} - {"curve"}
        assert len(parts) == 1
        assert parts != {"dataset"}
