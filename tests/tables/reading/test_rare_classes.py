import numpy as np
import pytest

from varsure.core.errors import InputError


@pytest.fixture
def graded(followed):
    def table(**sizes):
        grades = np.repeat(list(sizes), list(sizes.values()))
        return followed[: len(grades)].drop(columns="dead").assign(outcome=grades)

    return table


def names_it(dataset, label):
    return label in f"{dataset.outcome.to_json()} {dataset.layout.to_json()}"


@pytest.mark.parametrize(
    ("sizes", "settings", "task", "classes"),
    [
        ({"a": 50, "kuru": 4, "b": 40, "c": 5}, {}, "multiclass", "abc"),
        ({"a": 50, "kuru": 3, "b": 40}, {"positive": "a"}, "binary", "ba"),
        ({"a": 9, "kuru": 1, "b": 40}, {"order": ("a", "kuru", "b")}, "binary", "ab"),
        ({"a": 9, "kuru": 1, "b": 9, "c": 9}, {"order": (*"cb", "kuru", "a")}, "ordinal", "cba"),
    ],
)
def test_a_class_of_a_few_is_left_out(load, warned, graded, sizes, settings, task, classes):
    dataset = load(graded(**sizes), **settings)
    assert (dataset.outcome.task, dataset.outcome.classes) == (task, tuple(classes))
    assert len(dataset.y) == sum(sizes.values()) - sizes["kuru"]
    assert "fewer than 5 patients have 'kuru'" in warned(dataset) and not names_it(dataset, "kuru")


def test_patients_are_counted_and_not_their_visits(load, graded):
    table = graded(kuru=12, a=60, b=60).assign(patient=np.arange(132) // 4)
    assert load(table, group="patient").outcome.classes == ("a", "b")


def test_two_classes_of_which_one_is_few_are_refused(load, graded):
    with pytest.raises(InputError, match="too few rows: 4"):
        load(graded(a=60, b=4))


@pytest.mark.parametrize("settings", [{}, {"censored": ("alive", "kuru")}])
def test_a_cause_of_a_few_is_censored_and_not_named(load, graded, settings):
    table = graded(alive=100, cancer=150, kuru=2, stroke=30)
    dataset = load(table, time="days", positive="cancer", **settings)
    assert dataset.outcome.classes == ("censored", "cancer", "stroke")
    assert np.bincount(dataset.outcome.codes(dataset.y)).tolist() == [102, 150, 30]
    assert not names_it(dataset, "kuru")


@pytest.mark.parametrize(("settings", "rows"), [({}, 200), ({"time": "days"}, 206)])
def test_a_test_table_is_read_alike_unless_it_has_many_unknown_labels(load, graded, settings, rows):
    table = graded(alive=100, cancer=150, kuru=2)
    dataset = load(table, test=graded(alive=100, kuru=6, cancer=100), **settings)
    assert dataset.external.sum() == rows
    with pytest.raises(InputError, match="lacks: 'tumour'"):
        load(table, test=graded(alive=100, tumour=60, cancer=40), **settings)
