"""The printed page, read as a nurse would read it, against `predict`."""

import math
import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lxml import html

from varsure.core.codebook import Codebook, Entry
from varsure.decisions.rules import PathwayRule
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Exit, Expert, Pathway, Step
from varsure.equation.terms import Category, Level, Number, Product, Spline, Value, evaluate, read
from varsure.likelihoods import Binary, Survival
from varsure.outcomes import outcome_of
from varsure.report.calculator.calculator_page import publish
from varsure.saved.about import About
from varsure.saved.bare import Part, assembled, layout_of
from varsure.saved.predicting import predict_rows

HOSTILE = "<img src=x onerror=window.ran=1>"
LABS = [f"lab{k}" for k in range(11)]
STEPS = [("age", "pain", "pulse", *LABS[:3]), ("marker", *LABS[3:6]), tuple(LABS[6:10]), ("lab10",)]
CUT_OFFS = [(0.08, 0.7), (0.12, 0.6), (0.15, 0.5), (0.2, 0.4)]
BOOK = Codebook(
    {
        "age": Entry("Age", "years"),
        "pain": Entry("Kind of pain", levels={"b": HOSTILE}),
        "marker": Entry("Troponin <b>T</b>", "ng/L"),
        **{name: Entry(f"Serum {name} on arrival", "mmol/L") for name in LABS},
    }
)
LIKELIHOODS = {
    "binary": Binary(),
    "survival": Survival(5.0, 1, [0, 2, 5, 8], [[0.1, 0.2, 0.3]], 0.01),
    "competing": Survival(5.0, 2, [0, 2, 5, 8], [[0.05, 0.02, 0.1], [0.1, 0.2, 0.3]], 0.01),
}
NUMBER = r"−?\d+(?:\.\d+)?"


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    z = 0.5 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 14))
    table = pd.DataFrame((z[:, 3:] - 1).round(2), columns=LABS)
    return table.assign(
        age=(60 + 12 * z[:, 0]).round(),
        pulse=(80 + 15 * z[:, 1]).round(),
        marker=np.exp(z[:, 2]).round(2),
        pain=rng.choice(["a", "b", "c"], rows),
    )


def equation(features, likelihood):
    """Its limits cut into the patients' values, and it has every kind of fitted term."""
    limits = {"age": (45, 80), "pulse": (50, 110), "marker": (0.2, 6)}
    inputs = tuple(
        Category(name, ("a", "b", "c"))
        if name == "pain"
        else Number(name, *(ends := limits.get(name, (-3, 1))), sum(ends) / 2, ends)
        for name in features
    )
    logged = Value("marker", 0.3)
    terms = [Value(name) for name in features if name not in ("pain", "marker")]
    terms += [Level("pain", "b", 1), Level("pain", "c", 2), Spline(Value("age"), (48, 61, 75))]
    terms += [Product((Value("pulse"), Level("pain", "b", 1)), (80, 0.3))]
    terms += [Spline(Value("lab0"), (-2.5, -1, 0.3))]
    if "marker" in features:
        terms += [logged, Spline(logged, (-0.5, 0.2, 1.4))]
    values = evaluate(tuple(terms), read(inputs, patients(500, 0)), 500)
    shape = len(terms), likelihood.predictors
    b = np.random.default_rng(len(terms)).normal(0.1, 0.3, shape) / values.std(axis=0)[:, None]
    error, moments = np.zeros(2 * (1 + len(terms), shape[1])), TermMoments.of(values, np.ones(500))
    return ShortModel(likelihood, inputs, tuple(terms), -0.9 - moments.mean @ b, b, error, moments)


def saved_model(task="binary", steps=4, expert=None, **changes):
    made, measured = [], ()
    for features, cut_offs in zip(STEPS[:steps], CUT_OFFS, strict=False):
        measured += features
        ends = cut_offs if expert or len(made) < steps - 1 else (0.25, 0.25)
        test = features if made else features[3:]
        made.append(Step(equation(measured, LIKELIHOODS[task]), features, (test,), 20, *ends))
    pathway = Pathway(tuple(made), 0.3, 0.25, 0.001, expert, **changes)
    outcome = outcome_of("binary", classes=("no", "yes"))
    if task != "binary":
        classes = ("censored", "death") if task == "survival" else ("censored", "moved", "death")
        outcome = outcome_of("survival", classes=classes, cause=len(classes) - 1, horizons=(5.0,))
    layout = layout_of(pathway.last, outcome, "end").model_copy(update={"codebook": BOOK})
    return assembled({"pathway": Part(pathway, PathwayRule.of(pathway))}, outcome, layout, About())


