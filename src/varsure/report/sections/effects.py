"""Each feature's effect: as one contrast in its own units, and as a curve."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.names import listed
from varsure.data.csvfiles import split_features
from varsure.evaluation.design import Design
from varsure.likelihoods import Multiclass, Ordinal, Survival
from varsure.report.document import Blocks
from varsure.report.exhibits import Section, plotted
from varsure.report.layouts import ratios, with_scores
from varsure.report.naming import Names
from varsure.report.plots import parts
from varsure.report.plots.parts import Axes, Figure, panels, with_legend
from varsure.report.results import Results
from varsure.report.style import GREY, PALETTE, colour, shorten

_MOST_PANELS = 16
_MOST_LEVELS = 10
_MOST_CONTRASTS = 24
_MOST_SCORES = 4
_SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor", "size": 7}


def _draw_effect(axes: Axes, rows: pd.DataFrame, results: Results) -> None:
    by_class = "class" in rows
    curves = list(rows.groupby("class", sort=False)) if by_class else [("", rows)]
    names, feature, values = results.names, rows["feature"].iloc[0], curves[0][1]["value"]
    name = fill(shorten(names.titled(feature), 44), 22)
    has_levels = rows["kind"].iloc[0] == "level"
    # Nothing lies between the values of a number that takes only two.
    is_stepped = has_levels or len(values) <= 2
    for k, (label, curve) in enumerate(curves):
        color = PALETTE[k % len(PALETTE)] if by_class else colour(results.method)
        label = f" {shorten(names.level(names.target, label), 20)}" if by_class else None
        if is_stepped:
            curve = curve.head(_MOST_LEVELS)
            x = np.arange(len(curve)) + 0.4 * ((k + 0.5) / len(curves) - 0.5)
            axes.vlines(x, curve["low"], curve["high"], color, linewidth=1.1)
            axes.plot(x, curve["prediction"], "o", color=color, label=label)
        else:
            x, dashes = curve["value"].astype(float), ("-", "--")[k // len(PALETTE) % 2]
            axes.plot(x, curve["prediction"], dashes, color=color, label=label)
            parts.band(axes, x, curve["low"], curve["high"], color)
    if is_stepped:
        labels = [shorten(names.level(feature, v if has_levels else float(v)), 14) for v in values]
        labels = labels[:_MOST_LEVELS]
        is_crowded = len(labels) * max(map(len, labels)) > 18
        axes.set_xticks(range(len(labels)), labels, **(_SLANTED if is_crowded else {}))
        axes.set_xlim(-0.5, len(labels) - 0.5)
        name += f"\n(first {len(labels)} levels)" if len(labels) < len(values) else ""
    axes.set_xlabel(name)


def _contrast_words(table: pd.DataFrame, names: Names) -> list[str]:
    return [
        " against ".join(_end(names, row, end) for end in (row.value, row.reference))
        + ("*" if split_features(row.depends_on) else "")
        for row in table.fillna({"depends_on": ""}).itertuples()
    ]


def _end(names: Names, row: Any, value: Any) -> str:
    if row.kind == "level":
        return names.level(row.feature, value)
    rounded = round(float(value), 0) if abs(float(value)) >= 1000 else float(f"{float(value):.4g}")
    return names.level(row.feature, rounded)


def _contrasts(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    table, measure = names.by_score(table), table["measure"].iloc[0]
    cells = {
        "Feature": table["feature"].map(names.titled),
        "Contrast": _contrast_words(table, names),
        measure.capitalize(): ratios(table["effect"], table, measure.endswith("ratio")),
    }
    return with_scores(cells, table["predictor"])


def _how_to_read(results: Results) -> str:
    match results.equation and results.equation.likelihood:
        case Multiclass(reference=reference):
            usual = results.names.having(results.names.target, results.outcome.classes[reference])
            return f"Each class's odds are against those of the commonest, {usual}."
        case Ordinal():
            order = (results.names.level(results.names.target, c) for c in results.outcome.classes)
            return f"An odds ratio above 1 favours the later of the classes {listed(order, 20)}."
        case Survival(causes=causes) if causes > 1:
            return "Each cause has its own hazard ratios. The first is the one that is predicted."
    return ""


def _blocks(results: Results) -> Blocks:
    if results.shows_equation:
        yield _how_to_read(results)
        if not results.selection.is_equation:
            yield "The contrasts are the equation's, and the curves the Gaussian process's."
        yield contrasts_exhibit.as_picture(results)
        yield contrasts_exhibit.as_table(results, folded=True)
        if results.design == Design.SITES and not results.specified:
            yield "Effects are those within sites. The curves' bands add the spread between sites."
        yield effects_figure.as_picture(results)


@plotted("contrasts", "Each feature's effect, as one contrast", needs="contrasts", cells=_contrasts)
def contrasts_exhibit(table: pd.DataFrame, results: Results) -> Figure:
    """The upper against the lower quartile of a number (a wider span where those are equal), or a
    level against its reference, with a 95% interval. These are associations: changing a feature
    need not change the outcome. * marks an effect that depends on other features, which are held at
    their median or reference level.
    """
    table = results.names.by_score(table)
    scores = [rows.head(_MOST_CONTRASTS) for _, rows in table.groupby("predictor", sort=False)]
    drawn, first, names = scores[:_MOST_SCORES], scores[0], results.names
    figure, axes = panels(len(drawn), 4, 0.29 * len(first) + 0.5, sharey=True)
    measure = table["measure"].iloc[0]
    for panel, rows in zip(axes, drawn, strict=True):
        parts.whiskers(
            panel, rows.assign(value=rows["effect"]), range(len(rows)), colour(results.method)
        )
        if measure.endswith("ratio"):
            parts.ratio_axis(panel)
        else:
            panel.axvline(0, color="black", linewidth=0.7)
        panel.set_xlabel(fill(measure.capitalize(), 20 if len(drawn) > 2 else 40))
        panel.set_title(fill(shorten(rows["predictor"].iloc[0], 40), 20) if len(scores) > 1 else "")
    parts.name_rows(
        axes[0], list(map(names.titled, first["feature"])), _contrast_words(first, names)
    )
    if sum(map(len, drawn)) < len(table):
        figure.suptitle(f"The first {sum(map(len, drawn))} of {len(table)} contrasts")
    return figure


@plotted("effects", "Each feature's effect on the prediction", needs="effects")
def effects_figure(table: pd.DataFrame, results: Results) -> Figure:
    """As one feature varies, with the others at their median or reference level, with a 95%
    band.
    """
    features = table["feature"].unique()
    drawn = features[:_MOST_PANELS]
    columns = 4 if len(drawn) > 3 and len(drawn) not in (5, 6, 9) else 3
    height = (1.5 if len(drawn) > 2 else 2.0) + 0.3 * (table["kind"] == "level").any()
    figure, axes = panels(len(drawn), columns, height, sharey=True)
    for panel, feature in zip(axes, drawn, strict=True):
        _draw_effect(panel, table[table["feature"] == feature], results)
        if results.acts_at is not None:
            label = f"Threshold for acting, {100 * results.acts_at:.10g}%"
            panel.axhline(results.acts_at, color=GREY, linestyle="--", linewidth=0.8, label=label)
    if results.outcome.predicts_probability:
        parts.in_percent(axes[0].yaxis)
        axes[0].set_ylim(bottom=0)
    said = results.names.meaning(results.outcome)
    said = "the probability of each class" if "class" in table else shorten(said, 150)
    title = f"Prediction: {said}"
    if len(drawn) < len(features):
        title += f" (the first {len(drawn)} of {len(features)} features)"
    figure.suptitle(fill(title, 42 if parts.is_narrow() else 80))
    return with_legend(figure, columns=4)


SECTION = Section("Effects", 20, _blocks)
