import re
from dataclasses import replace

import numpy as np

from varsure.equation.card import Bands, Total, risk_table
from varsure.equation.terms import Number
from varsure.methods.base.predictors import EquationPredictor, Selection
from varsure.report.card.card_page import write_card


def shown(saved, visit, folder, width=1000):
    write_card(saved, folder / "card.html")
    return visit(folder / "card.html", width)


def pages(page):
    return {len(re.findall(rb"/Type /Page\b", page.pdf(format=size))) for size in ("A4", "Letter")}


def test_the_card_prints_on_one_page_and_says_when_to_act(described, visit, tmp_path):
    saved = described(threshold=0.3)
    page, risks = shown(saved, visit, tmp_path), risk_table(saved.equation("points"))
    assert pages(page) == {1}
    first = risks["total"][risks["prediction"] >= 0.3].min()
    assert page.inner_text("#action").startswith(f"Act at a total of {first} or more")
    printed = [re.findall(r"[\d.]+", text) for text in page.locator("li").all_inner_texts()]
    np.testing.assert_allclose(np.array(printed, float), risks * [1, 100], atol=1)
    assert page.locator("li.acts").count() == (risks["total"] >= first).sum()


def test_the_codebook_names_things_and_hostile_text_stays_text(described, visit, tmp_path):
    page = shown(described(), visit, tmp_path, 360)
    text = page.inner_text("body")
    assert page.inner_text("h1") == "Chest <i>clinic</i> score"
    assert "Age (years)" in text and "<img src=x onerror=window.ran=1>" in text
    assert "The study set no threshold" in text
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_rejected_card_calls_for_no_action(described, visit, tmp_path):
    page = shown(described("binary", False, threshold=0.3), visit, tmp_path)
    assert "Do not act" in page.inner_text(".alarm") and not page.locator("#action").count()


def test_a_card_of_twelve_features_still_fits(described, visit, tmp_path):
    saved, names = described(), [f"x{number}" for number in range(12)]
    long = replace(
        saved.equation("points"),
        inputs=tuple(Number(name, 0, 9, 4, (0, 9)) for name in names),
        terms=(Total(tuple(Bands(name, (2, 4, 6), (0, 2, 3, 7), 1) for name in names)),),
    )
    saved = replace(saved, methods={"points": EquationPredictor.of(long, names, Selection())})
    assert pages(shown(saved, visit, tmp_path)) == {1}
