import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from varsure.core.errors import InputError
from varsure.tables.splitting import make_fold

RNG = np.random.default_rng(1)
ICD = ["250.0", "250.00", "250.1", "250.10"]
PEOPLE = [f"p{i // 4}_{i % 4}" for i in range(40)]


def warnings_of(dataset):
    return " ".join(map(str, dataset.reading.findings))


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Patient No.", np.arange(40) // 2 * 7, "id"),
        ("visitID", RNG.permutation(900)[:40], "id"),
        ("n", np.arange(40), "id"),
        ("tube", [f"{1000 + i * 37}A" for i in range(40)], "id"),
        ("barcode", [f"B{i * 37}" for i in range(40)], "id"),
        ("seen", pd.date_range("2024-01-01", periods=40).strftime("%d/%m/%Y"), "dates"),
        ("remark", [f"came back\nafter {i} days, well" for i in range(40)], "free text"),
        ("ward", "A", "constant"),
        ("dose", [5, 5.0, None, 5] * 10, "constant"),
        ("spare", None, "empty"),
    ],
)
def test_a_column_that_is_no_measurement_is_set_aside(name, values, reason, clinic, load):
    assert reason in load(clinic.assign(**{name: values})).reading.ignored[name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("lipid", RNG.permutation(400)[:40] + 100),
        ("case", [0, 1] * 20),
        ("site_id", [1, 2, 3, 4] * 10),
        ("NO", RNG.permutation(90)[:40]),
        ("platelets", RNG.integers(150_000, 400_000, 40)),
    ],
)
def test_a_measurement_that_resembles_an_id_is_kept(name, values, clinic, load):
    assert load(clinic.assign(**{name: values})).features[name].tolist() == list(values)


def test_flags_overrule_what_a_column_looks_like(clinic, load):
    clinic["grade"] = ["1", "2", "3.0", "NA"] * 10
    dataset = load(clinic, number=["id"], category=["grade"], drop=["CELLS"], id="age")
    assert list(dataset.features) == ["id", "marker", "site", "grade"]
    assert list(dataset.features["grade"].cat.categories) == ["1", "2", "3.0"]
    assert dataset.ids.tolist() == clinic["age"].astype(str).tolist()


@pytest.mark.parametrize(
    ("cells", "settings", "levels"),
    [
        (["None", "mild", "severe", "?"], {}, ["mild", "None", "severe"]),
        (["+", "-", "++", ""], {}, ["+", "++", "-"]),
        (["EU", "NA", "AS", "AS"], {}, ["AS", "EU"]),
        (["EU", "NA", "AS", "AS"], {"category": ["x"]}, ["AS", "EU", "NA"]),
        (["1", "500", "1,000", "?"], {"category": ["x"]}, ["1", "500", "1,000"]),
        (["1", "1,000", "many", "few"], {}, ["1", "1,000", "few", "many"]),
        (ICD, {"category": ["x"]}, ICD),
        (["AA", "Aa", "aa", " aa"], {"category": ["x"]}, ["AA", "Aa", "aa"]),
        (["AA", "Aa", "aa", "aa"], {"category": ["x"], "missing": {"x": ["aa"]}}, ["AA", "Aa"]),
        (["0", "1", "2", "3+"], {}, ["0", "1", "2", "3+"]),
        (["a", "b", "Refused", "b"], {"missing": {"x": ["refused"]}}, ["a", "b"]),
    ],
)
def test_levels_are_told_from_missing_values(cells, settings, levels, clinic, inspect):
    assert inspect(clinic.assign(x=cells * 10), **settings)["columns"]["x"]["levels"] == levels


@pytest.mark.parametrize(
    ("values", "settings", "task", "positive"),
    [
        (["Yes", "Yes", "Yes", "no"], {}, "binary", "Yes"),
        ([1.0, 1.0, 1.0, -1.0], {}, "binary", "1"),
        ([True, True, True, False], {}, "binary", "True"),
        ([2, 2, 2, 4], {}, "binary", "4"),
        ([2, 2, 2, 4], {"positive": "2.0"}, "binary", "2"),
        (["yes", "no", "no", "None"], {}, "binary", "yes"),
        (["mild", "severe", "None", "None"], {}, "multiclass", None),
        ([1, 2, 3, 10], {}, "multiclass", None),
        ([1, 2, 3, 10], {"task": "regression"}, "regression", None),
        ([1, 2, 2.5, 3], {}, "regression", None),
    ],
)
def test_the_task_and_positive_class_follow_the_target(
    values, settings, task, positive, clinic, inspect
):
    reading = inspect(clinic.assign(outcome=values * 10), **settings)
    assert (reading["task"], reading["positive"]) == (task, positive)


