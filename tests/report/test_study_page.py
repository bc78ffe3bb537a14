"""report.html of real studies and of a validation, as a browser shows it."""

import json
import re

import pandas as pd
import pytest

from varsure.cli import main
from varsure.data.csvfiles import read_csv
from varsure.report.study_answer import MOST_WORDS


def table(folder, name, method="shortlist"):
    rows = read_csv(folder / "tables" / f"{name}.csv")
    return rows[rows["method"] == method] if "method" in rows else rows


def cells(page, name):
    """A table of the page, folded or not."""
    header, *body = page.eval_on_selector_all(
        f"#table-{name} tr", "(rows) => rows.map((r) => [...r.cells].map((c) => c.textContent))"
    )
    return pd.DataFrame(body, columns=header).set_index(header[0])


def patients(page):
    data = json.loads(page.text_content("#patient-data"))
    return pd.DataFrame(data["rows"], columns=data["header"]), data["untested"]


def in_view(page, column):
    return page.locator(f'#patient-rows td[data-label="{column}"]').all_inner_texts()


@pytest.fixture
def page(visit, recommended):
    return visit(recommended / "report.html", 1280)


def test_the_page_is_about_one_model_and_its_card(page, visit, recommended):
    sections = page.eval_on_selector_all("section", "(all) => all.map((each) => each.id)")
    assert sections[:6] == ["answer", "features", "stability", "effects", "equation", "card"]
    assert {"Calibration", "Stability", "Net benefit"} < set(
        page.locator("nav a").all_inner_texts()
    )
    assert "comparison" not in sections
    assert page.evaluate("window.ran") is None
    for kind in ("figure", "table"):
        captions = page.locator(f"[id^={kind}-] b").all_text_contents()
        assert [caption.partition(".")[0] for caption in captions] == [
            f"{kind.capitalize()} {number + 1}" for number in range(len(captions))
        ]
    links = page.eval_on_selector_all(".links a", "(all) => all.map((a) => a.getAttribute('href'))")
    assert {"other_methods.html", "manuscript.docx", "calculator.html", "card.html"} < set(links)
    assert all((recommended / link).exists() for link in links)
    assert "Points card" in cells(visit(recommended / "other_methods.html", 1280), "summary").index


@pytest.mark.parametrize("study", ["recommended", "by_site", "validated"])
def test_on_a_phone_it_is_short_and_nothing_is_cut_or_broken(visit, request, study):
    folder = request.getfixturevalue(study)
    page = visit(folder / "report.html", 360)
    assert page.evaluate("document.documentElement.scrollHeight") < 16_000
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    hidden = "(all) => all.map((each) => each.scrollWidth - each.clientWidth)"
    assert set(page.eval_on_selector_all(".scroll, figure", hidden)) == {0}
    broken = page.evaluate(
        r"""() => {
            const [texts, found] = [document.createTreeWalker(document.body, 4), []];
            while (texts.nextNode()) {
                const node = texts.currentNode;
                if (node.parentElement.closest("script, dl")) continue;
                for (const number of node.data.matchAll(/−?\d[\d,]*\.\d+/g)) {
                    const range = new Range();
                    range.setStart(node, number.index);
                    range.setEnd(node, number.index + number[0].length);
                    if (range.getClientRects().length > 1) found.push(number[0]);
                }
            }
            return found;
        }"""
    )
    assert broken == []
    assert not {"nan", "nan%", "<NA>", "inf"} & set(page.inner_text("main").split())
    assert "could not be drawn" not in "".join(p.read_text() for p in folder.glob("logs/fig*.log"))
    assert len((folder / "answer.txt").read_text("utf-8").split()) <= MOST_WORDS


def test_the_answer_grades_the_features_by_their_labels(page):
    said = page.inner_text("#answer")
    assert "the probability that 'Vital status' is 'dead'" in said
    assert re.search(r"Firm: .*'Bilirubin'", said)
    assert "(internal validation)" in said
    assert cells(page, "list").loc["Bilirubin (mg/dL)"].tolist() == ["lab", "Firm"]


