"""Features as the rows of a grid: against subset size, or against patients."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from varsure.evaluation import stability as stability_tables
from varsure.evaluation.path_scores import spread_out
from varsure.methods.registry import METHODS, in_order, method_name
from varsure.report.plots.parts import MOST_FEATURES, ROW_HEIGHT, name_rows, panels
from varsure.report.style import colour

__all__ = ["excursion", "selections", "stability"]

_MOST_SIZES = 30
_MOST_PATIENTS = 120
_MOST_OF_A_BLOCK = 8


def excursion(path: pd.DataFrame) -> Figure:
    lists = stability_tables.feature_lists(path.sort_values("size", ascending=False)["features"])
    features = list(dict.fromkeys(name for names in lists for name in names))
    shares = _by_size(stability_tables.stability(path, features), "share")
    figure, axes = _size_grid(shares.iloc[:MOST_FEATURES, ::-1], "#555555")
    _say_if_cut(axes, min(len(shares), MOST_FEATURES), len(shares))
    return figure


def stability(table: pd.DataFrame) -> Figure:
    shares, of_blocks = _by_size(table, "share"), _by_size(table, "block_share")
    blocks = table.drop_duplicates("feature").groupby("block", sort=False)["feature"].agg(list)
    # The blocks that the search can least do without come first.
    blocks = blocks[of_blocks.loc[blocks.index].mean(axis=1).nlargest(len(blocks)).index]
    labels: list[str] = []
    rows: list[pd.Series] = []
    headers, ends = [], []
    for first, members in blocks.items():
        shown = members[:_MOST_OF_A_BLOCK]
        if len(rows) + len(shown) + (len(members) > 1) > MOST_FEATURES:
            break
        if len(members) > 1:
            headers.append(len(rows))
            labels.append(f"Any of these {len(members)}:")
            rows.append(of_blocks.loc[first])
            ends += [len(rows) - 1, len(rows) + len(shown)]
        labels += shown
        rows += [shares.loc[name] for name in shown]
    figure, axes = _size_grid(pd.DataFrame(rows).set_axis(labels), colour("gp_projected"))
    for end in sorted(set(ends)):
        axes.axhline(end - 0.5, color="black", linewidth=0.7)
    for header in headers:
        axes.get_yticklabels()[header].set_fontweight("bold")
    _say_if_cut(axes, len(rows) - len(headers), len(shares))
    return figure


def selections(predictions: pd.DataFrame) -> Figure:
    first = predictions[predictions["split"] == predictions["split"].min()]
    methods = [name for name in in_order(first["method"]) if METHODS[name].varies_by_patient][:3]
    masks = [_mask(first[first["method"] == method]) for method in methods]
    # Ordered by the first method, and by the later ones where it ties.
    use = (
        pd.concat([mask.mean(axis=1) for mask in masks], axis=1).fillna(0).set_axis(methods, axis=1)
    )
    chosen = use.loc[use.max(axis=1).nlargest(MOST_FEATURES).index]
    features = chosen.sort_values(methods, ascending=False, kind="stable").index
    height = ROW_HEIGHT * max(len(features), 5) + 0.5
    figure, axes = panels(len(methods), 3, height, sharey=True)
    for panel, method, mask in zip(axes, methods, masks, strict=True):
        if len(features):
            _draw_grid(panel, mask.reindex(features, fill_value=0), colour(method))
        panel.set(title=method_name(method), xticks=[])
    cut = f"; the {len(features)} most used features of {len(use)}" * (len(features) < len(use))
    figure.supxlabel(f"{masks[0].shape[1]} patients, by rising prediction{cut}")
    return figure


def _mask(rows: pd.DataFrame) -> pd.DataFrame:
    """(features that were used at all, patients)."""
    rows = rows.sort_values(["prediction", "row"]).iloc[:: (len(rows) - 1) // _MOST_PATIENTS + 1]
    lists = stability_tables.feature_lists(rows["features"])
    names = pd.Index(sorted({name for used in lists for name in used}), dtype=object)
    return pd.DataFrame(np.array([names.isin(used) for used in lists], dtype=float).T, names)


def _by_size(table: pd.DataFrame, column: str) -> pd.DataFrame:
    wide = table.pivot(index="feature", columns="size", values=column)
    sizes = spread_out(wide.columns[wide.columns > 0].to_numpy(), _MOST_SIZES)
    return wide.loc[table["feature"].unique(), sizes]


def _size_grid(shares: pd.DataFrame, color: str) -> tuple[Figure, Axes]:
    figure, (axes,) = panels(1, 1, ROW_HEIGHT * max(len(shares), 7) + 0.3)
    image = _draw_grid(axes, shares, color)
    step = 1 if shares.shape[1] <= 16 else 2
    places = np.arange(shares.shape[1])[::step]
    axes.set_xticks(places, shares.columns[places], fontsize=7)
    axes.set_xlabel("Features in the submodel")
    shrink = min(1, 12 / len(shares))
    figure.colorbar(image, label="Share of splits", format="{x:.0%}", shrink=shrink, pad=0.02)
    return figure, axes


def _draw_grid(axes: Axes, shares: pd.DataFrame, color: str) -> AxesImage:
    shades = LinearSegmentedColormap.from_list("shades", ["white", color])
    name_rows(axes, list(shares.index))
    axes.spines[:].set(visible=True, color="0.6")
    return axes.imshow(shares.to_numpy(float), cmap=shades, vmin=0, vmax=1, aspect="auto")


def _say_if_cut(axes: Axes, shown: int, features: int) -> None:
    if shown < features:
        axes.set_title(f"The {shown} most kept of {features:,} features")
