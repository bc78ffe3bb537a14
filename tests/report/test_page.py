"""The pages of studies without the shortlist."""

import json
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from varsure.data.csvfiles import join_features, read_csv
from varsure.evaluation.cohort import baseline
from varsure.evaluation.design import Design
from varsure.methods.base.predictors import Selection
from varsure.report.document import Widget
from varsure.report.procedure.testing import how_split
from varsure.report.sections import data, equation, patients
from varsure.saved.model import load_model
from varsure.tables.folds import FINAL
from varsure.tables.splitting import make_fold


@pytest.fixture(scope="module")
def report(published, make_study):
    return make_study().page(published)


def results_of(study, dataset=None, predictions=None):
    tables = study.evaluate() | ({} if predictions is None else {"predictions": predictions})
    return replace(study, dataset=dataset or study.dataset).results(tables)


def assert_slider_equals_deferral(page, folder, metric, choices):
    table = read_csv(folder / "tables" / "deferral.csv")
    for method, ranking in choices:
        curve = table[(table["method"] == method) & (table["ranking"] == ranking)]
        curve = curve.pivot(index="query_rate", columns="metric", values="value")
        page.select_option("#method", method, force=True)
        page.select_option("#ranking", ranking)
        for step in (0, 7, 22, len(curve) - 1):
            page.fill("#rate", str(step))
            texts = page.locator("#percent, #deferred, #left").all_inner_texts()
            percent, deferred, left = (float(t.strip("%").replace(",", "")) for t in texts)
            assert percent == pytest.approx(100 * curve.index[step])
            assert deferred == curve["queried"].iloc[step]
            assert left == pytest.approx(curve[metric].iloc[step], abs=0.051, rel=1e-3)


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser_it_fits_keeps_markup_as_text_and_slides(visit, report, markup, width):
    for name in ("report.html", "other_methods.html"):
        page = visit(report.with_name(name), width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        # A phone gets narrower figures, with their panels stacked.
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 600)")
        assert page.evaluate("window.ran") is None
        assert page.inner_text("h1").startswith("Predicting <b>outcome</b>")
    assert "it takes no sampling weights: INVASE" in page.inner_text("#comparison")
    choices = [("varsure", "uncertainty"), ("linear", "random")]
    assert_slider_equals_deferral(page, report.parent, "errors", choices)
    page = visit(report, width)
    for section in ("#features", "#patients", "#data", "#methods"):
        assert markup[0] in page.text_content(section)
    assert "fitted on 75 rows, and 75 were kept" in page.text_content("#methods")


def test_a_wide_table_is_described_for_the_models_features_and_the_first(make_study):
    study, names = make_study(methods=("linear",)), [f"gene {number}" for number in range(900)]
    wide = replace(study.dataset, features=pd.DataFrame(1.5, study.dataset.features.index, names))
    model = replace(study.model, preparation=make_fold(wide, FINAL, 0, 0.5)[1])
    model = replace(study, dataset=wide, model=model).with_model(["gene 899"]).model
    table = data.baseline_table.as_table(replace(study.results(), model=model), baseline(wide))
    assert "200 features" in table.caption
    assert len(table.cells) == 200
    assert table.cells["Feature"].iloc[-1] == "gene 899"


def test_what_the_equation_loses_is_said_only_of_a_gaussian_process(make_study, short_model):
    gap = {"method": ["equation"], "reference": "shortlist", "metric": "auc_roc"}
    tables = {"differences": pd.DataFrame(gap | {"value": -0.02, "low": -0.03, "high": -0.01})}
    results = replace(
        results_of(make_study(methods=("linear",))), method="shortlist", tables=tables
    )

    def said(is_equation):
        model = load_model(short_model())
        shortlist = replace(
            model.methods["shortlist"], selection=Selection(is_equation=is_equation)
        )
        model = replace(model, methods=model.methods | {"shortlist": shortlist})
        return next(iter(equation.SECTION.blocks(replace(results, model=model))))

    assert "it loses 0.020 (0.010 to 0.030) of AUC-ROC" in said(False)
    assert said(True) == ""


def test_a_rejected_model_gets_no_list_and_no_verdict(make_study, tmp_path):
    study = make_study(methods=("linear",), features=3).with_model(rule={"rejected": True})
    text = study.page(study.publish(tmp_path)).read_text("utf-8")
    assert "Nothing was found" in text
    assert "gives no model to use" in text
    assert not re.search('calculator.html|id="table-list"|id="use"|: slope ', text)


def test_after_back_the_numbers_are_those_of_the_controls(visit, report, tmp_path):
    page = visit(report, 1280)
    shown = page.locator(".readings, #showing")
    at_first = shown.all_inner_texts()
    page.fill("#rate", "40")
    page.fill("#find", "patient-2")
    moved = shown.all_inner_texts()
    (tmp_path / "away.html").write_text("<p>Away")
    page.goto((tmp_path / "away.html").as_uri())
    page.go_back()
    page.evaluate("new Promise((done) => setTimeout(done, 50))")
    assert page.input_value("#rate") == "40"
    assert shown.all_inner_texts() == moved != at_first


def test_one_error_and_one_case_are_singular(visit, report):
    page = visit(report, 1280)
    page.select_option("#ranking", "oracle")
    readings = page.evaluate(
        """() => Array.from({length: 50}, (_, step) => {
            rate.value = step;
            rate.dispatchEvent(new Event("input"));
            return document.querySelector(".readings").innerText;
        })"""
    )
    text = " ".join(" ".join(readings).split())
    for phrase in (" 1 error left", " 2 errors left", " 1 case of", " 2 cases of"):
        assert phrase in text


