import numpy as np
import pandas as pd
import pyreadstat
import pytest

from varsure.core.errors import InputError
from varsure.tables.external import schema_of
from varsure.tables.loading import load_dataset
from varsure.tables.schema import Use
from varsure.tables.table_settings import CohortSettings

BOOK = "column,unit,levels\nstage,,1=early|2=mid|3=late\ncrp,mg/L,\ny,,0=alive|1=dead\n"
TABLE = pd.DataFrame(
    {"stage": np.arange(60) % 3 + 1, "crp": np.arange(60) % 23 + 0.5, "y": np.arange(60) % 2}
)


@pytest.fixture
def read(load, tmp_path):
    (tmp_path / "ours.csv").write_text(BOOK)
    schema = schema_of(load(TABLE, "y", codebook=str(tmp_path / "ours.csv")))

    def read(table, book=None, **settings):
        if book:
            (tmp_path / "theirs.csv").write_text(book, encoding="utf-8")
            settings["codebook"] = tmp_path / "theirs.csv"
        return load_dataset(table, CohortSettings(**settings), schema=schema, use=Use.VALIDATE)

    return read


def test_codes_are_matched_by_their_labels(read, tmp_path):
    swapped = TABLE.assign(stage=TABLE["stage"].map({1: 2, 2: 1, 3: 9}), y=1 - TABLE["y"])
    labels = {"stage": {1: "Mid", 2: "Early", 9: "Late"}, "y": {0: "dead", 1: "alive"}}
    pyreadstat.write_sav(swapped, tmp_path / "t.sav", variable_value_labels=labels)
    book = "column,levels\nstage,1=mid|2=early|9=late\ny,0=dead|1=alive\n"
    renamed = read(
        swapped.rename(columns={"stage": "s"}), book.replace("stage", "s"), map={"stage": "s"}
    )
    for found in (read(tmp_path / "t.sav"), read(swapped, book), renamed):
        assert found.features.equals(read(TABLE).features) and (found.y == TABLE["y"]).all()


def test_labels_in_another_language_are_read_by_code_with_a_warning(read):
    found = read(TABLE, "column,levels\nstage,1=früh|2=mittel|3=spät\n")
    assert found.features.equals(read(TABLE).features)
    assert [finding.code for finding in found.reading.findings] == ["other_labels"]


def test_a_label_that_the_model_lacks_does_not_borrow_anothers_code(read):
    found = read(TABLE, "column,levels\nstage,1=in situ|2=early|3=mid\n")
    assert found.features["stage"][:3].tolist() == ["in situ", "1", "2"]


@pytest.mark.parametrize(
    ("unit", "fix"), [("mg/dL", "crp=10"), ("U/L", "crp=FACTOR"), ("µg/mL", None), ("MG/l", None)]
)
def test_a_declared_unit_is_held_against_the_models(read, unit, fix):
    book = f"column,unit\ncrp,{unit}\n"
    if fix:
        with pytest.raises(InputError, match=f"--scale {fix}"):
            read(TABLE, book)
    assert not read(TABLE, book, scale={"crp": 1} if fix else {}).reading.findings


def test_an_empty_status_is_never_dropped_in_silence(load):
    table = TABLE.assign(time=np.arange(60) + 1, y=np.where(TABLE["y"], "died", ""))
    with pytest.raises(InputError, match="--censored ''"):
        load(table, "y", time="time")
    told = load(table, "y", test=table.assign(crp=table["crp"] + 0.1), time="time", censored=[""])
    assert told.outcome.events(told.y).tolist() == 2 * [False, True] * 30
    assert len(load(table, "y", time="time", missing={"y": [""]}).y) == 30
    few = load(
        table.assign(y=table["y"].mask((table["y"] == "") & (table.index > 4), "alive")),
        "y",
        time="time",
    )
    assert "--censored alive ''" in few.reading.said("censoring")


def test_words_for_a_missing_answer_are_no_class(load):
    answers = ["Yes", "No", "No", "Missing (not done)", "Yes", "No", "Yes", "No", "Not asked", "No"]
    found = load(TABLE.assign(y=answers * 6), "y")
    assert (found.outcome.classes, len(found.y)) == (("No", "Yes"), 48)


def test_a_unit_in_the_cells_is_held_against_the_models_too(read):
    with pytest.raises(InputError, match="--scale crp=10"):
        read(TABLE.assign(crp=TABLE["crp"].map("{} mg/dL".format)))
    found = read(TABLE.assign(crp=TABLE["crp"].map("{} mg/L".format)))
    assert found.features.equals(read(TABLE).features)
