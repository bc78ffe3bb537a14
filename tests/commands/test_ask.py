import io
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from support import stepwise
from varsure.cli import main
from varsure.data.csvfiles import split_features
from varsure.saved.about import About, Development, Score
from varsure.saved.model import load_model, save_model
from varsure.saved.predicting import predict_table

KEPT = Path(__file__).parents[1] / "saved" / "format_1"
TASKS = ["binary", "survival", "multiclass", "ordinal", "regression", "count", "positive"]
AGE = "age=years"


class Person(io.StringIO):
    """Answers each question as it is put, and notes which were."""

    def __init__(self, patient, capsys, goes_on=None):
        self.patient, self.capsys, self.goes_on = patient, capsys, goes_on
        self.asked, self.heard = [], ""

    def isatty(self):
        return self.goes_on is not None

    def readline(self):
        self.heard += self.capsys.readouterr().out.removesuffix("\n") + "\n"
        question = self.heard.splitlines()[-1]
        if "Go on" in question:
            return f"{self.goes_on}\n"
        self.asked.append(next(name for name in self.patient.index if f"{name} (" in question))
        value = self.patient[self.asked[-1]]
        return "skip\n" if pd.isna(value) else f"{value}\n"


@pytest.fixture
def ask(monkeypatch, capsys):
    def run(model, answers, *flags):
        stdin = io.StringIO(answers) if isinstance(answers, str) else answers
        monkeypatch.setattr("sys.stdin", stdin)
        assert main(["ask", str(model), *flags]) == 0
        return getattr(stdin, "heard", "") + "".join(capsys.readouterr())

    return run


@pytest.fixture
def predict(tmp_path):
    def run(model, table, method=None):
        table.rename_axis("n").to_csv(tmp_path / "new.csv")
        return predict_table(load_model(model), tmp_path / "new.csv", method).rows

    return run


def test_it_asks_what_predict_names_and_ends_as_predict_does(
    ask, predict, short_model, patients, capsys
):
    model, table, counts = short_model(threshold=0.2), patients(12), []
    for _, patient in table.iterrows():
        person = Person(patient, capsys)
        said = ask(model, person)
        steps = [patient[person.asked[:k]] for k in range(len(person.asked) + 1)]
        rows = predict(model, pd.DataFrame(steps, columns=table.columns).reset_index(drop=True))
        assert rows["next"].tolist() == [*person.asked, None]
        last = rows.iloc[-1]
        # To 0.1, since the most extreme risks read "under 0.1%" and "over 99.9%".
        risks = re.search(r"Risk: \D*(\S+)% \(90% interval \D*(\S+)% to \D*(\S+)%", said).groups()
        assert list(map(float, risks)) == pytest.approx(
            100 * last[["prediction", "low", "high"]], abs=0.1
        )
        assert f"Call: {'Low' if last.call == 'well' else 'High'} risk (" in said
        assert f"Is the model unsure? {'Yes' if last.refer else 'No.'}" in said
        action = "Ask an expert" if last.refer else "No action" if last.call == "well" else "Act"
        assert f"What to do: {action}" in said
        # Stopping early refers nobody.
        assert len(person.asked) == 5 or not last.refer
        counts.append(len(person.asked))
    assert min(counts) < max(counts) == 5


def test_a_promise_for_complete_rows_refers_an_early_stop_and_says_so(
    ask, short_model, patients, capsys
):
    patient = patients(1).iloc[0].copy()
    patient.iloc[[0, 4]] = 85, 1
    model, piped = short_model(rate=0.15), Person(patient, capsys)
    said = ask(model, piped)
    assert len(piped.asked) < 5
    assert "unsure? Yes: too many values are missing." in said
    assert "promise was made for patients who have every value" in said
    assert "unsure? No." in ask(model, Person(patient, capsys), "--all")
    assert "unsure? No." in ask(model, Person(patient, capsys, goes_on="yes"))
    assert "unsure? Yes" in ask(model, Person(patient, capsys, goes_on="no"))
    patient.iloc[0] = None
    said = ask(model, Person(patient, capsys, goes_on="yes"))
    assert "promise was made" in said
    assert "Go on" not in said


