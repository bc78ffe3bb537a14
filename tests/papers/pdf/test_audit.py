import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from varsure.core.errors import InputError
from varsure.data.csvfiles import read_csv
from varsure.evaluation.intervals import Bootstrap, Interval, interval
from varsure.outcomes.binary import Binary
from varsure.papers.claims import invase, projection
from varsure.papers.claims.audit import claims
from varsure.papers.claims.own import agreement
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.claims.verdict import Claim


@pytest.fixture(scope="module")
def audited(finished_run):
    return claims(finished_run).set_index("key")


@pytest.fixture(scope="module")
def shaped(finished_run):
    rows = read_csv(finished_run / "wdbc/predictions.csv")
    return rows[rows["method"] == "invase_shaped"]


def share_of_oracle(rows, rate, score):
    """The plain twin: overwrite the queried predictions, and score with scikit-learn."""
    y, p = rows["y"].to_numpy(), rows["prediction"].to_numpy()

    def gain(ranking):
        asked = np.argsort(-ranking, kind="stable")[: int(rate * len(y))]
        return score(y, np.where(np.isin(np.arange(len(y)), asked), y, p)) - score(y, p)

    return 100 * gain(rows["uncertainty"].to_numpy()) / gain((y - p) ** 2)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(-4, 4), min_size=2, max_size=2).map(sorted), st.integers(-3, 1))
def test_a_verdict_needs_the_whole_interval_on_one_side(ends, above):
    claim = Claim("", "", "", 0, Interval(ends[0], *ends), above=above, below=above + 3)
    inside = {above < x < above + 3 for x in np.arange(ends[0], ends[1] + 0.1, 0.5)}
    verdicts = {(True,): "holds", (False,): "does not hold", (False, True): "cannot tell"}
    assert claim.verdict == verdicts[tuple(sorted(inside))]


def test_without_an_interval_we_cannot_tell():
    assert Claim("", "", "", 0, Interval(1, np.nan, np.nan), above=0).verdict == "cannot tell"


@pytest.mark.parametrize(("copies", "too_few"), [(1, {0.1, 0.5, 1, 5}), (30, {0.1, 0.5, 1})])
def test_gains_from_a_handful_of_queries_are_not_compared(results, edit, copies, too_few):
    # 200 cases give 10 queries at 5%. With 6,000, it is the source that has too few.
    edit("wdbc/predictions.csv", lambda table: table.loc[table.index.repeat(copies)])
    judged = invase.scoring_claims(PublishedStudy(results / "wdbc"))
    assert {claim.key for claim in judged if claim.verdict == "cannot be compared"} == {
        f"gain_{metric}_{rate}" for metric in invase.TABLES for rate in too_few
    }


def test_the_table_starts_with_the_fixed_columns_and_flags_guesses(audited):
    assert list(audited)[:7] == ["claim", "source", "published", "ours", "low", "high", "verdict"]
    assert audited.index.is_unique
    assert audited.loc["gain_auc_roc_5", "published"] == 36
    assert audited.loc["bias_removed", "guessed"] and not audited.loc["auc_roc", "guessed"]


def test_gains_are_shares_of_the_oracles_with_benign_as_positive(audited, shaped):
    expected = share_of_oracle(shaped, 0.1, lambda y, p: average_precision_score(1 - y, -p))
    assert audited.loc["gain_average_precision_negative_10", "ours"] == pytest.approx(expected)
    errors = (shaped["y"] - shaped["prediction"]) ** 2
    removed = errors[shaped["uncertainty"].nlargest(40).index].sum() / errors.sum()
    assert audited.loc["bias_removed", "ours"] == pytest.approx(100 * removed)


def test_each_bootstrap_draw_is_ranked_afresh(finished_run, shaped, monkeypatch):
    few, seen = Bootstrap.of(shaped, Binary(), draws=20), []
    monkeypatch.setattr(Bootstrap, "of", lambda *_: few)
    monkeypatch.setattr(invase, "interval", lambda each: seen.append(each) or interval(each))
    found = {c.key: c.ours for c in invase.scoring_claims(PublishedStudy(finished_run / "wdbc"))}
    draws = few.replicates(lambda weights: weights)[1:21].astype(int)
    shares = [
        share_of_oracle(shaped.loc[shaped.index.repeat(n)], 0.1, roc_auc_score) for n in draws
    ]
    behind = [each for each in seen if interval(each) == found["gain_auc_roc_10"]]
    assert np.asarray(behind[0][1:21]) == pytest.approx(shares)


def test_densities_are_judged_by_their_loss_from_the_full_model(audited):
    keys = ["loss_projected_13", "loss_projected_3", "loss_refit_3", "projecting_wins"]
    assert audited.loc[keys, "ours"].tolist() == pytest.approx([0.002, 0.04, 0.05, 0.01])
    assert audited.loc[keys, "verdict"].tolist() == ["holds", *["does not hold"] * 2, "holds"]


def test_the_uncertain_range_is_the_run_around_the_peak(results, edit):
    def add_far_bump(table):
        return table.assign(sd=table["sd"].mask(table["value"] > 30, 0.4))

    edit("wdbc/tables/feature_profiles.csv", add_far_bump)
    starts, ends = invase.profile_claims(PublishedStudy(results / "wdbc"))
    assert starts.ours == pytest.approx((13, 12.6, 13.4), abs=0.11)
    assert ends.ours == pytest.approx((19, 18.6, 19.4), abs=0.11)


def test_keeping_a_wrong_input_changes_the_verdict_on_friedman(audited, results, edit):
    edit("friedman/tables/excursion.csv", lambda t: t.replace("x5", "x6", regex=True))
    assert audited.loc["friedman", "verdict"] == "holds"
    assert (
        projection.friedman_claim(PublishedStudy(results / "friedman")).verdict == "does not hold"
    )


def test_agreement_counts_stand_ins_apart(finished_run):
    # Of x2 to x5, the GP's three features hold x2, and x3 stands in for that.
    shares = agreement(PublishedStudy(finished_run / "wdbc"), "ask_in_turn")
    assert shares.mean().tolist() == pytest.approx([1 / 4, 3 / 30, 2 / 4, 4 / 30])


def test_a_missing_method_or_file_is_named(results, edit):
    edit("wdbc/predictions.csv", lambda table: table[table["method"] != "invase_shaped"])
    with pytest.raises(InputError, match=r"predictions\.csv has no row with method invase_shaped"):
        claims(results)
    with pytest.raises(InputError, match=r"predictions\.csv is missing"):
        claims(results / "nowhere")
