from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.sharing import beside_totals, shareable
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset

ROWS = np.arange(400)
X = np.random.default_rng(0).normal(size=400)
Y = (np.random.default_rng(1).random(400) < expit(2 * X)).astype(int)
DATASET = Dataset(pd.DataFrame({"x": X, "z": X[::-1]}), Y, outcome_with(("no", "yes")), "y", ROWS)


def predicted(rows=ROWS, risk=None, split=0, method="shortlist", **more):
    risk = expit(2 * X[rows]) if risk is None else risk
    columns = {"row": rows, "y": Y[rows], "prediction": risk, "uncertainty": risk * (1 - risk)}
    plain = {"method": method, "split": split, **columns, "n_features": 1, "features": "x"}
    more = {"cost": 1.0} | more if "level" in more else more
    return pd.DataFrame(plain | more)


def table(name, dataset=DATASET, patient_rows=True, **raw):
    settings = EvaluationSettings(draws=100, patient_rows=patient_rows)
    return evaluate({"predictions": predicted()} | raw, dataset, settings, [name])[name]


def test_the_scaled_brier_score_and_the_ici_of_a_known_shift():
    risk = expit(2 * X + 1)
    found = table("summary", predictions=predicted(risk=risk)).set_index("metric")["value"]
    assert found["scaled_brier"] == pytest.approx(1 - brier_score_loss(Y, risk) / Y.var())
    assert found["ici"] == pytest.approx(risk.mean() - Y.mean(), abs=0.01)


def test_a_small_test_table_decides_neither_the_finding_nor_the_sample_size():
    features = DATASET.features.assign(z=np.where(ROWS >= 380, np.nan, 1.0))
    dataset = replace(DATASET, external=ROWS >= 380, features=features)
    tests = [predicted(ROWS[380:], np.full(20, 0.5), method=m) for m in ("shortlist", "full")]
    raw = {"predictions": pd.concat(tests), "left_out": predicted(ROWS[:380], split=-1)}
    assert table("chance", dataset, **raw)["beats_chance"].tolist() == [True, True]
    sizes = table("sample_size", dataset, **raw)
    assert (sizes["patients"] == 380).all() and (sizes["r2"] > 0.3).all()
    assert table("missing_data", dataset).iloc[1].tolist() == ["z", 0, 0, 20, 1]


def test_with_a_test_table_no_method_takes_the_verdict_of_another_fit():
    dataset, noise = replace(DATASET, external=ROWS >= 200), np.random.default_rng(1).random(200)
    risks = {"gp_projected": None, "gp_full": None, "boosting": None, "lasso": noise}
    tests = [predicted(ROWS[200:], risk, method=name) for name, risk in risks.items()]
    for good, bad in permutations(["gp_projected", "lasso"]):
        left_out = [predicted(ROWS[:200], r, -1, m) for m, r in ((good, None), (bad, noise))]
        raw = {"predictions": pd.concat(tests), "left_out": pd.concat(left_out)}
        found = set(table("chance", dataset, **raw).query("beats_chance")["method"])
        assert found == {good, "boosting", *(["gp_full"] if good == "gp_projected" else [])}


def test_a_final_fits_own_finding_is_the_verdict():
    finding = pd.DataFrame({"method": ["shortlist"], "found": False, "too_few": True})
    (row,) = table("chance", finding=finding).itertuples()
    assert row.evidence > 5 and (row.beats_chance, row.verdict) == (False, "too few to say")


def test_each_site_is_scored_alone_and_a_tiny_one_is_not_pooled():
    sites = pd.Series(pd.Categorical(np.where(ROWS < 7, "tiny", (ROWS % 3).astype(str))))
    each, pooled = (table(name, replace(DATASET, sites=sites)) for name in ("sites", "pooled"))
    auc = each[each["metric"] == "auc_roc"].set_index("site")
    assert auc.loc["1", "value"] == pytest.approx(roc_auc_score(Y[sites == "1"], X[sites == "1"]))
    assert auc.loc["1", ["rows", "events"]].tolist() == [131, Y[sites == "1"].sum()]
    assert (
        auc.loc["tiny", ["value", "events"]].isna().all()
        and "too few patients" in auc.loc["tiny", "note"]
    )
    assert (pooled["sites"] == 3).all() and (pooled["next_low"] < pooled["low"]).all()


