import numpy as np
import pandas as pd
import pytest

from support import stepwise
from support.stepwise import LAB, NAMES, SCAN
from varsure.data.csvfiles import split_features
from varsure.report.calculator.calculator_page import publish
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table

# Fills in whatever the page reveals, as a user does, and gives what it then shows.
FOLLOW = """(text) => JSON.parse(text).map((patient) => {
  form.reset();
  update();
  for (let field; (field = form.querySelector(".wanted [id^=value]")); ) {
    const at = fields.indexOf(field), { name, choices } = questions[at];
    if (patient[name] === null) skips[at].click();
    else field.value = choices.length ? choices.indexOf(patient[name]) : patient[name];
    update();
  }
  const row = assessInSteps(questions.map(({ name }) => patient[name]));
  const shown = Object.fromEntries(SHOWN.map((id) => [id, byId(id).textContent]));
  const revealed = form.querySelectorAll("fieldset:not([hidden])").length;
  return { ...shown, revealed, risks: [row.value, ...row.interval], reasons: row.reasons };
})"""


@pytest.mark.parametrize(("task", "expert"), [("binary", True), ("survival", False)])
def test_it_reveals_the_steps_that_predict_takes_and_ends_alike(task, expert, calculator):
    saved, table = stepwise.saved(task, expert), stepwise.untidy(120).replace({"blurred": None})
    table.loc[6::10, LAB], table.loc[7::30, "pulse"], table.loc[8::40, "age"] = np.nan, 400, np.nan
    rows = predict_table(saved, table).rows
    shown = pd.DataFrame(calculator(saved).evaluate(FOLLOW, table.to_json(orient="records")))

    waits, risk = rows["next"].notna(), rows["prediction"]
    is_referred = rows["call"].isna() & ~waits
    assert set(rows["step"][waits]) == {0, 1, 2} and is_referred.any() == expert
    np.testing.assert_allclose(list(shown["risks"]), rows[["prediction", "low", "high"]], atol=1e-9)
    assert shown["reasons"].tolist() == [split_features(text or "") for text in rows["reason"]]
    assert shown["prediction"].tolist() == [f"{each:.1%}" for each in risk]
    assert shown["revealed"].equals(rows["step"] + waits)
    assert shown["cost"].astype(float).equals(rows["cost"])
    calls = np.where(risk < 0.3, "Low risk (below 30%)", "High risk (at or above 30%)")
    assert shown["call"].tolist() == np.where(is_referred, "", calls).tolist()
    plain = shown[~rows["refer"]]["action"]
    assert plain.str.contains("cannot be had").equals(waits[plain.index])
    assert plain.str.contains("Act: ").equals(risk[plain.index] >= 0.3)
    assert (
        shown["action"]
        .str.contains("to the expert")
        .equals(rows["reason"].str.startswith("between", na=False))
    )


@pytest.mark.parametrize("width", [1280, 320])
def test_a_test_appears_only_when_it_is_needed_and_may_not_be_had(calculator, width):
    page = calculator(stepwise.saved(), width)
    assert page.locator("nav").count() == 0
    page.get_by_label("age").fill("60")
    assert page.is_hidden("#step1") and page.inner_text("#call") == "None yet."
    page.get_by_label("age").press("Enter")
    page.keyboard.type("6\n")
    assert page.evaluate("document.activeElement.labels[0].textContent") == LAB
    assert f"measure {LAB}, pulse: at step 1 the risk lies between 15% and 60%" in page.inner_text(
        "#action"
    )
    assert page.inner_text("#cost") == "2.5" and page.is_hidden("#step2")
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.check("#without1")
    assert page.inner_text("#action").endswith("the risk so far decides. Act: it reaches 30%.")
    page.get_by_label("pulse").fill("soon")
    assert not page.is_checked("#without1") and page.inner_text("#prediction") == ""

    page.get_by_label("age").fill("80")
    assert page.is_hidden("#step1")
    assert page.inner_text("#action") == "What to do: Act: at step 1 the risk reaches 60%."
    assert "pulse" not in page.text_content("#printout")
    assert "Cost so far: 2.5" in page.text_content("#printout")


def test_the_shortlist_stays_the_default_beside_a_pathway(calculator, short_model):
    saved = stepwise.saved(beside=load_model(short_model(threshold=0.2)))
    page = calculator(saved)
    for link, method, count in [("Pathway", "pathway", 2), ("Shortlist", "equation", len(NAMES))]:
        assert page.get_by_label(SCAN).is_visible() == (method == "pathway")
        page.get_by_role("link", name=link).click()
        page.get_by_text(f"{saved.short_id(method)} ({method})").wait_for()
        page.wait_for_load_state()
        assert page.locator(".field:visible").count() == count
        assert page.inner_text("[aria-current]").startswith(link)


def test_a_model_that_is_only_a_pathway_is_published(tmp_path):
    publish(saved := stepwise.saved(), tmp_path)
    assert load_model(tmp_path / "equation.json").short_id("pathway") == saved.short_id("pathway")
    assert saved.short_id("pathway") in (tmp_path / "calculator.html").read_text()
