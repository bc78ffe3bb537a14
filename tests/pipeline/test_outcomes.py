"""Every kind of outcome from its table to its decisions, by the steps that the rules take."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.references import boosting, lasso, linear
from varsure.methods.shortlist import shortlist_job
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.outcomes import OUTCOMES
from varsure.pipeline.bundle import Bundle, write_bundle
from varsure.pipeline.collect import collect
from varsure.pipeline.scoring import Scoring
from varsure.report.results import Results
from varsure.report.study_answer import MOST_WORDS, study_answer
from varsure.report.tables import read_tables, write_study_tables
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.storage import load_folds, save_folds
from varsure.tables.table_settings import TableSettings

METHODS = ["linear", "lasso", "boosting", "shortlist", "full"]
DEFAULTS = ReferralSettings()
FAST = ShortlistSettings(inner_folds=3, trees=30)


def table_of(task, rows=400):
    """`lab` and `site` matter."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"lab": rng.lognormal(size=rows), "site": rng.choice(["a", "b", "=c"], rows)})
    score = 1.2 * np.log(x["lab"]) + 1.5 * (x["site"] == "b") - 0.5
    x = x.assign(noise=rng.normal(size=rows), lab=x["lab"].mask(x.index % 25 == 0))
    ends = rng.exponential(size=(3, rows)) / [np.exp(score), 0 * score + 0.3, 0 * score + 0.3]
    grade = np.digitize(score + rng.logistic(size=rows) / 2, [-0.7, 0.7])
    columns = {
        "binary": {"y": (rng.uniform(size=rows) < expit(2 * score)).astype(int)},
        "multiclass": {"y": grade},
        "ordinal": {"y": grade},
        "regression": {"y": score + rng.normal(size=rows)},
        "count": {"y": rng.poisson(np.exp(score / 2) * rng.gamma(8, 0.4, rows))},
        "positive": {"y": np.exp(score / 2) * rng.gamma(8, size=rows) * (x.index % 10 > 0)},
        "survival": {"y": (ends.argmin(axis=0) + 1) % 3, "time": 100 * ends.min(axis=0)},
    }
    return x.assign(**columns[task]), score


def study(folder, table, methods=METHODS, referral=DEFAULTS, **reading):
    table.to_csv(folder / "t.csv", index=False)
    dataset = load_dataset(folder / "t.csv", TableSettings(target="y", **reading))
    save_folds(
        [make_fold(dataset, split, split + 1, 0.4) for split in (FINAL, 0)], folder / "folds"
    )
    prepared = load_folds(folder / "folds")
    folds = [fold for fold, _ in prepared]
    results = [
        job.run(folds)
        for job in (linear, lasso, boosting)
        if job.__name__.split(".")[-1] in methods
    ]
    fits = []
    for at, result in enumerate([*results, shortlist_job.run(folds, FAST, ListRequest())]):
        fits.append(folder / f"{at}.zip")
        write_bundle(result, fits[-1])
    raw = collect(list(map(Bundle, fits)), methods)
    facts = frozenset({dataset.outcome.task, *raw})
    given = referral.model_dump(exclude_unset=True)
    scoring = Scoring(facts, {"draws": 100}, given, 0, "resampled", None, None, True)
    made, inputs = scoring.tables(raw, dataset), SimpleNamespace(fits=fits, folds=folder / "folds")
    saved = scoring.save_model(inputs, methods, dataset, made, folder)
    write_study_tables(made, raw["predictions"], dataset, saved, folder / "tables")
    tables = read_tables(folder / "tables", facts) | {"predictions": raw["predictions"]}
    saved = load_model(folder / "model")
    return tables, study_answer(Results.of(tables, dataset, saved)).text, saved


def scores(tables, metric):
    return tables["summary"].query("metric == @metric").set_index("method")["value"]