def test_on_a_phone_no_table_of_other_methods_scrolls_sideways(visit, report):
    page = visit(report.with_name("other_methods.html"), 360)
    hidden = "(all) => all.map((each) => each.scrollWidth - each.clientWidth)"
    assert set(page.eval_on_selector_all(".scroll", hidden)) == {0}
    label = "(cell) => getComputedStyle(cell, '::before').content"
    assert page.eval_on_selector("#table-summary td:nth-child(2)", label) == '"AUC-ROC"'


def test_in_print_each_caption_stays_with_what_it_describes(visit, report, program, tmp_path):
    page, pdf = visit(report, 1280), tmp_path / "report.pdf"
    # Words to find the parts by, in the PDF's text.
    page.evaluate(
        """() => document.querySelectorAll("figure").forEach((figure, n) => {
            figure.querySelector("b").prepend(`caption${n}x `);
            (figure.querySelector("td") ?? figure.querySelector("picture")).prepend(`body${n}x `);
        })"""
    )
    for height in range(140, 180, 7):  # So that some title falls at the foot of a sheet.
        page.pdf(path=pdf, width="210mm", height=f"{height}mm", scale=0.7)
        text = subprocess.check_output([program("pdftotext"), pdf, "-"], text=True)
        found = [re.findall(r"(caption|body)(\d+)x", sheet) for sheet in text.split("\f")]
        assert sum(map(len, found)) == 2 * page.locator("figure").count()
        for parts in found:
            assert set(Counter(number for _, number in parts).values()) <= {2}


@pytest.mark.parametrize(("task", "metric"), [("multiclass", "errors"), ("regression", "rmse")])
def test_other_tasks_have_a_working_page(visit, make_study, tmp_path, task, metric):
    study = make_study(task, ("linear",), features=3)
    page = visit(study.page(study.publish(tmp_path)), 360)
    assert page.locator("#patient-rows tr").count() == 3
    assert "nan" not in page.inner_text("main").lower().split()
    assert_slider_equals_deferral(page, tmp_path, metric, [("linear", "oracle")])


def marked(study, predictions=None, **changes):
    results = results_of(study.with_model(rule=changes), predictions=predictions)
    blocks = patients.SECTION.blocks(results)
    (table,) = (block.data for block in blocks if isinstance(block, Widget))
    return pd.DataFrame(table["rows"], columns=table["header"])


def test_an_uncertainty_just_under_the_threshold_does_not_read_as_on_it(make_study):
    study = make_study("multiclass", ("linear",), features=3)
    raw = study.raw["predictions"].head(3).assign(uncertainty=[0.123451, 0.12345, 0.123449])
    table = marked(study, raw, threshold=0.12345)
    assert list(table["Uncertainty"]) == ["0.12345", "0.12345", "0.12344"]
    assert list(table["Referred"]) == ["yes", "yes", "no"]


def test_a_number_is_referred_just_where_its_interval_reaches_the_stated_limit(make_study):
    study = make_study("regression", ("linear",), features=3, splits=1)
    rule = study.model.rules["linear"]
    table = marked(study)
    widths = table["Interval, ±"].astype(float).to_numpy()
    assert 0 < (widths >= rule.widest).sum() < len(table)
    assert list(table["Marked as unsure"] == "yes") == list(widths >= rule.widest)
    rows = study.raw["predictions"].set_index("row").loc[table["Row"].astype(int)]
    outside = abs(rows["y"] - rows["prediction"]) > widths
    assert list(table.filter(like="Outside its").squeeze() == "yes") == list(outside)


def test_a_setting_leaves_out_every_trace_of_single_patients(report, make_study, tmp_path):
    folder = shutil.copytree(report.parent, tmp_path / "study")
    make_study().page(folder, patient_rows=False)
    whole, shared = (
        "".join(page.read_text("utf-8") for page in each.glob("*.html"))
        for each in (report.parent, folder)
    )
    figures = ("figure-selections", "figure-error_by_variance", "figure-feature_profiles")
    for trace in ("holds patient-level rows", "patient-4 repeats", '"patient-1', *figures):
        assert trace in whole
        assert trace not in shared
    assert "holds no patient-level rows" in shared


def test_a_hundred_thousand_patients_stay_under_six_megabytes(make_study):
    study = make_study(methods=("linear",))
    names = [f"feature {number}" for number in range(1000)]
    wide = replace(
        study.dataset,
        features=pd.DataFrame(np.zeros((100_000, 1000), bool), columns=names),
        ids=pd.Series(100_000 * ["a long id " * 5]),
    )
    raw = study.raw["predictions"].drop_duplicates("method")
    raw = raw.iloc[np.repeat(range(len(raw)), 100_000)]
    raw = raw.assign(row=np.arange(len(raw)) % 100_000, features=join_features(names[-25:]))
    *_, said, table = patients.SECTION.blocks(results_of(study, wide, raw))
    # The patients are the only part of the page that grows with the rows.
    assert len(json.dumps(table.data, separators=",:")) < 6_000_000
    assert said.endswith("of 100,000; predictions.csv has all.")


def test_the_account_of_the_splits_admits_test_rows_that_were_trained_on(make_study):
    dataset, splits = make_study().dataset, make_study().raw["splits"]
    assert "3 times into 120 training and 30 test rows" in how_split(
        dataset, Design.RESAMPLED, splits
    )
    leaky = pd.concat([splits, splits.query("role == 'test'").assign(role="train")])
    assert "optimistic" in how_split(dataset, Design.RESAMPLED, leaky)
    assert "optimistic" not in how_split(dataset, Design.RESAMPLED, splits)
