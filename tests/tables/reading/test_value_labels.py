import numpy as np
import pytest

SITES = {1: "east", 2: "north", 3: "west"}
PAIN = {0: "no pain", 10: "worst pain"}


@pytest.fixture(params=["sav", "dta"])
def write(request, labelled):
    return lambda table, name, **labels: labelled(table, f"{name}.{request.param}", labels)


@pytest.fixture
def coded(clinic):
    return clinic.assign(site=[1, 2, 3, 3] * 10, pain=np.arange(40) % 11)


def test_labels_are_levels_and_a_labelled_amount_keeps_its_codes(coded, load, write, warned):
    coded.loc[0, "age"] = 99
    path = write(coded, "t", site=SITES, pain=PAIN, age={99: "refused"})
    dataset = load(path)
    assert dataset.features["site"].tolist()[:3] == ["east", "north", "west"]
    assert dataset.features["pain"].tolist() == coded["pain"].tolist()
    assert "--missing age=99" in warned(dataset)
    assert "pain" not in warned(dataset)
    for code in ("99", "Refused"):
        dataset = load(path, missing={"age": [code]})
        assert (np.isnan(dataset.features["age"][0]), warned(dataset)) == (True, "")


def test_one_unlabelled_code_is_a_level_of_its_own(coded, load, write, warned):
    coded.loc[0, "site"] = 9
    dataset = load(write(coded, "t", site=SITES))
    assert dataset.features["site"].tolist()[:3] == ["9", "north", "west"]
    assert "--missing site=9" in warned(dataset)


def test_an_unlabelled_code_in_a_further_file_costs_only_its_own_cell(coded, load, write):
    other = write(coded.assign(site=[9, 1, 2, 3] * 10), "new", site=SITES)
    dataset = load(write(coded, "t", site=SITES), test=other)
    assert dataset.features["site"][40:44].tolist() == ["9", "east", "north", "west"]


def test_a_further_file_with_only_labelled_amounts_keeps_them_as_numbers(coded, load, write):
    training = write(coded, "t", pain=PAIN)
    for other in (
        write(coded.assign(pain=[10, 0] * 20), "new", pain=PAIN),
        coded.assign(pain=["Worst pain", "0"] * 20),
    ):
        assert load(training, test=other).features["pain"][40:42].tolist() == [10, 0]


def test_a_further_file_may_hold_codes_labels_or_another_coding(coded, load, write):
    recoded = write(
        coded.assign(site=4 - coded["site"]), "new", site={4 - c: SITES[c] for c in SITES}
    )
    for other in (coded, coded.replace({"site": SITES}), recoded):
        site = load(write(coded, "t", site=SITES), test=other).features["site"]
        assert site[40:].tolist() == site[:40].tolist()


def test_a_code_that_a_further_file_labels_otherwise_is_another_level(coded, load, write):
    other = write(coded, "new", site=SITES | {1: "south"})
    assert load(write(coded, "t", site=SITES), test=other).features["site"][40] == "south"


@pytest.mark.parametrize(
    ("labels", "settings"), [({}, {}), ({}, {"category": ["site"]}), ({"site": SITES}, {})]
)
def test_a_labelled_file_is_read_as_a_csv_training_table_was(labels, settings, coded, load, write):
    other = write(coded, "new", site=SITES)
    site = load(coded.replace(labels), test=other, **settings).features["site"]
    assert site[40:].tolist() == site[:40].tolist()


def test_labels_that_are_numbers_are_the_values(coded, load, write):
    dataset = load(write(coded, "t", site={1: "10", 2: "25", 3: "50"}))
    assert dataset.features["site"].tolist()[:3] == [10, 25, 50]


def test_number_brings_back_the_codes(coded, load, write):
    assert load(write(coded, "t", site=SITES), number=["site"]).features["site"][1] == 2


def test_truth_values_match_the_0_and_1_that_a_package_stores(coded, load, write):
    other = write(coded.assign(x=[1, 0] * 20), "new")
    assert load(coded.assign(x=[True, False] * 20), test=other).features["x"][40] == "True"


@pytest.mark.parametrize(
    "declared",
    [
        [98, 99],
        [{"lo": 95, "hi": 99}],
        [{"lo": 97.5, "hi": 9999}],
        [{"lo": 95, "hi": float("inf")}],
    ],
)
def test_codes_declared_missing_are_missing_in_a_csv_copy_too(declared, coded, load, labelled):
    coded.loc[:1, "age"] = [98, 99]
    dataset = load(labelled(coded, "t.sav", missing_ranges={"age": declared}), test=coded)
    assert dataset.features.index[dataset.features["age"].isna()].tolist() == [0, 1, 40, 41]


def test_a_missing_range_holds_fractions_and_a_categorys_codes(coded, load, labelled):
    coded = coded.astype({"age": float})
    coded.loc[:1, ["age", "site"]] = [[-0.5, 900], [-4000, 950]]
    ranges = {"age": [{"lo": float("-inf"), "hi": 0}], "site": [{"lo": 900, "hi": 9999}]}
    path = labelled(coded, "t.sav", {"site": SITES}, missing_ranges=ranges)
    features = load(path, test=coded).features
    for name in ranges:
        assert features.index[features[name].isna()].tolist() == [0, 1, 40, 41]


@pytest.mark.parametrize("labels", [{0: "alive", 1: "died"}, {0: "arm A", 1: "arm B"}])
@pytest.mark.parametrize(("told", "code"), [(None, 1), ("1", 1), ("0", 0), ("1.0", 1)])
def test_a_labelled_target_means_what_its_codes_do(labels, told, code, clinic, load, write):
    table = clinic.assign(outcome=[1, 1, 1, 0] * 10)
    dataset = load(write(table, "t", outcome=labels), test=table, positive=told)
    assert dataset.outcome.positive == labels[code]
    assert dataset.y.tolist() == load(table, positive=told).y.tolist() * 2


def test_an_event_coded_0_is_positive_with_a_warning(clinic, load, write, warned):
    path = write(clinic.assign(outcome=[0, 0, 0, 1] * 10), "t", outcome={0: "dead", 1: "alive"})
    assert load(path).outcome.positive == "dead"
    assert "codes 'alive' as 1" in warned(load(path))


def test_a_labelled_target_can_be_a_regression_on_its_codes(coded, load, write):
    dataset = load(write(coded, "t", site=SITES), target="site", task="regression")
    assert dataset.y.tolist() == coded["site"].tolist()
