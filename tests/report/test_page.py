import html
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from varsure.core.csvfiles import join_features, read_csv, write_csv
from varsure.evaluation.adequacy import sample_size_verdict
from varsure.evaluation.calibration import calibration_verdict
from varsure.evaluation.cohort import baseline
from varsure.methods.registry import METHODS
from varsure.report.patients import patient_table
from varsure.report.prose import how_split
from varsure.report.tables import read_tables


def assert_slider_equals_deferral(page, folder, metric, choices):
    table = read_csv(folder / "tables" / "deferral.csv")
    for method, ranking in choices:
        curve = table[(table["method"] == method) & (table["ranking"] == ranking)]
        curve = curve.pivot(index="query_rate", columns="metric", values="value")
        page.select_option("#method", method)
        page.select_option("#ranking", ranking)
        for step in (0, 7, 22, len(curve) - 1):
            page.fill("#rate", str(step))
            texts = page.locator("#percent, #deferred, #left").all_inner_texts()
            percent, deferred, left = (float(t.strip("%").replace(",", "")) for t in texts)
            assert percent == pytest.approx(100 * curve.index[step])
            assert deferred == curve["queried"].iloc[step]
            assert left == pytest.approx(curve[metric].iloc[step], abs=0.051, rel=1e-3)


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser_it_fits_keeps_markup_as_text_and_slides(
    visit, published, make_study, markup, width
):
    page = visit(make_study().page(published), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 1000)")
    assert page.evaluate("window.ran") is None
    assert page.inner_text("h1") == "Predicting <b>outcome</b>"
    for section in ("#model", "#patients", "#data", "#methods"):
        assert markup[0] in page.inner_text(section)
    choices = [("varsure", "uncertainty"), ("linear", "random")]
    assert_slider_equals_deferral(page, published, "errors", choices)


def test_the_model_comes_first_and_everything_is_numbered(visit, recommended, markup):
    study, folder = recommended
    page = visit(study.page(folder), 1280)
    sections = page.eval_on_selector_all("section", "(all) => all.map((each) => each.id)")
    assert sections[:6] == ["answer", "model", "performance", "deferral", "patients", "others"]
    assert page.locator("#model figure").first.get_attribute("id") == "figure-effects"
    assert page.inner_text("#equation") == f"score = 2 * {markup[0]}"
    assert "Odds ratio per unit" in page.inner_text("#table-equation")
    assert page.locator("a[href='calculator.html'], a[href='equation.json']").count() == 3
    rule = study.model_facts["methods"]["shortlist"]["referral"]
    assert rule["statement"] in page.inner_text("#model")
    assert page.input_value("#method") == "shortlist"
    assert "it takes no sampling weights: INVASE" in page.inner_text("#left-out")
    assert page.evaluate("window.ran") is None
    for kind in ("figure", "table"):
        captions = page.locator(f"[id^={kind}-] figcaption").all_inner_texts()
        assert [caption.partition(".")[0] for caption in captions] == [
            f"{kind.capitalize()} {number + 1}" for number in range(len(captions))
        ]


def test_the_verdicts_on_calibration_and_sample_size_are_the_recommended_models(recommended):
    study, folder = recommended
    tables, text = (
        read_tables(folder / "tables", study.facts),
        study.page(folder).read_text("utf-8"),
    )
    section = html.unescape(text.partition('id="performance"')[2].partition("</section>")[0])
    for verdict in (
        calibration_verdict(tables["summary"], "shortlist"),
        sample_size_verdict(tables["sample_size"], "shortlist"),
    ):
        assert verdict
        assert verdict in section


def test_the_methods_paragraph_says_how_the_final_model_was_made(recommended):
    study, folder = recommended
    held_out, whole = (
        with_model(study, fit_rows=rows).page(folder).read_text("utf-8") for rows in (110, 150)
    )
    assert "fitted on 110 rows, and its referral rule was set on the other 40." in held_out
    assert "fitted on all 150 rows" in whole
    assert METHODS["shortlist"].procedure in html.unescape(whole)


def test_a_wide_table_is_described_for_the_models_features_and_the_first(recommended, tmp_path):
    study, folder = recommended[0], shutil.copytree(recommended[1], tmp_path / "study")
    names = [f"gene {number}" for number in range(900)]
    features = pd.DataFrame(1.5, study.dataset.features.index, [*study.dataset.features, *names])
    wide = replace(study.dataset, features=features)
    write_csv(baseline(wide), folder / "tables" / "baseline.csv")
    page = with_model(replace(study, dataset=wide), features=["gene 899"]).page(folder)
    table = page.read_text("utf-8").partition('id="table-baseline"')[2].partition("</figure>")[0]
    assert "only 200 features" in table
    assert "gene 899" in table
    assert table.count("<tr>") == 201


def with_model(study, **changes):
    model = study.model_facts["methods"]["shortlist"] | changes
    return replace(study, model_facts={"methods": {"shortlist": model}})


