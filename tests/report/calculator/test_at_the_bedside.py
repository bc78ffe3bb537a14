"""The calculator as a nurse meets it, in Chromium and in Firefox."""

import re
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from varsure.report.calculator.calculator_page import write_calculator
from varsure.saved.about import Score
from varsure.saved.model import load_model

PATIENT = {"Age": "80", "__proto__": "2", "Heart rate": "90"}


@pytest.fixture
def page(calculator, described):
    return calculator(described(threshold=0.2))


@pytest.fixture
def hosted(browser, described, tmp_path):
    write_calculator(described(threshold=0.2), tmp_path / "calculator.html")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/calculator.html")
            yield page
        server.shutdown()


def fill(page, values):
    for label, text in values.items():
        page.get_by_label(label).fill(text)
        page.get_by_label(label).blur()


def test_it_says_what_it_predicts_for_whom_and_how_well(page, described, tmp_path):
    header = page.inner_text("header")
    for words in (
        "Chest <i>clinic</i> score",
        "The probability that 'Diagnosis' is 'pneumonia'.",
        "Adults at <b>the clinic</b>",
        "500 patients",
        "AUC-ROC 0.87 (95% interval 0.83 to 0.90)",
        "87 times in 100",
        "too moderate",
        described(threshold=0.2).short_id("equation"),
    ):
        assert words in header
    assert page.get_by_label("Heart rate (/min)").count() == 1
    assert page.get_by_label("Smoking").locator("option").all_text_contents()[1:] == [
        "never",
        "smoker",
    ]
    assert not re.search(r"\b20\d\d-\d\d-", (tmp_path / "calculator.html").read_text("utf-8"))


def test_the_action_is_in_words_and_apart_from_the_models_doubt(page):
    fill(page, PATIENT)
    assert page.inner_text("#action").startswith("What to do: Act: the risk reaches")
    assert "Is the model unsure?\nNo." in page.inner_text("#more")
    assert "Refer" not in page.inner_text("main")
    fill(page, {"Age": "45", "__proto__": "0.3", "Heart rate": "75"})
    page.get_by_label("Smoking").select_option(label="smoker")
    assert page.inner_text("#action").startswith("What to do: No action is advised")


@pytest.mark.parametrize(
    ("label", "text", "said", "action"),
    [
        ("Age", "99", "Outside the study's usual range", "First check Age. Act"),
        ("Age", "-6.6", "must be a number from 0 up", "Correct the value"),
        ("Heart rate", "251", "from 20 up to 250", "Correct the value"),
        ("Heart rate", "240", "Clearly outside.*capped: the model counts it as", "Check the value"),
    ],
)
def test_an_odd_value_is_never_taken_in_silence(label, text, said, action, page):
    fill(page, PATIENT | {label: text})
    assert re.search(said, page.inner_text("form"))
    assert re.search(said, page.text_content("#printout"))
    assert page.inner_text("#action").startswith(f"What to do: {action}")


def test_a_fraction_of_a_grade_is_referred(calculator, described):
    model = described(threshold=0.2)
    features = model.about.development.features
    features["pulse"] = features["pulse"].model_copy(update={"is_grade": True})
    fill(page := calculator(model), PATIENT | {"Heart rate": "90.5"})
    assert "must be a whole number" in page.inner_text("form")
    assert page.inner_text("#refer") == "Yes: Heart rate is not a possible value."


def test_a_number_that_is_half_typed_draws_no_error_and_no_advice(page):
    rate = page.get_by_label("Heart rate")
    for digit, is_whole in zip("90", [False, True], strict=True):
        rate.press(digit)
        assert rate.get_attribute("aria-invalid") == "false"
        assert ("What to do" in page.inner_text("#action")) == is_whole
    rate.fill("1")
    rate.press("Enter")
    assert rate.get_attribute("aria-invalid") == "true"


def test_enter_moves_on_from_every_field_and_loses_no_value(calculator, short_model, patients):
    page, patient = calculator(load_model(short_model("regression"))), patients(1).iloc[0]
    page.focus("#value0")
    for _ in patient:
        name = page.evaluate("document.activeElement.labels[0].textContent")
        page.keyboard.type(str(patient[name])[:5])
        page.keyboard.press("Enter")
    assert page.inner_text("#next") == "Nothing: every value is in."
    assert page.evaluate("document.activeElement.id") == "result"


def test_a_value_that_cannot_be_had_is_skipped(page):
    page.get_by_label("Age").press("Enter")
    assert page.is_checked("#skip0")
    assert (second := page.inner_text("#next")) != "Age"
    page.locator(".wanted").get_by_label("Not available").check()
    assert page.inner_text("#next") not in ("Age", second)
    fill(page, {"Age": "70"})
    assert not page.is_checked("#skip0")


