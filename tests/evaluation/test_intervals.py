import numpy as np
import pytest
from scipy import stats

from varsure.evaluation.intervals import Bootstrap, interval, split_interval, wilson_interval
from varsure.outcomes import metrics


def test_a_patient_in_several_test_sets_counts_once():
    values = np.random.default_rng(0).normal(size=80)
    once = Bootstrap(np.arange(80)).interval(metrics.mean(values))
    four_times = Bootstrap(np.tile(np.arange(80), 4)).interval(metrics.mean(np.tile(values, 4)))
    assert four_times == pytest.approx(once)
    assert once.high - once.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_intervals_cover_a_known_auc_when_patients_repeat():
    rng, truth, covered = np.random.default_rng(1), stats.norm.cdf(1 / np.sqrt(2 * 1.04)), 0
    for _ in range(200):
        y = rng.integers(2, size=120)
        patients = rng.integers(120, size=480)
        score = (y + rng.normal(size=120))[patients] + 0.2 * rng.normal(size=480)
        found = Bootstrap(patients, draws=200).interval(metrics.auc_roc(y[patients], score))
        covered += found.low <= truth <= found.high
    assert 0.9 <= covered / 200 <= 0.99


def test_differences_are_paired_even_if_the_rows_come_in_another_order():
    rng = np.random.default_rng(2)
    values, order = rng.normal(size=50), rng.permutation(50)
    first = Bootstrap(np.arange(50)).replicates(metrics.mean(values + 1))
    second = Bootstrap(order).replicates(metrics.mean(values[order]))
    assert interval(first - second) == pytest.approx((1, 1, 1))


def test_the_seed_alone_decides_the_draws():
    statistic = metrics.mean(np.arange(30.0) ** 2)
    found = [Bootstrap(np.arange(30), seed=seed).interval(statistic) for seed in (0, 1, 2, 0)]
    assert found[0] == found[3] != found[1]


def test_draws_without_a_positive_are_skipped_and_no_positive_at_all_gives_nan():
    score, bootstrap = np.arange(10.0), Bootstrap(np.arange(10))
    assert bootstrap.interval(metrics.auc_roc(score == 9, score)) == (1, 1, 1)
    assert np.isnan(bootstrap.interval(metrics.auc_roc(score < 0, score))).all()


@pytest.mark.parametrize("events", [0, 3, 20])
def test_wilson_interval_agrees_with_scipy(events):
    expected = stats.binomtest(events, 20).proportion_ci(method="wilson")
    assert wilson_interval(events / 20, 20)[1:] == pytest.approx(expected)


def test_interval_over_splits_is_a_t_interval_widened_by_their_overlap():
    values = np.random.default_rng(3).normal(size=20)
    plain, corrected = split_interval(values), split_interval(values, 1 / 4)
    assert plain[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert corrected.high - corrected.low == pytest.approx(np.sqrt(6) * (plain.high - plain.low))