@pytest.mark.parametrize("task", TASKS)
def test_named_lines_in_any_order_give_the_whole_row(task, ask, predict, short_model, patients):
    table, model = patients(1), short_model(task)
    lines = [f"{name.upper()} = {value}\r\n" for name, value in table.iloc[0].items()]
    saved = "".join(["Größe=7\n", *lines[::-1]]).encode("utf-8-sig")
    said = ask(model, io.TextIOWrapper(io.BytesIO(saved), "cp1252"))  # As a pipe on Windows.
    row = predict(model, table).iloc[0]
    assert "'Größe' is not used" in said
    assert "Not needed" not in said
    assert re.search(r"(raised|lowered) it, from .* at the typical", said)
    if "call" in row:
        own = {True: "The event", False: "No event"}.get(row.call, f"<u>y is {row.call}")
        assert f"Call: {own}" in said
    else:
        numbers = re.search(r"Prediction: (\S+) \(90% interval (\S+) to (\S+)\)", said).groups()
        assert list(map(float, numbers)) == pytest.approx([row.prediction, row.low, row.high], 0.02)


def test_a_higher_age_is_said_to_raise_the_risk(ask, short_model):
    assert f"{AGE} = 80 raised it" in ask(short_model(threshold=0.2), "80\n")
    assert f"{AGE} = 40 lowered it" in ask(short_model(threshold=0.2), "40\n")


def test_bad_and_doubtful_answers_are_asked_about_again(ask, short_model):
    model = short_model(threshold=0.2)
    said = ask(model, "old\n1,234\n615\n<61\n61,5\n")
    assert said.count(f"{AGE} (") == 5
    for complaint in ("not a number", "decimals or thousands", "Clearly outside", "would be read"):
        assert complaint in said
    assert said.endswith(ask(model, "61.5\n").split("The input ended early")[1])
    assert ask(model, "615\n615\n").count(f"{AGE} (") == 2
    for kept in ("615\n615\n", "615\n", f"{AGE}=615\n"):
        assert f"unsure? Yes: {AGE} is far outside" in ask(model, kept)
    assert "'2' is not among 0 or 1" in ask(model, "a|b {{x}}=2\n")
    assert ask(model, "a|b {{x}}=Yes\n").replace("=Yes", "=1") == ask(model, "a|b {{x}}=1\n")


@pytest.mark.parametrize("answers", ["", "skip\n" * 5, "\nNA\nSKIP\n\n\n"])
def test_a_patient_of_whom_nothing_is_known_is_referred(answers, ask, short_model):
    said = ask(short_model(threshold=0.2), answers)
    assert "unsure? Yes: too many values are missing" in said
    assert said.count(")?\n") == (5 if answers else 1)
    assert ("ended early" in said) == (not answers)


def test_a_rejected_model_warns_and_refers(ask, short_model):
    said = ask(short_model(found=False), "60\n")
    assert "Warning: The study rejected this model" in said
    assert re.search(r"unsure\? Yes: .*the study rejected this model", said)


def test_a_first_format_model_asks_in_turn(ask, predict, capsys):
    cases = pd.read_csv(KEPT / "cases.csv").query("age != 999").dropna()
    cases = cases[cases["site"].isin(cases["site"].value_counts().index[:3])]
    rows, paths = predict(KEPT / "binary", cases, "ask_in_turn"), set()
    for (_, patient), row in zip(cases.iterrows(), rows.itertuples(), strict=True):
        person = Person(patient, capsys)
        assert f"Risk: {row.prediction:.1%}" in ask(KEPT / "binary", person)
        assert set(person.asked) == set(split_features(row.features))
        paths.add(tuple(person.asked))
        unasked = pd.DataFrame([patient[person.asked[:-1]]], columns=cases.columns)
        assert predict(KEPT / "binary", unasked, "ask_in_turn")["next"][0] == person.asked[-1]
    assert len(paths) > 1


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_any_other_model_asks_for_all_that_it_needs(task, ask):
    model, said = load_model(KEPT / task), ask(KEPT / task, "skip\n" * 9, "--method", "varsure")
    assert said.count(")?\n") == len(model.schema("varsure").features)
    assert "unsure? Yes" in said


def test_it_says_what_it_is_in_the_codebooks_words(ask, described, tmp_path):
    save_model(model := described(threshold=0.2), tmp_path)
    said = ask(tmp_path, "55\na|b {{x}}=smoker\npulse=300\npulse=300\n")
    for words in (
        "Chest <i>clinic</i> score",
        "Predicts: The probability that 'Diagnosis' is 'pneumonia'.",
        "For whom: Adults at <b>the clinic</b>. It was developed on 500 patients",
        "AUC-ROC 0.87 (95% interval 0.83 to 0.90)",
        "too moderate",
        f"Model: {model.short_id('shortlist')}",
        "years)?",
        "it must be a number from 20 up to 250",
        "What to do: Correct the value",
    ):
        assert words in said
    assert re.search(
        "Smoking = smoker .* typical never|Smoking = never",
        ask(tmp_path, "60\na|b {{x}}=Smoker\n") + ask(tmp_path, "60\na|b {{x}}=never\n"),
    )


