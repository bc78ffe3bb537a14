"""Signs of trouble that only the user can judge. Each warning names the flag that settles it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varsure.core.codebook import Codebook
from varsure.core.names import counted, flag_text, listed, shown
from varsure.outcomes import Outcome
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.survival import Survival
from varsure.tables.dataset import Dataset
from varsure.tables.limits import MIN_PATIENTS, MIN_ROWS
from varsure.tables.reading.labels import as_floats
from varsure.tables.strays import stray_values

__all__ = ["beyond_limits", "warnings_for"]

ALMOST_PERFECT = 0.08
"""The share of the target's variation that a suspect column leaves unexplained, at most."""
BY_CHANCE = 1e-6
"""How seldom chance may leave a column filled for only some of the target's values."""
RARE_CLASS_ROWS = 10
_SAMPLE_ROWS, _FEW_VALUES = 5_000, 10
_VISIT = r"^(.+)[-_./ ][A-Za-z]{0,5}\d+$"


def warnings_for(dataset: Dataset, group: str | None) -> list[str]:
    hint = dataset.outcome.hint(dataset.target, dataset.y)
    return [
        *([hint] if hint else _rare_classes(dataset)),
        *_leaks(dataset),
        *(
            _repeated_ids(dataset.ids, dataset.sites)
            if group is None and dataset.ids is not None
            else ()
        ),
        *_repeated_rows(dataset),
        *stray_values(_measurements(dataset)),
        *beyond_limits(dataset.features, dataset.codebook),
        *_mostly_missing(dataset),
        *_lone_levels(dataset),
    ]


def beyond_limits(features: pd.DataFrame, codebook: Codebook) -> Iterator[str]:
    for name in codebook.entries:
        if name in features and features[name].dtype == float:
            low, high = codebook.limits(name)
            if len(odd := features[name][(features[name] < low) | (features[name] > high)]):
                codes = [f"{value:.15g}" for value in np.unique(odd)]
                yield (
                    f"{shown(name)} has {counted(len(odd), 'value')} outside the codebook's limits "
                    f"of {low:g} to {high:g}: {listed(codes)}. Correct them, or add "
                    f"{flag_text('--missing', *(f'{name}={code}' for code in codes[:10]))}."
                )


def _leaks(dataset: Dataset) -> Iterator[str]:
    # Shuffled, so that ties in a column do not inherit a file's sorting by class.
    rows = np.random.default_rng(0).permutation(len(dataset.y))[:_SAMPLE_ROWS]
    codes = dataset.outcome.codes(dataset.y)[rows]
    ends = _ends(dataset.outcome, sample := dataset.y[rows])
    for name, column in dataset.features.items():
        x = as_floats(column)[rows]
        known = ~np.isnan(x)
        order = np.flatnonzero(known)[np.argsort(x[known], kind="stable")]
        in_order = ((kind, y[order][~np.isnan(y[order])]) for kind, y in ends)
        if any(
            len(y) >= MIN_ROWS and kind.unexplained(y) <= ALMOST_PERFECT for kind, y in in_order
        ):
            yield (
                f"{shown(name)} predicts the target almost perfectly. If it is the target in "
                f"another form, or is known only afterwards, add {flag_text('--drop', name)}."
            )
        elif sample.ndim > 1 and _comes_first(x[known], sample[known], dataset.outcome):
            yield (
                f"{shown(name)} separates the events perfectly, so its hazard ratio has no bound. "
                f"If it is known only afterwards, add {flag_text('--drop', name)}."
            )
        elif _gaps_tell(known, codes, dataset.outcome):
            yield (
                f"Whether {shown(name)} is filled in gives the target away. If it is recorded only "
                f"once the target is known, add {flag_text('--drop', name)}."
            )


def _ends(outcome: Outcome, y: np.ndarray) -> list[tuple[Outcome, np.ndarray]]:
    """What a column may give away: the target, and with follow-up also when the event came."""
    if not isinstance(outcome, Survival):
        return [(outcome, outcome.codes(y))]
    time, is_event = y[:, 0], outcome.events(y)
    is_unknown = (outcome.codes(y) == 0) & (time < outcome.horizons[0])
    by_then = np.where(is_unknown, np.nan, is_event & (time <= outcome.horizons[0]))
    when = pd.Series(time).where(is_event).rank().to_numpy()
    return [(outcome, outcome.codes(y)), (outcome, by_then), (Continuous(), when)]


