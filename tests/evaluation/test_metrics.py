import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import gmean, ks_2samp, norm
from sklearn import metrics as peer

from varsure.evaluation.scoring import metrics, scorer
from varsure.outcomes import outcome_of, outcome_with
from varsure.outcomes.cases import Cases, Prediction

# Few distinct scores, so that ties are common. Each row is (label, score, times drawn).
ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5), st.integers(0, 3)), max_size=25)


def unweighted(statistic, rows):
    return statistic(np.ones((1, rows)))[0]


@given(ROWS)
@settings(derandomize=True, deadline=None, max_examples=40)
def test_weighted_ranking_scores_equal_those_of_repeated_rows(rows):
    y, score, counts = np.array([(0, 2, 1), (1, 3, 1), *rows], dtype=float).T
    same_y, same_score = (np.repeat(column, counts.astype(int)) for column in (y, score))
    largest = ks_2samp(same_score[same_y == 0], same_score[same_y == 1], "greater", method="asymp")
    expected = {
        metrics.auc_roc: peer.roc_auc_score(same_y, same_score),
        metrics.average_precision: peer.average_precision_score(same_y, same_score),
        metrics.ks: largest.statistic,
    }
    for metric, value in expected.items():
        assert metric(y, score)(counts[None])[0] == pytest.approx(value)


def test_binary_summary_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    p, uncertainty = rng.uniform(size=(2, 200))
    y = (rng.uniform(size=200) < p).astype(int)
    predicted = p > 0.5
    kept_errors = (predicted != y)[np.argsort(uncertainty)]
    expected = {
        "auc_roc": peer.roc_auc_score(y, p),
        "average_precision_negative": peer.average_precision_score(1 - y, 1 - p),
        "errors": peer.zero_one_loss(y, predicted, normalize=False),
        "sensitivity": peer.recall_score(y, predicted),
        "specificity": peer.recall_score(y, predicted, pos_label=0),
        "brier": peer.brier_score_loss(y, p),
        "density": np.exp(-peer.log_loss(y, p)),
        "observed_to_expected": y.sum() / p.sum(),
        "aurc": np.mean([kept_errors[:k].mean() for k in range(1, 201)]),
        "error_auroc": peer.roc_auc_score(predicted != y, uncertainty),
        "margin_error_auroc": peer.roc_auc_score(predicted != y, -abs(p - 0.5)),
    }
    ours = scorer(outcome_of("binary"), Cases(y, p, uncertainty)).scores()
    assert {name: unweighted(ours[name], 200) for name in expected} == pytest.approx(expected)


def test_multiclass_summary_agrees_with_scikit_learn():
    rng = np.random.default_rng(1)
    p, y = rng.dirichlet(np.ones(4), 120), rng.integers(4, size=120)
    expected = {
        "auc_roc": peer.roc_auc_score(y, p, multi_class="ovr"),
        "error_rate": peer.zero_one_loss(y, p.argmax(axis=1)),
        "brier": 4 * peer.mean_squared_error(np.eye(4)[y], p),
        "density": np.exp(-peer.log_loss(y, p)),
    }
    ours = scorer(outcome_with(tuple(map(str, range(p.shape[1])))), Cases(y, p, p[:, 0])).scores()
    assert {name: unweighted(ours[name], 120) for name in expected} == pytest.approx(expected)


def test_weighted_regression_summary_agrees_with_scikit_learn_far_from_zero():
    rng = np.random.default_rng(2)
    y, weights = 1e8 + 3 * rng.normal(size=100), rng.integers(3, size=100)
    mean, sd = y + rng.normal(size=100), rng.uniform(0.3, 1, size=100)
    low, high = norm.interval(0.95, mean, sd)
    expected = {
        "r2": peer.r2_score(y, mean, sample_weight=weights),
        "rmse": peer.root_mean_squared_error(y, mean, sample_weight=weights),
        "density": gmean(norm.pdf(y, mean, sd), weights=weights),
        "coverage": np.average((low <= y) & (y <= high), weights=weights),
    }
    outcome = outcome_of("regression")
    ours = scorer(outcome, outcome.cases(y, Prediction(mean, sd**2, None))).scores()
    assert {name: ours[name](weights[None] * 1.0)[0] for name in expected} == pytest.approx(
        expected
    )


def test_net_benefit_weighs_false_positives_by_the_odds_of_the_threshold():
    y, p = np.array([1, 1, 0, 0, 0]), np.array([0.9, 0.3, 0.6, 0.2, 0.1])
    benefit = unweighted(
        scorer(outcome_of("binary"), Cases(y, p, p)).net_benefits(np.array([0.2, 0.5]))[
            "net_benefit"
        ],
        5,
    )
    assert benefit == pytest.approx([(2 - 2 / 4) / 5, (1 - 1) / 5])
