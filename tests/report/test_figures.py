import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread

from varsure.evaluation.stability import stability
from varsure.methods.registry import METHODS
from varsure.report.catalogue import figures_for
from varsure.report.figures import draw
from varsure.report.style import WIDTH, colour, save, styled
from varsure.report.tables import read_tables


@pytest.fixture(scope="module")
def drawn(published, make_study):
    """Draws one of the binary study's figures, by name."""
    study = make_study()
    tables = read_tables(published / "tables", study.facts) | {
        "predictions": study.raw["predictions"]
    }
    items = {item.name: item for item in figures_for(study.facts)}
    return lambda name, **changed: draw(items[name], tables | changed, "binary")


def test_just_the_catalogued_figures_are_written(published, make_study):
    names = [item.name for item in figures_for(make_study().facts)]
    expected = {f"{name}.{suffix}" for name in names for suffix in ("pdf", "png")}
    assert {path.name for path in (published / "figures").iterdir()} == expected


def test_no_ink_touches_the_edge_of_a_written_figure(published):
    for path in (published / "figures").glob("*.png"):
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
    (panel,) = (axes for axes in drawn("deferral").axes if axes.get_ylabel() == "KS statistic")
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
    study = make_study(task, rows=500, features=features, splits=2)
    tables = study.evaluate() | {"predictions": study.raw["predictions"]}
    with styled():
        for item in figures_for(study.facts):
            figure = draw(item, tables, study.dataset.outcome)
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
