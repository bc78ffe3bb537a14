"""The pieces that several figures share. matplotlib loads only when one is drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from varsure.report.style import GREY, NARROW, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:
    Axes = Figure = Any

MOST_FEATURES = 40
"""A grid of features has at most this many rows. More could not be read on one page."""
ROW_HEIGHT = 0.145
_STEPS = (1, 2, 5, 10)
_RATIO_STEPS = ((1, 1.1, 1.2, 1.5, 2, 3, 5, 7, 8, 9), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


def panels(
    count: int, columns: int, height: float, **shared: bool
) -> tuple[Figure, Sequence[Axes]]:
    """`count` axes in rows of at most `columns`, each row `height` inches high."""
    from matplotlib.figure import Figure

    figure = Figure()
    columns = min(count, (columns + 1) // 2 if is_narrow() else columns)
    rows = -(-count // columns)
    figure.set_figheight(rows * height + 0.5)
    axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel()  # type: ignore[call-overload]
    for spare in axes[count:]:
        spare.remove()
    # Ticks cost more to make and to draw than all the data do.
    for place, panel in enumerate(axes[:count]):
        panel.locator_params("x", nbins=(6 if is_narrow() else 8) - columns, steps=_STEPS)
        panel.locator_params("y", nbins=6 if height > 2.5 else 5, steps=_STEPS)
        panel.spines[:].set_in_layout(False)
        panel.yaxis.set_visible(not (shared.get("sharey") and place % columns))
    return figure, list(axes[:count])


def is_narrow() -> bool:
    """Whether figures are now being drawn for a phone."""
    return page_width() <= NARROW


def page_width() -> float:
    from matplotlib import rcParams

    return rcParams["figure.figsize"][0]


def notice(text: str) -> Figure:
    figure, (axes,) = panels(1, 1, 0.1)
    axes.set_axis_off()
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def with_legend(figure: Figure, columns: int = 5) -> Figure:
    """The figure with a legend below it, of one entry for each label on any of the axes."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        drawn, labels = axes.get_legend_handles_labels()
        handles |= dict(zip(labels, drawn, strict=True))
    columns = 2 if is_narrow() else columns
    if handles:
        figure.legend(
            handles.values(), handles, loc="outside lower center", ncols=columns, columnspacing=1.1
        )
    return figure


def band(axes: Axes, x: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> None:
    axes.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)


def whiskers(axes: Axes, rows: pd.DataFrame, places: Any, colour: str, **look: Any) -> None:
    """Each row's `value`, on a line from `low` to `high`."""
    axes.hlines(places, rows["low"], rows["high"], colour, linewidth=1.1)
    look.setdefault("marker", "o")
    axes.plot(rows["value"], places, color=colour, linestyle="", **look)


def ratio_axis(axes: Axes) -> None:
    """A logarithmic horizontal axis, with a line at 1 and ticks that need no mathtext."""
    axes.set_xscale("log")
    axes.axvline(1, color="black", linewidth=0.7)
    low, high = axes.get_xlim()
    powers = 10.0 ** np.arange(-30, 31)
    choices = [np.outer(powers, steps).ravel() for steps in _RATIO_STEPS]
    choices += [powers[30 % skip :: skip] for skip in (2, 5, 15)]
    inside = (ticks[(low <= ticks) & (ticks <= high)] for ticks in choices)
    axes.set_xticks(next(ticks for ticks in inside if len(ticks) <= 6))
    axes.set_xticks([], minor=True)
    axes.xaxis.set_major_formatter("{x:g}")


def in_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.6g}%")


def last_threshold(curve: pd.DataFrame, top: float, acts_at: float | None) -> float:
    """A decision curve ends a step past the last threshold at which the model helps anyone."""
    helpful = curve.loc[curve["value"] > 0.02 * top, "threshold"]
    return float(max([*helpful, acts_at or 0, 0.1])) + 0.1 + 1e-9


def decision_axes(axes: Axes, top: float, acts_at: float | None, **look: Any) -> None:
    """The frame of a decision curve. `look` is that of the line at the user's threshold."""
    axes.axhline(0, color="black", linewidth=0.7, label="Act on none")
    if acts_at is not None:
        axes.axvline(acts_at, color=GREY, label="Your threshold", **look)
    axes.set(xlabel="Risk at which you act", ylabel="Net benefit", ylim=(-0.15 * top, 1.05 * top))
    in_percent(axes.xaxis)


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
    """Make the y axis logarithmic above 1 and linear below, with ticks that need no mathtext."""
    if largest > 10:
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.set_yticks([], minor=True)
    axes.set_ylim(bottom=0)


def name_rows(axes: Axes, names: Sequence[str], below: Sequence[str] = ()) -> None:
    """Label the rows from the top down. `below` gives each a second line."""
    limit = 28 if is_narrow() else 34
    lines = zip(names, below, strict=True) if below else zip(names)
    labels = ["\n".join(shorten(line, limit) for line in each if line) for each in lines]
    axes.set_yticks(np.arange(len(names)), labels, fontsize=7.5)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def draw_grid(axes: Axes, shares: pd.DataFrame, color: str) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("shades", ["white", color])
    name_rows(axes, list(shares.index))
    axes.spines[:].set(visible=True, color="0.6")
    return axes.imshow(shares.to_numpy(float), cmap=shades, vmin=0, vmax=1, aspect="auto")
