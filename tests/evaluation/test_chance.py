import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, norm, spearmanr
from sklearn.metrics import roc_auc_score

from varsure.evaluation.chance import FOUND, NO_SIGNAL, TOO_FEW, agreement


def once_each(size, patients=None):
    rows = np.arange(size)
    return pd.DataFrame(
        {"split": 0, "row": rows, "patient": rows if patients is None else patients}
    )


def verdicts(rng, x, y, splits):
    """Of two cheap methods on overlapping splits: all features, and the best one."""
    test = rng.random((splits, len(y))).argsort(axis=1) < len(y) // 5
    weights = (~test * (y - (~test @ y / (~test).sum(axis=1))[:, None])) @ x
    best = np.where(abs(weights) == abs(weights).max(axis=1, keepdims=True), weights, 0)
    split, row = np.nonzero(test)
    tests = pd.DataFrame({"split": split, "row": row, "patient": row})
    return [agreement(y[row], (each @ x.T)[test], tests).verdict for each in (weights, best)]


def shifted(rng, patients, events, shift):
    x, y = rng.normal(size=(patients, 10)), (np.arange(patients) < events).astype(int)
    x[:, 0] += shift * y
    return x, y


@pytest.mark.parametrize(
    ("patients", "events", "splits"), [(150, 75, 2), (150, 75, 20), (300, 8, 20)]
)
def test_noise_is_seldom_a_finding(patients, events, splits):
    rng = np.random.default_rng(splits)
    studies = (verdicts(rng, *shifted(rng, patients, events, 0), splits) for _ in range(100))
    # The rule aims at 0.6% a method, and the benchmark finds up to 3% for a study. At 2%, chance
    # alone gives more than 2 of 100 in a third of the runs, and more than 4 in a twentieth.
    assert sum(FOUND in each for each in studies) <= 4


@pytest.mark.parametrize(
    ("patients", "events", "auc"), [(1000, 15, 0.9), (1000, 12, 0.99), (25, 12, 1)]
)
def test_a_strong_signal_in_few_events_is_found(patients, events, auc):
    rng, shift = np.random.default_rng(events), min(np.sqrt(2) * norm.ppf(auc), 20)
    studies = (verdicts(rng, *shifted(rng, patients, events, shift), 20) for _ in range(20))
    # The benchmark finds the first kind in 93% of studies, so 18.6 of 20 are expected.
    assert sum(FOUND in each for each in studies) >= 18


@pytest.mark.parametrize(("events", "verdict"), [(200, NO_SIGNAL), (10, TOO_FEW)])
def test_no_signal_is_said_only_with_the_events_to_show_it(events, verdict):
    rng = np.random.default_rng(0)
    assert verdicts(rng, *shifted(rng, 400, events, 0), 20) == [verdict] * 2


def test_one_split_gives_the_rank_sum_test_and_spearmans():
    rng = np.random.default_rng(1)
    y, number = rng.integers(2, size=60), rng.normal(size=60)
    score = y + number + rng.normal(size=60)
    found = agreement(y, score, once_each(60))
    test = mannwhitneyu(score[y == 1], score[y == 0], alternative="greater", use_continuity=False)
    assert found.value == pytest.approx(2 * roc_auc_score(y, score) - 1)
    assert found.evidence == pytest.approx(norm.isf(test.pvalue))
    rho = spearmanr(number, score).statistic
    assert agreement(number, score, once_each(60))[:2] == pytest.approx((rho, 59**-0.5))


def test_visits_and_repeated_tests_of_the_same_patients_add_no_evidence():
    y, patients = np.arange(6) % 2, np.tile(np.arange(6), 20)
    visits, score = once_each(120, patients), (y + np.arange(6) / 10)[patients]
    again = visits.assign(split=np.repeat(np.arange(20), 6), row=patients)
    for tests in (visits, again):
        found = agreement(y[patients], score, tests)
        assert 1.9 < found.evidence < 2.2 and found.verdict == TOO_FEW


def test_a_rare_value_that_meets_a_rare_class_twice_is_no_finding():
    rows = np.arange(1000)
    assert agreement(rows < 12, (rows >= 10) & (rows < 20), once_each(1000)).evidence < 1


def test_a_constant_per_split_is_no_evidence_even_if_it_follows_the_outcome():
    splits = np.repeat(np.arange(10), 30)
    y = splits + np.random.default_rng(0).normal(size=300)
    assert agreement(y, splits * 1.0, once_each(300).assign(split=splits)).evidence == 0


def test_rows_without_weight_count_for_nothing_and_uneven_weights_for_less():
    rng = np.random.default_rng(2)
    y = rng.integers(2, size=200)
    score, tests = y + rng.normal(size=200), once_each(200)
    half = agreement(y[:100], score[:100], tests[:100])
    assert agreement(y, score, tests, np.repeat([3.0, 0.0], 100)) == pytest.approx(half)
    nearly = agreement(y, score, tests, np.repeat([1.0, 1e-6], 100))
    assert nearly.evidence == pytest.approx(half.evidence, rel=0.1)
