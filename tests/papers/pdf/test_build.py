import subprocess

import numpy as np
import pandas as pd
import pytest

from varsure.data.csvfiles import read_csv, write_csv
from varsure.papers.claims.audit import claims
from varsure.papers.pdf.build import write_paper
from varsure.papers.replication.forests import draw_forests
from varsure.papers.replication.questions import QUESTIONS

STUDIES = ["wdbc", "friedman"]


@pytest.fixture
def text_of(program):
    def read(pdf):
        done = subprocess.run([program("pdftotext"), pdf, "-"], capture_output=True, check=True)
        return " ".join(done.stdout.decode().split())

    return read


def build(results, studies=STUDIES):
    write_paper(results, studies, results / "paper.pdf")
    return results / "paper.pdf"


@pytest.fixture(scope="module")
def paper(finished_run, tmp_path_factory):
    out = tmp_path_factory.mktemp("paper") / "paper.pdf"
    write_paper(finished_run, STUDIES, out)
    return out


def test_the_same_results_give_the_same_bytes_from_any_folder(paper, results):
    assert build(results).read_bytes() == paper.read_bytes()


def test_changing_a_result_table_changes_the_verdict_and_the_sentence(results, edit, text_of):
    edit("wdbc/tables/differences.csv", lambda t: t.assign(value=0.2, low=0.1, high=0.3))
    assert claims(results).set_index("key").loc["shaping", "verdict"] == "holds"
    before = text_of(build(results))
    edit("wdbc/tables/differences.csv", lambda t: t.assign(value=-0.2, low=-0.3, high=-0.1))
    assert claims(results).set_index("key").loc["shaping", "verdict"] == "does not hold"

    after = text_of(build(results))
    for was, now in [
        ("Reward shaping improves", "Reward shaping does not improve"),
        ("We find that it does.", "We find that it does not."),
    ]:
        assert was in before and was not in after
        assert now in after and now not in before
    assert "−0.200 (−0.300 to −0.100)" in after


def test_the_paper_says_how_the_engines_agree_or_that_gpflow_was_not_used(
    paper, results, edit, text_of
):
    assert "densities differ by at most 0.0012" in text_of(paper)
    edit("wdbc/tables/excursion.csv", lambda t: t.drop(columns=["engine", "lpd_closed_form"]))
    text = text_of(build(results))
    assert "GPflow was not used" in text and "GPflow fitted" not in text


def test_the_loss_at_three_features_is_set_against_its_spread_over_splits(
    paper, results, edit, text_of
):
    assert "from 0.0400 to 0.0400, and 0 of 5 lose as little" in text_of(paper)
    assert "a luckier split than any of ours" in text_of(paper)

    def lucky(table):
        table.loc[(table["size"] == 3) & (table["split"] == 0), "lpd_projected"] = np.log(0.925)
        return table

    edit("wdbc/tables/excursion.csv", lucky)
    text = text_of(build(results))
    assert "from 0.0050 to 0.0400, and 1 of 5 lose as little" in text
    assert "a split like theirs does occur" in text


def test_markup_in_a_name_stays_text(paper, finished_run, text_of):
    name = read_csv(finished_run / "wdbc/tables/missing_data.csv")["feature"][0]
    assert "#panic" in name
    assert name in text_of(paper)
    assert "Refer _nobody_." in text_of(paper)


def test_the_shortlist_is_set_beside_the_sources_methods(paper, text_of):
    assert "It needs 4.0 features, and its AUC" in text_of(paper)
    assert "so its promise is approximate" in text_of(paper)


def test_a_quick_run_says_so_and_names_what_was_not_run(paper, text_of):
    assert "This is a quick run of 5 splits" in text_of(paper)
    assert text_of(paper).count("not run for this document") == 4


def test_slow_studies_appear_but_never_reach_the_abstract(paper, results, edit, text_of):
    slow = ["authors_honest", "authors_published", "wdbc_alternatives"]
    for name in slow:
        (results / name / "tables").mkdir(parents=True)
        for file in ("predictions.csv", "tables/summary.csv"):
            write_csv(
                read_csv(results / "wdbc" / file).query("method == 'invase_shaped'"),
                results / name / file,
            )
    edit(
        "authors_published/tables/summary.csv", lambda t: t.assign(value=0.7777, low=0.7, high=0.8)
    )
    alternatives = pd.DataFrame({"approach": ["projection", "ard"], "size": 3, "ratio": 0.622})
    alternatives = alternatives.assign(value=0.9, low=0.8, high=1, ratio_low=0.5, ratio_high=0.7)
    write_csv(alternatives, results / "wdbc_alternatives/tables/alternatives_summary.csv")
    scores = pd.DataFrame({"problem": ["syn1", "syn2"], "tpr": [100, 90]})
    scores = scores.assign(method="varsure", seed=0, fdr=0.0, seconds=1.0)
    write_csv(scores, results / "selection_benchmark.csv")

    text = text_of(build(results, [*STUDIES, *slow]))
    assert text.count("not run for this document") == text.count("replication was not run") == 1
    assert "77.77 (70.00 to 80.00)" in text
    assert "0.622" in text
    assert "matches or beats them on syn1. The recipe falls short of them on syn2." in text
    assert text.partition("A clinic")[0] == text_of(paper).partition("A clinic")[0]


def test_the_replication_is_worded_from_its_table_and_labelled_if_stored(results, text_of):
    stored = results / "reference"
    stored.mkdir()
    for folder, verdict in ((stored, "makes no difference"), (results, "holds")):
        claims = [question.claim(value) for question in QUESTIONS for value in question.values]
        table = pd.DataFrame({"claim": claims}).merge(
            pd.DataFrame({"problem": ["#panic()", "all"]}), how="cross"
        )
        table = table.assign(value=0.0123, low=0.01, high=0.02, verdict=verdict)
        write_csv(table, folder / "replication.csv")
        draw_forests(table, folder)
        write_paper(results, STUDIES, folder / "paper.pdf", folder)

    old, new = text_of(stored / "paper.pdf"), text_of(results / "paper.pdf")
    assert "These are stored results" in old and "tored results" not in new
    assert "for two classes? At size 1, 3, 5 and 10, it makes no difference." in old
    assert "for two classes? At size 1, 3, 5 and 10, yes." in new
    assert "0.0123 (0.0100 to 0.0200)" in new and "#panic()" in new
