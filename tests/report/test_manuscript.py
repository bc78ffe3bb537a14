import re
import subprocess
import time
import zipfile
from importlib.metadata import version
from itertools import takewhile

import docx
import pandas as pd
import pytest

from varsure.data.csvfiles import read_csv
from varsure.report.document import Document, Heading, Paragraph, Table
from varsure.report.word import write_word


def opened(folder):
    """Its paragraphs as (style, text), and its tables as rows of text."""
    word = docx.Document(folder / "manuscript.docx")
    paragraphs = [
        (each.style.name, "".join(each._p.xpath(".//w:t/text()"))) for each in word.paragraphs
    ]
    return paragraphs, [[[c.text for c in row.cells] for row in t.rows] for t in word.tables]


def text_of(folder):
    paragraphs, tables = opened(folder)
    cells = (cell for table in tables for row in table for cell in row)
    return "\n".join([*(text for _, text in paragraphs), *cells])


def test_it_has_words_own_styles_real_tables_and_the_figures(recommended, markup):
    paragraphs, tables = opened(recommended)
    assert [text for style, text in paragraphs if style == "Heading 1"][2:] == [
        *("Methods", "Results", "Discussion", "Declarations", "References", "Supplement")
    ]
    captions = [text for style, text in paragraphs if style == "Caption"]
    assert captions[0].startswith("Table 1. Characteristics of the patients.")
    assert any(["Rows analysed", "300"] in table for table in tables)
    rows = {row[0]: row[1:] for row in tables[0]}
    assert re.fullmatch(r"\d+ \(\d+%\)", rows["Smoker = yes"][0])
    assert f"{markup[0]} (years)" in rows
    figures = len(docx.Document(recommended / "manuscript.docx").inline_shapes)
    assert figures == sum(caption.startswith("Figure") for caption in captions) >= 6


def part_of(folder, name):
    """The paragraphs under a heading of the first level."""
    paragraphs = opened(folder)[0]
    rest = paragraphs[paragraphs.index(("Heading 1", name)) + 1 :]
    return list(takewhile(lambda paragraph: paragraph[0] != "Heading 1", rest))


@pytest.mark.parametrize("study", ["recommended", "by_site", "validated"])
def test_the_main_text_has_a_few_exhibits_and_points_to_them_all(request, study):
    folder = request.getfixturevalue(study)
    main, supplement = (
        [text.partition(".")[0] for style, text in part_of(folder, name) if style == "Caption"]
        for name in ("Results", "Supplement")
    )
    figures = "12" if study == "validated" else "123"
    assert sorted(main) == [f"Figure {n}" for n in figures] + [f"Table {n}" for n in "1234"]
    said = " ".join(text for style, text in part_of(folder, "Results") if style == "Normal")
    named = {
        f"{kind} {label}"
        for kind, labels in re.findall(r"(Table|Figure)s? ((?:S?\d+(?:, | and )?)+)", said)
        for label in re.findall(r"S?\d+", labels)
    }
    assert named == {*main, *supplement[:-1]}


@pytest.mark.parametrize("study", ["recommended", "by_site", "validated"])
def test_it_reads_as_a_paper_with_references_round_numbers_and_no_help(request, study):
    folder = request.getfixturevalue(study)
    said = text_of(folder)
    assert not re.search(r"--[a-z]|varsure [a-z]{3,} |\.(html|pdf|txt)|tables/|slider", said)
    assert not re.search(r"\.\d{11}", said)
    methods = " ".join(text for _, text in part_of(folder, "Methods"))
    cited = set(re.findall(r"\(((?:[vV]an )?[A-Z]\w+)[^()]* (\d{4})\)", methods))
    references = [text for _, text in part_of(folder, "References")]
    assert len(cited) == len(references) >= 4
    assert all(any(r.startswith(name) and year in r for r in references) for name, year in cited)


def test_methods_give_each_step_with_the_studys_own_settings(recommended, by_site):
    said = " ".join(text for _, text in part_of(recommended, "Methods"))
    for words in (
        *(
            "logistic regression",
            "ridge regression",
            "5 inner folds",
            "300 trees",
            "forward search",
        ),
        *("0.013 × min(G", "a risk of 30%", "across the threshold is 5% or more", "bootstrap"),
        *("Calibration was scored", "points card", version("varsure")),
        *("standard deviation 5 on", "every cut-off was moved", "an implausible value"),
    ):
        assert words in said
    for words in ("'transplant' as competing", "left out in turn", "random-effects"):
        assert words in text_of(by_site)


def test_methods_name_only_the_steps_of_this_design(recommended, by_site):
    one_site, sites = text_of(recommended), text_of(by_site)
    # A left-out site's patients are predicted once, and that study has no threshold.
    for words in ("a jackknife allowance", "was fixed beforehand"):
        assert words in one_site
        assert words not in sites
    for words in ("a fixed intercept for each site", "was set on cross-validated"):
        assert words in sites
        assert words not in one_site


