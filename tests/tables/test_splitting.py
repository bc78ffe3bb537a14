from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from varsure.core.errors import InputError
from varsure.outcomes import outcome_of
from varsure.tables.splitting import folds_needed, holdout, inner_folds, make_fold


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.integers(0, 9999), st.sampled_from(["multiclass", "regression"]), st.booleans())
def test_no_patient_is_on_both_sides_and_no_row_is_lost(seed, task, grouped):
    rng = np.random.default_rng(seed)
    y = rng.choice(4, size=40, p=[0.7, 0.2, 0.05, 0.05])
    patients = rng.integers(0, 14, 40) * 3 if grouped else np.arange(40)
    strata = outcome_of(task).strata(y)
    outer, inner = holdout(strata, patients, 0.2, seed), inner_folds(strata, patients, 4, seed)
    for fit, held in [outer, *inner]:
        assert len(held)
        assert not set(patients[fit]) & set(patients[held])
        assert sorted([*fit, *held]) == list(range(40))
    assert sorted(np.concatenate([held for _, held in inner])) == list(range(40))
    assert task == "regression" or set(y[outer[0]]) == set(y)


def test_an_ordinary_split_is_scikit_learns():
    y = np.arange(100) % 3
    expected = train_test_split(np.arange(100), test_size=0.2, random_state=5, stratify=y)[1]
    assert holdout(y, np.arange(100), 0.2, 5)[1].tolist() == sorted(expected)


def test_a_rare_class_reaches_every_side():
    y = np.repeat([0, 1], [97, 3])
    for seed in range(5):
        assert y[holdout(y, np.arange(100), 0.1, seed)[1]].sum() == 1
        parts = inner_folds(y, np.arange(100), 3, seed)
        assert [y[held].sum() for _, held in parts] == [1, 1, 1]


def test_test_rows_change_nothing_that_is_learned(clinic, load):
    dataset = load(clinic)
    fold, preparation = make_fold(dataset, 0, 3, 0.2)
    changed = dataset.features.copy()
    changed.loc[fold.test_rows, ["marker", "site"]] = [1e6, "east"]
    again, prepared_again = make_fold(replace(dataset, features=changed), 0, 3, 0.2)
    assert prepared_again == preparation
    assert np.array_equal(again.x_train, fold.x_train)
    assert not np.array_equal(again.x_test, fold.x_test)


def test_features_are_kept_joined_and_priced_by_name(clinic, load):
    fold, _ = make_fold(load(clinic), 0, 0, 0.2, ["Site"], [["cells", "age"]], {"marker": 9})
    assert (fold.keep, fold.together, fold.prices.costs.tolist()) == ((3,), ((0, 2),), [1, 9, 1, 1])
    assert fold.feature_of_column.tolist() == [0, 1, 2, 3, 3, 3]
    with pytest.raises(InputError, match=r"--keep.*Did you mean 'marker'"):
        make_fold(load(clinic), 0, 0, 0.2, ["markr"])


@pytest.mark.parametrize(
    ("patients", "events", "visits", "folds"),
    [
        (24_000, 12_000, 1, 5),
        (32_000, 8000, 1, 3),
        (100_000, 2000, 1, 2),
        (100_000, 900, 1, 5),
        (100_000, 0, 1, 2),
        (10_000, 5000, 10, 5),
    ],
)
def test_only_plenty_of_patients_and_events_spare_folds(patients, events, visits, folds):
    each = np.arange(patients).repeat(visits)
    assert folds_needed((each < events).astype(int), each, 5) == folds


def test_a_rare_cause_keeps_every_fold():
    assert folds_needed(np.repeat([0, 1, 2], [70_000, 40, 29_960]), np.arange(100_000), 5) == 5
