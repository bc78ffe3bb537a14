import numpy as np
import pandas as pd
import pytest
from scipy import stats

from varsure.evaluation.intervals import Bootstrap, interval, split_interval, wilson_interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.scoring.ranges import Range
from varsure.outcomes import outcome_with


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


def in_one_split(y):
    rows = pd.DataFrame({"split": 0, "row": range(len(y)), "y": y})
    return Bootstrap.of(rows, outcome_with(("no", "yes")))


def test_intervals_cover_when_the_same_patients_train_and_test():
    rng, covered, plainly = np.random.default_rng(4), 0, 0
    for _ in range(150):
        x, y = rng.normal(size=(100, 20)), rng.integers(2, size=100)
        test = rng.random((20, 100)).argsort(axis=1) < 20
        splits, patients = np.nonzero(test)
        score = ((~test * (2 * y - 1)) @ x @ x.T)[test]
        bootstrap = Bootstrap(patients, draws=100, splits=splits)
        replicates = bootstrap.replicates(metrics.auc_roc(y[patients], score))
        _, low, high = interval(replicates)
        covered += low <= 0.5 <= high
        plainly += 0.025 < np.mean(replicates[1:101] < 0.5) < 0.975
    assert plainly / 150 < 0.92 and 0.93 <= covered / 150 < 1


@pytest.mark.parametrize("external", [True, False])
def test_fits_that_differ_by_seed_widen_an_external_tables_or_fresh_draws_interval(external):
    rng, splits = np.random.default_rng(5), np.repeat(np.arange(20), 500)
    patients = np.arange(10_000) % 500 if external else np.arange(10_000)
    of_fit, of_patient = rng.normal(size=20), rng.normal(size=10_000)[patients]
    bootstrap = Bootstrap(patients, splits=splits)
    for size in (0, 1):
        found = bootstrap.interval(metrics.mean(size * of_fit[splits] + of_patient))
        error = np.hypot(size * stats.sem(of_fit), len(set(patients)) ** -0.5)
        assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_a_perfect_share_has_the_jeffreys_limit_of_the_patients_that_it_rests_on():
    y = np.arange(400) < 12
    for metric, among in {"sensitivity": y, "specificity": ~y, "coverage": y | ~y}.items():
        found = in_one_split(y).interval(metrics.quotient(among, among), metric)
        assert found == pytest.approx((1, stats.beta.ppf(0.025, among.sum() + 0.5, 0.5), 1))
    none = in_one_split(y).interval(metrics.quotient(y & ~y, y), "sensitivity")
    assert none == pytest.approx((0, 0, stats.beta.ppf(0.975, 0.5, 12.5)))
    assert 0.9 < in_one_split(y).interval(metrics.auc_roc(y, y * 1.0), "auc_roc").low < 0.91


def test_a_share_near_a_limit_reaches_as_far_from_it_as_wilsons_interval():
    hit = np.arange(300) >= 30
    found = Bootstrap(np.arange(300), draws=4000).replicates(metrics.mean(hit))
    wilson = stats.binomtest(270, 300).proportion_ci(method="wilson")
    assert interval(found.within(Range(0, 1))).low == pytest.approx(wilson.low, abs=0.004)
    assert interval(found.within(Range(0, 1))).low < interval(found).low - 0.004


def test_few_events_widen_an_interval_as_students_t_does():
    y, values = np.arange(200) < 8, np.random.default_rng(6).normal(size=200)
    few, many = (each.interval(metrics.mean(values)) for each in map(in_one_split, (y, y * 0)))
    wider = stats.t.ppf(0.975, 7) / stats.t.ppf(0.975, 199)
    assert few.high - few.low == pytest.approx(wider * (many.high - many.low))


def test_a_difference_of_shares_may_be_negative():
    y = np.arange(50) % 2
    shares = in_one_split(y).each({"error_rate": metrics.mean(y), "coverage": metrics.mean(y * 0)})
    assert interval(shares["coverage"] - shares["error_rate"]).high < 0


@pytest.mark.parametrize("events", [0, 3, 20])
def test_wilson_interval_agrees_with_scipy(events):
    expected = stats.binomtest(events, 20).proportion_ci(method="wilson")
    assert wilson_interval(events / 20, 20)[1:] == pytest.approx(expected)


def test_interval_over_splits_is_a_t_interval_widened_by_their_overlap():
    values = np.random.default_rng(3).normal(size=20)
    plain, corrected = split_interval(values), split_interval(values, 1 / 4)
    assert plain[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert corrected.high - corrected.low == pytest.approx(np.sqrt(6) * (plain.high - plain.low))