def test_a_site_with_a_perfect_order_is_pooled_and_is_not_certain():
    sites = pd.Series(pd.Categorical((ROWS // 100).astype(str)))
    predictions = predicted(risk=np.where(ROWS < 100, 0.1 + 0.8 * Y, expit(2 * X)))
    each = table("sites", replace(DATASET, sites=sites), predictions=predictions).iloc[0]
    assert each["value"] == each["high"] == 1 and 0.8 < each["low"] < 0.99


def test_a_gain_is_that_of_the_named_feature():
    steps = pd.DataFrame({"size": [0, 1, 2], "added": ["", "z", "x"], "cost": 1, "chosen": False})
    blind = expit(X[::-1])
    trace = pd.concat([predicted(level=level) for level in (1, 2)])
    without = pd.concat(
        [predicted(feature="z", level=level) for level in (0, 1)]
        + [predicted(risk=blind, feature="x", level=0), predicted(feature="x", level=1)]
    )
    gains = table(
        "feature_gains", shortlist_steps=steps.assign(split=-1), trace=trace, without=without
    )
    gain = roc_auc_score(Y, X) - roc_auc_score(Y, blind)
    assert gains["gain"][1:].tolist() == pytest.approx([0, gain])
    assert gains["agreement"][1:].tolist() == [0, 1]
    steps = steps.drop(index=1).assign(added=["", "z|x"], split=-1)
    apart = table("feature_gains", shortlist_steps=steps, trace=trace, without=without)
    pd.testing.assert_frame_equal(apart[["added", "gain"]], gains[["added", "gain"]])


def test_a_score_stands_beside_the_cost_of_the_lists_that_earned_it():
    steps = pd.DataFrame({"size": [0, 1], "added": ["", "x"], "cost": [0, 0.1], "chosen": True})
    # One split listed the cheap feature. The other, whose patients weigh treble, bought a test.
    halves = [(ROWS[:200], 0.1, 1.0), (ROWS[200:], 100.0, 3.0)]

    def lists(level, paid=0.0, **more):
        return pd.concat(
            predicted(rows, split=k, level=level, cost=paid + level * cost, own_weight=weight)
            for k, (rows, cost, weight) in enumerate(halves)
        ).assign(**more)

    without = pd.concat(lists(level, paid=7.0, feature="x") for level in (0, 1))
    raw = {"shortlist_steps": steps.assign(split=-1), "trace": lists(1), "without": without}
    gains, mean = table("feature_gains", **raw), (0.1 + 3 * 100) / 4
    assert gains["cost"].tolist() == pytest.approx([0, mean])
    assert gains.loc[1, ["gain_cost", "saved_cost"]].tolist() == pytest.approx([mean, 0.1])
    assert table("quality_by_cost", **raw)["cost"].tolist() == pytest.approx([mean] * 2)


def test_the_mean_cost_is_weighted_and_paired():
    cost, weight = np.where(X > 0, 50.0, 2.0), np.where(X > 0, 1.0, 4.0)
    rows = pd.concat(
        predicted(method=method, own_cost=paid, own_weight=weight)
        for method, paid in {"shortlist": cost, "linear": cost + 5}.items()
    )
    summary, differences = (
        table(name, predictions=rows).query("metric == 'mean_cost'").iloc[0]
        for name in ("summary", "differences")
    )
    mean = np.average(cost, weights=weight)
    error = np.linalg.norm(weight * (cost - mean)) / weight.sum()
    assert summary["value"] == pytest.approx(mean)
    assert summary["high"] - summary["low"] == pytest.approx(2 * 1.96 * error, rel=0.25)
    assert differences[["value", "low", "high"]].tolist() == pytest.approx([-5] * 3)


def test_instability_is_the_spread_of_one_patients_predictions():
    rng = np.random.default_rng(2)
    fits = [
        predicted(risk=0.2 + 0.6 * expit(X) + rng.normal(0, 0.03, 400), split=k) for k in range(3)
    ]
    found = table("instability", predictions=pd.concat(fits, ignore_index=True))
    assert found["patients"].tolist() == [80] * 5 and found["predicted"].is_monotonic_increasing
    assert found["sd"].tolist() == pytest.approx([0.03] * 5, rel=0.2)
    assert table("instability").empty


def test_a_shared_table_names_no_patient():
    features = pd.DataFrame(
        {
            "troponin": np.where(ROWS == 3, 17.31, np.nan),
            "diagnosis": pd.Categorical(
                np.where(ROWS == 5, "kuru", np.where(ROWS < 50, "gout", "flu"))
            ),
            "transplant": (ROWS == 9) * 1.0,
            "x": X,
        }
    )
    dataset = replace(DATASET, features=features, subgroup=features["diagnosis"])
    tables = {name: table(name, dataset, patient_rows=False) for name in ("baseline", "subgroups")}
    assert not any(word in each.to_csv() for each in tables.values() for word in ("kuru", "17.31"))
    baseline = tables["baseline"].query("group == 'All'").set_index("feature")
    assert baseline.loc["diagnosis", ["level", "count"]].values.tolist() == [
        ["flu", 350],
        ["gout, or a rare level", 50],
    ]
    assert np.isnan(baseline.loc["transplant", "share"]) and baseline.loc[
        "x", "median"
    ] == np.median(X)
    for name, again in shareable(tables).items():
        pd.testing.assert_frame_equal(again, tables[name])


def test_a_few_missing_values_do_not_follow_from_the_counts_beside_them():
    sex = pd.Categorical(np.where(ROWS < 150, "F", "M"))
    features = pd.DataFrame({"sex": sex, "flag": (ROWS % 4 == 0) * 1.0, "x": X})
    dataset = replace(DATASET, features=features.mask(pd.Series(ROWS < 3), axis=0))
    baseline = table("baseline", dataset, patient_rows=False)
    counts = baseline.query("group == 'All'").groupby("feature")["count"].sum(min_count=1)
    assert counts.dropna().to_dict() == {"flag": 400, "sex": 400}
    assert set(baseline["level"].dropna()) == {"F", "M, or missing"}
    pd.testing.assert_frame_equal(shareable({"baseline": baseline})["baseline"], baseline)


def test_a_few_mistakes_of_one_kind_do_not_follow_from_the_other_kinds():
    y = ROWS % 3
    call = np.where(ROWS < 90, (y + 1) % 3, y)
    call[-1] = 2
    chances = pd.DataFrame(0.1 + 0.7 * np.eye(3)[call], columns=["p_a", "p_b", "p_c"])
    predictions = predicted(y=np.array([*"abc"])[y], **chances)
    dataset = replace(DATASET, y=y, outcome=outcome_with(("a", "b", "c")))
    shown = table("confusion", dataset, False, predictions=predictions).dropna()
    assert shown["y"].tolist() == shown["call"].tolist() == [*"abc"]


def test_an_unscored_sites_events_do_not_follow_from_a_studys_total():
    columns = {"site": [*"abc"], "rows": [90, 80, 30], "events": [40, 20, np.nan]}
    shown = beside_totals(pd.DataFrame(columns | {"value": [0.7, 0.8, np.nan]}))
    assert shown["events"].dropna().tolist() == [40] and shown["rows"].count() == 3


@pytest.mark.parametrize("name", ["calibration", "risk_coverage", "net_benefit"])
def test_no_shared_point_rests_on_fewer_than_five(name):
    predictions = predicted(risk=np.where(ROWS < 2, 0.99, 0.5 * expit(X)))
    whole, shared = (
        table(name, patient_rows=rows, predictions=predictions) for rows in (True, False)
    )
    assert not shared["patients"].between(1, 4).any()
    if name == "calibration":  # Its small bins are joined, so that no patient drops out.
        assert shared["cases"].sum() == whole["cases"].sum() > 0
    else:
        assert whole["patients"].between(1, 4).any()


def test_a_class_of_two_patients_has_no_say_in_the_mean_auc():
    y, risk = np.where(ROWS < 2, 2, Y), expit(2 * X)
    dataset = replace(DATASET, y=y, outcome=outcome_with(("a", "b", "c")))
    chances = {"p_a": 0.99 * (1 - risk), "p_b": 0.99 * risk, "p_c": 0.01}
    rows = predicted(y=np.array(["a", "b", "c"])[y], prediction="a", **chances)
    summary = table(
        "summary", dataset, predictions=pd.concat([rows.assign(split=k) for k in range(3)])
    )
    expected = (roc_auc_score(y == 0, -X) + roc_auc_score(y == 1, X)) / 2
    assert summary["value"][0] == pytest.approx(expected)
