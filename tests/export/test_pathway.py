import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest

from support import stepwise
from support.stepwise import LAB, SCAN
from varsure.cli import main
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway, Step
from varsure.export.languages import exported, saved_program
from varsure.export.pathway import pathway_program
from varsure.likelihoods import Binary
from varsure.saved.model import save_model
from varsure.saved.predicting import predict_table

MODELS = {
    "expert": (stepwise.saved(expert=True), ()),
    "survival": (stepwise.saved("survival"), (1,)),
}
CONSTANT = ShortModel(Binary(), (), (), np.zeros(1), np.zeros((0, 1)))
NO_TESTS = Pathway((Step(CONSTANT, (), (), 0.0, 0.3, 0.3),), 0.3, 0.3, 0)


def table():
    """A tenth have only one value of step 2, and others a pulse that is no number."""
    found = stepwise.untidy(150).astype({"pulse": object})
    found["pulse"] = found["pulse"].map("{:g}".format, na_action="ignore")
    found.loc[6::10, LAB] = np.nan
    found.loc[1::20, "pulse"] = "pending"
    return found


@pytest.fixture(scope="module")
def answers(engine):
    programs = {name: saved_program(saved, "pathway", at) for name, (saved, at) in MODELS.items()}
    programs["no tests"] = pathway_program(NO_TESTS, ["", ""], ("no", "yes"))
    found = engine([(program, table()) for program in programs.values()])
    return {
        name: pd.DataFrame(rows, columns=list(program.outputs), dtype=object)
        for (name, program), rows in zip(programs.items(), found, strict=True)
    }


@pytest.mark.parametrize("name", MODELS)
def test_each_engine_ends_where_predict_does_or_gives_nothing(answers, name):
    (saved, times), found = MODELS[name], answers[name]
    rows = predict_table(saved, table(), horizons=times).rows
    rows["expert"] = rows["reason"].str.contains("cut-offs", na=False)
    assert set(rows["next"]) == {None, "sugar", "lab\\|<b>µg|pulse", SCAN}
    assert rows.groupby(["step", "call"]).ngroups == 6
    assert rows["expert"].any() == (name == "expert") == ("expert" in found)

    expected = rows[list(found)].astype(object)
    expected.loc[rows["step"] == 0, list(found.filter(regex="prediction|risk"))] = None
    expected[is_estimated := table()[LAB].isna() & (rows["step"] > 1)] = None
    assert 0 < is_estimated.sum() < 15
    for ours, theirs in zip(found.to_numpy().tolist(), expected.to_numpy().tolist(), strict=True):
        assert ours == [pytest.approx(x, 1e-11) if isinstance(x, float) else x for x in theirs]


def test_a_pathway_without_tests_gives_everyone_its_one_call(answers):
    assert answers["no tests"].drop_duplicates().to_numpy().tolist() == [[0.5, 1, 0, "yes", None]]


def test_python_and_r_need_no_column_of_a_later_test(tmp_path, program):
    save_model(saved := MODELS["expert"][0], tmp_path / "model")
    first = stepwise.patients(20)[["age", "sugar"]]
    expected = predict_table(saved, first).rows[["step", "call", "next"]].notna()
    assert 0 < expected["next"].sum() < 20

    assert not main(["export", str(tmp_path / "model"), "--to=python", f"--out={tmp_path}/m.py"])
    predict_all = runpy.run_path(str(tmp_path / "m.py"))["predict_all"]
    found = pd.DataFrame(map(predict_all, first.to_dict("records")))
    assert found[list(expected)].notna().equals(expected)

    (tmp_path / "m.R").write_bytes(exported(saved, "pathway", "r"))
    first.to_csv(tmp_path / "new.csv", index=False)
    script = 'source("m.R"); write.csv(predict_all(read_patients("new.csv")), "out.csv")'
    command = [program("Rscript"), "--vanilla", "-e", f"options(warn = 2); {script}"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "out.csv")[list(expected)].notna().equals(expected)