def test_what_the_equation_loses_is_said_only_of_a_gaussian_process(recommended):
    study, folder = recommended
    auc = read_csv(folder / "tables" / "summary.csv").query("metric == 'auc_roc'")
    auc = auc.set_index("method")["value"]
    loss = f"it loses {auc['shortlist'] - auc['equation']:.3f} ("
    assert loss in with_model(study, is_equation=False).page(folder).read_text("utf-8")
    assert "it loses" not in study.page(folder).read_text("utf-8")


def test_a_rejected_model_gets_no_equation_and_no_calculator(recommended, tmp_path):
    study, _ = recommended
    rule = study.model_facts["methods"]["shortlist"]["referral"] | {"rejected": True}
    study = with_model(study, referral=rule)
    text = study.page(study.publish(tmp_path)).read_text("utf-8")
    assert "gives no model to use" in text
    assert not re.search('calculator.html|id="equation"|figure-effects|: slope ', text)


def test_after_back_the_numbers_are_those_of_the_controls(visit, recommended, tmp_path):
    study, folder = recommended
    page = visit(study.page(folder), 1280)
    shown = page.locator(".readings, #showing")
    at_first = shown.all_inner_texts()
    page.select_option("#method", "lasso")
    page.fill("#rate", "40")
    page.fill("#find", "patient-2")
    moved = shown.all_inner_texts()
    (tmp_path / "away.html").write_text("<p>Away")
    page.goto((tmp_path / "away.html").as_uri())
    page.go_back()
    page.evaluate("new Promise((done) => setTimeout(done, 50))")
    assert page.input_value("#rate") == "40"
    assert shown.all_inner_texts() == moved != at_first


def test_one_error_and_one_case_are_singular(visit, recommended):
    study, folder = recommended
    page = visit(study.page(folder), 1280)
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


def patients_on(page):
    """The rows in view, under their headings."""
    cells = page.eval_on_selector_all(
        "#patient-rows tr", "(rows) => rows.map((row) => [...row.cells].map((c) => c.innerText))"
    )
    return pd.DataFrame(cells, columns=page.locator("#patients th").all_inner_texts())


def all_patients(page):
    table = page.evaluate("JSON.parse(document.getElementById('patient-data').textContent)")
    return pd.DataFrame(table["rows"], columns=table["header"]).astype({"Row": int})


def test_an_exact_match_comes_first_and_rows_are_said_to_count_from_0(visit, recommended):
    study, folder = recommended
    page = visit(study.page(folder), 1280)
    assert "Rows count from 0" in page.inner_text("#patients")
    page.click("#next")
    assert page.inner_text("#showing").startswith("16 to 30 of")
    rows = all_patients(page)["Row"].astype(str)
    buried = next(row for at, row in rows.items() if rows[:at].str.startswith(row).any())
    for wanted in (buried, f"patient-{buried}"):
        page.fill("#find", wanted)
        found = patients_on(page)["Id"]
        assert found[0] == f"patient-{buried}"
        assert len(found) > 1


@pytest.mark.parametrize("width", [1280, 360])
def test_patients_sort_by_value_in_both_directions(visit, recommended, width):
    study, folder = recommended
    page = visit(study.page(folder), width)
    everyone = all_patients(page)
    for heading in ("Row", "Uncertainty"):
        for ascending in (True, False):
            page.get_by_role("button", name=heading).click()
            expected = everyone[heading].astype(float).sort_values(ascending=ascending)
            assert list(patients_on(page)[heading].astype(float)) == list(expected[:15])


def test_patients_are_marked_by_a_threshold_that_a_reader_can_apply(visit, recommended):
    study, folder = recommended
    page = visit(study.page(folder), 1280)
    table = all_patients(page).set_index("Row")
    first = study.raw["predictions"].query("method == 'shortlist'").drop_duplicates("row")
    first = first.set_index("row").loc[table.index]
    assert list(table["Wrong call"] == "yes") == list((first["prediction"] >= 0.3) != first["y"])
    limit = float(re.search(r"uncertainty is (\S+) or more", page.inner_text("#referral"))[1])
    referred = table["Referred"] == "yes"
    assert 0 < referred.sum() < len(table)
    assert list(referred) == list(table["Uncertainty"].astype(float) >= limit)
    ends = table["90% interval"].str.split(" to ", expand=True).astype(float)
    assert list(referred) == list((ends[0] <= 0.3) & (ends[1] >= 0.3))


def test_on_a_phone_no_coefficient_is_broken_across_lines(visit, recommended):
    study, folder = recommended
    cells = visit(study.page(folder), 320).locator('td[data-label="Coefficient"] > span')
    assert set(cells.evaluate_all("all => all.map(cell => cell.getClientRects().length)")) == {1}


def test_on_a_phone_no_table_scrolls_sideways(visit, published, make_study):
    page = visit(make_study().page(published), 360)
    hidden = "(all) => all.map((each) => each.scrollWidth - each.clientWidth)"
    assert set(page.eval_on_selector_all(".scroll", hidden)) == {0}
    label = "(cell) => getComputedStyle(cell, '::before').content"
    assert page.eval_on_selector("#table-summary td:nth-child(2)", label) == '"AUC-ROC"'


