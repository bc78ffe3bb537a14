import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import varsure

pytestmark = [
    pytest.mark.xdist_group("api"),
    pytest.mark.filterwarnings("ignore::varsure.DataWarning"),
]
SETTINGS = {"quick": True, "methods": ["shortlist", "lasso"], "threshold": 0.3, "cost": {"<b>": 2}}
FLAGS = ["--quick", "--methods", "shortlist", "lasso", "--threshold", "0.3", "--cost", "<b>=2"]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"<b>": rng.normal(size=200), "age": rng.integers(30, 90, 200)})
    table["smokes"], table["ward"] = rng.random(200) < 0.4, rng.choice(["a", "b", None], 200)
    table["y"] = rng.random(200) < expit(2 * table["<b>"] + table["smokes"])
    return table.assign(age=table["age"].mask(table.index % 40 == 0, 999)).set_axis(
        table.index[::-1]
    )


@pytest.fixture(scope="module")
def study(frame):
    return varsure.analyze(frame, "y", **SETTINGS)


def command(*words, status=0):
    done = subprocess.run([sys.executable, "-m", "varsure", *words], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def test_a_study_shows_its_answer_and_holds_its_results(study, frame):
    page = study._repr_html_()
    assert "<h4>What to measure</h4>" in page and "&lt;b&gt;" in page and "<b>" not in page
    assert repr(study) == study.answer == (study.folder / "answer.txt").read_text()
    assert [(f.code, f.column, f.setting) for f in study.findings] == [
        ("missing_code", "age", "missing")
    ]
    assert study.figures["calibration"].read_bytes().startswith(b"\x89PNG")
    assert "<b>" in study.model.features_
    assert set(study.model.predict(frame).tolist()) == {False, True}


def test_the_command_gives_the_same_numbers_and_a_rerun_loses_nothing(study, frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "out"
    words = ["analyze", tmp_path / "t.csv", "--target", "y", "--out", out, *FLAGS]
    assert command(*words).stdout.startswith(study.answer)
    for name in ("predictions.csv", "tables/summary.csv", "tables/equation.csv"):
        assert (out / name).read_bytes() == (study.folder / name).read_bytes()

    (out / "manuscript.docx").write_text("edited")
    config = (out / "config.yaml").read_text()
    assert "Nothing to be done" in command(*words).stderr
    command(*words, "--title", "New", "--", "--coers", "2", status=2)
    assert (out / "manuscript.docx").read_text() == "edited"
    assert (out / "config.yaml").read_text() == config
    assert not (out / "earlier").exists()

    said = command(*words, "--title", "New").stderr
    [earlier] = (out / "earlier").iterdir()
    assert str(earlier) in said
    assert (earlier / "manuscript.docx").read_text() == "edited"
    assert (earlier / "config.yaml").read_text() == config != (out / "config.yaml").read_text()
    assert varsure.load(earlier).id_ == study.model.id_
    assert (earlier / "predictions.csv").read_bytes() == (out / "predictions.csv").read_bytes()


def test_a_wrong_argument_is_refused_by_its_name(frame, tmp_path):
    for settings, message in [
        ({"treshold": 0.2}, "Did you mean threshold="),
        ({"threshold": 20}, "threshold=20: .*write 20% as 0.2"),
        ({"splits": 0}, "splits=0"),
        ({"drop": "agee"}, "drop=.*'age'"),
    ]:
        with pytest.raises(varsure.InputError, match=message):
            varsure.analyze(frame, "y", tmp_path / "out", **settings)
    with pytest.raises(varsure.InputError, match="a path or a pandas DataFrame"):
        varsure.analyze(frame.to_numpy(), "y", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_pandas_category_of_numbers_stays_a_category(frame):
    coded = frame.assign(region=pd.Categorical(frame.index % 4), y=pd.Categorical(1 * frame["y"]))
    assert varsure.inspect(coded, "y").dataset.features["region"].dtype == "category"
    assert varsure.inspect(coded, "y", number="region").dataset.features["region"].dtype == float
    coded["region"] = coded["region"].cat.rename_categories(["AS", "EU", "NA", "SA"])
    assert varsure.inspect(coded, "y").dataset.features["region"].notna().all()
