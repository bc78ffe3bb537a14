"""One study with a panel and no shortlist, against bills worked out from its predictions."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from varsure.data.csvfiles import read_csv, split_features
from varsure.saved.model import load_model

pytestmark = pytest.mark.xdist_group("prices")

METHODS = ["ask_in_turn", "varsure", "invase", "gp_projected", "lasso", "linear"]
EVERYTHING = 1 + 30 + 7


def varsure(*words):
    command = [sys.executable, "-m", "varsure", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def bill(features):
    return ("age" in features) + 30 * bool({"chol", "ldl"} & {*features}) + 7 * ("ecg" in features)


def mean_costs(folder):
    summary = read_csv(folder / "tables/summary.csv")
    return summary.query("metric == 'mean_cost'").set_index("method")["value"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("priced"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4)).round(3), columns=["age", "chol", "ldl", "ecg"])
    table["ill"] = (table @ [3, 1, 1, 1.5] > rng.logistic(size=300)).astype(int)
    table.loc[::10, "ecg"] = np.nan
    table.to_csv(folder / "t.csv", index=False)
    words = ["--target", "ill", "--panel", 30, "chol", "ldl", "--cost", "ecg=7", "--quick"]
    varsure("analyze", folder / "t.csv", *words, "--methods", *METHODS, "--out", folder / "out")
    return folder


def test_every_method_is_charged_for_what_it_needed(folder):
    rows = read_csv(folder / "out/predictions.csv")
    lists = rows["features"].fillna("").map(split_features)
    bills = lists.map(bill).groupby(rows["method"]).mean()
    assert bills["ask_in_turn"] < EVERYTHING and bills["varsure"] < EVERYTHING
    bills[["varsure", "invase"]] = EVERYTHING
    assert mean_costs(folder / "out").to_dict() == pytest.approx(bills.to_dict())
    assert "Mean cost" in (folder / "out/tables/summary.md").read_text()


def test_the_curve_of_quality_shows_what_was_paid(folder):
    curve = read_csv(folder / "out/tables/quality_by_cost.csv")
    longest = curve.sort_values("n_features").groupby("method").last()
    assert longest.loc["gp_projected", ["n_features", "cost"]].tolist() == [4, EVERYTHING]
    # Without the panel, a patient has two features at most.
    asking = curve.query("method == 'ask_in_turn'")
    assert asking["n_features"].max() > 3
    assert (asking["cost"] >= 30 * (asking["n_features"] - 2) / 2).all()


def test_asking_in_turn_completes_a_panel(folder):
    table = pd.read_csv(folder / "t.csv").dropna().drop(columns="ill").reset_index(drop=True)

    def predicted(rows):
        rows.to_csv(folder / "new.csv", index=False)
        words = "predict", folder / "out", folder / "new.csv", "--method", "ask_in_turn"
        return pd.read_csv(io.StringIO(varsure(*words)))

    whole, partial = predicted(table), predicted(table.assign(ldl=np.nan))
    has_panel = whole["features"].str.contains("chol")
    assert 0 < has_panel.mean() < 1
    assert (partial["next"] == "ldl").equals(has_panel)
    assert partial["prediction"][~has_panel].tolist() == pytest.approx(
        whole["prediction"][~has_panel].tolist()
    )


@pytest.mark.parametrize("method", ["ask_in_turn", "varsure", "invase", "gp_projected", "lasso"])
def test_a_validation_charges_the_saved_prices(folder, method):
    out = folder / method
    varsure("validate", folder / "out", folder / "t.csv", "--method", method, "--out", out)
    lists = read_csv(out / "predictions.csv")["features"].fillna("").map(split_features)
    if method != "ask_in_turn":
        lists = [load_model(folder / "out").features(method)]
    assert mean_costs(out)[method] == pytest.approx(np.mean([bill(each) for each in lists]))
    assert "Mean cost" in (out / "report.html").read_text()
