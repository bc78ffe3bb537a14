from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from varsure.cli import main
from varsure.data.csvfiles import read_csv, split_features
from varsure.decisions.referral_settings import ReferralSettings
from varsure.equation import terms
from varsure.equation.gaps import TermMoments
from varsure.report.calculator.record import advice_of
from varsure.saved.model import load_model, save_model
from varsure.saved.writing import recalibrated

# Types each patient into the form, and gives what the page then works out and shows.
ENTER = """(patients) => patients.map((patient) => {
  fields.forEach((field, at) => {
    const own = patient[questions[at].name], choices = questions[at].choices;
    const position = choices.indexOf(choices.includes(own) ? own : "(other)");
    field.value = own === null ? "" : choices.length ? position : own;
    skips[at].checked = own === null;
  });
  update();
  const result = assess(questions.map((question, at) => entryOf(question, fields[at]).value));
  const text = (id) => byId(id).textContent;
  return { ...result, shown: text("prediction"), action: text("action"), doubt: text("refer") };
})"""


@pytest.mark.parametrize(
    ("task", "referral"),
    [
        ("binary", {}),
        ("binary", {"threshold": 0.2}),
        ("binary", {"threshold": 0.4, "risk": "missed_positive"}),
        ("survival", {"threshold": 0.3}),
        ("multiclass", {"rate": 0.2}),
        ("ordinal", {"rate": 0.3}),
        ("regression", {}),
        ("count", {}),
        ("positive", {}),
    ],
)
def test_it_equals_predict(task, referral, calculator, short_model, patients, tmp_path):
    rows = compared(short_model(task, **referral), patients(200, gaps=0.25), calculator, tmp_path)
    assert rows["next"].nunique() > 2


@pytest.mark.parametrize(
    "more",
    [
        "",
        """+ round(pulse / 2) / 50 - floor(pulse / 3) / 40 + abs(pulse - 80) / 30 + log10(pulse)
      + rcs_term(pulse, 2, 60, 70, 80, 100) / 9""",
        "\nrisks: {<=-2: 0.1, -1.999-0: 0.3, 0.001+: 0.6}",
    ],
)
def test_it_equals_predict_for_a_typed_model_updated_among_sites(
    more, calculator, short_model, patients, tmp_path
):
    score = """0.1 * min("age=years", 70) + sqrt(__proto__) / 2 - ["age=years" >= 65] * "a|b {{x}}"
      + exp(-(pulse / 80) ^ 2) + ["</script><script>window.ran=1</script>" = "east"]"""
    (tmp_path / "m.yaml").write_text(f"task: binary\nscore: >\n      -7 + {score}{more}\n")
    parent, dataset = load_model(tmp_path / "m.yaml"), short_model.fitted("binary")[0]
    typed, ones = parent.equation("equation"), np.ones(len(dataset.y))
    values = terms.evaluate(typed.terms, terms.read(typed.inputs, dataset.features), len(ones))
    size = 1 + len(typed.terms)
    model = replace(
        typed,
        error=0.01 * np.eye(size).reshape(size, 1, size, 1),
        moments=TermMoments.of(values, ones),
        site_variance=np.array([[0.05]]),
    )
    left_out, referral = model.predict(dataset.features), ReferralSettings(threshold=0.3)
    saved = recalibrated(model, dataset, left_out, referral, parent=parent, method="equation")
    save_model(saved, tmp_path / "model")
    compared(tmp_path / "model", patients(100, gaps=0.25), calculator, tmp_path)
    assert (
        f"updated from model {parent.short_id('equation')}"
        in (tmp_path / "calculator.html").read_text()
    )


def test_it_equals_predict_for_a_card(calculator, short_model, patients, tmp_path):
    model = load_model(short_model(threshold=0.2))
    save_model(replace(model, methods={"points": model.methods["points"]}), tmp_path / "model")
    rows = compared(tmp_path / "model", patients(100, gaps=0.25), calculator, tmp_path, "points")
    assert rows.groupby("points")["prediction"].nunique().max() == 1 < rows["points"].nunique()


def compared(folder, table, calculator, tmp_path, method="equation"):
    """The rows of `predict`, once the page is seen to give the same."""
    table.iloc[0], table.iloc[1, 0], table.iloc[2, 1], table.iloc[3, 0] = np.nan, 500, 1e-4, -3
    new, out = tmp_path / "new.csv", tmp_path / "out.csv"
    table.rename_axis("n").to_csv(new)
    assert not main(["predict", str(folder), str(new), "--method", method, "--out", str(out)])
    rows, model = read_csv(out), load_model(folder)
    names = model.features(method)

    page = calculator(model)
    enter = f"(text) => ({ENTER})(JSON.parse(text))"
    results = page.evaluate(enter, table.to_json(orient="records"))

    def column(key):
        return [result[key] for result in results]

    def assert_close(ours, theirs):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)

    assert_close(column("uncertainty"), rows["uncertainty"])
    if "low" in rows:
        assert_close(column("value"), rows["prediction"])
        assert_close(column("interval"), rows[["low", "high"]])
    else:
        assert_close(column("value"), rows.filter(regex="^p_"))
    if "call" in rows:
        assert [model.outcome.call_labels[k] for k in column("call")] == rows["call"].tolist()
    assert column("reasons") == [split_features(text) for text in rows["reason"].fillna("")]
    assert ["" if k is None else names[k] for k in column("next")] == list(rows["next"].fillna(""))
    assert 2 < rows["refer"].sum() < len(rows)
    advice, some = advice_of(model, method), table[names].notna().any(axis=1)
    for result, value in zip(np.array(results)[some], rows["prediction"][some], strict=True):
        assert result["action"].endswith(advice.action(result["call"] or 0, result["reasons"]))
        assert result["doubt"] == advice.doubt(result["reasons"])
        if any(reason.endswith(": impossible") for reason in result["reasons"]):
            assert result["shown"] == ""
        elif model.outcome.positive and 0.001 < value < 0.999:
            assert result["shown"] == f"{value:.1%}"
    assert "low" not in rows or rows["low"].min() >= 0
    return rows