def test_rows_without_a_target_are_left_out_and_the_rest_keep_their_numbers(clinic, load):
    clinic["outcome"] = ["0", "", "1", "tbc", *["0", "1"] * 18]
    dataset = load(clinic)
    assert dataset.reading.rows_without_target == (1, 3)
    assert dataset.features.index[:3].tolist() == dataset.ids.index[:3].tolist() == [0, 2, 4]
    assert (dataset.outcome.classes, dataset.y[:3].tolist()) == (("0", "1"), [0, 1, 0])


@pytest.mark.parametrize(
    ("column", "advice"),
    [
        (lambda t: (t["outcome"] == "ill") + t["age"] / 100, "--drop x"),
        (lambda t: t["outcome"].str.upper(), "--drop x"),
        (lambda t: t["age"].astype(str).mask(t.index == 5, "5o"), "'5o' (line 7)"),
        (lambda t: t["age"].astype(str).mask(t.index == 5, "<20"), "1 bound"),
        (lambda t: t["age"].mask(t.index < 4, 0), "--missing x=0"),
        (lambda t: t["age"].mask(t.index < 4, 999), "--missing x=999"),
        (lambda t: t["age"].where(t["outcome"] == "ill"), "'x' is filled in gives the target"),
        (lambda t: t["site"].where(t["outcome"] == "well"), "'x' is filled in gives the target"),
        (lambda t: ["250.1", "250.10", "V45", "E11"] * 10, "'250.10' as '250.1'. To keep them"),
        (lambda t: ["AA", "Aa", "aa", "aa"] * 10, "apart, add --category x"),
        (lambda t: t["age"].mask(t.index < 30), "More than half"),
        (lambda t: t["site"].mask(t.index == np.argmax(t["site"] == "west"), "wets"), "'wets'"),
    ],
)
def test_a_suspect_column_draws_a_warning(column, advice, clinic, load):
    assert advice in warnings_of(load(clinic.assign(x=column(clinic))))


def test_a_clean_table_draws_no_warning_even_if_sorted_by_class(clinic, load):
    assert warnings_of(load(clinic.sort_values("outcome").assign(x=[0] * 38 + [1, 1]))) == ""


def test_a_regression_target_in_another_form_draws_a_warning(clinic, load):
    assert "--drop x" in warnings_of(load(clinic.assign(x=1 / clinic["cells"]), target="cells"))


def test_repeated_ids_rows_and_visits_draw_warnings(clinic, load):
    copied = warnings_of(load(pd.concat([clinic, clinic.head(2)])))
    assert "--group id" in copied
    assert "repeated in 2 rows (40, 41" in copied
    assert "--group id --group-pattern" in warnings_of(load(clinic.assign(id=PEOPLE)))


def test_a_column_of_a_repeating_form_is_not_called_empty(clinic, load):
    visits = pd.DataFrame({"id": clinic["id"], "albumin": np.arange(40) / 2 + 25, "spare": "NA"})
    dataset = load(pd.concat([clinic, visits]))
    assert dataset.reading.ignored["albumin"] == "filled only in rows without a target"
    assert dataset.reading.ignored["spare"] == "empty"
    assert "only in rows without a target: 'albumin'. If" in warnings_of(dataset)


@pytest.mark.parametrize(
    "form", ["{}/{}", "{} / {} mmHg", "{};{}", "{}x{}", "{}|{}|7", "{}, {}", "{}.5/{}"]
)
def test_several_numbers_in_a_cell_draw_advice_that_fits(form, clinic, load):
    dataset = load(clinic.assign(bp=[form.format(100 + i, 99 - i) for i in range(40)]))
    assert "several values" in dataset.reading.ignored["bp"]
    assert "split it" in warnings_of(dataset)
    assert "--group" not in warnings_of(dataset)


def test_lists_of_labels_draw_the_same_advice_and_a_few_ratios_are_levels(clinic, load):
    drugs = ["; ".join(d for j, d in enumerate("ABCDEF") if i >> j & 1) for i in range(1, 41)]
    dataset = load(clinic.assign(drugs=drugs, sight=["20/20", "20/40"] * 20))
    assert "several values" in dataset.reading.ignored["drugs"]
    assert list(dataset.features["sight"].cat.categories) == ["20/20", "20/40"]


