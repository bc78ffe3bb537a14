import os
import re
import zipfile
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import varsure
from support.protocols import fitted, fitter_of, patients
from varsure.cli import main
from varsure.data.csvfiles import read_csv
from varsure.methods.formula.fitting import Rows
from varsure.methods.formula.formula_job import FormulaRequest, run
from varsure.methods.formula.markers import Markers
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import prepare_fold
from varsure.tables.table_settings import CohortSettings

pytestmark = [
    pytest.mark.xdist_group("formula"),
    pytest.mark.filterwarnings("ignore::varsure.DataWarning"),
]
FORMULA = "rcs(age, 40, 60, 80) + factor(dose) + sex:age"
MAYO = "age + ln(bili) + ln(albumin) + ln(protime) + edema"


@pytest.fixture(scope="module")
def frame():
    table, outcomes = patients(400)
    # Neither column could be read as a feature, and neither is in the formula.
    return table.assign(y=outcomes.binary, leak=outcomes.binary, note=["1,234", "1.234,5"] * 200)


@pytest.fixture(scope="module")
def study(frame):
    settings = {"threshold": 0.4, "cost": {"marker": 8}, "splits": 4}
    return varsure.analyze(frame, "y", formula=FORMULA, add=["ln(marker)", "noise"], **settings)


def test_the_saved_model_is_the_plain_fit_with_its_markers_and_has_no_limits(study, frame):
    def bent(age):
        cubes = [np.maximum(age - knot, 0) ** 3 for knot in (40, 60, 80)]
        return cubes[0] - 2 * cubes[1] + cubes[2]

    terms = "y ~ age + bent(age) + C(dose) + sex:age + np.log(marker) + noise"
    plain, new = smf.logit(terms, frame).fit(disp=0), frame[:20].assign(age=np.arange(20) * 8)
    assert study.model.method == "formula"
    assert study.model.predict_proba(new)[:, 1] == pytest.approx(plain.predict(new), abs=1e-6)
    assert set(study.tables["sample_size"]["parameters"]) == {len(plain.params) - 1}
    assert set(study.tables["summary"]["method"]) == {"formula", "points"}
    assert not study.findings


def test_each_marker_gets_its_verdict_and_its_measures(study):
    assert "'ln(marker)' carries new information" in study.answer
    assert "'noise' is not shown to carry new information" in study.answer
    measures = study.tables["added_value"].groupby("marker", sort=False)["measure"].agg(set)
    assert list(measures.index) == ["ln(marker)", "noise", "ln(marker) + noise"]
    wanted = {"likelihood_ratio", "new_information", "auc_roc", "scaled_brier", "net_benefit"}
    assert measures["ln(marker)"] >= wanted | {"effect", "no_action_below", "act_from"}
    assert {"marker_curves", "marker_risks", "nomogram"} <= set(study.figures)
    assert "could not be drawn" not in (study.folder / "logs/figures.log").read_text()


def test_no_document_speaks_of_a_search(study):
    page = (study.folder / "report.html").read_text(encoding="utf-8")
    page = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page)
    draft = zipfile.ZipFile(study.folder / "manuscript.docx").read("word/document.xml").decode()
    for text in (page, draft):
        words = re.sub(r"<[^>]+>", " ", text)
        assert "specified beforehand" in words
        assert not re.findall(r"(?i)\b(search|stabilit|shortlist|selected)\w*", words)


def test_it_is_exported_validated_and_updated_like_any_model(study, frame, tmp_path):
    study.model.export("python", tmp_path / "model.py")
    assert "--method formula" in (tmp_path / "model.py").read_text(encoding="utf-8")
    table, outcomes = patients(200, seed=1)
    shared = varsure.load(study.folder / "equation.json")
    assert shared.id_ == study.model.id_
    scores = varsure.validate(shared, table, outcomes.binary).set_index("metric")["value"]
    assert scores["auc_roc"] > 0.6
    assert varsure.update(shared, table, outcomes.binary).features_ == shared.features_


def test_a_value_that_has_no_logarithm_is_flagged_and_referred(study, frame, tmp_path):
    frame[:30].assign(marker=frame.marker[:30].mask(frame.index[:30] == 0, 0)).to_csv(
        tmp_path / "new.csv", index=False
    )
    words = ["predict", study.folder, tmp_path / "new.csv", "--out", tmp_path / "p.csv"]
    assert main(list(map(str, words))) == 0
    first = read_csv(tmp_path / "p.csv").iloc[0]
    assert first["refer"] and "marker: impossible" in first["flags"]


def test_a_split_whose_training_rows_lack_the_marker_is_passed_over(frame):
    settings = CohortSettings(target="y", formula="age", add=["noise"], only_terms=True)
    data = load_dataset(frame.assign(noise=frame.noise.where(frame.index < 100)), settings)
    folds = [
        prepare_fold(data, sides, split, 0)[0]
        for split, sides in enumerate(permutations([np.arange(100), np.arange(100, 400)]))
    ]
    tables = run(folds, FormulaRequest(formula="age", add=["noise"])).tables
    assert set(tables["predictions"]["split"]) == {0, 1}
    assert tables["marker_predictions"].empty


def test_beside_a_shortlist_the_formula_stays_the_answer_and_a_better_list_is_named(frame):
    table = frame.drop(columns=["leak", "note"]).assign(rare=(frame.index < 3) * (1 - frame.y))
    table.loc[frame.index[frame.y == 0][:2], "rare"] = 1
    study = varsure.analyze(table, "y", formula="noise + rare + sex", methods="shortlist", splits=4)
    assert "The data suggest one. The shortlist adds" in study.answer
    assert study.model.method == varsure.load(study.folder / "equation.json").method == "formula"
    assert list(study.tables["equation"]["term"][1:]) == ["noise", "rare", '[sex = "M"]']
    assert {"separation", "unsafe"} <= {finding.code for finding in study.findings}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"add": "marker"}, "add= goes with formula="),
        ({"penalty": "ridge"}, "penalty= goes with formula="),
        ({"formula": "age + y"}, "is the outcome"),
        ({"formula": "age", "drop": "age"}, "cannot be a feature"),
        ({"formula": "age", "add": "age"}, "already"),
        ({"formula": "age", "keep": "age"}, "is for a search"),
        ({"formula": "age", "max_features": 2}, "needs the method shortlist"),
        ({"formula": "dose", "add": "factor(dose)"}, "both a number and a factor"),
        ({"methods": "formula"}, "needs formula="),
    ],
)
def test_a_request_that_cannot_be_met_stops_before_any_fit(frame, settings, message, tmp_path):
    with pytest.raises(varsure.InputError, match=message):
        varsure.analyze(frame.drop(columns=["leak", "note"]), "y", tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_the_mayo_model_and_its_copper_are_coxphs():
    path = Path(os.environ.get("VARSURE_TEST_DATA", "")) / "clinical/pbc.csv"
    if not path.is_file():
        pytest.skip("needs the pbc table in VARSURE_TEST_DATA")
    settings = CohortSettings(target="event", time="time", positive="2", censored=("0", "1"))
    data = load_dataset(pd.read_csv(path).dropna(subset="protime"), settings)
    rows = Rows(data.features, data.y, data.outcome, data.patients)
    expected = [0.0396, 0.8636, -2.5069, 2.3868, 0.8963]
    assert fitted(rows, MAYO).model.coefficients[:, 0] == pytest.approx(expected, abs=5e-5)
    specified = fitter_of(rows, MAYO, ["ln(copper)"]).specified
    test = Markers.of(specified, rows, 5, 0).tests().iloc[0]
    assert (round(test["value"], 3), test["rows"]) == (7.285, 310)