def test_each_gain_and_share_stands_by_its_own_feature(page, recommended):
    gains = table(recommended, "feature_gains").set_index("added")
    assert (
        cells(page, "feature_gains")
        .loc["Smoker", "Its own gain"]
        .startswith(f"{gains.loc['smokes', 'gain']:.3f} (")
    )
    shares = cells(page, "shares")
    assert len(shares) == len(table(recommended, "selection_frequency"))
    assert set(shares["Listed"]) == {"yes", "no"}
    assert "A patient whose risk averages" in page.inner_text("#stability")
    assert "Agreement" not in page.text_content("main")


def test_it_says_whether_the_model_beats_acting_on_everyone(page, recommended):
    scores = table(recommended, "summary").set_index("metric")["value"]
    said = f"flags {scores['flagged']:.0%} of patients, and beats acting on"
    assert said in page.inner_text("#answer")
    assert f"net benefit {scores['net_benefit']:.3f}, against" in page.inner_text("#use")


def test_classes_and_subgroups_are_named_with_their_column(page):
    baseline = cells(page, "baseline")
    assert baseline.columns[2].startswith("Vital status = dead (n = ")
    assert re.fullmatch(r"\d+ \(\d+%\)", baseline.loc["Smoker = yes"].iloc[0])
    subgroups = cells(page, "subgroups")
    assert [name.partition(" (")[0] for name in subgroups.index] == ["Sex = male", "Sex = female"]
    assert {"Calibration slope", "Sensitivity", "Specificity"} < set(subgroups)
    assert "Net benefit over everyone or no one" in subgroups
    assert all(name.endswith("with the event)") for name in subgroups.index)


def test_the_page_the_csv_and_the_rule_refer_the_same_patients(page, recommended):
    shown, saved = patients(page)[0], table(recommended, "patients")
    assert list(shown["Row"].astype(int)) == list(saved["row"])
    assert list(shown["Marked as unsure"] == "yes") == list(saved["referred"])
    limit = float(re.search(r"uncertainty of (\S+) or more", page.inner_text("#referral"))[1])
    assert 0 < saved["referred"].sum() < len(saved)
    assert list(saved["referred"]) == list(saved["uncertainty"] >= limit)
    assert list(saved["referred"]) == list(
        shown["Chance across the threshold"].astype(float) >= limit
    )
    assert list(shown["Wrong call"] == "yes") == list((saved["prediction"] >= 0.3) != saved["y"])


def test_a_search_finds_that_row_or_says_that_it_was_never_tested(page):
    shown, untested = patients(page)
    row, own = shown.sort_values("Id").iloc[1][["Row", "Id"]]
    for wanted in (row, f"Row {row}", own):
        page.fill("#find", wanted)
        assert in_view(page, "Row") == [row]
    for wanted in untested[3]:
        page.fill("#find", wanted)
        assert in_view(page, "Row") == []
        assert page.inner_text("#showing").startswith(
            "Row {} (id {}) was in no test set".format(*untested[3])
        )
    page.fill("#find", "9999")
    assert page.inner_text("#showing") == "No row, id or feature matches."


@pytest.mark.parametrize(("width", "size"), [(1280, 15), (360, 3)])
def test_patients_sort_by_value_in_both_directions(visit, recommended, width, size):
    page = visit(recommended / "report.html", width)
    for heading in ("Row", "Chance across the threshold"):
        for ascending in (True, False):
            page.get_by_role("button", name=heading).click()
            expected = patients(page)[0][heading].astype(float).sort_values(ascending=ascending)
            assert list(map(float, in_view(page, heading))) == list(expected[:size])


def test_a_study_by_sites_leads_with_the_next_site(visit, by_site):
    page = visit(by_site / "report.html", 1280)
    pooled = table(by_site, "pooled").set_index("metric").loc["auc_roc"]
    ends = re.match(r"At a new site, expect AUC-ROC (\S+) to (\S+)", page.inner_text("#answer li"))
    assert list(map(float, ends.groups())) == pytest.approx(
        [pooled.next_low, pooled.next_high], abs=0.005
    )
    marked = table(by_site, "patients")["referred"].mean()
    said = re.search(
        r"At the left-out sites it \w+ (\d+)% of patients", page.inner_text("#referral")
    )
    assert int(said[1]) == round(100 * marked)
    assert list(cells(page, "sites").index) == ["North", "South", "West"]
    for name in ("site_intercepts", "proportional_hazards", "conventional", "contrasts"):
        assert len(cells(page, name))
    assert "ignore the equation's limits and the search" in page.text_content("#equation")
    assert "'transplant' as competing" in page.text_content("#methods")