@pytest.mark.parametrize("codes", [["0117", "4280"], ["038.9", "428.5"]])
def test_codes_with_leading_zeros_draw_a_warning_that_a_flag_settles(codes, clinic, load):
    table = clinic.assign(icd=codes * 20)
    assert f"'{codes[0]}'. If they are codes, add --category icd" in warnings_of(load(table))
    assert list(load(table, category=["icd"]).features["icd"].cat.categories) == codes
    assert warnings_of(load(table, number=["icd"])) == ""


def test_a_code_for_missing_holds_in_its_own_column_only(clinic, load):
    clinic.loc[0, ["age", "cells"]] = 0
    first = load(clinic, missing={"age": [0]}).features.iloc[0]
    assert np.isnan(first["age"])
    assert first["cells"] == 0


def test_patients_come_from_a_pattern_within_a_column(clinic, load):
    dataset = load(clinic.assign(id=PEOPLE), group="id", group_pattern=r"(.+)_\d")
    assert dataset.patients.tolist() == [i // 4 for i in range(40)]
    assert "id" not in dataset.features


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "id"}, "no value repeats"),
        ({"group": "site"}, "finds 3 patients"),
        ({"group": "marker"}, "line 5.*no patient"),
        ({"group": "id", "group_pattern": "("}, "not a regular expression"),
        ({"group": "id", "group_pattern": "x"}, "line 2.*no patient"),
        ({"group_pattern": "x"}, "needs --group"),
        ({"drop": ["outcome"]}, "is the target"),
        ({"drop": ["age", "marker", "cells", "site"]}, "no feature"),
        ({"number": ["site"]}, "no numbers"),
        ({"positive": "il"}, "Did you mean 'ill'"),
        ({"task": "regression"}, "needs numbers"),
        ({"target": "site", "task": "binary"}, "3 values"),
        ({"target": "site", "positive": "east"}, "needs a binary target"),
    ],
)
def test_settings_that_do_not_fit_the_table_are_refused(settings, message, clinic, load):
    with pytest.raises(InputError, match=message):
        load(clinic, **settings)


def test_an_external_table_is_read_like_the_first_and_only_tested_on(clinic, load):
    other = clinic.head(9).assign(age=0, site=["WEST", "south", "east"] * 3).iloc[:, ::-1]
    other["outcome"] = ["Ill", "well", "well"] * 3
    dataset = load(clinic, test=other, missing={"age": ["0"]}, subgroup="site")
    fold, preparation = make_fold(dataset, 0, 0, 0.2)
    assert (len(dataset.development.y), len(fold.y_train)) == (40, 40)
    assert (fold.test_rows.tolist(), fold.y_test.tolist()) == (list(range(40, 49)), [1, 0, 0] * 3)
    assert dataset.features["age"][40:].isna().all()
    assert dataset.subgroup[40:42].tolist() == ["west", "south"]
    assert preparation.features[-1].levels == ("east", "north", "west")
    assert "'south'" in warnings_of(dataset)
    final, _ = make_fold(dataset, -1, 0, 0.25)
    assert sorted([*final.train_rows, *final.test_rows]) == list(range(40))


def test_an_external_table_may_bring_no_new_class_and_no_known_patient(clinic, load):
    with pytest.raises(InputError, match="lacks: 'dead'"):
        load(clinic, test=clinic.replace("ill", "dead"))
    clinic["id"] //= 2
    with pytest.raises(InputError, match="share 21 patients"):
        load(clinic, test=clinic, group="id")


def test_missing_values_that_follow_the_target_draw_a_warning_and_others_do_not(load):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=["x", "z", "level"])
    table["outcome"] = table["level"] > 0.5
    table["x"] = table["x"].where(table["outcome"] & (rng.random(200) < 0.6))
    table["z"] = table["z"].where(rng.random(200) < 0.2)
    for target in ("outcome", "level"):
        warnings = warnings_of(load(table, target))
        assert "'x' is filled in" in warnings
        assert "'z' is filled in" not in warnings


def test_a_few_zeros_at_the_low_end_of_a_scale_draw_no_warning(load):
    assert "--missing" not in warnings_of(load(load_breast_cancer(as_frame=True).frame, "target"))


@pytest.mark.parametrize(
    ("cell", "code"),
    [("9,999", "9,999"), ("9,999", "9999"), ("9999", "9,999"), ("$9,999", "$9,999"), ("<5", "<5")],
)
def test_a_code_for_missing_is_matched_by_its_text_or_its_number(cell, code, clinic, load):
    dataset = load(clinic.assign(x=[cell, "1,200", "950", "9.999"] * 10), missing={"x": [code]})
    np.testing.assert_array_equal(dataset.features["x"][:4], [np.nan, 1200, 950, 9.999])
    assert "no cell" not in warnings_of(dataset)


