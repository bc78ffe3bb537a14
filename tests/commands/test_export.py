import runpy
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from varsure.commands.console import Console
from varsure.commands.flags import add_flags
from varsure.core.base_settings import checked
from varsure.core.errors import InputError
from varsure.equation.terms import Bump, Value
from varsure.export.languages import cautions
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table
from varsure.services import export
from varsure.services.requests import Export

KEPT = Path(__file__).parents[1] / "saved" / "format_2"
TYPED = """\
name: "A score\\nimport os"
task: survival
score: 0.03 * (age - 60) + 0.5 * [sex = "male"]
baseline_survival: {365: 0.9, 730: 0.8}
units: {age: years}
"""


def run(*words):
    add_flags(parser := ArgumentParser(), Export)
    export.run(checked(Export, vars(parser.parse_args(list(map(str, words))))), Console())
    return 0


@pytest.fixture
def typed(tmp_path):
    (tmp_path / "score.yaml").write_text(TYPED)
    return tmp_path / "score.yaml"


@pytest.mark.parametrize("task", sorted(path.parent.name for path in KEPT.glob("*/model.json")))
def test_an_exported_model_gives_the_columns_of_predict(task, tmp_path):
    run(KEPT / task, "--to", "python", "--out", tmp_path / "model.py")
    predict_all = runpy.run_path(str(tmp_path / "model.py"), run_name="__main__")["predict_all"]
    expected = predict_table(load_model(KEPT / task), KEPT / "cases.csv", "equation").rows
    cases = pd.read_csv(KEPT / "cases.csv")
    found = [predict_all(row) for row in cases.to_dict("records")]
    is_whole = ~expected["flags"].fillna("").str.contains("missing|unseen")
    is_whole &= cases["marker|mg"] != "<0.5"  # Only predict reads a lab's notation.
    assert [row["prediction"] is not None for row in found] == is_whole.tolist()
    assert is_whole.sum() >= 3
    for row in expected.index[is_whole]:
        assert found[row] == pytest.approx(expected.loc[row, list(found[row])].to_dict(), abs=1e-9)


def test_it_says_what_it_predicts_in_which_units_and_from_which_model(typed, tmp_path, capsys):
    run(typed, "--to", "python", "--out", tmp_path / "model.py")
    text, model = (tmp_path / "model.py").read_text(), load_model(typed)
    assert model.meaning in text and model.short_id("equation") in text and "in years" in text
    assert "In 'sex', any level that the score does not name" in capsys.readouterr().err
    found = runpy.run_path(str(tmp_path / "model.py"))["predict_all"]({"age": 60, "sex": "female"})
    assert found == pytest.approx({"prediction": 0.1, "risk_365": 0.1, "risk_730": 0.2})


def test_where_predict_would_use_a_gaussian_process_it_says_so():
    saved = load_model(KEPT / "regression")
    assert cautions(saved, "equation") == []
    process = replace(saved.equation("shortlist"), terms=(Bump((Value("x"),), (0,), (1,)),))
    saved.methods["shortlist"] = replace(saved.methods["shortlist"], equation=process)
    assert "add --method shortlist" in cautions(saved, "equation")[0].message
    assert cautions(saved, "shortlist") == []


def test_nothing_is_replaced_unasked(typed, tmp_path):
    (out := tmp_path / "query.sql").write_text("mine")
    with pytest.raises(InputError, match="add --force"):
        run(typed, "--to", "sql", "--out", out)
    with pytest.raises(InputError, match="the model itself"):
        run(typed, "--to", "sql", "--out", typed, "--force")
    with pytest.raises(InputError, match="no baseline survival at 500"):
        run(typed, "--to", "sql", "--out", out, "--force", "--horizon", 500)
    assert (out.read_text(), typed.read_text()) == ("mine", TYPED)
    run(typed, "--to", "sql", "--out", out, "--force")
    assert out.read_text().endswith("FROM patients;\n")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "varsure"], "is not an equation"),
        (["--method", "points"], "has no 'points'"),
        (["--horizon", "5"], "needs a survival model"),
        (["--to", "excel"], "ends in .xlsx"),
    ],
)
def test_what_cannot_be_exported_is_refused(flags, message, tmp_path):
    language = [] if "--to" in flags else ["--to", "r"]
    with pytest.raises(InputError, match=message):
        run(KEPT / "binary", *language, "--out", tmp_path / "model.R", *flags)
    assert not list(tmp_path.iterdir())
