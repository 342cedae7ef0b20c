import re
from itertools import pairwise

import pytest
import yaml

from stretchnet import settings
from stretchnet.cli.reference import reference
from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.config.file import read_config
from stretchnet.config.loading import load_configuration
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.filters.psd import Psd
from stretchnet.papers.claims import claims
from stretchnet.pipeline import costs
from stretchnet.pipeline.plan import Plan, changed_keys
from stretchnet.records.stated import stated


def load(text):
    return load_configuration(yaml.safe_load(text)).config


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """A plan looks for data, and keeps digests, in the current folder."""
    monkeypatch.chdir(tmp_path)


def test_text_takes_the_type_that_the_settings_name():
    config = load(
        """
        filters: {patch_rbm: {learning_rate: 1e-3, patches: 1e4, epochs: "2"}}
        datasets: {fashion_mnist: {preprocess: {normalise: "False"}}}
        accept_unverified: norb
        c_grid: 10
        data_dir: 2024
        """
    )
    rbm = config.filters["patch_rbm"]
    assert list(map(repr, (rbm.learning_rate, rbm.patches, rbm.epochs))) == ["0.001", "10000", "2"]
    assert config.datasets["fashion_mnist"].preprocess == Preprocessing(resize=36, standardise=True)
    assert (config.accept_unverified, config.data_dir) == (("norb",), "2024")
    assert config.classifiers["svm"].c_grid == (10.0,)


def test_keys_and_choices_may_be_typed_in_any_case():
    typed = "{Filters: {patch_rbm: {Learning-Rate: 0.5, Visible: ' Binary'}}, C grid: '1, 2'}"
    assert load(typed) == load(
        "{filters: {patch_rbm: {learning_rate: 0.5, visible: binary}}, c_grid: [1, 2]}"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("iterations: 0", "iterations: 0 is too small. Use 1 or more"),
        ("iteratons: 3", "iteratons: unknown key. Did you mean 'iterations'?"),
        ("iterations: 2.5", "iterations: 2.5 is not of type 'integer'"),
        ("iterations: true", "iterations: 'True' is not of type 'integer'"),
        ("preset: papers", "preset: 'papers' is not allowed. Did you mean 'paper'?"),
        ("filters: {patch_rbm: {lr: 1e-3}}", "filters.patch_rbm.lr: unknown key. The choices are"),
        ("filters: {patch_rbm: {learning_rate: .nan}}", "learning_rate: nan is not of type"),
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
        ("filters: {patch_rbm: {biases: 2}}", "biases: 2 is not of type 'boolean'"),
        ("searches: {fashion_place: {held: {filters: rmb}}}", "'rmb' is unknown"),
        ("figures: {mine: {kind: differences, title: t}}", "its kind needs `pairs`"),
        ("classifiers: {softmax: {c_grid: [1, 2]}}", "one value in `c_grid`"),
        (
            "{filters: {mine: {method: random, biases: true}},"
            " experiments: {mnist_refined: {filters: mine}}}",
            "biases would stay at zero",
        ),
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
        ("networks: {coded: [{maps: 4, size: 3, cells: 4}, {maps: 4, size: 1}]}", "or none"),
        ("classifiers: {left_out_ridge: {scheme: one_vs_one}}", "`leave_one_out` needs ridge"),
        (
            "filters: {mine: {method: pds}}",
            "filters.mine: the method 'pds' is not allowed. Did you",
        ),
        ("filters: {mine: {units: 3}}", "filters.mine: `method` is required"),
        ("filters: {mine: 3}", "filters.mine: 3 is not of type 'object'"),
        ("networks: {mine: [{maps: 3}]}", "networks.mine.0.size: it is required"),
        ("mirrors: {mnist: 'ftp://x'}", "does not start with http"),
        ("iterations: 1000000", "iterations: 1000000 is too large. The limit is 1,000"),
        ("draws: 100000", "draws: 100000 is too large. The limit is 1,000"),
        ("experiments: {fashion_blocks: {blocks: 5000}}", "blocks: 5000 is too large"),
        (
            "searches: {fashion_place: {held: {iterations: 1e6}}}",
            "fashion_place: iterations: 1000000",
        ),
        ("{draws: 1000, iterations: 1000}", "jobs, and the limit is 50,000"),
    ],
)
def test_a_bad_setting_is_refused_by_key(text, message):
    with pytest.raises(StretchnetError, match=re.escape(message)):
        load(text)


