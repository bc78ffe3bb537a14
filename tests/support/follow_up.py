"""A table whose Cox fits were held against R."""

import numpy as np
import pandas as pd


def tied_causes(rows=240):
    """(table, y, site, weights), with tied times, two causes, missing values and a wild one."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, rows)).round(2)
    ward = pd.Categorical(np.array(list("xxxyyz"))[np.arange(rows) % 6])
    times = [3 * rng.exponential(size=rows), np.exp(-a) * rng.weibull(1 + (ward == "z"))]
    times = np.ceil(10 * np.array([*times, rng.exponential(4 * np.exp(b))]))
    table = pd.DataFrame({"a": a, "b": b, "ward": ward})
    table.loc[0, "b"], table.loc[5::20, "a"] = -25, np.nan
    y = np.column_stack([times.min(axis=0), times.argmin(axis=0)])
    return table, y, rng.integers(3, size=rows), rng.choice([1.0, 2.5], rows)
