"""How a cohort's patients differ from those on whom a model was developed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.saved.about import Summary
from varsure.saved.contents import Model
from varsure.saved.writing import summaries_of
from varsure.tables.dataset import Dataset

__all__ = ["case_mix"]

_SIDES = [
    f"{side}{end}" for side in ("development", "here") for end in ("", "_low", "_high", "_missing")
]


def case_mix(saved: Model, method: str, cohort: Dataset) -> pd.DataFrame:
    """A number's median and quartiles, or a level's share, and the standardised difference.

    Neither side names a patient. A pathway's later test is compared among those who are sent to
    it, or not at all.
    """
    development = saved.about.development.measured_by(pathway := saved.pathway_of(method))
    values = cohort.features.where(pathway.needed(cohort.features)) if pathway else cohort.features
    rows = [
        (name, *row)
        for name, summary in summaries_of(cohort, pathway).items()
        if name in development
        for row in _compared(development[name], _unrounded(summary, values[name], cohort))
    ]
    table = pd.DataFrame(rows, columns=["feature", "level", *_SIDES, "difference"])
    return table.astype(dict.fromkeys([*_SIDES, "difference"], float))


def _unrounded(summary: Summary, column: pd.Series, cohort: Dataset) -> Summary:
    """With Table 1's quartiles. A summary's are so rounded that a small cohort's mislead."""
    if summary.quartiles is None:
        return summary
    are_many = len(np.unique(cohort.patients[column.notna()])) >= 4 * FEWEST
    quartiles = tuple(column.quantile([0.25, 0.5, 0.75])) if are_many else None
    return summary.model_copy(update={"quartiles": quartiles})


def _compared(*sides: Summary) -> Iterator[tuple]:
    cells: list[tuple]
    shares = [side.shares or _as_flag(side) for side in sides]
    if all(own or side.mean is None for own, side in zip(shares, sides, strict=True)) and any(
        shares
    ):
        for level in shares[0] | shares[1]:
            each = np.array([own.get(level) for own in shares], float)
            cells = [
                (share, None, None, side.missing) for share, side in zip(each, sides, strict=True)
            ]
            yield level, *cells[0], *cells[1], _standardised(each, each * (1 - each))
        return
    cells = [(*np.array(s.quartiles or [np.nan] * 3)[[1, 0, 2]], s.missing) for s in sides]
    means, sds = np.array([(side.mean, side.sd) for side in sides], float).T
    yield None, *cells[0], *cells[1], _standardised(means, sds**2)


def _as_flag(summary: Summary) -> dict[str, float]:
    is_flag = summary.is_grade and (summary.low, summary.high) == (0, 1)
    return {"1": summary.mean} if is_flag and summary.mean is not None else {}


def _standardised(means: np.ndarray, variances: np.ndarray) -> float:
    return float((means[1] - means[0]) / np.sqrt(variances.mean())) if variances.any() else np.nan