def _comes_first(x: np.ndarray, y: np.ndarray, outcome: Outcome) -> bool:
    """Whether every event is at one end of a few values, for as long as anyone there is at risk."""
    if not 2 <= len(pd.unique(x)) <= _FEW_VALUES:
        return False
    latest_first = np.argsort(-y[:, 0], kind="stable")
    x, is_event = x[latest_first], np.asarray(outcome.events(y))[latest_first]
    for end in (x == x.min(), x == x.max()):
        share = (np.cumsum(end) / np.arange(1, len(x) + 1))[is_event]
        if end[is_event][share > 0].all() and np.prod(share[share > 0]) < BY_CHANCE:
            return True
    return False


def _gaps_tell(known: np.ndarray, y: np.ndarray, outcome: Outcome) -> bool:
    """True if the filled cells keep to some of the target's values, or all but settle it."""
    if known.all() or not known.any():
        return False
    seen = y[known]
    is_confined = outcome.within(y, seen).mean() ** len(seen) < BY_CHANCE
    return is_confined or outcome.unexplained(np.r_[seen, y[~known]]) <= ALMOST_PERFECT


def _repeated_ids(ids: pd.Series, sites: pd.Series | None) -> Iterator[str]:
    again = pd.DataFrame({"id": ids, "site": sites}).duplicated()[ids != ""]
    name, ids = str(ids.name), ids[ids != ""]
    if len(repeated := ids[again].unique()):
        yield (
            f"{shown(name)} repeats {counted(len(repeated), 'id')}, such as {shown(repeated[0])}. "
            f"To keep each patient's rows on one side of a split, add {flag_text('--group', name)}."
        )
        return
    stems = ids.iloc[:_SAMPLE_ROWS].str.extract(_VISIT)[0]
    if stems.notna().all() and MIN_PATIENTS <= stems.nunique() <= 0.7 * len(stems):
        yield (
            f"The ids in {shown(name)} look like repeated records of patients such as "
            f"{shown(stems.iloc[0])}. To keep each patient's rows on one side of a split, add "
            f"{flag_text('--group', name, '--group-pattern', _VISIT)}."
        )


def _repeated_rows(dataset: Dataset) -> Iterator[str]:
    hashes = pd.util.hash_pandas_object(dataset.features, index=False)
    y = pd.util.hash_pandas_object(pd.DataFrame(dataset.y), index=False).to_numpy()
    rows = pd.DataFrame({"x": hashes, "y": y, "patient": dataset.patients})
    # Copies within one patient never straddle a split.
    repeats = rows.index[rows.duplicated(["x", "y"]) & ~rows.duplicated()]
    if len(repeats):
        yield (
            f"An earlier row's features and target are repeated in {counted(len(repeats), 'row')} "
            f"({listed(repeats)}, counted from 0). If they are copies, remove them: a copy on "
            "each side of a split flatters every method."
        )


def _measurements(dataset: Dataset) -> dict[str, np.ndarray]:
    columns = dict(dataset.features.items()) | dataset.outcome.numbers(dataset.target, dataset.y)
    return {name: column.to_numpy() for name, column in columns.items() if column.dtype == float}


def _mostly_missing(dataset: Dataset) -> Iterator[str]:
    shares = dataset.features.isna().mean()
    if len(sparse := shares.index[shares > 0.5]):
        yield (
            f"More than half the cells are missing in {listed(sparse)}. --drop leaves a column out."
        )


def _lone_levels(dataset: Dataset) -> Iterator[str]:
    for name, column in dataset.features.select_dtypes("category").items():
        levels = column.dtype.categories
        counts = np.bincount(column.array.codes.astype(int) + 1, minlength=len(levels) + 1)[1:]
        if counts.min() == 1 and np.sort(counts)[1] >= RARE_CLASS_ROWS:
            yield (
                f"In {shown(name)}, the level {shown(levels[counts.argmin()])} has one row and "
                "every other has many. If it is a slip, correct it."
            )


def _rare_classes(dataset: Dataset) -> Iterator[str]:
    for i, label in enumerate(dataset.outcome.classes):
        if 0 < (count := int((dataset.outcome.codes(dataset.y) == i).sum())) < RARE_CLASS_ROWS:
            yield (
                f"The class {shown(label)} has only {counted(count, 'row')}, so figures for it "
                "will be rough. If it is a slip, correct it or add "
                f"{flag_text('--missing', f'{dataset.target}={label}')}."
            )