def published(saved, folder):
    publish(saved, folder)
    return folder / "pathway.html"


def numbers(text):
    return [float(each.replace("−", "-")) for each in re.findall(NUMBER, text)]


class Nurse:
    """She knows the page's text, and a patient's values under their labels."""

    def __init__(self, path):
        page = html.parse(path).getroot()
        self.notes = {p[0].text: p[0].tail for p in page.xpath("//*[@id='notes']/p")}
        self.starts = [numbers(td.text)[0] for td in page.xpath("//*[@id='start']//td")[1:]]
        self.steps = [
            {way[0].text: way[1].text for way in stage.find_class("way")}
            for stage in page.find_class("stage")
        ]
        self.letters = [[b.text for b in box.xpath("p/b")] for box in page.find_class("step")]
        self.about, self.lines, self.if_missing = {}, [], {}
        for body in page.find_class("measurement"):
            letter, label, note = (each.text or "" for each in body.xpath(".//th/*"))
            self.about[letter] = label, note
            for amount, *cells in ([td.text or "" for td in tr.xpath("td")] for tr in body):
                if amount == "if missing, add":
                    self.if_missing[letter] = list(map(numbers, cells))
                else:
                    self.lines.append((amount, list(map(numbers, cells))))

    def follow(self, patient):
        """The steps that were taken and the decision, or None where the page sends her away."""
        values = {}
        for letter, (label, note) in self.about.items():
            if (value := patient[label]) is not None and note.startswith("limits"):
                value = float(np.clip(value, *numbers(note)))
            values[letter] = value
        tests, rule = re.search(
            r"\((.*?)\).*\. ((?:Score|Risk) .*): act", self.notes["If a test cannot be had:"]
        ).groups()
        lacking = [
            t.split() for t in tests.split("; ") if all(values[k] is None for k in t.split())
        ]
        for done, ways in enumerate(self.steps):
            if any(test[0] in self.letters[done] for test in lacking):
                way = self.way({"Act": rule}, max(done - 1, 0), values, otherwise="No action")
                return way and (done, way)
            if not (way := self.way(ways, done, values, otherwise="Go on")):
                return None
            if way != "Go on":
                return done + 1, way

    def way(self, ways, step, values, otherwise):
        lost = [k for letters in self.letters[: step + 1] for k in letters if values[k] is None]
        if lost[1:] or not set(lost) <= set(self.if_missing):
            return None
        width = len(self.starts) // len(self.steps)
        scores = [self.score(step * width + k, values, lost) for k in range(width)]
        added, margin = self.if_missing[lost[0]][step] if lost else (0, 0)
        figure = scores[0] + added if width == 1 else 100 * self.competing_risk(scores)
        for title, rule in ways.items():
            ends = numbers(rule := rule.split(" (")[0])
            if any(abs(figure - end) < margin for end in ends):
                return None
            low = -math.inf if rule.split()[1] == "under" else ends[0]
            if low <= figure < (math.inf if "or more" in rule else ends[-1]):
                otherwise = title
        return otherwise

    def score(self, column, values, lost):
        total = self.starts[column]
        tools = {"ln": math.log, "cube": lambda x: max(x, 0) ** 3}
        for amount, cells in self.lines:
            text = re.sub(r"\[(\w) is (.*?)\]", r"(\1 == '\2')", amount)
            if cells[column] and not set(lost) & set(re.findall(r"\b[A-Z]\b", text)):
                text = text.translate(str.maketrans("−×÷", "-*/"))
                total += cells[column][0] * eval(text, tools, values)
        return total

    def competing_risk(self, scores):
        assert "the part for end = death" in self.notes["The risk:"]
        risk = earlier = 0
        for period in re.findall(r"\(([\d., ]+)\)", self.notes["The risk:"]):
            parts = np.array(numbers(period)) * np.exp(scores)
            risk += math.exp(-earlier) * (1 - math.exp(-parts.sum())) * parts[1] / parts.sum()
            earlier += parts.sum()
        return risk


def by_hand_and_by_predict(saved, table, folder):
    nurse = Nurse(published(saved, folder))
    given = table.assign(pain=table["pain"].replace("b", HOSTILE)).rename(columns=BOOK.titled)
    records = given.astype(object).where(given.notna(), None).to_dict("records")
    rows = predict_rows(saved, "pathway", table[list(saved.pathway.features)])[0]
    calls = rows["call"].map(
        dict(zip(saved.outcome.call_labels, ("No action", "Act"), strict=True))
    )
    # Where a test is awaited, the page says what to do if it cannot be had.
    so_far = np.where(rows["prediction"] >= 0.25, "Act", "No action")
    calls = calls.mask(rows["next"].notna(), so_far).fillna("Refer to the expert")
    return list(map(nurse.follow, records)), list(zip(rows["step"], calls, strict=True))