def test_in_print_each_caption_stays_with_what_it_describes(
    visit, published, make_study, program, tmp_path
):
    page, pdf = visit(make_study().page(published), 1280), tmp_path / "report.pdf"
    # Words to find the parts by, in the PDF's text.
    page.evaluate(
        """() => document.querySelectorAll("figure").forEach((figure, n) => {
            figure.querySelector("figcaption").prepend(`caption${n}x `);
            (figure.querySelector("td") ?? figure.querySelector(".wide")).prepend(`body${n}x `);
        })"""
    )
    page.pdf(path=pdf, format="A5", landscape=True, scale=0.7)
    text = subprocess.check_output([program("pdftotext"), pdf, "-"], text=True)
    found = [re.findall(r"(caption|body)(\d+)x", sheet) for sheet in text.split("\f")]
    assert sum(map(len, found)) == 2 * page.locator("figure").count()
    for parts in found:
        assert set(Counter(number for _, number in parts).values()) <= {2}


@pytest.mark.parametrize(("task", "metric"), [("multiclass", "errors"), ("regression", "rmse")])
def test_other_tasks_have_a_working_page(visit, make_study, tmp_path, task, metric):
    study = make_study(task, ("linear",), features=3)
    page = visit(study.page(study.publish(tmp_path)), 360)
    assert page.locator("#patient-rows tr").count() == 15
    assert "nan" not in page.inner_text("main").lower().split()
    assert_slider_equals_deferral(page, tmp_path, metric, [("linear", "oracle")])


def marked(study, **changes):
    rule = study.model_facts["methods"]["linear"]["referral"] | changes
    table = patient_table(study.raw["predictions"], study.dataset, rule)
    return pd.DataFrame(table["rows"], columns=table["header"])


def test_an_uncertainty_just_under_the_threshold_does_not_read_as_on_it(make_study):
    study = make_study("multiclass", ("linear",), features=3)
    raw = study.raw["predictions"].head(3).assign(uncertainty=[0.123451, 0.12345, 0.123449])
    table = marked(replace(study, raw={"predictions": raw}), threshold=0.12345)
    assert list(table["Uncertainty"]) == ["0.12345", "0.12345", "0.12344"]
    assert list(table["Referred"]) == ["yes", "yes", "no"]


def test_a_share_of_the_widest_intervals_is_marked_even_if_all_are_wider_than_saved(make_study):
    study = make_study("regression", ("linear",), features=3, splits=1)
    table = marked(study, threshold=1e-9, referred=0.1)
    assert list(table["Referred"]) == 3 * ["yes"] + 27 * ["no"]
    rows = study.raw["predictions"].set_index("row").loc[table["Row"].astype(int)]
    widths = table["Interval, ±"].astype(float).to_numpy()
    outside = abs(rows["y"] - rows["prediction"]) > widths
    assert 0 < outside.sum() < 30
    assert list(table["Outside the interval"] == "yes") == list(outside)


def test_a_setting_leaves_out_every_trace_of_single_patients(published, make_study):
    whole = make_study().page(published).read_text(encoding="utf-8")
    shared = make_study().page(published, "shared.html", patient_rows=False).read_text("utf-8")
    figures = ("figure-selections", "figure-error_by_variance", "figure-feature_profiles")
    for trace in ("holds patient-level rows", "patient-4 repeats", '"patient-1', *figures):
        assert trace in whole
        assert trace not in shared
    assert "holds no patient-level rows" in shared


def test_a_hundred_thousand_patients_stay_under_ten_megabytes(published, make_study, tmp_path):
    folder, study = shutil.copytree(published, tmp_path / "study"), make_study()
    names = [f"feature {number}" for number in range(1000)]
    wide = replace(
        study.dataset,
        features=pd.DataFrame(np.zeros((100_000, 1000), bool), columns=names),
        ids=pd.Series(100_000 * ["a long id " * 5]),
    )
    raw = study.raw["predictions"].drop_duplicates("method")
    raw = raw.iloc[np.repeat(range(len(raw)), 100_000)]
    raw = raw.assign(row=np.arange(len(raw)) % 100_000, features=join_features(names[-25:]))
    page = replace(study, dataset=wide, raw={"predictions": raw}).page(folder)
    assert page.stat().st_size < 10_000_000
    assert "of 100,000; <code>predictions.csv" in page.read_text(encoding="utf-8")


def test_the_account_of_the_splits_admits_test_rows_that_were_trained_on(make_study):
    dataset, splits = make_study().dataset, make_study().raw["splits"]
    assert "3 times into 120 training and 30 test rows" in how_split(dataset, splits)
    leaky = pd.concat([splits, splits.query("role == 'test'").assign(role="train")])
    assert "optimistic" in how_split(dataset, leaky)
    assert "optimistic" not in how_split(dataset, splits)