def test_on_a_phone_the_result_stays_in_view_while_typing(calculator, described):
    page = calculator(described(threshold=0.2), 360)
    page.set_viewport_size({"width": 360, "height": 400})  # What the keyboard leaves.
    fill(page, PATIENT)
    for at in (4, 0):
        page.focus(f"#value{at}")
        result, field = (page.locator(own).bounding_box() for own in ("#result", f"#value{at}"))
        assert 0 <= result["y"] < result["y"] + result["height"] <= field["y"] < 400


def test_back_does_not_bring_back_the_last_patient(hosted, engine):
    def shown():
        return hosted.input_value("#value0"), hosted.inner_text("#prediction")

    # A browser that keeps the page sends only this event.
    fill(hosted, PATIENT)
    hosted.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', { persisted: true }))")
    assert shown() == ("", "")
    fill(hosted, PATIENT)
    if engine == "firefox":  # Playwright loses a page that Firefox has kept.
        hosted.reload()
    else:
        hosted.goto(hosted.url.removesuffix("calculator.html"))
        hosted.go_back()
    assert shown() == ("", "")


def test_the_copy_and_the_printout_hold_the_inputs_the_result_and_the_id(hosted, described, engine):
    assert hosted.is_disabled("#copy")
    fill(hosted, PATIENT)
    risk, own = hosted.inner_text("#prediction"), described(threshold=0.2).short_id("equation")
    hosted.click("#copy")
    hosted.get_by_text("Copied.").wait_for()
    texts = [hosted.evaluate("navigator.clipboard.readText()")]
    if engine == "chromium":  # Firefox cannot be told to show the printout.
        hosted.emulate_media(media="print")
        texts.append(hosted.inner_text("body"))
    for text in texts:
        for words in ("Age: 80 years", "Smoking: not given", risk, "What to do: Act", own):
            assert words in text


def test_an_interval_does_not_start_below_0_for_an_outcome_that_never_was(calculator, short_model):
    model = load_model(short_model("regression"))
    wide = replace(model.rules["equation"], interval_scale=50.0)
    fill(page := calculator(replace(model, rules={"equation": wide})), {"pulse": "80"})
    assert page.inner_text("#interval").startswith("90% interval 0 to ")


def test_referral_that_did_not_beat_chance_is_not_advised(calculator, described):
    for gain, is_advised in ((0.1, True), (-0.1, False)):
        model = described(threshold=0.2)
        score = Score(value=0.2, low=gain, high=0.3)
        model.about.development.scores["equation"]["referral_gain"] = score
        fill(page := calculator(model), {"Heart rate": "75"})
        for at in range(page.locator(".field").count()):
            page.set_checked(f"#skip{at}", page.input_value(f"#value{at}") == "")
        assert page.inner_text("#refer").startswith("Yes: the true risk could well")
        assert ("Ask an expert" in page.inner_text("#action")) == is_advised
        assert ("not recommended" in page.inner_text("footer")) != is_advised


def test_there_is_no_advice_while_it_still_asks(page):
    fill(page, {"Age": "45"})
    asked = page.inner_text("#next")
    for text in (page.inner_text("#action"), page.text_content("#printout")):
        assert f"Not settled yet. Enter {asked}" in text and "No action" not in text
    assert page.inner_text("#call") == "None yet."


@pytest.mark.parametrize("width", [390, 1280])
def test_clear_and_copy_take_their_first_press_though_a_warning_moves_them(hosted, width):
    hosted.set_viewport_size({"width": width, "height": 1600})
    for button in ("#copy", "[type=reset]"):
        fill(hosted, PATIENT)
        hosted.get_by_label("Heart rate").fill("21")
        box = hosted.locator(button).bounding_box()
        hosted.mouse.click(box["x"] + 5, box["y"] + 3, delay=30)
    assert "Heart rate: 21" in hosted.evaluate("navigator.clipboard.readText()")
    assert hosted.input_value("#value0") == ""


def test_an_impossible_value_shows_and_copies_no_risk(page):
    fill(page, PATIENT | {"Age": "-6.6"})
    assert "%" not in page.inner_text("#result")
    assert "%" not in page.text_content("#printout")
    fill(page, {"Age": "old"})
    assert "No result. Correct Age" in page.text_content("#printout")


def test_a_doubtful_value_is_to_be_checked_even_near_the_threshold(calculator, described):
    model = described(threshold=0.2)
    unsure = replace(model.rules["equation"], threshold=0.0)
    page = calculator(replace(model, rules=model.rules | {"equation": unsure}))
    fill(page, PATIENT | {"Age": "99"})
    assert "could well lie across" in page.inner_text("#refer")
    assert page.inner_text("#action").startswith("What to do: First check Age.")


def test_enter_follows_the_forms_order(page):
    page.focus("#value0")
    for at in range(1, page.locator(".field").count()):
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.id") == f"value{at}"


def test_a_phones_first_screen_shows_a_field(calculator, described):
    box = calculator(described(threshold=0.2), 390).locator("#value0").bounding_box()
    assert box["y"] + box["height"] < 640
