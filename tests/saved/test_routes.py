import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from support import stepwise
from support.stepwise import BANDS, COSTS, FEE, LAB, SCAN
from varsure.cli import main
from varsure.saved import predicting
from varsure.saved.about import About, Development, Score
from varsure.saved.model import save_model
from varsure.saved.predicting import predict_table

SAVED = stepwise.saved(expert=True)
PANEL = "lab\\|<b>µg|pulse"


@pytest.fixture
def predict(tmp_path, capsys):
    """The command's rows, or None if it refused, and what it said."""
    doubt = {"pathway": {"referral_gain": Score(value=0, low=-1, high=1)}}
    about = About(development=Development(scores=doubt))
    save_model(replace(SAVED, about=about), tmp_path / "model")

    def run(table, *flags, **options):
        table.to_csv(tmp_path / "new.csv", index=False, **options)
        status = main(["predict", str(tmp_path / "model"), str(tmp_path / "new.csv"), *flags])
        out, said = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out and not status else None, " ".join(said.split())

    return run


def by_hand(patient):
    """The risk, the steps, the cost and the call of a patient with every value."""
    values = [*patient.iloc[:4], *(patient[SCAN] == level for level in stepwise.FINDINGS[1:])]
    for done, (step, (low, high)) in enumerate(zip(SAVED.pathway.steps, BANDS, strict=True), 1):
        b = step.equation.coefficients[:, 0]
        risk = expit(step.equation.intercept[0] + b @ values[: len(b)])
        if not low <= risk < high:
            return risk, done, sum(COSTS[:done]), "well" if risk < low else "ill'"
    return risk, 3, sum(COSTS) + FEE, None


def test_each_row_ends_where_it_does_by_hand_and_the_note_adds_them_up(predict):
    table = stepwise.patients(100)
    rows, said = predict(table)
    risks, steps, costs, calls = zip(*(by_hand(row) for _, row in table.iterrows()), strict=True)
    np.testing.assert_allclose(rows[["prediction", "step", "cost"]].T, [risks, steps, costs])
    assert rows["call"].replace({np.nan: None}).tolist() == list(calls)
    assert rows["refer"].tolist() == [call is None for call in calls]
    assert f"decided {100 - calls.count(None)} rows: {steps.count(1)} at step 1," in said
    assert f"to the expert in {calls.count(None)} rows" in said
    assert f"The mean cost is {np.mean(costs):.4g}, where all the steps would cost 112.6." in said
    assert "the expert is wrong in 10%" in said and "at random" not in said


@pytest.mark.parametrize("junk", [None, "not done", -999, 1e6])
def test_a_test_that_is_not_reached_changes_no_row(predict, junk):
    table = stepwise.patients(200).query("age > 72 or age < 45 or index < 12").astype(object)
    rows = predict(table)[0]
    assert 0.5 < (rows["step"] == 1).mean() < 1
    table.loc[(rows["step"] < 2).to_numpy(), [LAB, "pulse"]] = junk
    table.loc[(rows["step"] < 3).to_numpy(), SCAN] = junk
    pd.testing.assert_frame_equal(predict(table)[0], rows)


def test_an_absent_test_is_named_only_where_a_row_needs_it(predict):
    table = stepwise.patients(60)
    whole, misspelt = predict(table)[0], table.rename(columns={SCAN: "CT"})
    rows, said = predict(misspelt)
    needs = whole["step"] == 3
    assert rows["next"].notna().equals(needs) and rows["call"].isna().equals(needs)
    assert set(map(tuple, rows.loc[needs, ["next", "step", "cost"]].to_numpy())) == {
        (SCAN, 2, 12.6)
    }
    assert f"no call yet for {needs.sum()} rows, for lack of '{SCAN}'. No row has that" in said
    assert SCAN not in predict(misspelt[~needs])[1]


def test_a_later_test_may_be_mapped_and_another_absent(predict):
    table = stepwise.patients(40).drop(columns=SCAN)
    rows = predict(table)[0]
    assert SCAN in set(rows["next"])
    assert predict(table.rename(columns={"pulse": "HR"}), "--map", "pulse=HR")[0].equals(rows)
    by_place = [f"{name}={place}" for place, name in enumerate(table, start=1)]
    assert predict(table, "--map", *by_place, header=False)[0].equals(rows)
    assert predict(table.assign(scan=np.nan), header=False)[0].equals(rows)


def test_half_of_a_tests_columns_are_refused_and_half_of_its_values_are_enough(predict):
    table = stepwise.patients(40)
    rows, said = predict(table.drop(columns="pulse"))
    assert rows is None and "lacks 1 column: 'pulse'" in said
    rows = predict(table.assign(pulse=np.nan))[0]
    assert rows["next"].isna().all()
    assert rows["flags"].str.contains("pulse: missing", na=False).equals(rows["step"] > 1)


def test_a_cell_that_keeps_its_row_waiting_is_flagged(predict):
    table = stepwise.patients(40)
    whole, rows = predict(table)[0], predict(table.assign(**{SCAN: "blurred"}))[0]
    assert (rows["next"] == SCAN).equals(whole["step"] == 3)
    assert (rows["reason"] == f"{SCAN}: unseen category").equals(whole["step"] == 3)
    rows = predict(table.assign(**{LAB: np.nan, "pulse": "pending"}))[0]
    assert (rows["next"] == PANEL).equals(whole["step"] > 1)
    assert rows["flags"].str.contains("pulse: not a number", na=False).equals(whole["step"] > 1)


def test_a_file_of_its_predictions_may_be_replaced(predict, tmp_path):
    for count in (5, 7):
        predict(stepwise.patients(count), "--out", str(tmp_path / "out.csv"))
        assert len(pd.read_csv(tmp_path / "out.csv")) == count


def test_blocks_change_nothing_and_each_horizon_is_of_the_rows_own_step(monkeypatch):
    saved, table = stepwise.saved("survival"), stepwise.untidy(100)
    rows = predict_table(saved, table, horizons=[1]).rows
    # The hazards are 0.3 and then 0.5 times each patient's own ratio.
    is_whole = rows["step"] > 0
    by_one = 1 - (1 - rows["prediction"]) ** (0.3 / 0.8)
    np.testing.assert_allclose(rows["risk_1"][is_whole], by_one[is_whole])
    monkeypatch.setattr(predicting, "BLOCK_ROWS", 7)
    pd.testing.assert_frame_equal(predict_table(saved, table, horizons=[1]).rows, rows)