@pytest.mark.parametrize("category", [[], ["site"]])
def test_a_code_that_matches_nothing_draws_a_warning(category, clinic, load):
    missing = {"age": ["999"], "site": ["east", "south"]}
    warnings = warnings_of(load(clinic, missing=missing, category=category))
    assert "no cell of 'age' in table.csv holds '999'." in warnings
    assert "no cell of 'site' in table.csv holds 'south'." in warnings


def test_ids_in_both_tables_draw_a_warning_or_with_group_a_refusal(clinic, load):
    overlapping, apart = (clinic.assign(id=clinic["id"] + shift) for shift in (37, 40))
    assert "'id' shares 3 ids" in warnings_of(load(clinic, test=overlapping))
    assert "shares" not in warnings_of(load(clinic, test=apart))
    assert len(set(load(clinic, test=apart, group="id").patients)) == 80
    with pytest.raises(InputError, match="share 3 patients"):
        load(clinic, test=overlapping, group="id")


@pytest.mark.parametrize(("decimal", "value"), [(",", 2345), (".", 2.345)])
def test_the_warning_on_a_doubtful_point_gives_the_value_read(decimal, value, clinic, load):
    other = clinic.assign(marker="2.345", cells=900).to_csv(index=False, sep=";")
    dataset = load(clinic.to_csv(index=False, sep=";", decimal=decimal), test=other)
    assert dataset.features["marker"][40] == value
    assert f"'2.345' (line 2), which is read as {value}. If" in warnings_of(dataset)
    assert warnings_of(dataset).count("--decimal") == 1


def test_percent_signs_in_only_one_table_draw_a_warning(clinic, load):
    signed, stored = clinic.assign(x=["55%", "7%"] * 20), clinic.assign(x=[0.55, 0.07] * 20)
    assert "'x' has % signs in the training" in warnings_of(load(signed, test=stored))
    assert "'x' has % signs here" in warnings_of(load(stored, test=signed))
    assert "% signs" not in warnings_of(load(signed, test=signed))


@pytest.fixture
def real():
    if "VARSURE_TEST_DATA" not in os.environ:
        pytest.skip("VARSURE_TEST_DATA names no folder of real tables")
    return Path(os.environ["VARSURE_TEST_DATA"])


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("wdbc.data", "2", (569, 30, "binary")),
        ("wdbc_kaggle.csv", "diagnosis", (569, 30, "binary")),
        ("breast-cancer-wisconsin.data", "11", (699, 9, "binary")),
        ("pima_diabetes.csv", "Outcome", (768, 8, "binary")),
        ("kidney_disease.csv", "classification", (400, 24, "binary")),
        ("parkinsons.data", "status", (195, 22, "binary")),
        ("bodyfat.txt", "siri", (251, 17, "regression")),
        ("new-thyroid.csv", "6", (215, 5, "multiclass")),
        ("mammography.csv", "7", (11183, 6, "binary")),
    ],
)
def test_public_tables_need_only_their_target(name, target, expected, real, load):
    dataset = load(real / name, target)
    assert (*dataset.features.shape, dataset.outcome.task) == expected


def test_the_zeros_of_the_pima_table_are_suspected(real, load):
    codes = "Glucose=0 BloodPressure=0 SkinThickness=0 Insulin=0 BMI=0"
    said = load(real / "pima_diabetes.csv", "Outcome").reading.said("missing_code")
    assert re.findall(r"--missing (\w+=\d+)", said) == codes.split()


def test_tidy_public_tables_draw_no_warning_about_their_numbers(real, load):
    for path in sorted((real / "clinical").glob("*.csv")):
        if (target := pd.read_csv(path, nrows=0).columns[-1]) in ("y", "event"):
            said = warnings_of(load(path, target))
            assert not re.search(
                "far from|holds dates|leading zeros|several values|number column", said
            )


def test_both_copies_of_wdbc_give_the_same_folds(real, load):
    copies = load(real / "wdbc.data", "2"), load(real / "wdbc_kaggle.csv", "diagnosis")
    first, second = (make_fold(dataset, 0, 1, 0.2)[0] for dataset in copies)
    for name in ("x_train", "y_train", "x_test", "y_test", "test_rows"):
        assert getattr(first, name).tobytes() == getattr(second, name).tobytes()