@pytest.mark.parametrize(
    ("task", "steps", "expert"),
    [
        ("binary", 4, Expert(50, 0.1)),
        ("binary", 1, None),
        ("survival", 4, None),
        ("competing", 3, None),
    ],
)
def test_patients_end_by_hand_where_predict_ends(task, steps, expert, tmp_path):
    table = patients(200, 1)
    table.loc[::7, list(STEPS[1])] = table.loc[::5, list(STEPS[3])] = np.nan
    by_hand, predicted = by_hand_and_by_predict(saved_model(task, steps, expert), table, tmp_path)
    assert by_hand == predicted
    assert len(set(predicted)) == 2 * steps + bool(expert)


@pytest.mark.parametrize("task", ["binary", "survival"])
def test_with_a_missing_value_the_page_agrees_with_predict_or_sends_one_to_it(task, tmp_path):
    table = patients(450, 2)
    table = table.mask(np.arange(450)[:, None] % 15 == np.arange(15))
    by_hand, predicted = by_hand_and_by_predict(saved_model(task), table, tmp_path)
    decided = [pair for pair in zip(by_hand, predicted, strict=True) if pair[0]]
    assert len(decided) > 200 and all(ours == theirs for ours, theirs in decided)


def test_the_risk_of_a_score_is_that_of_its_cut_off(tmp_path):
    nurse = Nurse(published(saved_model("survival"), tmp_path))
    hazard = -numbers(nurse.notes["The risk:"])[1]
    score, risk = numbers(nurse.steps[0]["Act"])
    assert hazard == pytest.approx(2 * 0.1 + 3 * 0.2)
    assert 1 - math.exp(-hazard * math.exp(score)) == pytest.approx(risk / 100, abs=5e-4)


EXITS = (
    Exit(1, "no action", 0.5, 0.04, 0.05),
    Exit(1, "act", 0.2, None, 0.85),
    Exit(2, "act", None, None, None),
)


def test_each_exit_says_how_many_leave_and_had_the_event(tmp_path):
    saved = saved_model(steps=2, expert=Expert(50, 0.1), exits=EXITS, reached=(1, 0.3))
    page = html.parse(published(saved, tmp_path)).getroot()
    assert [way[2].text for way in page.find_class("way")][:4] == [
        "500 leave, and 20 had the event.",
        "200 leave. Events withheld; 170 expected.",
        "Nobody left here.",
        "Numbers withheld.",
    ]
    text = page.text_content()
    assert "Otherwise, go to step 2. 300 go on." in text
    assert "patients on whom it was developed" in text
    assert "assumed to be wrong in 10% of cases" in text


def test_a_rejected_pathway_cannot_be_followed(tmp_path):
    saved = saved_model()
    saved = replace(saved, rules={"pathway": saved.rules["pathway"].rejecting()})
    page = html.parse(published(saved, tmp_path)).getroot()
    assert "Do not act" in page.find_class("alarm")[0].text and not page.find_class("stage")


@pytest.mark.parametrize("engine", ["chromium", "firefox"], scope="module")
@pytest.mark.parametrize("task", ["binary", "competing"])
def test_four_steps_and_fifteen_features_print_on_one_page(task, engine, visit, program, tmp_path):
    expert = Expert(50, 0.1) if task == "binary" else None
    saved = saved_model(
        task, 4, expert, exits=EXITS, reached=(1, 0.3, 0.2, 0.1), reason="Why. " * 40
    )
    page = visit(published(saved, tmp_path), 360)
    assert HOSTILE in page.inner_text("table") and page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    # Playwright hands Firefox inches where it expects centimetres.
    unit = "in" if engine == "firefox" else "cm"
    for width, height in ((21, 29.7), (21.59, 27.94)):  # A4 and Letter
        page.pdf(width=f"{width}{unit}", height=f"{height}{unit}", path=tmp_path / "page.pdf")
        about = subprocess.check_output([program("pdfinfo"), tmp_path / "page.pdf"], text=True)
        assert re.search(r"Pages: +1\n", about)
        assert abs(float(re.search(r"Page size: +(\S+)", about)[1]) - width / 2.54 * 72) < 2
