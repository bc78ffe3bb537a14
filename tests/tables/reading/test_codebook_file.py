import numpy as np
import pandas as pd
import pyreadstat
import pytest

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.tables.layout import Layout
from varsure.tables.storage import load_dataset_file, save_dataset
from varsure.tables.summary import Inspection

BOOK = pd.DataFrame(
    [
        ["Bili", "Bilirubin, total", "µmol/L", "", "0.05", "900"],
        ["sex", "Größe; sex", "", "1=male|2=female|3=other, or <=none", "", ""],
        ["dead", "", "", "1=Dead | 2=Alive", "", ""],
        ["age", "", "", "", "18", ""],
    ],
    columns=["column", "label", "unit", "levels", "low", "high"],
)
EXPECTED = Codebook(
    {
        "age": Entry(low=18),
        "bili": Entry("Bilirubin, total", "µmol/L", {}, 0.05, 900),
        "sex": Entry("Größe; sex", levels={"1": "male", "2": "female", "3": "other, or <=none"}),
        "dead": Entry(levels={"1": "Dead", "2": "Alive"}),
    }
)


@pytest.fixture
def coded(followed):
    return followed.assign(sex=np.resize([1, 2, 3], 300), dead=2 - followed["dead"])


@pytest.fixture
def read(coded, load, tmp_path):
    def with_book(book, table=coded, test=None, **settings):
        book = book if isinstance(book, str | bytes) else book.to_csv(index=False)
        (tmp_path / "book.csv").write_bytes(book.encode() if isinstance(book, str) else book)
        path = str(tmp_path / "book.csv")
        return load(table, "dead", test, time="days", codebook=path, **settings)

    return with_book


@pytest.mark.parametrize(
    ("options", "encoding"),
    [
        ({}, "utf-8-sig"),
        ({"sep": ";", "lineterminator": "\r\n"}, "cp1252"),
        ({"sep": "\t", "lineterminator": "\r"}, "utf-8"),
        ({"sep": "|", "quoting": 1}, "utf-8"),
    ],
)
def test_a_codebook_reads_the_same_however_it_was_saved(read, options, encoding):
    book = BOOK.replace("0.05", "0,05") if options.get("sep") == ";" else BOOK
    text = "Our codebook\n\n" * (encoding == "utf-8") + book.to_csv(index=False, **options)
    settings = {"encoding": encoding} if encoding == "cp1252" else {}
    assert read(text.encode(encoding), **settings).codebook == EXPECTED


def test_codes_stay_but_their_names_decide_and_are_saved(read, coded, followed, tmp_path):
    named = coded.replace({"sex": {1: "Male", 2: "female"}, "dead": {1: "dead", 2: "alive"}})
    dataset = read(BOOK, test=named)
    assert dataset.outcome.classes == ("2", "1")
    assert dataset.y[:, 1].tolist() == followed["dead"].tolist() * 2
    assert dataset.features["sex"].tolist() == ["1", "2", "3"] * 200
    assert Layout.from_json(dataset.layout.to_json()).codebook == EXPECTED
    save_dataset(dataset, tmp_path / "dataset")
    assert load_dataset_file(tmp_path / "dataset").codebook == EXPECTED
    account = repr(Inspection(dataset))
    assert "'Bilirubin, total (µmol/L)'; allowed from 0.05 up to 900" in account
    assert "'1 = male', '2 = female'" in account
    assert "'2' (Alive)" in account


def test_unknown_columns_and_impossible_values_draw_warnings(read, warned):
    said = warned(read("column,high\nbilli,3\nage,85\n"))
    assert "lacks: 'billi'. Did you mean 'bili'?" in said
    assert "outside the codebook's limits" in said


