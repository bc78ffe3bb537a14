import re
import warnings
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread

from varsure.data.csvfiles import read_csv
from varsure.evaluation.design import Design
from varsure.evaluation.stability import stability
from varsure.methods.registry import METHODS
from varsure.outcomes import outcome_with
from varsure.report.catalogue import FIGURES, figures_for
from varsure.report.figures import draw_all
from varsure.report.naming import Names
from varsure.report.results import Results
from varsure.report.style import WIDTH, colour, save, styled
from varsure.report.tables import read_tables

NAMED = {item.name: item for item in FIGURES}


def drawer(study, folder):
    """Draws one of the study's figures, by name."""
    tables = read_tables(folder / "tables", study.facts)
    return lambda name, **changed: NAMED[name].draw(study.results(tables | changed))


@pytest.fixture(scope="module")
def drawn(published, make_study):
    return drawer(make_study(), published)


@pytest.fixture(scope="module")
def of_shortlist(recommended):
    tables = {path.stem: read_csv(path) for path in recommended.glob("tables/*.csv")}
    results = Results(
        tables, outcome_with(("0", "1")), Names(), "shortlist", (), 0.3, Design.RESAMPLED
    )
    return lambda name, **changed: NAMED[name].draw(replace(results, tables=tables | changed))


def test_just_the_catalogued_figures_are_written(published, make_study):
    names = [item.name for item in figures_for(make_study().facts)]
    expected = {f"{name}.{suffix}" for name in names for suffix in ("pdf", "png")}
    assert {path.name for path in (published / "figures").iterdir()} == expected


def test_no_ink_touches_the_edge_of_a_written_figure(published, recommended, by_site):
    for path in [p for own in (published, recommended, by_site) for p in own.glob("figures/*.png")]:
        pixels = imread(path)
        assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 1, path.name


def test_a_figure_has_the_same_bytes_whatever_the_users_matplotlibrc(drawn, published, tmp_path):
    with mpl.rc_context({"text.usetex": True, "axes.grid": True}), styled():
        save(drawn("stability"), tmp_path / "stability")
    for name in ("stability.pdf", "stability.png"):
        assert (tmp_path / name).read_bytes() == (published / "figures" / name).read_bytes()


def test_the_deferral_figure_draws_the_tables_values(drawn, make_study, published):
    table = read_tables(published / "tables", make_study().facts)["deferral"]
    rows = table.query("method == 'invase_shaped' and ranking == 'margin' and metric == 'ks'")
    (panel,) = (
        axes for axes in drawn("deferral_shaped").axes if axes.get_ylabel() == "KS statistic"
    )
    (line,) = (line for line in panel.lines if line.get_label() == "Margin")
    np.testing.assert_array_equal(line.get_xydata(), rows[["query_rate", "value"]])


def test_stand_ins_are_drawn_together_under_a_row_for_any_of_them(drawn):
    axes = drawn("stability").axes[0]
    at_size_one = np.asarray(axes.images[0].get_array())[:4, 0]
    assert axes.get_yticklabels()[0].get_text() == "Any of these 2:"
    assert at_size_one == pytest.approx([1, 2 / 3, 1 / 3, 0])


def test_patients_who_use_no_feature_and_an_empty_table_are_still_drawn(
    drawn, make_study, tmp_path
):
    raw = make_study().raw
    with styled():
        save(
            drawn("selections", predictions=raw["predictions"].assign(features="")), tmp_path / "a"
        )
        empty = drawn("feature_profiles", feature_profiles=raw["feature_profiles"].iloc[:0])
    assert (tmp_path / "a.png").stat().st_size > 0
    assert empty.texts[0].get_text() == "This study gave no such result."


@pytest.mark.parametrize(("task", "features"), [("multiclass", 3), ("regression", 300)])
def test_every_figure_fits_a_page_with_nothing_cut_off(make_study, task, features):
    study = make_study(task, make_study().methods, rows=500, features=features, splits=2)
    results = study.results()
    with styled():
        for item in figures_for(study.facts):
            figure = item.draw(results)
            renderer = FigureCanvasAgg(figure).get_renderer()
            figure.get_layout_engine().execute(figure)
            ink, height = figure.get_tightbbox(renderer), figure.get_figheight()
            assert min(ink.x0, ink.y0, WIDTH - ink.x1, height - ink.y1) > -0.02, item.name
            assert height < 8, item.name


