import re
from dataclasses import replace

import numpy as np
import pytest

from varsure.equation.card import Bands, Total, risk_table
from varsure.equation.terms import Number
from varsure.methods.base.predictors import EquationPredictor, Selection
from varsure.report.calculator.record import advice_of
from varsure.report.card import card_page, totals
from varsure.report.card.card_page import write_card
from varsure.saved.predicting import predict_table
from varsure.saved.question import questions_of


def shown(saved, visit, folder, width=1000):
    write_card(saved, folder / "card.html")
    return visit(folder / "card.html", width)


def pages(page):
    return {len(re.findall(rb"/Type /Page\b", page.pdf(format=size))) for size in ("A4", "Letter")}


def test_the_card_prints_on_one_page_and_says_when_to_act(described, visit, tmp_path):
    saved = described(threshold=0.3)
    page, risks = shown(saved, visit, tmp_path), risk_table(saved.equation("points"))
    assert pages(page) == {1}
    printed = [re.findall(r"[\d.]+", text) for text in page.locator("li").all_inner_texts()]
    np.testing.assert_allclose(np.array(printed, float), risks * [1, 100], atol=1)
    assert page.inner_text("#action").startswith("Act at a total of ")
    assert "No action is advised at a total of " in page.inner_text("#action")
    assert re.search(r"Usually \d+ to \d+ years. Ask an expert if", page.inner_text("#sheet"))


@pytest.mark.parametrize("asked", [{"threshold": 0.3}, {"threshold": 0.3, "rate": 0.02}, {}])
def test_each_total_has_the_decision_of_the_cards_own_model(
    asked, described, patients, visit, tmp_path
):
    saved = described(**asked)
    page, table = shown(saved, visit, tmp_path), patients(300).dropna()
    cells = (page.locator(f"li {tag}").all_text_contents() for tag in "bi")
    on_card = {int(total): decision for total, decision in zip(*cells, strict=True)}
    rows = predict_table(saved, table, "points").rows
    rows = rows[~rows["reason"].fillna("").str.contains(": ")]
    acted = np.where(rows["prediction"] >= 0.3, "act", "no action") if asked else ""
    assert rows["refer"].any() and not rows["refer"].all()
    assert rows["points"].map(on_card).tolist() == np.where(rows["refer"], "refer", acted).tolist()
    assert "Ask an expert at a total of " in page.inner_text("#action")


@pytest.mark.parametrize(("most", "said"), [(0, "If any value"), (1, "more than 1 value missing")])
def test_it_gives_the_limit_on_missing_values(most, said, described, visit, tmp_path):
    saved = described(threshold=0.3)
    rules = saved.rules | {"points": replace(saved.rules["points"], most_missing=most)}
    assert said in shown(replace(saved, rules=rules), visit, tmp_path).inner_text("#missing")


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


def test_a_card_of_twelve_features_still_fits(described, visit, tmp_path, monkeypatch):
    saved, names = described(), [f"x{number}" for number in range(12)]
    age = next(iter(questions_of(saved, "equation").values()))
    monkeypatch.setattr(card_page, "questions_of", lambda *_: dict.fromkeys(names, age))
    advice = advice_of(saved, "points")
    monkeypatch.setattr(totals, "advice_of", lambda *_: advice)
    long = replace(
        saved.equation("points"),
        inputs=tuple(Number(name, 0, 9, 4, (0, 9)) for name in names),
        terms=(Total(tuple(Bands(name, (2, 4, 6), (0, 2, 3, 7), 1) for name in names)),),
    )
    saved = replace(saved, methods={"points": EquationPredictor.of(long, names, Selection())})
    assert pages(shown(saved, visit, tmp_path)) == {1}