def test_a_redcap_dictionary_is_read_as_it_is_exported(read, coded):
    header = [
        *("Variable / Field Name", "Form Name", "Field Type", "Field Label"),
        *("Choices, Calculations, OR Slider Labels", "Field Note"),
        *(
            "Text Validation Type OR Show Slider Number",
            "Text Validation Min",
            "Text Validation Max",
        ),
    ]
    rows = [
        ["intro", "a", "descriptive", "Welcome", "", "", "", "", ""],
        [
            "age",
            "a",
            "calc",
            "<p><b>Age</b>&nbsp;then</p>",
            "datediff([a],[b])",
            "years",
            "",
            "",
            "",
        ],
        ["bili", "a", "text", "Bilirubin\n(<5 days old)", "", "mg/dL", "number", "0", "60"],
        [
            "sex",
            "a",
            "radio",
            "Sex",
            "1, Male | 2, Female | 3, Other, or unsaid",
            "Ask",
            "",
            "",
            "",
        ],
        ["had", "a", "checkbox", "Has had", "1, Stroke | -9, None", "", "", "", ""],
        ["smokes", "a", "yesno", "", "", "", "", "", ""],
        ["seen", "a", "text", "Seen", "", "", "date_ymd", "2001-01-01", "today"],
    ]
    flag = np.resize([0, 1, 1, 0, 0], 300)
    table = coded.assign(had___1=flag, had____9=1 - flag, smokes=flag[::-1], seen="2020-01-01")
    dataset = read(pd.DataFrame(rows, columns=header), table, censored="2")
    book = dataset.codebook
    assert (book.titled("age"), book.levels("age")) == ("Age then (years)", {})
    assert (book.titled("bili"), book.limits("bili")) == (
        "Bilirubin (<5 days old) (mg/dL)",
        (0, 60),
    )
    assert (book.level("sex", 3.0), book.unit("sex")) == ("Other, or unsaid", None)
    assert (book.label("had____9"), book.level("smokes", "1")) == ("Has had: None", "Yes")
    assert not dataset.reading.findings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,label\nage,Age\n", "needs a header with 'column'"),
        ("column,levels\nsex,male|female\n", r"line 2 \('sex'\): 'male' is no level"),
        ("column,low\nage,young\n", "'young' is not a plain number"),
        ("column,low,high\nage,9,1\n", "above high"),
        ("column,label\nage,Age\nage,Alter\n", "two entries"),
        ("column,label,unit\nage,Age, at entry,years\n", "line 2 has more cells"),
    ],
)
def test_a_bad_codebook_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_a_files_own_labels_are_its_codebook(followed, load, tmp_path, suffix):
    labels = {"bili": "Bilirubin (mg/dL)", "sex": "Sex (M/F)", "age": "Age (at entry)"}
    write = getattr(pyreadstat, "write_" + suffix.replace("xpt", "xport"))
    write(followed, str(tmp_path / f"t.{suffix}"), column_labels=labels)
    book = load(tmp_path / f"t.{suffix}", "dead", time="days").codebook
    assert {name: book.titled(name) for name in labels} == labels
    assert [book.unit(name) for name in labels] == ["mg/dL", None, None]


@pytest.mark.parametrize(
    ("book", "limits"),
    [
        ("column;low;high\nbili;0,5;1.000\n", (0.5, 1000)),
        ("column;low;high\nage;18,5;\nbili;0;1.000\n", (0, 1000)),
        ('column,low,high\nbili,0.5,"1,000"\n', (0.5, 1000)),
        ("column,low,high\nbili,0,99.125\n", (0, 99.125)),
    ],
)
def test_the_limits_share_one_decimal_mark(read, book, limits):
    assert read(book).codebook.limits("bili") == limits


def test_a_limit_that_may_be_thousands_is_questioned(read):
    with pytest.raises(InputError, match=r"'1\.000' is not a plain number"):
        read("column;low;high\nbili;0;1.000\n")


@pytest.mark.parametrize("choices", ["Mr | Ms", "1, Low | 2, | 3, High", '1, <img src="a.png">'])
def test_the_odd_parts_of_a_redcap_dictionary_are_skipped(read, choices):
    rows = [
        ["age", "text", "Age", "", "18", "[limit]"],
        ["title", "radio", "Title", choices, "", ""],
        ["sex", "radio", "<b>A</b><LOD or B>9", "1, <ULN | 2, <i>mid</i> | 3, >3xULN", "", ""],
    ]
    names = ["field_name", "field_type", "field_label", "select_choices_or_calculations"]
    dataset = read(
        pd.DataFrame(rows, columns=[*names, "text_validation_min", "text_validation_max"])
    )
    assert dataset.codebook.entries["age"] == Entry("Age")
    levels = {"1": "<ULN", "2": "mid", "3": ">3xULN"}
    assert dataset.codebook.entries["sex"] == Entry("A <LOD or B>9", levels=levels)
    skipped = [each.column for each in dataset.reading.findings if each.code == "codebook_field"]
    assert skipped == ["age", "title"]
