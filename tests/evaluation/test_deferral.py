import itertools
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from varsure.core.errors import InputError
from varsure.evaluation.deferral import deferral_curve, deferral_table
from varsure.outcomes import outcome_of
from varsure.outcomes.cases import Cases

Y = np.array([0, 1, 1, 0, 1, 0])
P = np.array([0.7, 0.2, 0.9, 0.1, 0.6, 0.4])


def plain_scores(y, p):
    false, true, _ = roc_curve(y, p)
    return {
        "auc_roc": roc_auc_score(y, p),
        "average_precision": average_precision_score(y, p),
        "ks": (true - false).max(),
        "squared_error": ((y - p) ** 2).mean(),
        "errors": ((p > 0.5) != y).sum(),
    }


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA")
def test_reproduces_the_figures_for_the_authors_stored_predictions():
    folder = Path(os.environ["VARSURE_TEST_DATA"])
    y, p, log_variance = pd.read_csv(folder / "published_predictions.csv").to_numpy().T
    scores = {"oracle": abs(y - p), "variance": log_variance, "margin": p * (1 - p)}
    expected = pd.read_csv(folder / "published_predictions_expected.csv", index_col="ranking")
    for ranking, score in scores.items():
        rows = expected.loc[ranking].reset_index(drop=True)
        ours = deferral_curve(y, p, score, rows["query_rate"])
        pd.testing.assert_frame_equal(ours, rows, rtol=0, atol=1e-5)


@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 4), st.integers(0, 2)), max_size=30),
    st.integers(0, 100),
)
@settings(derandomize=True, deadline=None, max_examples=40)
def test_equals_replacing_predictions_by_labels_with_ties_in_their_order(rows, percent):
    y, quarters, uncertainty = np.array([(0, 3, 1), (1, 1, 1), *rows]).T
    queried = int(Fraction(percent, 100) * len(y))
    asked = sorted(range(len(y)), key=lambda case: -uncertainty[case])[:queried]
    answered = quarters / 4
    answered[asked] = y[asked]
    expected = {"query_rate": percent / 100, "queried": queried, **plain_scores(y, answered)}
    ours = deferral_curve(y, quarters / 4, uncertainty, [percent / 100])
    assert ours.iloc[0].to_dict() == pytest.approx(expected)


def test_rounding_never_loses_a_query():
    y = np.arange(100) % 2
    assert list(deferral_curve(y, y, y, np.arange(101) / 100)["queried"]) == list(range(101))


def test_a_fallible_expert_gives_the_mean_over_every_pattern_of_mistakes():
    expected = pd.Series(0.0, ["auc_roc", "squared_error", "errors"])
    for mistakes in itertools.product([0, 1], repeat=3):
        answered = np.append(Y[:3] ^ mistakes, P[3:])
        chance = np.prod([0.2 if wrong else 0.8 for wrong in mistakes])
        expected += chance * pd.Series(plain_scores(Y, answered))[expected.index]
    ours = deferral_curve(Y, P, -np.arange(6), [0.5], expert_error=0.2).iloc[0]
    assert ours[expected.index].to_dict() == pytest.approx(expected.to_dict())


def test_the_random_ranking_leaves_the_mean_error_over_all_choices_of_cases():
    table = deferral_table(outcome_of("binary"), {"m": Cases(Y, P, P)}, 0.0)
    ours = table.query("ranking == 'random' and query_rate == 0.5").set_index("metric")
    choices = itertools.combinations(range(6), 3)
    errors = [((P > 0.5) != Y)[list(kept)].sum() for kept in choices]
    assert ours.loc["errors", "value"] == pytest.approx(np.mean(errors))
    assert ours.loc["errors", "gain"] == pytest.approx(np.mean(errors) - 2)


def test_regression_and_more_classes_lose_the_error_of_the_queried_cases():
    numbers = deferral_curve([1.5, 2, 7], [4.5, 2, 3], [1, 0, 2], [0, 0.34, 1])
    assert list(numbers["squared_error"]) == pytest.approx([25 / 3, 3, 0])
    chances = [[0.6, 0.3, 0.1], [0.6, 0.3, 0.1], [0.1, 0.8, 0.1]]
    classes = deferral_curve([0, 1, 2], chances, [0, 1, 2], [0, 0.34, 1], expert_error=0.1)
    assert list(classes["errors"]) == pytest.approx([2, 1.1, 0.3])


def test_two_columns_of_probabilities_are_a_binary_prediction():
    both = deferral_curve(Y, np.column_stack([1 - P, P]), P, [0, 0.5])
    pd.testing.assert_frame_equal(both, deferral_curve(Y, P, P, [0, 0.5]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y[:5]}, "one entry for each case"),
        ({"y": [], "prediction": [], "uncertainty": []}, "at least one case"),
        ({"y": list("MBBMBM")}, "y must hold numbers"),
        ({"y": Y + 1}, "whole numbers from 0 to 1"),
        ({"prediction": 100 * P}, "probabilities from 0 to 1"),
        ({"prediction": P[:, None]}, r"\(cases,\) or \(cases, classes\)"),
        ({"uncertainty": np.where(Y, np.nan, P)}, "uncertainty is missing .* position 1"),
        ({"query_rates": [0, 20]}, "write 20% as 0.2"),
        ({"expert_error": 5}, "expert_error must be a fraction"),
        ({"y": P * 9, "expert_error": 0.1}, "leave it out for regression"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    arguments = {"y": Y, "prediction": P, "uncertainty": P, "query_rates": [0.5]} | change
    with pytest.raises(InputError, match=message):
        deferral_curve(**arguments)
