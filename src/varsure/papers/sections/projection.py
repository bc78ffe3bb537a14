"""Riihimäki and Vehtari's table and figures, and the other searches that theirs is set beside."""

from itertools import cycle

import pandas as pd

from varsure.core.wording import decimals_for
from varsure.evaluation.names import METRICS, approach_name
from varsure.evaluation.stability import feature_lists, stability
from varsure.report.exhibits import Exhibit, Section, plotted, tabulated
from varsure.report.layouts import estimates, widened
from varsure.report.naming import Names
from varsure.report.plots.parts import MOST_FEATURES, Figure, count_axis, panels, with_legend
from varsure.report.results import Results
from varsure.report.sections import projection as search
from varsure.report.style import PALETTE

_DENSITIES = {
    "projected": "Projected",
    "refit": "Refitted",
    "projected_minus_refit": "Projected − refitted",
    "projected_loss": "Full − projected",
}


def alternatives_layout(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    sizes = table.loc[table["size"] > 0, "size"].unique()
    shown = [size for size in (3, 5, 8, 13) if size in sizes] if len(sizes) > 4 else sizes
    rows = table[table["size"].isin(shown)].set_index(["approach", "size"])
    densities = estimates(rows, decimals_for("density", table["value"].max()))
    ratios = estimates(rows.assign(value=rows.ratio, low=rows.ratio_low, high=rows.ratio_high), 3)
    is_reference = rows.index.get_level_values("approach") == "projection"
    wide = widened(densities.where(is_reference, "× " + ratios), "size").sort_index(axis=1)
    wide = wide.rename(index=approach_name, columns="Size {}".format)
    return wide.rename_axis("Approach").reset_index()


@plotted("excursion", "The downward excursion", needs="excursion")
def excursion_figure(path: pd.DataFrame, results: Results) -> Figure:
    """Features still in the submodel at each size: grey is kept and white is removed, with shades
    between where splits differ. After Riihimäki and Vehtari.
    """
    lists = feature_lists(path.sort_values("size", ascending=False)["features"])
    features = list(dict.fromkeys(name for names in lists for name in names))
    shares = search.by_size(stability(path, features), "share")
    figure, axes = search.size_grid(shares.iloc[:MOST_FEATURES, ::-1], "#555555")
    search.say_if_cut(axes, min(len(shares), MOST_FEATURES), len(shares))
    return figure


@plotted("divergence", "Divergence along the excursion", needs="excursion", drawn_from="excursion")
def divergence_figure(path: pd.DataFrame, results: Results) -> Figure:
    """Kullback-Leibler divergence from the full model: the median over splits, and their range.
    After Riihimäki and Vehtari.
    """
    figure, (axes,) = panels(1, 1, 2.0)
    search.draw_divergence(axes, path)
    return figure


@plotted(
    "density_by_size",
    "Predictive density along the excursion",
    needs="excursion",
    drawn_from="excursion",
)
def density_by_size_figure(path: pd.DataFrame, results: Results) -> Figure:
    """The geometric mean of the density given to the true outcome on test rows. The band spans the
    splits. After Riihimäki and Vehtari.
    """
    figure, (axes,) = panels(1, 1, 2.2)
    search.draw_density(axes, path)
    return with_legend(figure)


@tabulated("densities", "Predictive density, projected and refitted", needs="projection_path trace")
def densities_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The geometric mean of the density given to the true outcome, with paired 95% intervals. The
    largest size is the full model. After Riihimäki and Vehtari's table.
    """
    decimals = decimals_for("density", table["value"].iloc[0])
    wide = widened(estimates(table.set_index(["size", "quantity"]), decimals), "quantity")
    wide = wide.filter(list(_DENSITIES)).rename(columns=_DENSITIES)
    return wide.rename_axis("Features").reset_index()


ALTERNATIVES = Exhibit(
    "alternatives",
    "Other ways to choose features, by split",
    "Each approach's subset at each size, and its test score.",
    needs="alternatives",
)


@plotted(
    "alternatives",
    "Other ways to choose features",
    needs="alternatives",
    drawn_from="alternatives_summary",
)
def alternatives_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Test density of each approach's subsets of two features or more, on the same splits."""
    figure, (axes,) = panels(1, 1, 3.4)
    # With one feature or none, all approaches are far below the sizes at which they differ.
    table = table[table["size"] >= min(2, table["size"].max())]
    others = cycle(color for color in PALETTE if color != search.PROJECTED)
    markers = cycle("Dos^vP<X>*")
    for approach, rows in table.sort_values("size", kind="stable").groupby("approach", sort=False):
        is_variant = approach.startswith("projection_")
        line, fill = (":", "none") if is_variant else ("-", "full")
        color = search.PROJECTED if approach.startswith("projection") else next(others)
        look, label = next(markers) + line, approach_name(approach)
        axes.plot(rows["size"], rows["value"], look, color=color, fillstyle=fill, label=label)
    axes.set_ylabel(METRICS["density"])
    count_axis(axes, table["size"].max())
    return with_legend(figure, columns=3)


ALTERNATIVES_SUMMARY = Exhibit(
    "alternatives_summary",
    "Other ways to choose features",
    "The projection's predictive density by subset size, and each other approach's as a multiple "
    "of it, paired by split, with 95% intervals.",
    needs="alternatives",
    cells=alternatives_layout,
)
SECTION = Section("After Riihimäki and Vehtari", 115, is_about_others=True, shows_scores=True)
