"""The base install, as it is or with the papers' libraries hidden from every process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from varsure.data.csvfiles import read_csv

KEPT = Path(__file__).parents[1] / "saved" / "format_1"
NOT_IN_IT = (
    *("torch", "pytorch_lightning", "tensorflow", "tensorflow_probability", "tf_keras", "gpflow"),
    *("arviz", "typst", "pooch"),
)
HIDING = f"""
import sys
from importlib.machinery import PathFinder

def find_spec(name, *rest, find=PathFinder.find_spec):
    is_hidden = name in {NOT_IN_IT} or name.startswith("snakemake_executor_plugin_slurm")
    return None if is_hidden else find(name, *rest)

PathFinder.find_spec = find_spec

import pkgutil
listed = pkgutil.iter_modules
pkgutil.iter_modules = lambda *a: (m for m in listed(*a) if "plugin_slurm" not in m.name)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("base") / "Étude à Łódź").mkdir()
    (folder / "sitecustomize.py").write_text(HIDING)
    rows = (f"{i * 7 % 31},{i * 5 % 13},{int(i * 7 % 31 + i % 17 > 24)}\n" for i in range(100))
    (folder / "t.csv").write_text("âge,dose,y\n" + "".join(rows), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def python(folder):
    """Its pipes are in cp1252, as on Windows."""
    environment = os.environ | {"PYTHONPATH": str(folder), "PYTHONIOENCODING": "cp1252"}
    return lambda *words: subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=folder,
        env=environment,
        capture_output=True,
        encoding="cp1252",
    )


@pytest.fixture(scope="module")
def varsure(python):
    return lambda *words: python("-m", "varsure", *words)


@pytest.mark.xdist_group("base")
def test_a_default_study_runs_all_that_it_can_and_says_what_it_left_out(varsure, folder):
    done = varsure("analyze", "t.csv", "--target", "y", "--quick", "--out", "résumé")
    assert done.returncode == 0, done.stderr
    absent = ["invase", "invase_uncertainty", "invase_shaped", "varsure", "ask_in_turn"]
    [line] = (line for line in done.stderr.splitlines() if "torch" in line)
    assert line.startswith(f"{', '.join(absent)} are left out")
    assert line.endswith('-m pip install "varsure[papers]"')
    study = folder / "résumé"
    ran = set(read_csv(study / "predictions.csv")["method"])
    assert ran == {
        *("shortlist", "points", "full", "linear", "lasso", "boosting"),
        *("gp_full", "gp_projected", "gp_refit"),
    }
    assert set(json.loads((study / "manifest.json").read_bytes())["left_out"]) >= set(absent)
    assert "needs torch" in (study / "other_methods.html").read_text(encoding="utf-8")
    assert "'âge'" in done.stdout
    assert (study / "manuscript.docx").exists()
    assert "gradient-boosted trees" in (study / "report.html").read_text(encoding="utf-8")
    early, final = (
        read_csv(tables / "summary.csv").query("method in ['shortlist', 'points']")
        for tables in (study / "work/report/scores/tables", study / "tables")
    )
    assert early.reset_index(drop=True).equals(final.reset_index(drop=True))

    for words in (
        ["validate", study, "t.csv", "--out", "checked"],
        ["update", study, "t.csv", "--out", "updated"],
        ["export", "updated", "--to", "excel", "--out", "risk.xlsx"],
    ):
        done = varsure(*words)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("words", "library", "extra"),
    [
        (["--methods", "shortlist", "invase"], "invase needs torch", "papers"),
        (["--slurm"], "Slurm plugin", "slurm"),
        (["--", "--config", "gp={engine: gpflow}"], "needs GPflow", "papers"),
        (["--", "--config", "gp={kernel: Matern32}"], "needs GPflow", "papers"),
        (None, "rebuild needs GPflow", "papers"),
    ],
)
def test_asking_for_what_it_lacks_gives_one_line(varsure, folder, words, library, extra):
    command = ["analyze", "t.csv", "--target", "y"] if words else ["rebuild"]
    done = varsure(*command, "--out", "refused", *words or ())
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert library in line and "pip install" in line and f"[{extra}]" in line
    assert not (folder / "refused").exists()


def test_in_python_only_the_networks_and_gpflow_are_refused(python):
    done = python(
        "-c",
        """
import numpy as np, pytest, varsure
from varsure import *
x = np.random.default_rng(0).normal(size=(40, 2))
assert GPProjectionRegressor().fit(x, x[:, 0]).size_ == 1
with pytest.raises(varsure.InputError, match="needs GPflow.*pip install"):
    GPProjectionRegressor(engine="gpflow").fit(x, x[:, 0])
with pytest.raises(ImportError, match="InvaseClassifier needs torch.*pip install"):
    from varsure import InvaseClassifier
""",
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("method", ["varsure", "gp_projected"])
def test_a_model_from_the_full_install_predicts(varsure, folder, method):
    out = folder / f"{method}.csv"
    done = varsure("predict", KEPT / "binary", KEPT / "cases.csv", "--method", method, "--out", out)
    assert done.returncode == 0, done.stderr
    kept = read_csv(KEPT / f"expected/binary_{method}.csv")["prediction"]
    assert read_csv(out)["prediction"].tolist() == pytest.approx(kept.tolist(), abs=1e-5)


def test_a_code_page_keeps_a_numbers_sign_and_names_what_it_lacks(python):
    code = "import varsure.commands.console as c; c.spell_out_missing_characters(); print({!a})"
    assert python("-c", code.format("−0.3 ≤ é ł")).stdout == "-0.3 <= é \\u0142\n"
