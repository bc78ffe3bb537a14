import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from varsure.cli import main
from varsure.core.csvfiles import read_csv, split_features

KEPT = Path(__file__).parents[1] / "saved" / "format_1"
MODEL = KEPT / "binary"
CASES = pd.read_csv(KEPT / "cases.csv", dtype=str, keep_default_na=False)


@pytest.fixture
def predict(tmp_path, capsys):
    """The output for a table, and what was said about it. None if the command refused."""

    def run(table, *flags, model=MODEL, **options):
        table.to_csv(tmp_path / "new {1} $x.csv", index=False, **options)
        status = main(["predict", str(model), str(tmp_path / "new {1} $x.csv"), *flags])
        out, err = capsys.readouterr()
        if status:
            assert (status, out, err.count("\n")) == (2, "", 1)
            return None, err
        (tmp_path / "out.csv").write_text(out, encoding="utf-8")
        return read_csv(tmp_path / "out.csv"), err

    return run


def test_a_moved_model_reads_reordered_columns_without_the_target(predict, tmp_path):
    moved = shutil.copytree(MODEL, tmp_path / "other 'place'" / "model")
    shuffled = CASES.drop(columns="outcome").iloc[:, ::-1].assign(remark="seen, well")
    rows, said = predict(shuffled.rename(columns={"age": " AGE"}), model=moved.parent, sep=";")
    assert rows.equals(predict(CASES)[0])
    assert list(rows) == ["row", "id", "prediction", "uncertainty", "features", "refer", "flags"]
    assert rows["id"].tolist() == CASES["id"].tolist()
    assert "the probability that 'outcome' is 'ill'" in said


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("without", [[], ["outcome"]])
def test_a_row_alone_is_predicted_as_it_is_among_others(header, without, predict):
    together = predict(CASES)[0].drop(columns="row")
    for i in range(3):
        alone = predict(CASES.iloc[[i]].drop(columns=without), header=header)[0]
        assert alone.drop(columns="row").to_csv(index=False) == together[i : i + 1].to_csv(
            index=False
        )


def test_a_table_without_a_header_needs_the_training_layout(predict):
    assert "cannot be matched by position" in predict(CASES.iloc[:, 2:], header=False)[1]


def test_the_global_subset_needs_only_its_own_columns(predict):
    full = predict(CASES, "--method", "gp_projected")[0]
    own = split_features(full["features"][0])
    assert len(own) < CASES.shape[1] - 2
    assert predict(CASES[own], "--method", "gp_projected")[0].equals(full.drop(columns="id"))


def test_odd_values_are_flagged_and_warned_of(predict):
    odd = pd.concat([CASES.tail(1)] * 6, ignore_index=True)
    odd["age"] = ["50", "5000", "old", "999", "", "1e90"]
    odd.loc[0, "site"] = "moon"
    rows, said = predict(odd)
    assert rows["flags"].tolist() == [
        "site: unseen category",
        "age: far out",
        "age: not a number",
        "age: missing",
        "age: missing",
        "age: far out",
    ]
    assert rows["prediction"][2:5].nunique() == 1
    assert rows["prediction"].between(0, 1).all()
    assert "'moon' (line 2)" in said
    assert "'5000' (line 3)" in said


def test_asking_in_turn_needs_only_the_cells_that_it_requests(predict):
    full = predict(CASES, "--method", "ask_in_turn")[0]
    sparse = CASES.copy()
    for i, asked in enumerate(full["features"]):
        sparse.loc[i, CASES.columns[1:].difference(split_features(asked))] = ""
    assert full["features"].nunique() > 1
    assert predict(sparse, "--method", "ask_in_turn")[0].equals(full)


def test_a_formula_in_an_id_stays_text(predict, tmp_path):
    assert predict(CASES.head(2).assign(id=["=1+1", "007"]))[0]["id"].tolist() == ["=1+1", "007"]
    assert "\n0,'=1+1," in (tmp_path / "out.csv").read_text()


def test_a_missing_column_or_method_is_named(predict):
    assert "'age'. Is 'agee' misspelt?" in predict(CASES.rename(columns={"age": "agee"}))[1]
    assert "'gp_projected'" in predict(CASES, "--method", "gp")[1]


def test_the_table_is_never_overwritten(predict, tmp_path):
    assert "the table itself" in predict(CASES, "--out", str(tmp_path / "new {1} $x.csv"))[1]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", None, "not a saved model"),
        ("model.json", lambda old: old[:200], "damaged: model.json is not JSON"),
        ("model.json", lambda old: b"[]", "damaged"),
        ("model.json", lambda old: old.replace(b'"ill"', b'"fit"'), "checksum"),
        ("model.json", lambda _: json.dumps({"format_version": 2}).encode(), "Upgrade varsure"),
        ("varsure.safetensors", None, "is missing"),
        ("varsure.safetensors", lambda old: old[:-1] + bytes([old[-1] ^ 1]), "checksum"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(file, change, message, predict, tmp_path):
    path = shutil.copytree(MODEL, tmp_path / "model") / file
    if change is None:
        path.unlink()
    else:
        path.write_bytes(change(path.read_bytes()))
    assert message in predict(CASES, model=path.parent)[1]


def test_predict_loads_no_library_that_is_slow_to_import(tmp_path):
    script = (
        "import sys; from varsure.cli import main; assert not main(sys.argv[1:]); "
        "assert not {'sklearn', 'torch', 'tensorflow', 'snakemake'} & set(sys.modules)"
    )
    words = ["predict", MODEL, KEPT / "cases.csv", "--out", tmp_path / "out.csv"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)
    assert len(read_csv(tmp_path / "out.csv")) == len(CASES)
