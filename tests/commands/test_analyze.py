import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from varsure.cli import main
from varsure.data.csvfiles import read_csv, split_features
from varsure.saved.model import load_model
from varsure.services.study_config import _left_out_notes

NAMES = ["=SUM(A1)", "a|b {x}", '$\\frac{ "q"', "<script>alert(1)</script>"]
LABELS = ["=ill {0}", "<b>well</b> $"]


def varsure(*words):
    command = [sys.executable, "-m", "varsure", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def patients(rows=200):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=NAMES)
    ill = table[NAMES[0]] + table[NAMES[1]] + rng.normal(scale=0.5, size=rows) > 0.3
    return table.assign(patient=[f"p{i // 2}" for i in range(rows)], state=np.where(ill, *LABELS))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / 'it\'s {a} "$HOME" | dir'
    folder.mkdir()
    patients().to_csv(folder / "my {table} $x.csv", index=False)
    words = ["analyze", folder / "my {table} $x.csv", "--target", "state", "--quick"]
    words += ["--group", "patient", "--keep", NAMES[2], "--cost", f"{NAMES[0]}=3"]
    words += ["--methods", "varsure", "ask_in_turn", "gp_full", "gp_projected", "linear"]
    words += ["--out", folder / "out {put}"]
    return folder / "out {put}", words, varsure(*words)


