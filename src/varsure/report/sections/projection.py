"""The Gaussian process's own search for a short list."""

import numpy as np
import pandas as pd

from varsure.evaluation.names import METRICS
from varsure.evaluation.path_scores import spread_out
from varsure.report.exhibits import Exhibit, Section, plotted
from varsure.report.plots import parts
from varsure.report.plots.parts import Axes, Figure, panels, with_legend
from varsure.report.results import Results
from varsure.report.style import GREY, colour, line_of

PROJECTED = colour("gp_projected")
_MOST_SIZES = 30
_MOST_OF_A_BLOCK = 8


def divergence_and_density(path: pd.DataFrame, results: Results) -> Figure:
    figure, (left, right) = panels(2, 2, 2.3)
    draw_divergence(left, path)
    draw_density(right, path)
    return with_legend(figure)


def by_size(table: pd.DataFrame, column: str) -> pd.DataFrame:
    wide = table.pivot(index="feature", columns="size", values=column)
    sizes = spread_out(wide.columns[wide.columns > 0].to_numpy(), _MOST_SIZES)
    return wide.loc[table["feature"].unique(), sizes]


def size_grid(shares: pd.DataFrame, color: str) -> tuple[Figure, Axes]:
    figure, (axes,) = panels(1, 1, parts.ROW_HEIGHT * max(len(shares), 7) + 0.3)
    image = parts.draw_grid(axes, shares, color)
    step = 1 if shares.shape[1] <= 16 else 2
    places = np.arange(shares.shape[1])[::step]
    axes.set_xticks(places, shares.columns[places], fontsize=7)
    axes.set_xlabel("Features in the submodel")
    shrink = min(1, 12 / len(shares))
    figure.colorbar(image, label="Share of splits", format="{x:.0%}", shrink=shrink, pad=0.02)
    return figure, axes


def say_if_cut(axes: Axes, shown: int, features: int) -> None:
    if shown < features:
        axes.set_title(f"The {shown} most kept of {features:,} features")


def _draw_median(axes: Axes, path: pd.DataFrame, column: str, label: str) -> None:
    sizes = path.groupby("size")[column].agg(["median", "min", "max"])
    axes.plot(sizes["median"], color=PROJECTED, marker="D", markersize=3)
    parts.band(axes, sizes.index, sizes["min"], sizes["max"], PROJECTED)
    axes.set_ylabel(label)


def draw_divergence(axes: Axes, path: pd.DataFrame) -> None:
    _draw_median(axes, path, "kl", "KL divergence")
    parts.plain_log_y(axes, path["kl"].max())
    parts.count_axis(axes, path["size"].max())


def draw_density(axes: Axes, path: pd.DataFrame) -> None:
    sizes = path.groupby("size")
    projected = np.exp(sizes["lpd_projected"].agg(["mean", "min", "max"]))
    axes.plot(projected["mean"], **line_of("gp_projected", marked=True), markersize=3)
    parts.band(axes, projected.index, projected["min"], projected["max"], PROJECTED)
    if "lpd_refit" in path:
        # A size that only some splits refitted would be a mean over other test rows.
        refit = sizes["lpd_refit"].mean()[sizes["lpd_refit"].count() == sizes.size()]
        if len(refit):
            axes.plot(np.exp(refit), **line_of("gp_refit", marked=True), linewidth=0, markersize=5)
    axes.axhline(projected["mean"].iloc[-1], **line_of("gp_full"), linewidth=1)
    axes.set_ylabel(METRICS["density"])
    parts.count_axis(axes, path["size"].max())


@plotted(
    "explanatory_power",
    "Explanatory power and the suggested size",
    needs="projection_path",
    drawn_from="projection_path",
)
def explanatory_power_figure(path: pd.DataFrame, results: Results) -> Figure:
    """How much of the full model each subset size keeps: the median over splits, and their range.
    The bars count the splits that suggest each size.
    """
    figure, (axes,) = panels(1, 1, 2.4)
    _draw_median(axes, path, "explanatory_power", "Explanatory power")
    axes.set_ylim(0, 1.03)
    if len(size_choice := results.tables.get("size_choice", path[:0])):
        counts, bars = size_choice["size"].value_counts(), axes.twinx()
        bars.bar(counts.index, counts, 0.6, color=GREY, alpha=0.5, label="Suggested size")
        bars.set(ylim=(0, 2.2 * counts.max()), ylabel="Splits that suggest the size")
        bars.locator_params(axis="y", nbins=4, integer=True)
        bars.spines["right"].set_visible(True)
    parts.count_axis(axes, path["size"].max())
    return with_legend(figure)


@plotted("stability", "Stability of the projected GP's subsets", needs="projection_path")
def stability_figure(table: pd.DataFrame, results: Results) -> Figure:
    """How often each feature is kept at each size. Features in one block are strongly correlated
    with its first and stand in for it; the row above them counts any of them.
    """
    shares, of_blocks = by_size(table, "share"), by_size(table, "block_share")
    blocks = table.drop_duplicates("feature").groupby("block", sort=False)["feature"].agg(list)
    # The blocks that the search can least do without come first.
    blocks = blocks[of_blocks.loc[blocks.index].mean(axis=1).nlargest(len(blocks)).index]
    labels: list[str] = []
    rows: list[pd.Series] = []
    headers, ends = [], []
    for first, members in blocks.items():
        shown = members[:_MOST_OF_A_BLOCK]
        if len(rows) + len(shown) + (len(members) > 1) > parts.MOST_FEATURES:
            break
        if len(members) > 1:
            headers.append(len(rows))
            labels.append(f"Any of these {len(members)}:")
            rows.append(of_blocks.loc[first])
            ends += [len(rows) - 1, len(rows) + len(shown)]
        labels += map(results.names.label, shown)
        rows += [shares.loc[name] for name in shown]
    figure, axes = size_grid(pd.DataFrame(rows).set_axis(labels), PROJECTED)
    for end in sorted(set(ends)):
        axes.axhline(end - 0.5, color="black", linewidth=0.7)
    for header in headers:
        axes.get_yticklabels()[header].set_fontweight("bold")
    say_if_cut(axes, len(rows) - len(headers), len(shares))
    return figure


PROJECTION_PATH = Exhibit(
    "projection_path",
    "Divergence and density along the search",
    "Divergence from the full model (median over splits) and test density (geometric mean) by "
    "subset size. Bands span the splits.",
    needs="projection_path",
    plot=divergence_and_density,
)
SIZE_CHOICE = Exhibit(
    "size_choice",
    "Suggested sizes",
    "The subset suggested in each split, with the rule and the reason.",
    needs="size_choice",
)
STAND_INS = Exhibit(
    "stand_ins",
    "Stand-ins",
    "Strongly correlated pairs of features in each split's training rows.",
    needs="stand_ins",
)
SECTION = Section("The Gaussian process's own search", 110, is_about_others=True, shows_scores=True)