@pytest.mark.parametrize("task", OUTCOMES)
def test_each_outcome_is_served_from_the_table_to_the_saved_model(task, tmp_path):
    time = {"time": "time", "horizon": (100, 30)} if task == "survival" else {}
    tables, said, saved = study(tmp_path, table_of(task)[0], task=task, **time)
    headline = scores(tables, saved.outcome.headline)
    assert (headline[METHODS] > saved.outcome.guess + 0.15).all()
    assert "Firm: 'lab', 'site'" in said or "Firm: 'site', 'lab'" in said
    assert len(said.split()) <= MOST_WORDS
    assert set(tables["effects"]["feature"].unique()[:2]) == {"lab", "site"}
    assert tables["feature_gains"]["gain"][:3].sum() > 0.15
    assert list(saved.methods) == ["equation", "lasso", "linear", "shortlist"]
    for method in saved.methods:
        rows = predict_table(saved, tmp_path / "t.csv", method).rows
        assert rows["refer"].equals(rows["reason"].notna())
        if "low" in rows:
            assert (rows["low"] <= rows["high"]).all()
            assert task == "regression" or rows["low"].min() >= 0
    if "coverage" in set(tables["summary"]["metric"]):
        assert scores(tables, "coverage")["shortlist"] == pytest.approx(0.95, abs=0.05)


def test_a_gap_widens_the_risk_and_a_blank_patient_is_referred(tmp_path):
    referral = ReferralSettings(threshold=0.2)
    tables, said, saved = study(tmp_path, table_of("binary")[0], ["shortlist"], referral=referral)
    (tmp_path / "new.csv").write_text("n,lab,site\n1,1.5,a\n2,1.5,\n3,,\n4,0.6,a\n")
    rows = predict_table(saved, tmp_path / "new.csv").rows
    assert (rows["high"] - rows["low"])[:3].is_monotonic_increasing
    assert "too many values missing" in rows["reason"][2]
    assert list(rows["call"]) == ["1" if risk >= 0.2 else "0" for risk in rows["prediction"]]
    tested = tables["predictions"].query("y == 1")["prediction"]
    assert scores(tables, "sensitivity")["shortlist"] == pytest.approx((tested >= 0.2).mean())
    assert "Act from a risk of 20%" in said


def test_a_model_that_found_nothing_refers_everyone(tmp_path):
    table = table_of("binary")[0]
    _, said, saved = study(
        tmp_path, table.assign(y=table["y"].to_numpy()[::-1]), ["shortlist", "linear"]
    )
    assert said.startswith("Nothing was found")
    for method in saved.methods:
        rows = predict_table(saved, tmp_path / "t.csv", method).rows
        assert rows["reason"].str.contains("the study rejected this model").all()


def test_weights_undo_a_sample_that_kept_a_fifth_of_the_controls(tmp_path):
    table = table_of("binary", 1500)[0]
    sample = table[(table["y"] == 1) | (table.index % 5 == 1)]
    tables, _, saved = study(tmp_path, sample.assign(w=5 - 4 * sample["y"]), weight="w")
    assert scores(tables, "observed_to_expected")[METHODS].to_numpy() == pytest.approx(1, abs=0.15)
    table.to_csv(tmp_path / "all.csv", index=False)
    risks = predict_table(saved, tmp_path / "all.csv").rows["prediction"]
    assert risks.mean() == pytest.approx(table["y"].mean(), abs=0.04)


def test_an_existing_score_is_no_feature_and_is_scored_on_the_rows_that_have_it(tmp_path):
    table, score = table_of("binary")
    points = (-3 * score).round().mask(table.index % 7 == 0)
    tables, said, _ = study(tmp_path, table.assign(old=points), ["shortlist"], compare="old")
    rows = (
        tables["predictions"]
        .assign(old=lambda rows: points[rows["row"]].to_numpy())
        .dropna(subset="old")
    )
    cases, others = (rows.loc[rows["y"] == y, "old"].to_numpy() for y in (1, 0))
    expected = np.mean((cases[:, None] > others) + 0.5 * (cases[:, None] == others))
    assert scores(tables, "auc_roc")["compare"] == pytest.approx(expected)
    assert "compare" not in scores(tables, "brier")
    assert f"'old', where given: {expected:.2f}, backwards" in said