def test_all_problems_are_reported_at_once():
    with pytest.raises(StretchnetError, match=r"(?s)(?=.*seed: -1)(?=.*drows: unknown)"):
        load("{seed: -1, drows: 2}")


def test_every_key_is_described():
    rows = re.findall(r"(?m)^\| `\w+` \|.*\| (.*) \|$", reference())
    assert len(rows) > 100
    assert all(
        len(meaning) > 10 and not meaning.startswith("One of") for meaning in map(str.strip, rows)
    )


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (
            "filters: {patch_rbm: {sparsity: 1}}",
            "filters.patch_rbm.sparsity is a setting of psd, not of rbm",
        ),
        (
            "filters: {random: {epochs: 1}}",
            "filters.random.epochs is a setting of rbm and dbm, not of random",
        ),
        (
            "classifiers: {svm: {leave_one_out: true}}",
            "leave_one_out is a setting of ridge, not of svm",
        ),
        (
            "classifiers: {logistic: {scheme: one_vs_one}}",
            "scheme is a setting of svm and ridge, not",
        ),
        (
            "networks: {one_stage: [{maps: 16, size: 5, pooling: max, pool_size: 4, pool_stride: 4,"
            " rank: 4}]}",
            "networks.one_stage.0.rank is a setting of a stage with `cells`",
        ),
    ],
)
def test_a_setting_of_another_method_is_named_and_changes_nothing(text, warning):
    config, (said,) = load_configuration(yaml.safe_load(text))
    assert warning in said
    assert config == load("{}")


def test_a_search_of_another_methods_setting_is_named():
    search = {"experiment": "fashion_sdn", "setting": "filters.sparsity", "values": [1, 2]}
    (said,) = load_configuration({"searches": {"mine": search}}).warnings
    assert said.startswith("searches.mine: filters.sparsity is a setting of psd, not of rbm")


def test_changing_an_entrys_method_warns_of_nothing_that_the_preset_wrote():
    config, warnings = load_configuration({"filters": {"patch_rbm": {"method": "psd"}}})
    assert (config.filters["patch_rbm"], warnings) == (Psd(units=24, patches=20000), [])


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c_grid: " + "[" * 5000 + "]" * 5000, "nested more than 20 deep"),
        (ALIASES, "more than 200,000 values"),
        (MERGES, "more than 200,000 values"),
        ("c_grid: &self [*self]", "more than 200,000 values"),
    ],
    ids=["deep", "aliases", "merges", "circle"],
)
def test_a_file_that_would_run_away_is_refused(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(StretchnetError, match=message):
        read_config(tmp_path / "config.yaml")


@pytest.mark.parametrize("text", [ALIASES, "c_grid: &self [*self]"], ids=["aliases", "circle"])
def test_such_values_are_refused_when_snakemake_has_read_them(text):
    with pytest.raises(StretchnetError, match="which is the limit"):
        load(text)


def test_the_shipped_config_changes_nothing_and_starts_with_the_preset():
    text = (WORKFLOW.parent / "config.yaml").read_text()
    assert text.startswith("preset: sample")
    assert load(text) == load("{}")


def test_a_record_learns_what_was_changed_from_the_preset():
    plan = Plan({"preset": "paper", "iterations": 3, "filters": {"patch_rbm": {"units": 8}}})
    assert plan.changed("caltech_sdn") == [
        "curve",
        "filters.units",
        "iterations",
    ]
    assert plan.changed("mnist_sdn") == []
    assert plan.everything["caltech_sdn"].curve == (1, 2)


@pytest.mark.parametrize("classifier", ["pairwise_svm", "pairwise_ridge"])
def test_no_job_at_mnists_size_declares_more_than_4_gb(classifier):
    plan = Plan({"preset": "paper", "experiments": {"mnist_sdn": {"classifier": classifier}}})
    steps = costs.preprocess, costs.learning, costs.extraction, costs.training, costs.scoring
    declared = [cost(plan.describe({"experiment": "mnist_sdn"})).memory_mb for cost in steps]
    assert 1200 < max(declared) <= 4000  # One pair's block alone is 1,200 MB.


def test_a_search_varies_one_setting_and_leaves_its_experiment_alone():
    search = {"experiment": "table1_RR_abs_n_avg", "setting": "network.border", "values": ["zero"]}
    plan = Plan({"searches": {"edges": {**search, "held": {"filters.scale": "2e0"}}}})
    trial, base = (stated(plan.everything[name]) for name in ("edges_trial0", search["experiment"]))
    assert list(changed_keys(base, trial)) == ["filters.scale", "network"]
    assert [stage["border"] for stage in base["network"] + trial["network"]] == ["reweight"] * 2 + [
        "zero"
    ] * 2
    assert not set(plan.trials["edges"]) & set(plan.experiments)


def searching(setting, values):
    search = {"experiment": "table1_RR_abs_n_avg", "setting": setting, "values": values}
    return Plan({"searches": {"mine": search}})


def test_a_search_can_vary_one_stage():
    plan = searching("network.1.maps", [8, 48])
    networks = [plan.everything[trial].network for trial in plan.trials["mine"]]
    assert [[stage.maps for stage in stages] for stages in networks] == [[16, 8], [16, 48]]


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("network.2.maps", 8, "searches.mine: network.2.maps: there is no number 2 among 2"),
        ("network.1.maps", 0, "searches.mine: network.1.maps: 0 is too small"),
        ("network.maps", "many", "searches.mine: network.maps: 'many' is not of type"),
        ("network.1.mpas", 8, "searches.mine: network.1.mpas: unknown key. Did you mean 'maps'?"),
        ("network.0.maps", 4, "searches.mine, with network.0.maps = 4: stage 2 has fan_in 8"),
        ("dataset.preprocess.resize", 8, "searches.mine, with dataset.preprocess.resize = 8: "),
        ("seed", 1, "searches.mine: 'seed' is unknown"),
    ],
)
def test_a_faulty_search_is_refused_in_the_words_that_it_has(setting, value, message):
    with pytest.raises(StretchnetError, match=re.escape(message)) as raised:
        searching(setting, [value])
    assert "trial" not in str(raised.value)


