import io
import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from varsure.cli import main
from varsure.data.csvfiles import read_csv, split_features
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_rows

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
    assert " ".join(rows) == "row id prediction uncertainty features refer flags call reason next"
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


def edited(position, **cells):
    table = CASES.drop(columns="outcome").assign(id=[str(100 + i) for i in range(len(CASES))])
    table.iloc[position, 1:] = ""
    table.loc[table.index[position], list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize("size", [2, len(CASES)])
@pytest.mark.parametrize("own_id", ["7", "P7", ""])
@pytest.mark.parametrize(
    "labs", [("pending",) * 3, ("Pending", "not done", "haemolysed"), ("<LOD", "", "(awaited)")]
)
def test_a_first_patient_whose_results_are_awaited_is_no_row_of_units(labs, own_id, size, predict):
    table = edited(0, id=own_id, **dict(zip(["age", "marker|mg", "noise"], labs, strict=True)))
    rows = predict(table.head(size))[0]
    assert rows["id"].fillna("").tolist() == table["id"].head(size).tolist()


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("position", [0, -1])
@pytest.mark.parametrize("own_id", ["P777", "777", "S-01/b"])
def test_a_patient_with_only_an_id_is_no_footnote_or_title(own_id, position, header, predict):
    table = edited(position, id=own_id)
    assert predict(table, header=header)[0]["id"].tolist() == table["id"].tolist()


@pytest.mark.parametrize(
    ("position", "cells"),
    [
        (0, dict.fromkeys(CASES.columns[:-1], "-")),
        (0, dict.fromkeys(CASES.columns[:-1], "—")),
        (0, {"id": "-", "age": "years", "site": "-"}),
        (0, {"id": "", "marker|mg": "mg/dL"}),
        (-1, {"id": "Source: the ward's own records"}),
        (-1, {"id": "Results are pending for two patients"}),
        (-1, {"id": "Total", "age": "940"}),
    ],
)
def test_units_and_footnotes_are_no_patients(position, cells, predict):
    rows, said = predict(edited(position, **cells))
    assert len(rows) == len(CASES) - 1
    assert "Left out 1 line" in said


def test_a_last_patient_with_only_a_name_is_no_footnote(predict):
    table = edited(-1).assign(id=[f"Ann {letter}son" for letter in "ABCDEFGHIJKL"])
    assert predict(table)[0]["id"].tolist() == table["id"].tolist()


def test_an_empty_row_among_patients_warns_that_row_numbers_have_shifted(predict):
    rows, said = predict(edited(2, id=""))
    assert rows["id"].tolist()[:3] == ["100", "101", "103"]
    assert "1 empty line among the patients: 4. The row numbers below have shifted" in said
    assert "shifted" not in predict(edited(-1, id=""))[1]


def test_names_match_whatever_their_case_spaces_and_joins(predict):
    names = {"id": "I D", "marker|mg": "Marker | MG", "smoker": "smo-ker", "site": "_SITE"}
    assert predict(CASES.rename(columns=names))[0].equals(predict(CASES)[0])
    twice = CASES.rename(columns={"age": "A_ge"}).assign(**{"a-ge": "1"})
    assert "lacks 1 column: 'age'" in predict(twice)[1]


def test_an_absent_empty_or_repeated_id_draws_a_warning(predict):
    assert "lacks the id column 'id'" in predict(CASES.drop(columns="id"))[1]
    rows, said = predict(CASES.head(5).assign(id=["a1", "", "a1", "NA", "b2"]))
    assert len(rows) == 5
    assert "'id' is missing in 2 rows (line 3, 5)" in said
    assert "'id' repeats 1 id, such as 'a1'" in said
    assert "'id'" not in predict(CASES)[1]


def test_a_formula_in_an_id_stays_text(predict, tmp_path):
    assert predict(CASES.head(2).assign(id=["=1+1", "007"]))[0]["id"].tolist() == ["=1+1", "007"]
    assert "\n0,'=1+1," in (tmp_path / "out.csv").read_text()


def test_a_missing_column_or_method_is_named(predict):
    assert "'age'. Is 'agee' misspelt?" in predict(CASES.rename(columns={"age": "agee"}))[1]
    assert "'gp_projected'" in predict(CASES, "--method", "gp")[1]


def test_the_table_is_never_overwritten(predict, tmp_path):
    assert "the table itself" in predict(CASES, "--out", str(tmp_path / "new {1} $x.csv"))[1]


@pytest.mark.parametrize("name", ["out.txt", "out.XLSX"])
def test_only_predictions_or_nothing_are_replaced_without_force(name, predict, tmp_path):
    out = tmp_path / name

    def status(*flags):
        return main(["predict", str(MODEL), str(KEPT / "cases.csv"), "--out", str(out), *flags])

    out.touch()
    assert (status(), status("--method", "gp_projected"), status()) == (0, 0, 0)
    annotated = predict(CASES)[0].assign(remark="seen")
    write = pd.DataFrame.to_csv if name == "out.txt" else pd.DataFrame.to_excel
    files = [(MODEL / own).read_bytes() for own in ("model.json", "varsure.safetensors")]
    for table in (CASES, annotated):
        write(table, buffer := io.BytesIO(), index=False)
        files.append(buffer.getvalue())
    for content in (*files, b"PK, but no workbook"):
        out.write_bytes(content)
        assert (status(), out.read_bytes()) == (2, content)
    assert (status("--force"), status()) == (0, 0)


def test_in_a_workbook_text_stays_text(predict, tmp_path):
    ids = ["=1+1", "007", "#N/A", "a\x01b", "_x0041_", "{=A1}"]
    expected, out = predict(CASES.head(6).assign(id=ids))[0], tmp_path / "out.xlsx"
    assert not main(["predict", str(MODEL), str(tmp_path / "new {1} $x.csv"), "--out", str(out)])
    assert {cell.data_type for cell in openpyxl.load_workbook(out).active["B"]} == {"s"}
    rows = pd.read_excel(out, engine="calamine", dtype={"id": str}, keep_default_na=False)
    assert rows["id"].tolist() == ids
    same = expected.replace(np.nan, "").to_dict("list")
    pd.testing.assert_frame_equal(rows, pd.DataFrame(same))


def test_horizons_add_the_curve_within_follow_up(predict, short_model, patients):
    table, model = patients(9, gaps=0.1), short_model("survival", threshold=0.3)
    rows = predict(table, "--horizon", "0.5", "300", "900", model=model)[0]
    assert rows["risk_300"].equals(rows["prediction"])
    curve = rows[["risk_0.5", "risk_100", "risk_300", "risk_900"]]
    assert (curve.diff(axis=1).iloc[:, 1:] > 0).all(axis=None)
    for time, why in {
        "1e6": "where follow-up ended",
        "0": "greater than 0",
        "nan": "finite",
    }.items():
        assert why in predict(table, "--horizon", time, model=model)[1]
    assert "needs a survival model" in predict(CASES, "--horizon", "5")[1]


def test_the_rule_is_stated_and_a_rejected_model_warns(predict, short_model, patients):
    rows, said = predict(patients(9), model=short_model(threshold=0.2))
    assert "Act from a risk of 20%" in said
    assert "Warning" not in said
    assert rows["next"].isna().all()
    rows, said = predict(patients(9), model=short_model(found=False))
    assert "Warning: The study rejected this model" in said
    assert rows["refer"].all()


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", None, "not a saved model"),
        ("model.json", lambda old: old[:200], "damaged: model.json is not JSON"),
        ("model.json", lambda old: b"[]", "damaged"),
        ("model.json", lambda old: old.replace(b'"ill"', b'"fit"'), "checksum"),
        ("model.json", lambda _: json.dumps({"format_version": 99}).encode(), "Upgrade varsure"),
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
        "assert not {'sklearn', 'matplotlib', 'torch', 'tensorflow', 'snakemake'} "
        "& set(sys.modules)"
    )
    words = ["predict", MODEL, KEPT / "cases.csv", "--out", tmp_path / "out.csv"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)
    assert len(read_csv(tmp_path / "out.csv")) == len(CASES)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_write_that_fails_leaves_the_earlier_file_and_one_line(name, tmp_path):
    pd.concat([CASES] * 100).to_csv(tmp_path / "many.csv", index=False)
    out = tmp_path / name
    assert not main(["predict", str(MODEL), str(KEPT / "cases.csv"), "--out", str(out)])
    before = out.read_bytes()
    words = [sys.executable, "-m", "varsure", "predict", MODEL, tmp_path / "many.csv", "--out", out]
    limited = ["bash", "-c", 'ulimit -f 20; exec "$@"', "bash", *words]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), name in done.stderr) == (2, 1, True), (
        done.stderr
    )
    assert (out.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)


