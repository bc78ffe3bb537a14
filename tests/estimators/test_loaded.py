import runpy

import numpy as np
import pandas as pd
import pytest

import varsure
from support import stepwise
from varsure.core.errors import DataWarning, InputError
from varsure.estimators.loaded import LoadedModel, load
from varsure.estimators.shortlist import ShortlistClassifier
from varsure.saved import predicting


@pytest.fixture
def both(short_model, patients, tmp_path):
    """The loaded model, a table, and what `predict` gives for it."""

    def make(task, **options):
        model, table = load(short_model(task)), patients(30, gaps=0.1)
        table.to_csv(tmp_path / "new.csv")
        return (
            model,
            table,
            predicting.predict_table(model.saved, tmp_path / "new.csv", **options).rows,
        )

    return make


def test_its_classes_are_sorted_and_its_chances_are_predicts(both):
    model, table, rows = both("binary")
    assert model.classes_.tolist() == ["<b>ill</b>", "well"]
    np.testing.assert_allclose(model.predict_proba(table.iloc[:, ::-1])[:, 0], rows["prediction"])
    assert model.predict(table).tolist() == rows["call"].tolist()
    assert model.refer(table).tolist() == rows["refer"].tolist()
    shouted = table.apply(lambda own: own.str.upper() if own.dtype == object else own)
    np.testing.assert_allclose(model.predict_risk(shouted), rows["prediction"])
    with pytest.raises(InputError, match="'pulse'"):
        model.predict(table.drop(columns="pulse"))


def test_numbered_classes_come_back_as_numbers(both):
    model, table, rows = both("ordinal")
    assert model.predict(table).tolist() == rows["call"].astype(int).tolist()
    y = np.arange(len(table)) % 4
    assert varsure.validate(model, table, y).equals(varsure.validate(model, table, 1.0 * y))
    with pytest.raises(InputError, match="'7'"):
        varsure.validate(model, table, np.where(y, y, 7))


def test_risks_by_any_time_are_the_same_in_blocks(both, monkeypatch):
    model, table, rows = both("survival", horizons=[50, 400])
    monkeypatch.setattr(predicting, "BLOCK_ROWS", 7)
    np.testing.assert_allclose(model.predict_risk(table, [50, 400]), rows[["risk_50", "risk_400"]])
    with pytest.raises(InputError, match="no classes"):
        model.predict_proba(table)


def test_a_rejected_model_warns(short_model):
    with pytest.warns(UserWarning, match="rejected"):
        load(short_model(found=False))


@pytest.mark.parametrize("frame", [np.asarray, lambda x: pd.DataFrame(x, columns=list("abc"))])
def test_a_fitted_estimator_is_a_model_that_can_be_saved(frame, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 3))
    X, y = frame(x), 3 + (2 * x[:, 1] > rng.logistic(size=120))
    fitted = ShortlistClassifier(inner_folds=2, trees=10).fit(X, y)
    model = LoadedModel.of(fitted)
    np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))
    np.testing.assert_array_equal(model.predict(X), fitted.predict(X))
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").id_ == model.id_
    with pytest.raises(InputError, match="fitted"):
        LoadedModel.of(ShortlistClassifier())


def test_a_risk_curve_may_start_at_0(both):
    model, table, rows = both("survival")
    curve = model.predict_risk(table, [0, 300])
    assert not curve[:, 0].any()
    np.testing.assert_allclose(curve[:, 1], rows["prediction"])


@pytest.mark.parametrize("task", ["binary", "survival"])
def test_a_pathway_gives_its_decision_and_its_route(task):
    model, table = LoadedModel(stepwise.saved(task)), stepwise.patients(60).iloc[::-1]
    rows = predicting.predict_table(model.saved, table).rows
    assert rows["prediction"].between(0.3, 0.5).any()
    assert model.predict(table).tolist() == rows["call"].tolist()
    assert model.paid(table).tolist() == rows["cost"].tolist()
    assert model.measured(table)["pulse"].equals((rows["step"] > 1).set_axis(table.index))
    assert model.steps_["cost"].tolist() == stepwise.COSTS


def test_a_fitted_pathway_is_the_same_once_saved_and_loaded(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)).round(2), columns=["noise", "scan", "age"])
    y = np.where(X["age"] + 2 * X["scan"] + rng.logistic(size=400) > 0.5, "ill", "well")
    settings = {"threshold": 0.3, "costs": {"scan": 50}, "inner_folds": 2, "trees": 10}
    fitted = varsure.PathwayClassifier(**settings, order=["well", "ill"]).fit(X, y)
    fitted.save(tmp_path / "model")
    loaded, new = load(tmp_path / "model"), X.drop(columns="scan")
    assert len(loaded.steps_) == 2 and loaded.steps_.equals(fitted.steps_)
    assert loaded.measured(X).equals(fitted.measured(X))
    for name in ("predict", "predict_proba", "paid"):
        np.testing.assert_array_equal(getattr(loaded, name)(X), getattr(fitted, name)(X))
    with pytest.warns(DataWarning, match="Step 2 .* is needed and missing"):
        np.testing.assert_array_equal(loaded.predict(new), fitted.predict(new))
    fitted.export("python", tmp_path / "m.py")
    predict_all = runpy.run_path(str(tmp_path / "m.py"))["predict_all"]
    assert [predict_all(row)["call"] for row in X.to_dict("records")] == list(fitted.predict(X))


def test_only_a_pathway_has_steps(both):
    model, table, _ = both("binary")
    with pytest.raises(InputError, match="method='pathway'"):
        model.paid(table)
