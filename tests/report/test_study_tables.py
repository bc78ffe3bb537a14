"""The published tables of a whole study, against plain recomputation from its predictions."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.metrics import roc_auc_score

from varsure.evaluation.cohort import baseline
from varsure.evaluation.deferral import deferral_curve
from varsure.outcomes import OUTCOMES
from varsure.report.catalogue import TABLES, tables_for
from varsure.report.layouts import significant
from varsure.report.naming import Names
from varsure.report.tables import latex, markdown, read_tables


def layout(name, table):
    return next(each for each in TABLES if each.name == name).layout(table, Names())


def test_a_cost_is_shown_only_where_there_are_prices():
    rows = [("full", "auc_roc", 0.8, 0.7, 0.9), ("shortlist", "mean_cost", 273.2, 194.3, 310.1)]
    rows += [("points", "mean_cost", 0.4, 0.4, 0.4)]
    table = pd.DataFrame(rows, columns=["method", "metric", "value", "low", "high"])
    table["reference"] = "lasso"
    for exhibit in (each for each in TABLES if each.name in ("summary", "differences")):
        assert "Mean cost" not in exhibit.layout(table, Names())
        cells = exhibit.layout(table, Names(has_prices=True))
        assert cells["Mean cost"].tolist() == ["–", "273 (194 to 310)", "0.4"]


@pytest.fixture(scope="module")
def tables(published, make_study):
    return read_tables(published / "tables", make_study().facts)


@pytest.fixture(scope="module")
def predicted(make_study):
    return make_study().raw["predictions"].query("method == 'gp_projected'")


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("methods", [("linear",), ("gp_projected",), ("ask_in_turn", "varsure")])
def test_any_subset_of_methods_gives_just_the_catalogued_files(make_study, tmp_path, task, methods):
    if (task, methods) == ("multiclass", ("gp_projected",)):
        methods = ("invase_shaped",)
    study = make_study(task, methods, features=3, splits=1)
    study.write_tables(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{item.name}.{suffix}"
        for item in tables_for(study.facts)
        for suffix in (["csv", "md", "tex"] if item.typeset else ["csv"])
    }


def test_the_fixed_tables_have_their_promised_columns(tables):
    assert {
        name: " ".join(tables[name]) for name in ("summary", "deferral", "projection_path")
    } == {
        "summary": "method metric value low high cut_off",
        "deferral": "method ranking query_rate metric value gain",
        "projection_path": "split size features kl explanatory_power lpd_projected lpd_refit",
    }


def test_summary_and_differences_pool_the_splits(tables, predicted):
    auc = tables["summary"].query("metric == 'auc_roc'").set_index("method")
    value, low, high = auc.loc["gp_projected", ["value", "low", "high"]]
    assert low < value == pytest.approx(roc_auc_score(predicted["y"], predicted["prediction"]))
    gaps = tables["differences"].query("metric == 'auc_roc'").set_index(["method", "reference"])
    gap = gaps.loc[("gp_projected", "linear")]
    assert gap["value"] == pytest.approx(value - auc.loc["linear", "value"])
    assert gap["high"] - gap["low"] < (high - low) / 2


def test_deferral_and_gain_tables_equal_the_public_curve(tables, predicted):
    ours = "method == 'gp_projected' and ranking == 'uncertainty'"
    table = (
        tables["deferral"].query(ours).pivot(index="query_rate", columns="metric", values="value")
    )
    curve = deferral_curve(predicted.y, predicted.prediction, predicted.uncertainty, table.index)
    curve = curve.set_index("query_rate")
    np.testing.assert_allclose(table[curve.columns], curve)
    flipped = deferral_curve(
        1 - predicted.y, 1 - predicted.prediction, predicted.uncertainty, [0, 0.1]
    )
    gain = tables["gain_average_precision"].query(
        f"{ours} and query_rate == 0.1 and positive != '01'"
    )
    base, after = flipped["average_precision"]
    assert list(gain.iloc[0][["base", "gain"]]) == pytest.approx([base, after - base])


def test_densities_are_geometric_means_and_losses_count_from_the_full_model(tables, predicted):
    given = np.where(predicted["y"], predicted["prediction"], 1 - predicted["prediction"])
    density = tables["densities"].set_index(["size", "quantity"])["value"]
    assert density[2, "projected"] == pytest.approx(np.exp(np.log(given).mean()))
    assert density[2, "projected_loss"] == pytest.approx(
        density[6].item() - density[2, "projected"]
    )
    assert density[2, "projected_minus_refit"] == 0


def test_alternatives_are_compared_with_the_projection_split_by_split(tables):
    ard = tables["alternatives_summary"].query("approach == 'ard'")
    np.testing.assert_allclose(ard[["ratio_low", "ratio", "ratio_high"]], np.exp(-1))
    assert (ard["high"] > ard["low"]).any()


def test_subgroups_follow_the_users_row_numbers_and_keep_missing_values(
    tables, predicted, make_study
):
    subgroup = make_study().dataset.subgroup.fillna("(missing)")[predicted["row"]].to_numpy()
    wrong = (predicted["prediction"] > 0.5) != predicted["y"]
    ours = tables["subgroups"].query("method == 'gp_projected' and metric == 'error_rate'")
    expected = wrong.groupby(subgroup).mean().to_dict()
    assert ours.set_index("subgroup")["value"].to_dict() == pytest.approx(expected)


def test_calibration_bins_and_risk_curve_account_for_every_case(tables, predicted):
    bins = tables["calibration"].query("method == 'gp_projected'")
    assert bins["cases"] @ bins["observed"] == pytest.approx(predicted["y"].sum())
    assert bins["cases"] @ bins["predicted"] == pytest.approx(predicted["prediction"].sum())
    risk = tables["risk_coverage"].query("method == 'gp_projected'").set_index("coverage")["risk"]
    surest = predicted.nsmallest(len(predicted) * 9 // 10, "uncertainty")
    assert risk[0.9] == pytest.approx(((surest["prediction"] > 0.5) != surest["y"]).mean())


def test_baseline_describes_each_class_and_missing_cells_are_counted(tables, make_study, markup):
    data = make_study().dataset
    positives = data.features[data.y == 1]
    rows = tables["baseline"].query("group == 'Class 01'").set_index("feature")
    assert rows.loc[markup[2], "median"] == pytest.approx(positives[markup[2]].median())
    assert rows.loc["3"].set_index("level")["count"].to_dict() == dict(
        positives["3"].value_counts()
    )
    assert list(layout("missing_data", tables["missing_data"]).iloc[0]) == [markup[2], "5 (3%)"]


def test_intervals_widen_when_rows_are_shared_among_fewer_patients(make_study):
    study = make_study(methods=("linear",))
    by_outcome = replace(study.dataset, patients=study.dataset.y * 2 + np.arange(150) % 2)

    def width(of):
        row = of.evaluate()["summary"].query("metric == 'observed_to_expected'").iloc[0]
        return row["high"] - row["low"]

    assert width(replace(study, dataset=by_outcome)) > 2 * width(study)


@given(st.text(r"ab<>&*_`[]()\|~!#$;/", min_size=1, max_size=12))
@settings(derandomize=True, deadline=None, max_examples=100)
def test_markdown_cells_render_as_the_text_itself(text):
    table = markdown(pd.DataFrame({"Feature": [text], "Share": ["1"]}))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table)
    cell = [token for token in tokens if token.type == "inline"][2]
    assert [(part.type, part.content) for part in cell.children] == [("text", text)]


def test_latex_cells_hold_no_command_of_the_users():
    table = latex(pd.DataFrame({"a&b": ["[x]\\input{/etc}\n$_^~#%<|>"]}))
    assert r"a\&b \\" in table
    assert (
        r"{[}x{]}\textbackslash{}input\{/etc\} \$\_\textasciicircum{}\textasciitilde{}\#\%"
        r"\textless{}\textbar{}\textgreater{} \\"
    ) in table


def test_every_latex_row_has_as_many_cells_as_its_table_has_columns(published):
    for path in (published / "tables").glob("*.tex"):
        text = path.read_text(encoding="utf-8")
        rows = [line for line in text.splitlines() if line.endswith(r"\\")]
        assert {len(re.split(r"(?<!\\)&", row)) for row in rows} == {text.count(r"\raggedright")}


def test_the_leakage_audit_is_laid_out_in_words_with_our_method_first(make_study):
    study = make_study(methods=("invase_shaped", "varsure"))
    scores = study.raw["predictions"].assign(mask_0=0.5, evaluator_0=lambda t: t.prediction, gain=1)
    raw, facts = study.raw | {"leakage_scores": scores}, study.facts | {"leakage_scores"}
    cells = layout("leakage", replace(study, raw=raw, facts=facts).evaluate()["leakage"])
    assert list(cells.iloc[2]) == [
        "Masked ensemble",
        "Mask adds to the values (nats)",
        "1.000",
        "leaks",
    ]


def test_the_catalogue_loads_nothing_heavy():
    heavy = {"matplotlib", "sklearn", "scipy.stats", "jinja2", "docx"}
    code = f"import sys, varsure.report.catalogue; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_baseline_quartiles_equal_pandas_whatever_the_gaps(make_study):
    rng, dataset = np.random.default_rng(0), make_study().dataset
    frame = pd.DataFrame(rng.normal(size=(150, 30)), dataset.features.index).rename(columns=str)
    frame = frame.mask(rng.random(frame.shape) < np.linspace(0, 1, 30))
    ours = baseline(replace(dataset, features=frame)).query("group == 'All'")
    np.testing.assert_allclose(ours[["q1", "median", "q3"]], frame.quantile([0.25, 0.5, 0.75]).T)
    assert list(ours["count"]) == list(frame.count())


def test_a_column_of_zeros_and_ones_is_laid_out_as_a_count(make_study):
    dataset = make_study().dataset
    frame = pd.DataFrame({"smokes": [1.0] * 30 + [0] * 90 + [np.nan] * 30}, dataset.features.index)
    cells = layout("baseline", baseline(replace(dataset, features=frame)))
    assert list(cells.iloc[0, :2]) == ["smokes = 1", "30 (25%)"]


def test_a_ratio_with_a_wide_interval_keeps_its_digits():
    assert significant(0.04203, 0.0004704, 1376.2, is_ratio=True) == "0.042 (0.00047 to 1,380)"
    assert significant(1.0002, 1.0001, 1.0003) == "1.000200 (1.000100 to 1.000300)"


def test_a_new_outcome_gets_the_exhibits_of_its_traits(monkeypatch):
    monkeypatch.setitem(OUTCOMES, "relapse", type("Relapse", (OUTCOMES["survival"],), {}))
    assert tables_for(frozenset({"relapse"})) == tables_for(frozenset({"survival"}))
    assert {"incidence", "net_benefit"} < {each.name for each in tables_for(frozenset({"relapse"}))}


def test_methods_keep_their_order_when_one_lacks_a_score():
    rows = {"method": ["shortlist", "shortlist", "compare"], "metric": ["r2", "rmse", "r2"]}
    cells = layout("summary", pd.DataFrame(rows | {"value": 0.5, "low": 0.4, "high": 0.6}))
    assert list(cells["Method"]) == ["Shortlist", "Existing score"]