def test_other_names_units_and_codes_give_the_same_predictions(predict):
    ours = CASES.query("age not in ('999', '')").assign(noise="")
    theirs = ours.drop(columns="noise").rename(columns={"age": "months"})
    theirs = theirs.assign(months=12 * theirs["months"].astype(float)).replace("east", "E")
    flags = ["--map", "age=months", "--scale", f"age={1 / 12}", "--recode", "site:E=east"]
    rows = predict(theirs, *flags, "--absent", "noise")[0]
    pd.testing.assert_frame_equal(rows, predict(ours)[0])
    assert "--map" in predict(theirs)[1]


def test_a_column_in_another_unit_is_told_the_factor(predict, short_model, patients):
    table = patients(40)
    rows, said = predict(table.assign(pulse=table["pulse"] * 10), model=short_model(threshold=0.2))
    assert rows["refer"].all()
    assert "--scale pulse=0.1" in said


def test_odd_values_are_flagged_and_the_impossible_referred(predict, short_model, patients):
    table = patients(1).loc[[0] * 4].reset_index(drop=True).astype(object)
    table.iloc[:, 0], table.iloc[:, 4] = [80, 92, -6.6, 80], [1, 1, 1, 0.5]
    rows, said = predict(table, model=short_model(threshold=0.2))
    flags = [split_features(text) for text in rows["flags"].fillna("")]
    assert flags[1:] == [
        ["age=years: out of range"],
        ["age=years: impossible"],
        ["a|b {{x}}: impossible"],
    ]
    assert rows["refer"].tolist() == [False, False, True, True]
    assert "must be a number from 0 up, such as '-6.6'" in said


def test_survival_with_gaps_needs_memory_for_a_block_and_not_for_all_rows(short_model, patients):
    model, table = load_model(short_model("survival", threshold=0.3)), patients(30_000, gaps=0.2)
    table = table.astype(dict.fromkeys(table.select_dtypes(object), "category"))
    tracemalloc.start()
    predict_rows(model, "shortlist", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
