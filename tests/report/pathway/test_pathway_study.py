"""One real study with prices: its answer, tables, report and manuscript."""

import subprocess
import sys
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest
from lxml import html

from varsure.data.csvfiles import read_csv, split_features
from varsure.equation.pathway import Expert
from varsure.evaluation.design import Design
from varsure.report.catalogue import parts_of
from varsure.report.results import Results
from varsure.report.study_answer import MOST_WORDS, study_answer
from varsure.saved.model import load_model
from varsure.tables.storage import load_dataset_file

pytestmark = pytest.mark.xdist_group("pathway_study")

PRICES = {"age": 0.1, "blood": 10, "scan": 200, "other": 30}
HEADING = "Or test in steps (pathway.html)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pathway"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4)).round(2), columns=list(PRICES))
    table["ill"] = (table @ [1.5, 1.2, 1.2, 0] - 1 > rng.logistic(size=300)).astype(int)
    table.to_csv(folder / "t.csv", index=False)
    words = "analyze t.csv --target ill --threshold 0.3 --methods pathway --splits 2 --out study"
    costs = [f"{name}={price}" for name, price in PRICES.items()]
    command = [sys.executable, "-m", "varsure", *words.split(), "--cost", *costs]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return folder / "study"


@pytest.fixture(scope="module")
def results(folder):
    tables = {path.stem: read_csv(path) for path in folder.glob("tables/*.csv")}
    dataset = load_dataset_file(folder / "work/dataset.safetensors")
    return Results.of(tables, dataset, load_model(folder), True, design=Design.RESAMPLED)


def score(results, method, metric):
    return results.tables["summary"].set_index(["method", "metric"]).loc[(method, metric), "value"]


def test_the_answer_keeps_the_saved_lists_cost_apart_from_the_tested_one(folder, results):
    answer = study_answer(results)
    assert (folder / "answer.txt").read_text("utf-8").strip() == answer.text
    assert len(answer.text.split()) <= MOST_WORDS and results.method == "shortlist"
    saved = sum(PRICES[name] for name in results.features)
    assert f"at a cost of {saved:.0f}." in answer.sections["What to measure"][0]
    steps, _ = answer.sections[HEADING]
    first, second, *_ = results.model.pathway.steps
    band = f"{100 * first.no_action_below:g}–{100 * first.act_from:g}%"
    assert f"at a risk of {band}, '{second.features[0]}'" in steps
    summary = results.tables["summary"].copy()
    summary.loc[summary["metric"] == "mean_cost", "value"] = [777, 55.55, 999]
    other = study_answer(replace(results, tables=results.tables | {"summary": summary}))
    benefits = [score(results, method, "net_benefit") for method in ("pathway", "shortlist")]
    said = "cost 55.5 against the shortlist's 777; net benefit {:.3f} against {:.3f},"
    assert said.format(*benefits) in other.sections[HEADING][1]


@pytest.mark.parametrize(
    ("expert", "top", "said"),
    [
        (None, 0.3, "for all, acting from a risk of 30%. No test is worth it."),
        (Expert(9, 0.1), 0.5, "for all; at a risk of 30–50%, the expert (assumed 10% wrong)."),
    ],
)
def test_one_step_is_told_with_its_reason_or_its_expert(results, expert, top, said):
    predictor = results.model.methods["pathway"]
    step = replace(predictor.pathway.steps[0], no_action_below=0.3, act_from=top)
    short = replace(predictor.pathway, steps=(step,), expert=expert, reason="No test is worth it.")
    methods = results.model.methods | {"pathway": replace(predictor, pathway=short)}
    answer = study_answer(replace(results, model=replace(results.model, methods=methods)))
    assert said in answer.sections[HEADING][0]


def test_without_prices_the_answer_names_no_cost_and_no_pathway(results):
    text = study_answer(replace(results, names=replace(results.names, has_prices=False))).text
    assert "cost" not in text and "pathway" not in text


def test_a_study_that_found_nothing_offers_no_pathway(results):
    rules = {method: rule.rejecting() for method, rule in results.model.rules.items()}
    results = replace(results, model=replace(results.model, rules=rules))
    assert "pathway" not in study_answer(results).text
    assert not [b for anchor, _, blocks in parts_of(results) if anchor == "pathway" for b in blocks]


def test_the_tables_hold_the_saved_steps_and_the_tested_pathway(results):
    steps, frontier = results.tables["pathway"], results.tables["pathway_frontier"]
    assert list(steps) == ["step", "features", "cost", "no_action_below", "act_from", "reached"]
    bills = [sum(map(PRICES.get, split_features(each))) for each in steps["features"]]
    assert steps["cost"].tolist() == pytest.approx(bills)
    assert list(frontier)[:5] == ["mean_cost", "metric", "value", "low", "high"]
    [chosen] = frontier.query("chosen and metric == 'net_benefit'").itertuples()
    tested = [score(results, "pathway", metric) for metric in ("mean_cost", "net_benefit")]
    assert [chosen.mean_cost, chosen.value] == pytest.approx(tested)
    fixed = frontier.query("kind == 'fixed'")
    assert (fixed["mean_cost"] <= fixed["budget"] * sum(PRICES.values()) + 1e-6).all()


def test_the_report_and_the_manuscript_hold_the_pathway(folder, results):
    section = html.parse(folder / "report.html").getroot().get_element_by_id("pathway")
    assert [image.get("alt") for image in section.iter("img")] == [
        "The testing pathway",
        "Net benefit against mean cost",
    ]
    assert (folder / section.find(".//a").get("href")).is_file()
    table = section.get_element_by_id("table-pathway_scores")
    rows = {row[0].text_content(): [c.text_content() for c in row] for row in table.iter("tr")}
    ours, *theirs = (score(results, m, "sensitivity") for m in ("pathway", "shortlist", "full"))
    printed = [float(c.split()[0].replace("−", "-")) for c in rows["Sensitivity at 30%"][1:]]
    expected = [ours, theirs[0], ours - theirs[0], theirs[1], ours - theirs[1]]
    assert printed == pytest.approx(expected, abs=6e-4) and "Share who reach step 2" in rows
    text = "\n".join(each.text for each in docx.Document(folder / "manuscript.docx").paragraphs)
    assert "backward induction" in text and "The testing pathway." in text
    assert not any("could not be drawn" in log.read_text() for log in folder.glob("logs/**/*.log"))
