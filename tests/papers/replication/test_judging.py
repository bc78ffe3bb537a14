import numpy as np
import pandas as pd
import pytest
from scipy import stats

from varsure.evaluation.intervals import Interval
from varsure.papers.replication.answers import answer_rows, as_markdown, count_problems, in_brief
from varsure.papers.replication.forests import forest
from varsure.papers.replication.judging import judge, replication_table, verdict
from varsure.papers.replication.questions import MARGIN, SHAPING

PROBLEMS = np.arange(16)
LARGE, CORRELATED, NOISY, CURVED = ((PROBLEMS >> bit) & 1 for bit in range(4))


def draws_of(differences, test_to_train=0.0):
    """`differences` is (16 problems, draws). The problems cross four traits."""
    traits = {"train_rows": 100 + 900 * LARGE, "correlation": 0.7 * CORRELATED}
    traits |= {"noise_varies": NOISY, "curved": CURVED, "generated": 1}
    problems = pd.DataFrame({"problem": [f"p{k}" for k in PROBLEMS], **traits})
    rows = problems.loc[PROBLEMS.repeat(differences.shape[1])]
    return rows.assign(difference=differences.ravel(), test_to_train=test_to_train)


def judged(differences, **more):
    return {problem: rest for problem, *rest in judge(draws_of(differences, **more), 0.01)}


def around(means, rng, between=0.003):
    return rng.normal(rng.normal(means, between, 16)[:, None], 0.02, (16, 30))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.011, 0.05, "holds"),
        (0.002, 0.009, "makes no difference"),
        (-0.009, 0.009, "makes no difference"),
        (-0.05, -0.011, "the reverse holds"),
        (-0.05, 0.009, "does not hold"),
        (0.002, 0.05, "cannot tell"),
        (-0.05, 0.05, "cannot tell"),
        (np.nan, np.nan, "cannot tell"),
    ],
)
def test_the_verdict_is_where_the_whole_interval_lies(low, high, expected):
    assert verdict(Interval((low + high) / 2, low, high), 0.01) == expected


def test_fresh_draws_get_the_t_interval_and_splits_nadeau_and_bengios():
    differences = around(0, np.random.default_rng(0))
    plain = stats.ttest_1samp(differences[3], 0).confidence_interval()
    assert judged(differences)["p3"][1:3] == pytest.approx(list(plain))
    _, low, high, _ = judged(differences, test_to_train=0.25)["p3"]
    assert high - low == pytest.approx((plain.high - plain.low) * np.sqrt(1 + 30 * 0.25))


def test_equally_precise_problems_pool_to_the_t_interval_of_their_means():
    rng = np.random.default_rng(1)
    differences = rng.normal(0.05, 0.02, (16, 1)) + rng.normal(0, 0.01, 30)
    expected = stats.ttest_1samp(differences.mean(axis=1), 0).confidence_interval()
    assert judged(differences)["all"][:3] == pytest.approx([differences.mean(), *expected])


def test_the_pooled_interval_covers_and_a_trait_is_seldom_blamed_for_chance():
    rng = np.random.default_rng(2)
    pooled = [judged(around(0.01, rng, between=0.02))["all"] for _ in range(100)]
    assert np.mean([low < 0.01 < high for _, low, high, _ in pooled]) >= 0.9
    assert np.mean([row[3].startswith("it depends") for row in pooled]) <= 0.08


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        (0.04 * NOISY, "it depends, on varying noise"),
        (0.04 - 0.08 * LARGE, "it depends, on sample size"),
        (0.04 + 0.04 * CURVED, "holds"),
        (-0.006 + 0.012 * CORRELATED, "makes no difference"),
    ],
)
def test_it_depends_only_on_a_trait_that_changes_the_answer(means, expected):
    assert judged(around(means, np.random.default_rng(3)))["all"][3] == expected


def test_a_problem_without_errors_is_shown_but_not_pooled():
    differences = around(0.03, np.random.default_rng(4))
    differences[0] = [1, 1.001, *[np.nan] * 28]
    rows = judged(differences)
    assert rows["p0"][3] == "cannot tell" and np.isnan(rows["p0"][1])
    assert rows["all"][0] == pytest.approx(0.03, abs=0.003)
    differences[2:] = np.nan
    assert judged(differences)["all"][3] == "cannot tell"


def test_a_problem_whose_draws_all_agree_does_not_decide_alone():
    differences = around(0.03, np.random.default_rng(5))
    differences[0] = 0
    assert judged(differences)["all"][3] == "holds"


def test_the_words_and_the_plot_follow_the_table():
    rng = np.random.default_rng(6)
    means = {"shaping_helps_0.1": 0, "shaping_helps_1": 0, "shaping_helps_10": 0.04 * NOISY}
    means["variance_beats_margin_0.1"] = -0.05
    table = replication_table(
        pd.concat(draws_of(around(mean, rng)).assign(claim=key) for key, mean in means.items())
    )
    assert list(table) == ["claim", "problem", "value", "low", "high", "verdict"]
    assert count_problems(table) == 16
    assert [each.partition("? ")[2] for each in in_brief(table)] == [
        "At ω = 0.1 and 1, it makes no difference. At ω = 10, it depends on varying noise.",
        "At ω = 0.1, no: it does worse.",
        "At size 1, 3, 5 and 10, we cannot tell.",
    ]
    sides = {row[1]: row[3] for row in answer_rows(table) if not row[0]}
    assert sides == {"even noise": "makes no difference", "noise that varies": "holds"}
    assert "| the reverse holds | 0 / 16 |" in as_markdown(table)
    drawn = forest(table, [SHAPING, MARGIN]).axes[3].lines[1].get_xdata()
    assert list(drawn) == list(table.query("claim == 'variance_beats_margin_0.1'")["value"][:16])
