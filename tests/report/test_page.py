import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from varsure.core.csvfiles import join_features, read_csv, write_csv
from varsure.report.prose import how_split


def assert_slider_equals_deferral(page, folder, metric, choices):
    table = read_csv(folder / "tables" / "deferral.csv")
    for method, ranking in choices:
        curve = table[(table["method"] == method) & (table["ranking"] == ranking)]
        curve = curve.pivot(index="query_rate", columns="metric", values="value")
        page.select_option("#method", method)
        page.select_option("#ranking", ranking)
        for step in (0, 7, 22, len(curve) - 1):
            page.fill("#rate", str(step))
            texts = page.locator("#percent, #referred, #left").all_inner_texts()
            percent, referred, left = (float(t.strip("%").replace(",", "")) for t in texts)
            assert percent == pytest.approx(100 * curve.index[step])
            assert referred == curve["queried"].iloc[step]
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
    for section in ("#answer", "#patients", "#data", "#methods"):
        assert markup[0] in page.inner_text(section)
    choices = [("varsure", "uncertainty"), ("linear", "random")]
    assert_slider_equals_deferral(page, published, "errors", choices)


def test_a_patient_can_be_found_by_id(visit, published, make_study):
    page = visit(make_study().page(published), 1280)
    wanted = read_csv(published / "tables" / "patients.csv").nlargest(1, "row").iloc[0]
    page.click("#next")
    assert page.inner_text("#showing").startswith("16 to 30 of")
    page.fill("#find", wanted["id"])
    row, name, _, chance, *_ = page.locator("#patient-rows td").all_inner_texts()
    assert (row, name, chance) == (str(wanted["row"]), f"patient-{row}", f"{wanted.prediction:.3f}")


@pytest.mark.parametrize(("task", "metric"), [("multiclass", "errors"), ("regression", "rmse")])
def test_other_tasks_have_a_working_page(visit, make_study, tmp_path, task, metric):
    study = make_study(task, ("linear",), features=3)
    page = visit(study.page(study.publish(tmp_path)), 360)
    assert page.locator("#patient-rows tr").count() == 15
    assert "nan" not in page.inner_text("main").lower().split()
    assert_slider_equals_deferral(page, tmp_path, metric, [("linear", "oracle")])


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
    wide = replace(study.dataset, features=pd.DataFrame(columns=names))
    patients = read_csv(folder / "tables" / "patients.csv").iloc[np.zeros(100_000, int)]
    patients = patients.assign(id="a long id " * 5, features=join_features(names[-25:]))
    write_csv(patients, folder / "tables" / "patients.csv")
    page = replace(study, dataset=wide).page(folder)
    assert page.stat().st_size < 10_000_000
    assert "of 100,000; <code>tables/patients.csv" in page.read_text(encoding="utf-8")


def test_the_account_of_the_splits_admits_test_rows_that_were_trained_on(make_study):
    dataset, splits = make_study().dataset, make_study().raw["splits"]
    assert "3 times into 120 training and 30 test rows" in how_split(dataset, splits)
    leaky = pd.concat([splits, splits.query("role == 'test'").assign(role="train")])
    assert "optimistic" in how_split(dataset, leaky)
    assert "optimistic" not in how_split(dataset, splits)