def test_what_waits_for_a_request_is_run_if_the_user_names_it():
    assert "mnist_dbn" in Plan({}).left_out()
    assert "mnist_dbn" not in Plan({"experiments": {"mnist_dbn": {"draws": 2}}}).left_out()
    assert not Plan({"on_request": []}).left_out()


def test_the_paper_preset_has_each_cell_of_table_1_as_its_id_says():
    plan = Plan({"preset": "paper"})
    cells = [name for name in claims() if name.startswith("table1_")]
    assert sorted(plan.targets["table1_fixed"] + plan.targets["table1_refined"]) == sorted(
        plan.records(cells)
    )
    for name in cells:
        _, protocol, *column = name.removesuffix("_converged").split("_")
        cell = stated(plan.everything[name])
        assert cell["filters"]["method"] == {"R": "random", "U": "psd", "G": "gabor"}[protocol[0]]
        fixed = "+" not in protocol and column != ["pmk"]
        online = cell["classifier"]["method"] == "online_softmax"
        assert online == (fixed and not name.endswith("_converged"))
        assert ("refinement" in cell) == ("+" in protocol)
        assert len(cell["network"]) == len(protocol.replace("+", ""))
        assert ("pyramid_words" in cell["classifier"]) == (column == ["pmk"])
        for stage in cell["network"] if column != ["pmk"] else []:
            layers = [stage["rectifier"]] * (stage["rectifier"] != "none") + ["n"] * stage[
                "normalise"
            ]
            assert [*layers, {"average": "avg", "max": "max"}[stage["pooling"]]] == column


def test_trials_share_the_files_of_equal_entries_and_skip_test_images_otherwise():
    plan = Plan({"preset": "paper"})
    plain, moved, _ = ({"experiment": trial, "draw": 0} for trial in plan.trials["reading_place"])
    first, second = (plan.kernel_file(plan.AVERAGED, trial) for trial in (plain, moved))
    assert first == "results/paper/work/caltech101/caltech_64_256/patch_rbm/draw0/kernel1.npz"
    assert second != first
    assert [plan.describe(trial).tested for trial in (plain, moved)] == [True, False]


def test_each_step_between_the_papers_changes_one_thing_on_shared_splits():
    plan = Plan({"preset": "paper"})
    pairs = plan.config.figures["stretching_steps"].pairs
    steps = [pair for change, pair in pairs.items() if change[0].isdigit()]
    assert all(first[1] == second[0] for first, second in pairwise(steps))
    assert steps[-1][1] == "caltech_sdn"
    for pair in steps:
        before, after = (settings.plain(plan.everything[name]) for name in pair)
        keys = changed_keys(before, after)
        parts = {key.split(".")[0].replace("stretch", "iterations") for key in keys} - {"curve"}
        assert len(parts) == 1
        assert parts != {"dataset"}
