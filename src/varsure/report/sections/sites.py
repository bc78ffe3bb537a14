"""Each site's scores, their average, and what to expect at a new site."""

from textwrap import fill

import numpy as np
import pandas as pd

from varsure.core.names import joined
from varsure.core.wording import decimals_for, number, with_interval
from varsure.evaluation.names import METRICS
from varsure.evaluation.sharing import beside_totals
from varsure.methods.registry import method_name
from varsure.report.document import Blocks
from varsure.report.exhibits import Cells, Section, plotted, tabulated
from varsure.report.layouts import leading, score_layout, significant, with_scores
from varsure.report.naming import Names
from varsure.report.plots import parts
from varsure.report.plots.parts import Figure, panels
from varsure.report.results import Results
from varsure.report.style import GREY, PALETTE, colour
from varsure.report.verdicts import sites_words

# Net benefit itself is highest where events are commonest, even if the model does harm there.
_SHOWN = ("auc_roc", "r2", "observed_to_expected", "calibration_slope", "net_benefit_gain", "rmse")
_IDEAL = {"calibration_slope": 1, "calibration_intercept": 0, "net_benefit_gain": 0}
_MOST_NAMED = 12


def _blocks(results: Results) -> Blocks:
    if "sites" not in results.tables:
        return
    tables = results.tables["sites"], results.tables["pooled"]
    yield " ".join(filter(None, sites_words(*tables, results.method, results.outcome)))
    if len(results.rows("pooled")):
        yield sites_exhibit.as_picture(results)
    yield pooled_table.as_table(results)
    is_shared = results.is_study and not results.settings.patient_rows
    rows = beside_totals(results.rows("sites")) if is_shared else None
    yield sites_exhibit.as_table(results, rows, folded=results.dataset is not None)
    yield missing_table.as_table(results, _missing(results))
    if results.is_found:
        yield site_intercepts_table.as_table(results, folded=True)


def _metrics(rows: pd.DataFrame) -> list[str]:
    """For a number, the intercept takes the place of observed over expected."""
    present = set(rows["metric"])
    shift = "observed_to_expected" if "observed_to_expected" in present else "calibration_intercept"
    return [m for m in (*_SHOWN[:2], shift, *_SHOWN[3:]) if m in present]


