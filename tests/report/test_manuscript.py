import json
import re
import subprocess
import time
import zipfile
from importlib.metadata import version

import docx
import pandas as pd
import pytest

from varsure.data.csvfiles import read_csv
from varsure.decisions.rules import rule_of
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
    headings = [text for style, text in paragraphs if style.startswith("Heading")]
    wanted = ["Methods", "Results", "Participants", "Effects", "Model performance", "Subgroups"]
    assert [heading for heading in headings if heading in wanted] == wanted
    captions = [text for style, text in paragraphs if style == "Caption"]
    assert captions[0].startswith("Table 1. Characteristics of the patients.")
    flow, baseline = tables[:2]
    assert ["Rows analysed", "300"] in flow
    rows = {row[0]: row[1:] for row in baseline}
    assert re.fullmatch(r"\d+ \(\d+%\)", rows["Smoker = yes"][0])
    assert f"{markup[0]} (years)" in rows
    figures = len(docx.Document(recommended / "manuscript.docx").inline_shapes)
    assert figures == sum(caption.startswith("Figure") for caption in captions) >= 6


def test_methods_name_the_model_the_threshold_the_rule_and_the_version(recommended, by_site):
    said, facts = text_of(recommended), json.loads((recommended / "model_facts.json").read_bytes())
    saved = rule_of(facts["methods"]["shortlist"]["referral"])
    rule = saved.described if "so it is not recommended" in said else saved.statement
    for words in ("logistic regression", "a risk of 30%", rule, "bootstrap", version("varsure")):
        assert words in said.partition("\nResults\n")[0]
    for words in ("'transplant' as competing", "left out in turn", "random-effects"):
        assert words in text_of(by_site)


@pytest.mark.parametrize("study", ["recommended", "by_site", "validated"])
def test_each_tripod_item_points_to_a_heading_that_exists_or_to_the_authors(request, study):
    paragraphs, tables = opened(request.getfixturevalue(study))
    headings = {text for style, text in paragraphs if style.startswith("Heading")}
    items = {item: where for item, _, where in tables[-1][1:]}
    assert {int(item.strip("abcdefg")) for item in items} == set(range(1, 28))
    places = re.findall(r"(?:Methods|Results): ([^;.\n]+)", "\n".join(items.values()))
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
