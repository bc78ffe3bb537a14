"""The manual's recipe for R, and what reticulate does to a data frame that is passed as it is."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

import varsure
from varsure.tables.loading import load_dataset
from varsure.tables.table_settings import TableSettings

PAGE = Path(__file__).parents[2] / "docs/installing.md"
BEFORE = """
set.seed(1)
invented <- function(n) {
  d <- data.frame(
    age = sample(30:90, n, TRUE),
    smoker = runif(n) < 0.4,
    ward = factor(sample(c("east", "west", "north"), n, TRUE)),
    insured = runif(n) < 0.5,
    seen = as.Date("2020-01-01") + sample(900, n, TRUE)
  )
  risk <- plogis(-7 + 0.08 * d$age + 2 * d$smoker + 2 * (d$ward == "west"))
  d$died <- factor(ifelse(runif(n) < risk, "yes", "no"))
  for (name in c("age", "smoker", "ward", "seen")) d[sample(n, n / 20), name] <- NA
  d
}
development <- invented(400); hospital <- invented(200); new_patients <- invented(60)
"""
AFTER = """
write.csv(hospital, "hospital.csv", row.names = FALSE, na = "")
write.csv(new_patients, "new.csv", row.names = FALSE, na = "")
write.csv(scores, "scores.csv", row.names = FALSE)
"""


def test_the_recipe_gives_what_python_gives_for_the_same_patients(program, tmp_path):
    [recipe] = re.findall(r"(?s)```r\n(.*?)```", PAGE.read_text(encoding="utf-8"))
    recipe = re.sub(r"(?m)^use_virtualenv.*", "", recipe)
    (tmp_path / "recipe.R").write_text(BEFORE + recipe + AFTER, encoding="utf-8")
    done = subprocess.run(
        [program("Rscript"), "recipe.R"],
        cwd=tmp_path,
        env=os.environ | {"RETICULATE_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    if "no package called" in done.stderr and not os.environ.get("CI"):
        pytest.skip("needs R's reticulate")
    assert done.returncode == 0, done.stderr
    assert "saveRDS" not in done.stderr
    model, new = varsure.load(tmp_path / "study"), pd.read_csv(tmp_path / "new.csv")
    assert set(model.features_) == {"age", "smoker", "ward"}
    assert new[model.features_].isna().sum().tolist() == [3, 3, 3]
    np.testing.assert_allclose(new["risk"], model.predict_risk(tmp_path / "new.csv"), rtol=1e-12)
    ours = varsure.validate(model, tmp_path / "hospital.csv")
    theirs = pd.read_csv(tmp_path / "scores.csv")
    assert theirs["metric"].tolist() == ours["metric"].tolist()
    np.testing.assert_allclose(theirs["value"], ours["value"], rtol=1e-9)


def from_reticulate():
    age = np.int32(30 + np.arange(80) * 7 % 50)
    table = pd.DataFrame({"age": age, "y": (age + np.arange(80) % 23 > 66).astype(int)})
    lacking = table.assign(age=table["age"].mask(table.index < 6))
    return table.assign(age=np.where(table.index < 6, -(2**31), age).astype("int32")), lacking


def test_the_na_of_r_s_integers_is_missing():
    converted, lacking = from_reticulate()
    assert varsure.inspect(converted, "y").to_json() == varsure.inspect(lacking, "y").to_json()
    first, second = (
        varsure.ShortlistClassifier().fit(t[["age"]], t["y"]).predict_proba(t[["age"]])
        for t in (converted, lacking)
    )
    np.testing.assert_array_equal(first, second)


def test_under_r_a_logical_column_is_questioned_since_its_na_is_lost(monkeypatch):
    table = from_reticulate()[1].assign(smoker=np.arange(80) % 3 == 0)
    monkeypatch.setitem(sys.modules, "rpycall", object())
    with pytest.warns(varsure.DataWarning, match="'smoker'.*saveRDS"):
        varsure.inspect(table, "y")


def saved_in_r(table, path):
    rdata.write_rds(path, table)
    return path


@pytest.mark.parametrize("kind", ["frame", "rds", "parquet"])
def test_a_factor_is_a_category_whose_first_level_is_the_reference(kind, tmp_path):
    table = from_reticulate()[1].assign(
        stage=pd.Categorical(np.resize(["1", "2", "3"], 80), ["3", "1", "2"]),
        pain=pd.Categorical(np.resize(["mid", "low", "high", "low"], 80), ["low", "mid", "high"]),
        dose=pd.Categorical(np.resize(["0.5", "1.5", "2", "8", "1"], 80)),
    )
    table.to_parquet(tmp_path / "t.parquet")
    sources = {"frame": table, "parquet": tmp_path / "t.parquet"}
    sources["rds"] = saved_in_r(table, tmp_path / "t.rds")
    features = load_dataset(sources[kind], TableSettings(target="y")).features
    assert list(features["stage"].cat.categories) == ["3", "1", "2"]
    assert list(features["pain"].cat.categories) == ["low", "mid", "high"]
    assert features["dose"].dtype == float


def test_a_category_of_whole_numbers_stays_one_in_a_parquet_file(tmp_path):
    table = from_reticulate()[1].assign(
        ward=pd.Categorical(np.resize([3, 10, 2, None], 80)), beds=np.resize([3, 10, 2, 7], 80)
    )
    table.to_parquet(tmp_path / "t.parquet")
    from_file, from_frame = (
        load_dataset(each, TableSettings(target="y")).features[["ward", "beds"]]
        for each in (tmp_path / "t.parquet", table)
    )
    assert list(from_file["ward"].cat.categories) == ["2", "3", "10"]
    assert from_file["beds"].dtype == float
    pd.testing.assert_frame_equal(from_file, from_frame)


def test_an_empty_row_of_a_data_frame_keeps_its_place(tmp_path):
    table = from_reticulate()[1]
    varsure.ShortlistClassifier().fit(table[["age"]], table["y"]).save(tmp_path / "model")
    model, new = varsure.load(tmp_path / "model"), pd.DataFrame({"age": [np.nan, 70, np.nan, 40]})
    from_file = model.predict_risk(saved_in_r(new, tmp_path / "new.rds"))
    np.testing.assert_array_equal(from_file, model.predict_risk(new))