def _sites(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    rows = leading(table).astype({"site": str})
    sites = rows.drop_duplicates("site").set_index("site")
    cells = pd.DataFrame({"Rows": sites["rows"], "Events": sites["events"]})
    cells = cells.dropna(axis=1, how="all").map(lambda n: "–" if pd.isna(n) else f"{n:,.0f}")
    if metrics := _metrics(rows):
        cells = cells.join(score_layout(rows, metrics, ("site",)).set_index("Site"))
    notes = sites["note"].fillna("").mask(rows.groupby("site")["apart"].any(), "stands apart")
    cells = cells.assign(Note=notes) if notes.any() else cells
    return cells.rename_axis("Site").reset_index()


@plotted("sites", "Scores at each site", needs="sites", cells=_sites)
def sites_exhibit(table: pd.DataFrame, results: Results) -> Figure:
    """With 95% intervals. A site with under 5 events or non-events has no scores, and is not in the
    average. One that stands apart (an orange diamond) differs from the others by more than chance
    and their own spread explain.
    """
    rows, pooled = results.rows("sites").astype({"site": str}), results.rows("pooled")
    if not (metrics := _metrics(pooled)[:4]):
        return parts.notice("No site has enough patients or events for scores of its own.")
    every = rows.drop_duplicates("site").set_index("site")["rows"].astype(float).fillna(0)
    sites = every.index[every.index.isin(every.nlargest(parts.MOST_FEATURES).index)]
    height = 0.17 * (len(sites) + 2) + 0.6
    columns = 2 if len(metrics) == 4 and height < 3.6 else 4
    figure, axes = panels(len(metrics), columns, height, sharey=True)
    color = colour(results.method)
    for panel, metric in zip(axes, metrics, strict=True):
        scores = rows[rows["metric"] == metric].set_index("site").loc[sites].reset_index()
        for is_apart, look in ((False, color), (True, PALETTE[1])):
            some = scores[scores["apart"] == is_apart]
            parts.whiskers(panel, some, some.index, look, marker="D" if is_apart else "o")
        across = panel.get_yaxis_transform()
        for place in scores.index[scores["value"].isna()]:
            panel.text(0.03, place, "not scored", va="center", transform=across, color=GREY, size=7)
        average = pooled[pooled["metric"] == metric]
        parts.whiskers(panel, average, [len(sites)], "black", marker="s")
        panel.hlines(len(sites) + 1, average["next_low"], average["next_high"], GREY, linewidth=5)
        panel.axhline(len(sites) - 0.5, color="0.8", linewidth=0.7)
        if metric == "observed_to_expected":
            parts.ratio_axis(panel)
        elif metric in _IDEAL:
            panel.axvline(_IDEAL[metric], color="black", linewidth=0.7)
        panel.set_xlabel(fill(METRICS[metric], 44 if columns == 2 else 20))
    summaries = ["Average", "A new site"] if pooled["next_low"].count() else ["Average"]
    parts.name_rows(axes[0], [*sites, *summaries])
    cut = f": the {len(sites)} largest of {len(every):,} sites" if len(sites) < len(every) else ""
    if cut or results.is_study:
        figure.suptitle(method_name(results.method) + cut)
    return figure


@tabulated("pooled", "Over all sites", needs="sites")
def pooled_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The random-effects average with its 95% interval, and the 95% prediction interval: where the
    true score of a new site like these should lie. That takes three sites.
    """

    def cells(row: pd.Series) -> tuple[str, ...]:
        decimals = decimals_for(row.metric, max(abs(row.low), abs(row.high)))
        ends = " to ".join(number(end, decimals) for end in (row.next_low, row.next_high))
        average = with_interval(row.value, row.low, row.high, decimals)
        return METRICS[row.metric], average, "–" if np.isnan(row.next_low) else ends

    rows = map(cells, leading(table).itertuples())
    return pd.DataFrame(rows, columns=["Score", "Average site", "A new site"])


def _missing(results: Results) -> pd.DataFrame:
    """With whether the model reads each feature. Only a study has others."""
    if (rows := results.rows(missing_table.name)).empty or not results.is_study:
        return rows
    return rows.assign(is_read=rows["feature"].isin(results.features))


@tabulated("missing_by_site", "Missing values at each site", needs="sites")
def missing_table(table: pd.DataFrame, names: Names) -> Cells:
    """The share of a site's rows that lack each feature, rounded to steps of about 10 patients or
    more, and so coarsely at a small site. A share that rounds to 0 is not named, nor is any at a
    site of under 20 patients.
    """

    def cell(rows: pd.DataFrame) -> str:
        rows = rows.sort_values("share", ascending=False, kind="stable")
        shares = ["in all or most" if share == 1 else f"{share:.0%}" for share in rows["share"]]
        each = [f"{names.label(f)} {s}" for f, s in zip(rows["feature"], shares, strict=True)]
        return joined(each, _MOST_NAMED) or "None, or few"

    sites = [rows for _, rows in table.groupby("site", sort=False)]
    cells = {"Site": [rows["site"].iloc[0] for rows in sites]}
    if "is_read" not in table:
        return cells | {"Missing": list(map(cell, sites))}
    return cells | {
        "The model's features": [cell(rows[rows["is_read"]]) for rows in sites],
        "Other candidates": [cell(rows[~rows["is_read"]]) for rows in sites],
    }


@tabulated("site_intercepts", "The known sites' own intercepts", needs="site_intercepts")
def site_intercepts_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The equation is for a new, average site. This is how far each known site lies from that, on
    the scale of the score, with a 95% interval. Several scores are numbered as the equation prints
    them.
    """
    shifts = list(map(significant, table["shift"], table["low"], table["high"]))
    # The table gives the position of each class's or cause's score.
    scores = table["predictor"].map(lambda position: f"Score {position + 1}")
    return with_scores({"Site": table["site"], "Add to the score": shifts}, scores)


SECTION = Section("From site to site", 5, _blocks, shows_scores=True)