@pytest.mark.xdist_group("analyze")
class TestStudy:
    def test_the_answer_is_printed_and_kept(self, study):
        out, _, done = study
        answer = (out / "answer.txt").read_text()
        assert done.stdout.startswith(answer)
        assert done.stdout.count(answer) == 1
        assert all(name in answer for name in NAMES[:3])

    def test_snakemakes_lines_go_to_the_log_and_a_line_for_each_stage_shows(self, study):
        out, _, done = study
        assert "Finished jobid" in (out / "logs/run.log").read_text()
        shown = done.stderr.partition("Splits: 2.\n")[2].splitlines()
        stages = [line.split()[0] for line in shown]
        assert stages[:3] == ["Preparing", "Fitting", "Scoring"]
        assert len(set(stages)) == len(stages)

    def test_no_patient_is_on_both_sides(self, study):
        splits = read_csv(study[0] / "splits.csv")
        assert splits.groupby(["split", splits["row"] // 2])["role"].nunique().max() == 1

    def test_every_selection_holds_the_kept_feature(self, study):
        lists = read_csv(study[0] / "predictions.csv")["features"]
        assert all(NAMES[2] in split_features(text) for text in lists)

    def test_names_stay_text(self, study):
        assert NAMES[3] not in (study[0] / "report.html").read_text()
        for path in study[0].rglob("*.csv"):
            cells = pd.read_csv(path, dtype=str, header=None, keep_default_na=False).stack()
            assert not cells.str.startswith("=").any(), path

    def test_the_same_command_has_nothing_to_do(self, study):
        again = varsure(*study[1])
        assert "Nothing to be done" in again.stderr
        assert "Building DAG" not in again.stderr
        assert again.stdout == study[2].stdout

    def test_a_moved_model_predicts_from_reordered_columns(self, study, tmp_path):
        shutil.copytree(study[0] / "model", tmp_path / "moved")
        patients()[NAMES[::-1]].to_csv(tmp_path / "new.csv", index=False)
        here = varsure("predict", study[0] / "model", study[1][1]).stdout
        moved = varsure("predict", tmp_path / "moved", tmp_path / "new.csv").stdout
        first, second = (pd.read_csv(io.StringIO(text))["prediction"] for text in (here, moved))
        assert first.equals(second)
        assert ((first > 0.5) == (patients()["state"] == LABELS[0])).mean() > 0.8


def test_the_answer_and_then_the_report_come_before_the_other_methods_start(tmp_path):
    patients(60).to_csv(tmp_path / "t.csv", index=False)
    words = ["analyze", tmp_path / "t.csv", "--target", "state", "--group", "patient", "--verbose"]
    words += ["--splits", 2, "--methods", "gp_full", "linear", "lasso", "shortlist"]
    words += ["--out", tmp_path / "out", "--", "answer.txt", "report.html", "predictions.csv"]
    done = varsure(*words, "--cores", 1, "--config", "splits_per_job=1")
    parts = re.split(r"\(Rule: (?:answer|report)_study\)", done.stderr)
    jobs = [sorted(re.findall(r"output: work/fits/(\w+)", part)) for part in parts]
    assert jobs == [
        ["lasso"] * 2 + ["linear"] * 2 + ["shortlist"] * 2,
        ["conventional"],
        ["gp", "gp"],
    ]
    answer, report = (tmp_path / "out/answer.txt").read_text(), tmp_path / "out/report.html"
    assert done.stdout == f"{answer}\nThe full report is {report}\n"
    assert (tmp_path / "out/manuscript.docx").exists()


def test_the_model_comes_with_the_answer_and_never_beside_another_studys_results(tmp_path):
    patients(80).to_csv(tmp_path / "t.csv", index=False)
    out, methods = tmp_path / "out", ["--methods", "shortlist", "lasso", "linear", "--splits", 1]
    words = ["analyze", tmp_path / "t.csv", "--target", "state", "--group", "patient", *methods]
    words += ["--out", out, "--"]
    varsure(*words, "model_facts.json")
    assert set(load_model(out).methods) >= {"shortlist", "equation", "lasso", "linear"}
    fitted = (out / "work/fits/shortlist/0-0.zip").stat().st_mtime_ns

    varsure(*words, "-n", "--config", "seed=1")
    assert (out / "predictions.csv").exists()
    # A rerun that gets no further than its answer.
    varsure(*words, "answer.txt", "--config", "referral={threshold: 0.2}")
    assert load_model(out).rules["shortlist"].acts_at == 0.2
    left = {path.name for path in out.glob("*.*")} | {path.name for path in out.glob("tables/*")}
    assert left - {".snakemake", "config.yaml"} == {
        *("answer.txt", "calculator.html", "equation.json", "equation.txt")
    }
    assert not (out / "model").exists()
    assert (out / "work/fits/shortlist/0-0.zip").stat().st_mtime_ns == fitted


def test_methods_left_out_for_one_reason_share_a_note():
    assert _left_out_notes({"a": "is x", "b": "is y", "c": "is x"}) == [
        "a, c are left out: each is x.",
        "b is left out: it is y.",
    ]


@pytest.mark.parametrize(
    ("rows", "words", "message"),
    [
        (200, ["--target", "stat"], "state"),
        (200, ["--target", "state", "--keep", "=SUM(A2)"], "=SUM(A1)"),
        (200, ["--target", "state", "--cost", "age"], "such as age=2.5"),
        (200, ["--target", "state", "--splits", "0"], "--splits"),
        (200, ["--target", "state", "--max-error", "5"], "--max-error"),
        (200, ["--target", "state", "--", "--configfile", "mine.yaml"], "--config KEY=VALUE"),
        (200, ["--target", "state", "--", "--config", "splitz=3"], "Did you mean splits?"),
        (200, ["--target", "state", "--", "-C", "gp={exact_row: 9}", "-n"], "gp.exact_row"),
        (200, ["--target", "state", "--", "--config=splits=many"], "'many'"),
        (200, ["--target", "state", "--", "--config", "splits"], "KEY=VALUE"),
        (8, ["--target", "state"], "rows"),
    ],
)
def test_bad_input_gets_one_message_and_no_folder(tmp_path, capsys, rows, words, message):
    patients(rows).to_csv(tmp_path / "t.csv", index=False)
    assert main(["analyze", str(tmp_path / "t.csv"), "--out", str(tmp_path / "out"), *words]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, capsys):
    patients().to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "config.yaml").write_text("mine: true\n")
    assert (
        main(["analyze", str(tmp_path / "t.csv"), "--target", "state", "--out", str(tmp_path)]) == 2
    )
    assert "did not write" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.yaml", "t.csv"]
