import numpy as np
import pytest

from varsure.core.errors import InputError

VALUES = np.arange(40) / 4 + 5.5


def column(form="{}", **odd):
    cells = [form.format(value) for value in VALUES]
    for position, cell in odd.items():
        cells[int(position.removeprefix("at"))] = cell
    return cells


@pytest.mark.parametrize(
    "unit",
    ["mg/L", "µmol/L", "mL/min/1.73m2", "x10^9/L", "10⁹/L", "/uL", "mm Hg", "°C", "kg/m²", "%"],
)
@pytest.mark.parametrize("bound", ["< 5", "<5", "≤5", "<= 5.0", "less than 5", ">5", "5+"])
def test_a_bound_with_a_unit_is_its_number(bound, unit, clinic, load, warned):
    dataset = load(clinic.assign(x=column(f"{{}} {unit}", at0=f"{bound} {unit}")))
    assert dataset.features["x"].tolist() == [5, *VALUES[1:]]
    assert "1 bound" in warned(dataset)


def test_a_bound_may_have_the_only_unit_or_a_decimal_comma(clinic, load):
    assert load(clinic.assign(x=column(at0="< 5 mg/L"))).features["x"][0] == 5
    cells = [cell.replace(".", ",") for cell in column("{} g/l", at0="<0.5 g/l")]
    assert load(clinic.assign(x=cells)).features["x"].tolist() == [0.5, *VALUES[1:]]


@pytest.mark.parametrize(
    "word",
    [
        *["<LOD", "< LOQ", "<LLOQ", "<DL", "BLQ", "BDL", "TND", "Not detected", "NOT DETECTED."],
        *["undetectable", "non-detect", "None detected", "Target not detected", "negative"],
        *["Not detected (<20)", "<LOD [0.5]"],
        *["below detection", "Below detection limit", "below the limit of quantification"],
    ],
)
def test_a_word_for_below_detection_is_a_low_value_even_in_most_rows(word, clinic, load, warned):
    dataset = load(clinic.assign(x=[*[word] * 33, *VALUES[33:]]))
    assert dataset.features["x"].tolist() == [*[0] * 33, *VALUES[33:]]
    assert f"33 words, such as '{word}' (line 2). Each is read as 0" in warned(dataset)


def test_words_beyond_either_end_take_the_training_tables_ends(clinic, load):
    cells = [*map(str, VALUES[:-2] - 10), "<LOD", ">ULOQ"]
    dataset = load(clinic.assign(x=cells), test=clinic.assign(x=["BLQ", "above range"] * 20))
    assert dataset.features["x"][38:42].tolist() == [-4.5, 4.75, -4.5, 4.75]


def test_a_new_patient_below_detection_is_low_though_no_training_patient_was(clinic, load):
    dataset = load(clinic.assign(x=VALUES), test=clinic.assign(x="<LOD"))
    assert set(dataset.features["x"][40:]) == {0}


def test_an_abbreviation_that_may_mean_not_done_is_missing_with_a_warning(clinic, load, warned):
    dataset = load(clinic.assign(x=column(at0="ND")))
    assert np.isnan(dataset.features["x"][0])
    assert "If it means 'not detected'" in warned(dataset)


@pytest.mark.parametrize("levels", [["negative", "positive"], ["neg", "30", "100", "300"]])
def test_a_test_with_a_few_results_stays_a_category(levels, clinic, load):
    dataset = load(clinic.assign(x=levels * (40 // len(levels))))
    assert set(dataset.features["x"].cat.categories) == set(levels)


@pytest.mark.parametrize("form", ["{} mg/dL", "{}"])
def test_cells_in_another_unit_are_missing_and_named(form, clinic, load, warned):
    dataset = load(clinic.assign(x=column(form, at1="91 umol/L", at7="0.1mmol/L")))
    assert np.flatnonzero(dataset.features["x"] != VALUES).tolist() == [1, 7]
    assert dataset.features["x"].isna().sum() == 2
    assert "'91 umol/L' (line 3), '0.1mmol/L' (line 9)" in warned(dataset)


def test_spellings_of_one_unit_are_one_unit(clinic, load, warned):
    cells = column("{} µg/L", at0="5.5 ug/l", at1="5.75mcg/L", at2="6")
    dataset = load(clinic.assign(x=cells))
    assert (dataset.features["x"].tolist(), warned(dataset)) == (VALUES.tolist(), "")


@pytest.mark.parametrize("unit", ["", " mg/dL"])
@pytest.mark.parametrize("flag", [" H", " L", " HH", " (L)", "↑"])
def test_a_flag_for_high_or_low_is_no_part_of_the_number(flag, unit, clinic, load):
    dataset = load(clinic.assign(x=column("{}" + unit, at0=f"5.5{unit}{flag}")))
    assert dataset.features["x"].tolist() == VALUES.tolist()


def test_litres_among_millilitres_are_no_flag(clinic, load):
    assert np.isnan(load(clinic.assign(x=column("{} mL", at0="3 L"))).features["x"][0])


def test_a_few_measurements_above_a_common_bound_are_numbers_and_doses_are_levels(clinic, load):
    troponin = [*["<0.01 ng/mL"] * 35, *column("{} ng/mL")[35:]]
    dataset = load(clinic.assign(x=troponin, dose=["5 mg", "10 mg", "20 mg", "40 mg"] * 10))
    assert dataset.features["x"].tolist() == [*[0.01] * 35, *VALUES[35:]]
    assert dataset.features["dose"].dtype == "category"


def test_a_column_with_no_usual_unit_draws_advice_that_fits(clinic, load, warned):
    dataset = load(clinic.assign(x=column("{} mg/dL")[:20] + column("{} umol/L")[20:]))
    assert "several units, such as 'mg/dL', 'umol/L', and is left out" in warned(dataset)


def test_bare_numbers_unlike_those_with_a_unit_draw_a_warning(clinic, load, warned):
    cells = [*column("{} umol/L")[:20], *map(str, VALUES[20:] / 88)]
    assert "without a unit" in warned(load(clinic.assign(x=cells)))


def test_a_further_table_in_another_unit_is_not_taken_for_the_first(clinic, load):
    with pytest.raises(InputError, match=r"is in 'lb', and the model takes 'kg'\. Convert it"):
        load(clinic.assign(x=column("{} kg")), test=clinic.assign(x=column("{} lb")))