def test_a_path_of_one_feature_in_one_split_is_drawn(drawn, make_study, tmp_path):
    path = make_study().raw["excursion"].query("split == 0 and size == 1")
    tables = {"excursion": path, "stability": stability(path, [path["features"].item()])}
    with styled():
        for name in ("excursion", "stability", "density_by_size"):
            save(drawn(name, **tables), tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 6


def test_each_method_has_a_colour_of_its_own():
    assert len({colour(method) for method in METHODS}) == len(METHODS)


def test_the_deferral_figure_shows_the_recommended_model(drawn, of_shortlist):
    assert of_shortlist("deferral").get_suptitle() == "Shortlist"
    assert drawn("deferral").get_suptitle() != drawn("deferral_shaped").get_suptitle()


@pytest.mark.parametrize("name", ["net_benefit", "risk_coverage"])
def test_of_many_methods_only_three_share_a_pair_of_axes(drawn, name):
    labels = {method.label for method in METHODS.values()}
    assert sum(line.get_label() in labels for line in drawn(name).axes[0].lines) == 3


def test_calibration_is_drawn_over_the_range_where_the_risks_lie(of_shortlist):
    risk = np.linspace(0.01, 0.2, 5)
    rows = {"predicted": risk, "observed": risk, "low": risk / 2, "high": 1.5 * risk, "patients": 9}
    table = pd.concat(pd.DataFrame(rows | {"method": method}) for method in ("lasso", "shortlist"))
    axes = of_shortlist("calibration", calibration=table, calibration_curve=table).axes[0]
    assert axes.get_title() == "Shortlist"
    assert 0.2 < axes.get_xlim()[1] == axes.get_ylim()[1] < 0.3


EFFECTS = pd.DataFrame(
    {
        "feature": [*"aaabbb"],
        "value": [-1, 0, 10, "<b>", "01", "$x^$"],
        "kind": 3 * ["number"] + 3 * ["level"],
        **{name: np.linspace(0.2, 0.7, 6) for name in ("prediction", "low", "high")},
    }
)


def test_an_effect_is_a_line_for_a_number_and_a_point_for_each_level(of_shortlist):
    number, category = of_shortlist("effects", effects=EFFECTS).axes
    np.testing.assert_allclose(number.lines[0].get_xydata(), [[-1, 0.2], [0, 0.3], [10, 0.4]])
    np.testing.assert_allclose(category.lines[0].get_ydata(), [0.5, 0.6, 0.7])
    assert category.lines[0].get_linestyle() == "None"
    assert [label.get_text() for label in category.get_xticklabels()][1:] == ["01", "$x^$"]
    assert list(number.lines[1].get_ydata()) == [0.3, 0.3]


def test_a_gain_is_drawn_by_its_feature_and_a_score_by_the_lists_length(of_shortlist, recommended):
    steps = read_csv(recommended / "tables/feature_gains.csv").query("size > 0")
    gains, scores = of_shortlist("feature_gains").axes
    assert [label.get_text() for label in gains.get_yticklabels()] == list(steps["added"])
    assert scores.get_yticklabels()[1].get_text() == "2 features"
    for axes, column in ((gains, "gain"), (scores, "value")):
        drawn = [line.get_xdata() for line in axes.lines if "isted" in line.get_label()]
        np.testing.assert_array_equal(np.concatenate(drawn), steps[column])


def test_the_forest_of_effects_draws_each_contrast_on_a_scale_of_ratios(of_shortlist, recommended):
    (axes,) = of_shortlist("contrasts").axes
    effects = read_csv(recommended / "tables/contrasts.csv")["effect"]
    assert list(axes.lines[0].get_xdata()) == list(effects)
    assert (axes.get_xscale(), axes.get_xlabel()) == ("log", "Odds ratio")


def test_a_point_that_rests_on_a_few_patients_is_not_drawn(of_shortlist):
    risk = np.array([0.1, 0.5, 0.9])
    bins = pd.DataFrame(dict.fromkeys(("predicted", "observed", "low", "high"), risk))
    bins = bins.assign(method="shortlist", patients=[5, 4, 30])
    (axes,) = of_shortlist("calibration", calibration=bins).axes
    assert list(axes.lines[0].get_xdata()) == [0.1, 0.9]


def test_the_decision_curves_band_and_bar_show_the_range_that_the_text_names(
    of_shortlist, recommended
):
    said = re.search(
        r"thresholds of (\d+)% to (\d+)%", (recommended / "report.html").read_text("utf-8")
    )
    (axes,) = of_shortlist("net_benefit").axes
    lines = {line.get_label(): line.get_xydata() for line in axes.lines}
    ends = lines["Clearly better than both"][:, 0]
    assert ends * 100 == pytest.approx([int(said[1]), int(said[2])])
    edge = pd.DataFrame(axes.collections[0].get_paths()[0].vertices).groupby(0)[1].min()
    rival = pd.Series(*lines["Act on all"].T[::-1]).clip(lower=0)
    assert (edge > rival[edge.index])[ends[0] : ends[1]].all()


def test_calibration_is_drawn_where_there_is_no_curve(of_shortlist, recommended):
    curve = pd.DataFrame(columns=read_csv(recommended / "tables/calibration_curve.csv").columns)
    (axes,) = of_shortlist("calibration", calibration_curve=curve).axes
    assert len(axes.lines[0].get_xdata()) > 3


def test_a_figure_that_fails_costs_nothing_else(tmp_path, caplog):
    tables = {"effects": EFFECTS.drop(columns="low"), "contrasts": EFFECTS[:0]}
    results = Results(tables, outcome_with(()), Names(), "shortlist")
    draw_all([NAMED["effects"], NAMED["contrasts"]], results, tmp_path)
    assert len(list(tmp_path.iterdir())) == 4
    assert [record.getMessage() for record in caplog.records] == [
        "The figure effects could not be drawn."
    ]


def test_incidence_has_both_curves_and_the_numbers_at_risk(of_shortlist):
    curve = {"time": [0, 1, 2], "observed": [0, 0.1, 0.2], "predicted": [0, 0.2, 0.3]}
    table = pd.DataFrame(curve | {"method": "shortlist", "group": "low", "at_risk": [50, 40, 31]})
    (axes,) = of_shortlist("incidence", incidence=table).axes
    assert [list(line.get_ydata()) for line in axes.lines[:2]] == [[0, 0.1, 0.2], [0, 0.2, 0.3]]
    assert [text.get_text() for text in axes.texts] == ["Number at risk", "Low risk", "50", "31"]


def test_chinese_japanese_and_korean_names_have_glyphs(of_shortlist, tmp_path):
    effects = EFFECTS.head(3).assign(feature="收缩压 體重 たばこ 혈압")
    with warnings.catch_warnings(), styled():
        warnings.filterwarnings("error", "Glyph .* missing")
        save(of_shortlist("effects", effects=effects), tmp_path / "effects")
    assert b"NotoSansCJK" in (tmp_path / "effects.pdf").read_bytes()


def test_a_numbers_calibration_is_in_its_units_beside_the_coverage_of_its_intervals():
    bins = pd.DataFrame(
        {"method": "linear", "predicted": [0.1, 0.9], "observed": [0.2, 0.8], "patients": 9}
    )
    bins = bins.assign(low=bins["observed"] - 0.1, high=bins["observed"] + 0.1)
    curve = bins.assign(**(1000 * bins.drop(columns="method")))
    tables = {"calibration": bins, "calibration_curve": curve}
    results = Results(tables, outcome_with(()), Names(), "linear")
    units, levels = NAMED["calibration"].draw(results).axes
    assert units.get_xlim()[1] > 900
    assert levels.get_xlim()[1] < 1.1
    assert list(levels.lines[0].get_ydata()) == [0.2, 0.8]
