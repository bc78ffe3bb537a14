"""The pieces that several figures share. matplotlib loads only when one is drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from varsure.report.style import WIDTH, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:
    Axes = Figure = Any

__all__ = [
    "MOST_FEATURES",
    "ROW_HEIGHT",
    "Axes",
    "Figure",
    "band",
    "count_axis",
    "draw_grid",
    "in_percent",
    "legend_below",
    "name_rows",
    "notice",
    "panels",
    "plain_log_y",
]

MOST_FEATURES = 40
"""Rows of a grid of features. More would not fit a page at a size that can be read."""
ROW_HEIGHT = 0.145
_STEPS = (1, 2, 5, 10)


def panels(
    count: int, columns: int, height: float, **shared: bool
) -> tuple[Figure, Sequence[Axes]]:
    """`count` axes in rows of at most `columns`, each row `height` inches high."""
    from matplotlib.figure import Figure

    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, rows * height + 0.5))
    axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel()  # type: ignore[call-overload]
    for spare in axes[count:]:
        spare.remove()
    # Ticks cost more to make and to draw than all the data do.
    for place, panel in enumerate(axes[:count]):
        panel.locator_params("x", nbins=8 - columns, steps=_STEPS)
        panel.locator_params("y", nbins=6 if height > 2.5 else 5, steps=_STEPS)
        panel.spines[:].set_in_layout(False)
        panel.yaxis.set_visible(not (shared.get("sharey") and place % columns))
    return figure, list(axes[:count])


def notice(text: str) -> Figure:
    figure, (axes,) = panels(1, 1, 0.1)
    axes.set_axis_off()
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def legend_below(figure: Figure, columns: int = 5) -> None:
    """One entry for each label on any of the axes."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        drawn, labels = axes.get_legend_handles_labels()
        handles |= dict(zip(labels, drawn, strict=True))
    if handles:
        figure.legend(
            handles.values(), handles, loc="outside lower center", ncols=columns, columnspacing=1.1
        )


def band(axes: Axes, x: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> None:
    axes.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)


def in_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.6g}%")


def count_axis(axes: Axes, largest: float, label: str = "Features in the submodel") -> None:
    """A horizontal axis of counts, compressed above 10 when it is long."""
    axes.set_xlabel(label)
    if largest <= MOST_FEATURES:
        axes.locator_params("x", nbins=7, integer=True)
        return
    axes.set_xscale("symlog", linthresh=10)
    axes.set_xticks([0, 5, 10, 30, 100, 300, 1000])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(-0.5, 1.1 * largest)


def plain_log_y(axes: Axes, largest: float) -> None:
    """Logarithmic above 1 and linear down to 0, with ticks that need no mathtext."""
    if largest > 10:
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.set_yticks([], minor=True)
    axes.set_ylim(bottom=0)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(np.arange(len(names)), [shorten(name) for name in names], fontsize=7.5)
    axes.tick_params(axis="y", length=0)


def draw_grid(axes: Axes, shares: pd.DataFrame, color: str) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("shades", ["white", color])
    name_rows(axes, list(shares.index))
    axes.spines[:].set(visible=True, color="0.6")
    return axes.imshow(shares.to_numpy(float), cmap=shades, vmin=0, vmax=1, aspect="auto")
