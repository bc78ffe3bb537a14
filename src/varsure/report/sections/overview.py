"""What each method is, and which features it uses."""

from typing import cast

import pandas as pd

from varsure.core.privacy import rounding_step
from varsure.core.wording import number
from varsure.methods.method import Method
from varsure.methods.registry import METHODS, in_order, method_name
from varsure.report.document import Blocks, Facts, Heading, Table
from varsure.report.exhibits import Section
from varsure.report.results import Results
from varsure.tables.dataset import Dataset

_MOST_FEATURES = 25


def _blocks(results: Results) -> Blocks:
    frequency = results.tables["selection_frequency"]
    methods = sorted(in_order(frequency["method"]), key=lambda name: name != results.method)
    if choosing := [name for name in methods if METHODS[name].picks != "nothing"]:
        shares = frequency.pivot(index="feature", columns="method", values="share")[choosing]
        yield _usage(shares, results) if results.may_show_scores else None
    yield Heading("What each is")
    yield Facts({method_name(name): _introduction(METHODS[name], results) for name in methods})


def _introduction(method: Method, results: Results) -> str:
    said = method.in_brief or f"This is {method.description}."
    is_saved = results.model and method.name in results.model.methods
    return f"{said} Saved as “{method.name}”." if is_saved else f"{said} Not saved."


def _usage(shares: pd.DataFrame, results: Results) -> Table | None:
    """From (features, methods). A feature's place follows the first method, and then the rest."""
    used = shares[shares.max(axis=1) > 0]
    if used.empty:
        return None
    # What one method nearly always uses must not be crowded out by what many use now and then.
    kept = (used.max(axis=1) + used.mean(axis=1)).nlargest(_MOST_FEATURES).index
    order = pd.concat([used.iloc[:, 0], used.mean(axis=1)], axis=1).loc[kept]
    shown = used.loc[order.sort_values(list(order), ascending=False, kind="stable").index]
    caption = (
        "The percentage of each method's test predictions, over all splits, that use each feature. "
        "Methods that make no choice of their own are left out."
    )
    step = _step(results)
    steps = pd.Series({name: step if METHODS[name].varies_by_patient else 1 for name in shown})
    if steps.max() > 1:
        caption += f" Where the choice varies by patient, it is rounded to the nearest {step}."
    cells = ((100 * shown / steps).round() * steps).map("{:.0f}".format)
    cells = cells.rename(index=results.names.label)
    left = len(shares) - len(shown)
    if left and len(used) == len(shown):
        caption += f" Of all {len(shares):,} features, no other is used by any method shown."
    elif left:
        others = shares.drop(shown.index).sum().map(lambda count: number(count, 1))
        cells = pd.concat([cells, others.to_frame(f"The other {left:,}: number per case").T])
        caption += " tables/selection_frequency.csv has every feature."
    cells = cells.rename(columns=method_name).rename_axis(index="Feature", columns=None)
    title = "Which features each method uses"
    return Table(name="usage", title=title, caption=caption, cells=cells.reset_index(), shaded=True)


def _step(results: Results) -> int:
    """The rounding, in percent, at which a share gives no small count of patients away."""
    if results.settings.patient_rows:
        return 1
    dataset, rows = cast(Dataset, results.dataset), results.tables["predictions"]["row"].unique()
    patients = len(set(dataset.patients[dataset.features.index.get_indexer(rows)]))
    return rounding_step(patients)


SECTION = Section("The methods and their features", 97, _blocks, is_about_others=True)