def test_those_models_hold_every_kind_of_term(short_model):
    models = (load_model(short_model(task)) for task in ("binary", "regression", "count"))
    terms = [term for model in models for term in model.methods["equation"].description["terms"]]
    assert {term["kind"] for term in terms} == {"value", "level", "spline", "product"}
    assert any(term.get("shift") is not None for term in terms)


def test_its_special_functions_equal_scipys(calculator, short_model):
    page, z = calculator(load_model(short_model())), np.linspace(-9, 9, 73)
    below = page.evaluate("(z) => z.map(normalBelow)", z.tolist())
    np.testing.assert_allclose(below, special.ndtr(z), rtol=1e-11)
    for share in (1e-6, 0.05, 0.95, 1 - 1e-6):
        shapes = [0.05, 0.7, 3, 40, 1e4]
        ours = page.evaluate(f"(all) => all.map((a) => gammaQuantile(a, {share}))", shapes)
        np.testing.assert_allclose(ours, special.gammaincinv(shapes, share), rtol=1e-9)
        for mean, spread in [(0.1, 2), (7, 1e-7), (3000, 1e-4), (800, 0.5)]:
            ours = page.evaluate(f"negativeBinomialQuantile({mean}, {spread}, {share})")
            assert ours == stats.nbinom.ppf(share, 1 / spread, 1 / (1 + spread * mean))


@pytest.mark.parametrize("width", [1280, 320])
def test_a_keyboard_is_enough_and_names_stay_text(width, calculator, short_model, patients):
    model = load_model(short_model(threshold=0.2))
    page, patient = calculator(model, width), patients(1).iloc[0]
    assert page.inner_text("h1") == "Calculator for <u>y"
    assert page.inner_text("#prediction") == ""
    assert page.inner_text("#next") == patient.index[0]
    for feature in model.schema("equation").features:
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.labels[0].textContent") == feature.name
        page.keyboard.type(str(patient[feature.name])[:5])
    assert page.inner_text("#next") == "Nothing: every value is in."
    assert "90% interval" in page.inner_text("#interval")
    assert f"{patient.index[0]} = {patient.iloc[0]:g} raised it" in page.inner_text("#effects")
    assert page.evaluate("window.ran") is None
    assert page.locator("img, u, b, script").count() == 2
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("button", name="Clear").press("Enter")
    page.get_by_text("Enter a value to begin.").wait_for()


def test_each_entry_is_checked(calculator, short_model):
    page = calculator(load_model(short_model(threshold=0.2)))
    age = page.get_by_label("age=years")
    for text in ("old", "0x40", "1,234", "60 years", "1e999"):
        age.fill(text)
        assert (age.get_attribute("aria-invalid"), page.inner_text("#prediction")) == ("true", "")
    age.fill("61.5")
    with_point = page.inner_text("#prediction")
    age.fill("61,5")
    assert (age.get_attribute("aria-invalid"), page.inner_text("#prediction")) == (
        "false",
        with_point,
    )
    age.fill("615")
    assert "Clearly outside" in page.inner_text("form")
    assert "Yes: age=years is far outside" in page.inner_text("#refer")


def test_its_policy_allows_only_its_own_script_and_style(calculator, short_model):
    page = calculator(load_model(short_model()))
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    allowed = dict(part.split(" ", 1) for part in policy.split("; "))
    assert allowed.pop("script-src").startswith("'sha256-")
    assert allowed.pop("style-src").startswith("'sha256-")
    assert allowed == dict.fromkeys(["default-src", "base-uri", "form-action"], "'none'")


def test_it_says_what_it_is_not(calculator, short_model):
    model = load_model(short_model(found=False))
    equation, other = model.methods["equation"], model.methods["points"]
    for shortlist in (equation, other):
        page = calculator(replace(model, methods={"equation": equation, "shortlist": shortlist}))
        assert ("Gaussian process" in page.inner_text("header")) == (shortlist is other)
    assert "not a medical device" in page.inner_text("header")
    assert "The study rejected this model" in page.inner_text("header")
    page.get_by_label("pulse").fill("80")
    assert "the study rejected this model" in page.inner_text("#refer")
    assert "rejected" not in calculator(load_model(short_model())).inner_text("header")
