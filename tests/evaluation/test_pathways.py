"""A pathway's test rows, written by hand, against sums over them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from varsure.evaluation import tested
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.names import METRICS
from varsure.evaluation.pathways import orders
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset

ROWS, THRESHOLD = 120, 0.25
RNG = np.random.default_rng(0)
Y, RISK, WEIGHT = RNG.integers(2, size=ROWS), RNG.uniform(size=ROWS), RNG.uniform(1, 3, ROWS)
DATASET = Dataset(pd.DataFrame({"x": RISK}), Y, outcome_with(("0", "1")), "y", np.arange(ROWS))
SHORTLIST = pd.DataFrame(
    {"method": "shortlist", "split": np.arange(ROWS) // 60, "row": np.arange(ROWS), "y": Y}
).assign(prediction=RISK, uncertainty=RISK, n_features=1, own_cost=50.0, own_weight=WEIGHT)
# The first split's pathway has three steps and an expert, and the second's two steps and none.
REACHED = np.r_[np.repeat([1, 2, 3], [30, 20, 10]), np.repeat([1, 2], [45, 15])]
REFERRED = np.isin(np.arange(ROWS), range(58, 60))
ACTED = np.where(REFERRED, abs(Y - 0.1), RISK >= 0.6)
PATHWAY = SHORTLIST.assign(
    method="pathway",
    own_acted=ACTED,
    own_reached=REACHED,
    own_referred=REFERRED.astype(float),
    own_cost=10.0 * REACHED,
)


def table(name, dataset=DATASET, methods=(SHORTLIST, PATHWAY), **raw):
    raw["predictions"] = pd.concat(methods, ignore_index=True)
    return evaluate(raw, dataset, EvaluationSettings(draws=100), [name], 0, THRESHOLD)[name]


def benefit(acted, rows=slice(None)):
    return np.average((acted * (Y - (1 - Y) / 3))[rows], weights=WEIGHT[rows])


def test_nobody_reaches_a_step_that_their_split_lacks():
    scores = table("summary").query("method == 'pathway'").set_index("metric")
    shares = scores.filter(like="reached", axis=0)
    expected = {"reached_2": REACHED > 1, "reached_3": REACHED > 2, "reached_expert": REFERRED}
    assert shares["value"].to_dict() == pytest.approx(
        {name: np.average(rows, weights=WEIGHT) for name, rows in expected.items()}
    )
    assert (shares["low"] >= 0).all() and set(shares.index) <= set(METRICS)


def test_a_pathway_is_not_judged_by_other_thresholds_or_by_its_least_certain():
    curve = table("net_benefit")
    [point] = curve.query("method == 'pathway'").itertuples()
    assert (point.threshold, point.value) == pytest.approx((THRESHOLD, benefit(ACTED)))
    assert point.patients == (ACTED == 1).sum()
    assert curve.groupby("method").size()[["shortlist", "act_on_all"]].tolist() == [20, 20]
    gains = table("summary").query("metric == 'referral_gain'")
    for rows in (gains, table("deferral"), table("risk_coverage")):
        assert set(rows["method"]) == {"shortlist"}


def test_an_existing_score_makes_its_own_decisions_beside_a_pathway():
    summary = table("summary", replace(DATASET, compare=pd.Series(1 - RISK)), [PATHWAY])
    scores = summary.query("metric == 'net_benefit'").set_index("method")["value"]
    assert scores["compare"] == pytest.approx(benefit(1 - RISK >= THRESHOLD))


@pytest.mark.parametrize(
    ("acted", "referred", "may_show"),
    [(RISK >= 0.6, 0.0, True), (np.arange(ROWS) < 3, 0.0, False), (ACTED, REFERRED, False)],
)
def test_privacy_counts_a_pathways_own_decisions(acted, referred, may_show):
    rows = PATHWAY.assign(own_acted=1.0 * acted, own_referred=1.0 * referred)
    dataset = replace(DATASET, outcome=DATASET.outcome.acting_at(THRESHOLD))
    scored = tested.Tested(rows, dataset, Design.FIXED, 10, 0)
    assert scored.may_show_decisions("pathway") == may_show


def test_the_frontier_scores_every_point_on_the_traces_rows():
    kept = slice(None, None, 2)
    rows = PATHWAY[kept].rename(columns={"own_cost": "cost"})
    fixed = rows.assign(kind="fixed", level=0.5, cost=7.0, own_acted=1.0 * (RISK[kept] > 0.3))
    trace = pd.concat([fixed, rows.assign(kind="pathway", level=0.1, own_acted=1.0)])
    points = table("pathway_frontier", pathway_trace=trace).query("metric == 'net_benefit'")
    paid = np.average(10 * REACHED[kept], weights=WEIGHT[kept])
    assert points["kind"].tolist() == ["fixed", "pathway", "pathway", "shortlist"]
    assert points["chosen"].tolist() == [False, False, True, False]
    assert points["mean_cost"].tolist() == pytest.approx([7, paid, paid, 50])
    decisions = RISK > 0.3, 1, ACTED, RISK >= THRESHOLD
    assert points["value"].tolist() == pytest.approx([benefit(each, kept) for each in decisions])
    assert (points["low"] < points["value"]).all()


def test_orders_are_counted_over_the_splits_and_the_saved_one_is_marked():
    chosen = {-1: "b", 0: "", 1: "ab", 2: "ba", 3: "ab"}
    rows = [
        (s, at + 1, test) for s, tests in chosen.items() for at, test in enumerate(["", *tests])
    ]
    found = orders(pd.DataFrame(rows, columns=["split", "step", "test"])).groupby("order")
    each = found.agg({"test": "".join, "share": "first", "saved": "first"})
    assert each.to_numpy().tolist() == [
        ["ab", 0.5, False],
        ["", 0.25, False],
        ["ba", 0.25, False],
        ["b", 0, True],
    ]