def test_a_validation_sets_its_scores_and_patients_beside_the_development_ones(visit, validated):
    page = visit(validated / "report.html", 1280)
    assert list(cells(page, "scores")) == ["Here", "In development"]
    figures = page.eval_on_selector_all("[id^=figure-]", "(all) => all.map((each) => each.id)")
    assert figures == ["figure-calibration", "figure-net_benefit", "figure-case_mix"]
    assert len(cells(page, "subgroups")) == 2
    assert re.search(
        r"too low on average: \d+% predicted, \d+% observed", page.inner_text("#calibration")
    )


def test_a_report_to_be_shared_holds_nothing_of_one_patient(by_site, recommended, alone):
    def text(folder):
        pages = (folder / name for name in ("report.html", "other_methods.html"))
        return re.sub(r"base64,[^\"]+", "", "".join(page.read_text("utf-8") for page in pages))

    for trace in (alone["diagnosis"], "P-0", "holds patient-level rows"):
        assert trace in text(recommended)
        assert trace not in text(by_site)
    assert not re.search(r"7,?654|1,?23[45]|>[1-4] \(\d", text(by_site))


def test_referral_that_is_not_recommended_is_advised_nowhere(page, recommended):
    assert "not recommended" in page.inner_text("#answer")
    assert not re.search(r"\bRefer(red)? |rule refers", page.text_content("main").partition("{")[0])
    assert "rule marks as unsure" in page.inner_text("#patients")


def test_what_looks_like_a_contradiction_is_explained_where_it_is_seen(page, recommended):
    saved = json.loads((recommended / "model_facts.json").read_bytes())["methods"]["shortlist"]
    used = set(table(recommended, "patients")["features"].str.split("|").explode())
    assert ("can differ from the saved" in page.inner_text("#patients")) == (
        used > {*saved["features"]}
    )
    assert (table(recommended, "feature_gains").query("size <= 3")["gain_low"] < 0).any()
    assert page.text_content("main").count("A firm feature's own gain can still") == 1


def test_on_a_phone_every_figure_is_drawn_for_its_width(visit, recommended):
    for name in ("report.html", "other_methods.html"):
        page = visit(recommended / name, 390)
        widths = page.evaluate("[...document.images].map((image) => image.naturalWidth)")
        assert set(widths) == {612}  # 3.6 inches, on which type of 7 points is 10 pixels high
        assert not any(
            page.locator(".printed").evaluate_all(
                "(all) => all.map((p) => p.scrollWidth - p.clientWidth)"
            )
        )


@pytest.mark.parametrize("name", ["report.html", "calculator.html"])
def test_on_a_phone_the_table_of_competing_risks_keeps_its_rows(visit, by_site, name):
    page = visit(by_site / name, 390)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    grid = page.locator(".columns")
    rows = grid.text_content().splitlines()
    assert len({len(row) for row in rows}) == 1
    assert grid.text_content() in (by_site / "equation.txt").read_text("utf-8")
    line = grid.evaluate("(each) => parseFloat(getComputedStyle(each).lineHeight)")
    assert round(grid.evaluate("(each) => each.clientHeight") / line) == len(rows)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_validation_of_the_card_says_what_it_misses_and_how_to_update_it(recommended, capsys):
    out, table = recommended.parent / "of_card", recommended.parent / "there.csv"
    words = ["validate", recommended, table, "--method", "points", "--threshold", "0.5"]
    assert main([*map(str, words), "--out", str(out)]) == 0
    said, rows = capsys.readouterr().out, read_csv(out / "predictions.csv")
    assert "varsure update --method points" in said
    assert "Its rule was made for a threshold of 30%" in said
    missed = rows.loc[rows["y"] == 1, "prediction"] < 0.5
    assert f"With nobody referred, it misses {missed.mean():.0%}" in said
