"""Whether the networks, the search and the chains behaved."""

import numpy as np
import pandas as pd

from varsure.core.wording import number
from varsure.evaluation.names import METRICS
from varsure.methods.registry import in_order
from varsure.report.exhibits import Exhibit, Section, plotted, tabulated
from varsure.report.naming import Names
from varsure.report.plots.parts import Figure, band, count_axis, panels, with_legend
from varsure.report.results import Results
from varsure.report.sections.projection import PROJECTED, divergence_and_density
from varsure.report.style import GREY, colour, line_of


@plotted("training_curves", "Training curves", needs="training_curves")
def training_curves_figure(table: pd.DataFrame, results: Results) -> Figure:
    """The median over splits of what each network logged, and the quartiles."""
    metrics = table["metric"].unique()
    values = table.groupby(["metric", "method", "step"])["value"]
    quartiles = values.quantile([0.25, 0.5, 0.75]).unstack()
    figure, axes = panels(len(metrics), 3, 1.6)
    for panel, metric in zip(axes, metrics, strict=True):
        for method in in_order(quartiles.loc[metric].index.unique("method")):
            steps = quartiles.loc[metric, method]
            panel.plot(steps[0.5], **line_of(method))
            band(panel, steps.index, steps[0.25], steps[0.75], colour(method))
        panel.set(title=metric.replace("_", " ").capitalize(), xlabel="Step")
    return with_legend(figure)


@plotted("search_overfit", "How much the search overfits", needs="search_overfit")
def search_overfit_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Density on the rows that the search saw, and with the search cross-validated inside the
    training rows. The difference is the overfit.
    """
    figure, (axes,) = panels(1, 1, 2.3)
    means = np.exp(table.groupby("size")[["lpd_search", "lpd_validated"]].mean())
    axes.plot(means["lpd_search"], "o--", color=GREY, label="Rows that the search saw")
    axes.plot(means["lpd_validated"], "D-", color=PROJECTED, label="Search cross-validated")
    axes.set_ylabel(METRICS["density"])
    count_axis(axes, table["size"].max())
    return with_legend(figure)


@tabulated("hmc_diagnostics", "HMC diagnostics", needs="hmc_diagnostics")
def hmc_diagnostics_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Convergence of the chains. Distrust an R-hat above 1.01 or any divergence."""
    splits = table.groupby("split")
    columns = {
        "Largest R-hat": splits["r_hat"].max().map(number),
        "Smallest bulk ESS": splits["ess_bulk"].min().map(lambda size: number(size, 0)),
        "Divergences": splits["divergences"].max().map(lambda count: number(count, 0)),
    }
    return pd.DataFrame(columns).rename_axis("Split").reset_index()


HMC_PATH = Exhibit(
    "hmc_path",
    "The search path under HMC",
    "Divergence and test density by subset size, averaged over draws of the hyperparameters.",
    needs="hmc_path",
    plot=divergence_and_density,
)
SECTION = Section("Diagnostics", 140, is_about_others=True, shows_scores=True)