def test_results_give_the_comparison_that_methods_announce(uneven):
    methods, results = (str(part_of(uneven, name)) for name in ("Methods", "Results"))
    scores = read_csv(uneven / "tables/summary.csv").set_index(["method", "metric"])["value"]
    assert "we scored “Full model”" in methods
    digits = re.search(r"All features: 0\.(\d{2,3}), ", results)[1]
    assert f"0.{digits}" == f"{scores['full', 'auc_roc']:.{len(digits)}f}"
    assert ("which values were missing" in methods) == ("which values are missing" in results)


def test_subgroups_whose_faults_cancel_are_named_in_the_answer(uneven):
    said = (uneven / "answer.txt").read_text("utf-8")
    ratios = re.search(r"between subgroups.* is (\S+) where ward = \w+, against (\S+) where", said)
    assert min(map(float, ratios.groups())) < 0.7 < 1.3 < max(map(float, ratios.groups()))


def test_table_1_is_not_split_by_a_censored_outcome_and_has_reverse_follow_up(by_site):
    from lifelines import KaplanMeierFitter

    table, patients = opened(by_site)[1][0], pd.read_csv(by_site.parent / "t.csv")
    followed = KaplanMeierFitter().fit(patients["days"], patients["status"] == "censored")
    assert table[0] == ["Feature", "All (n = 300)"]
    assert table[1][1].startswith(f"{followed.median_survival_time_:,.0f} (")


@pytest.mark.parametrize("study", ["recommended", "by_site", "validated"])
def test_each_tripod_item_points_to_a_heading_that_exists_or_to_the_authors(request, study):
    paragraphs, tables = opened(request.getfixturevalue(study))
    headings = {text for style, text in paragraphs if style.startswith("Heading")}
    items = {item: where for item, _, where in tables[-1][1:]}
    assert {int(item.strip("abcdefg")) for item in items} == set(range(1, 28))
    assert items["20c"].startswith("Supplement") == (study == "validated")
    assert items["12c"].startswith("Not applicable") == (study == "validated")
    places = re.findall(r"(?:Methods|Results|Supplement): ([^;.\n]+)", "\n".join(items.values()))
    assert len(places) > 15
    assert set(places) <= headings
    assert items["17"] == "Only the authors can answer"
    assert items["23b"].startswith("Results") == (study == "by_site")
    assert sum(text.startswith("[Authors: ") for _, text in paragraphs) >= 8


@pytest.mark.parametrize("study", ["recommended", "by_site", "validated"])
def test_it_holds_nothing_of_fewer_than_five_patients(request, alone, study):
    said = text_of(request.getfixturevalue(study))
    assert alone["diagnosis"] not in said
    assert not re.search(r"7,?654|1,?23[45]|P-0\d|^[1-4] \(\d+(\.\d)?%|n = [1-4]\)", said, re.M)


def test_the_answer_report_manuscript_and_calculator_give_the_same_figures(recommended, visit):
    summary = read_csv(recommended / "tables/summary.csv").query("method == 'shortlist'")
    auc, slope = (summary.set_index("metric").loc[m] for m in ("auc_roc", "calibration_slope"))
    texts = [(recommended / "answer.txt").read_text("utf-8"), text_of(recommended)]
    for name in ("report.html", "calculator.html"):
        texts.append(visit(recommended / name, 1280).text_content("body"))
    for text in texts:
        assert f"AUC-ROC {auc.value:.2f} (95% interval {auc.low:.2f} to {auc.high:.2f})" in text
        assert f"slope {slope.value:.2f} ({slope.low:.2f} to {slope.high:.2f})" in text


def test_libreoffice_prints_it(validated, program, tmp_path):
    profile, word = f"-env:UserInstallation={(tmp_path / 'own').as_uri()}", "manuscript.docx"
    command = [program("soffice"), profile, "--headless", "--convert-to", "pdf", validated / word]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(
        [program("pdftotext"), tmp_path / "manuscript.pdf", "-"], text=True
    )
    assert "Table 1. Characteristics" in text
    assert "with no refitting" in " ".join(text.split())


def test_any_text_stays_text_and_the_bytes_do_not_depend_on_the_time(tmp_path, monkeypatch):
    hostile = "</w:t>&amp; \x00\x0b=1+1"
    table = Table(name="t", title=hostile, caption="", cells=pd.DataFrame({hostile: [hostile]}))
    document = Document.of(
        hostile, [Paragraph(hostile)], [("", "A", [Heading("Empty"), Heading(hostile), table])]
    )
    write_word(document, tmp_path / "first.docx")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write_word(document, tmp_path / "manuscript.docx")
    assert (tmp_path / "first.docx").read_bytes() == (tmp_path / "manuscript.docx").read_bytes()
    paragraphs, tables = opened(tmp_path)
    assert tables == [2 * [["</w:t>&amp;   =1+1"]]]
    assert "Empty" not in [text for _, text in paragraphs]
    assert zipfile.ZipFile(tmp_path / "first.docx").testzip() is None