def test_a_value_just_outside_the_range_is_noted_and_not_asked_again(ask, short_model):
    said = ask(short_model(threshold=0.2), "99\n")
    assert said.count(f"{AGE} (") == 1
    assert re.search(f"{AGE} = 99. Outside the study's usual range of", said)


def test_a_typed_model_asks_for_all_and_gives_no_interval(ask, tmp_path):
    (tmp_path / "m.yaml").write_text('task: regression\nscore: >\n  2 * x + [sex = "male"]\n')
    said = ask(tmp_path / "m.yaml", "3\nfemale\n")
    assert "Prediction: 6.000\n" in said
    assert "How well: Not known" in said
    assert "There is no prediction." in ask(tmp_path / "m.yaml", "skip\nmale\n")


@pytest.mark.parametrize(("answer", "expected"), [("yes", 7), ("No", 6), ("TRUE", 7), ("1", 7)])
def test_yes_and_no_stand_for_1_and_0(answer, expected, ask, tmp_path):
    (tmp_path / "m.yaml").write_text("task: regression\nscore: 2 * x + smoker\n")
    assert f"Prediction: {expected}.000\n" in ask(tmp_path / "m.yaml", f"3\n{answer}\n")


@pytest.mark.parametrize(("answer", "level"), [("yes", "True"), ("No", "False")])
def test_yes_and_no_stand_for_true_and_false(answer, level, ask, tmp_path):
    model = 'task: regression\nscore: >\n  2 * x + [smoker = "True"]\n'
    (tmp_path / "m.yaml").write_text(model + 'levels: {smoker: ["False", "True"]}\n')
    expected = 6 + (level == "True")
    assert f"Prediction: {expected}.000\n" in ask(tmp_path / "m.yaml", f"3\n{answer}\n")


@pytest.fixture
def in_steps(tmp_path):
    save_model(stepwise.saved(expert=True), tmp_path / "pathway")
    return tmp_path / "pathway"


def test_a_pathway_asks_step_by_step_and_ends_as_predict_does(ask, predict, in_steps, capsys):
    table = stepwise.untidy(100).replace({"blurred": None})
    rows = predict(in_steps, table).drop_duplicates(["step", "call", "next"])
    assert len(rows) == 10
    for at, row in rows.iterrows():
        said = ask(in_steps, person := Person(table.loc[at], capsys))
        reached, acts = row["step"] + bool(row["next"]), row["prediction"] >= 0.3
        assert person.asked == stepwise.NAMES[: 2 * reached]
        assert re.findall(r"Step (\d) of 3", said) == list("123"[:reached])
        assert f"Risk: {row['prediction']:.1%}" in said
        assert f"Steps completed: {row['step']} of 3. Their cost: {row['cost']:g}." in said
        action = re.search("What to do: (.*)", said)[1]
        if row["step"] == 0:  # Half of what it read is missing.
            assert "Call:" in said and action == "Add values, or ask an expert."
        elif row["call"] or row["next"]:
            assert ("Act: " in action) == ("Call: High risk (at or above 30%)" in said) == acts
            assert ("cannot be had" in action) == bool(row["next"])
        else:
            assert action.startswith("Refer to the expert (cost 40)") and "Call:" not in said


def test_a_pathway_gives_no_call_if_the_input_ends_before_a_test(ask, in_steps):
    said = ask(in_steps, "age=60\nsugar=6\n", "--all")
    assert "Call:" not in said and f"What to do: Go on and measure {stepwise.LAB}, pulse" in said
    assert "--all has no effect" in said


def test_a_pathway_quotes_the_mean_cost_of_its_study(ask, tmp_path):
    about = About(development=Development(scores={"pathway": {"mean_cost": Score(value=41.237)}}))
    save_model(replace(stepwise.saved(expert=True), about=about), tmp_path / "model")
    said = ask(tmp_path / "model", "")
    assert "mean cost was 41.24. All the steps cost 112.6, and the expert 40." in said


def test_a_pathways_effects_are_those_of_the_step_at_which_it_stopped(ask, in_steps):
    first = stepwise.pathway().steps[0].equation
    typical = first.predict(pd.DataFrame({"age": [60], "sugar": [6]})).value[0]
    said = ask(in_steps, f"age=80\nsugar=6\n{stepwise.LAB}=8\npulse=90\n")
    assert said.count("raised it") == 1 and f"age = 80 raised it, from {typical:.1%}" in said
