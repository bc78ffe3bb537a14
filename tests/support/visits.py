"""A clinic's visits, in each of the ways that people write them."""

import numpy as np
import pandas as pd

BY_VISIT = {"time": "futime", "group": "id", "visit": "day", "horizon": 365}


def visits(patients=120, seed=0):
    """Every row repeats its patient's whole follow-up. A fifth of later `bili` is missing."""
    rng = np.random.default_rng(seed)
    sickness, age = rng.normal(size=patients), rng.integers(40, 80, patients)
    ends = rng.uniform(600, 1500, patients), rng.exponential(1500 * np.exp(-1.3 * sickness))
    futime, death = np.ceil(np.min(ends, axis=0)).astype(int), np.argmin(ends, axis=0)
    days = (180 * np.arange(9) + rng.integers(-30, 30, (patients, 9))) * (np.arange(9) > 0)
    who, visit = np.nonzero(days < futime[:, None])
    bili = np.exp(sickness[who] + rng.normal(0, 0.3, len(who))).round(2)
    return pd.DataFrame(
        {
            "id": who + 1,
            "day": days[who, visit],
            "futime": futime[who],
            "death": death[who],
            "age": age[who],
            "bili": np.where((rng.random(len(who)) < 0.2) & (visit > 0), np.nan, bili),
        }
    )


def by_hand(table, landmark=None):
    """The plain twin of the reshaping, for a table in order. `left` counts from the prediction."""
    rows = table.assign(bili=table.groupby("id")["bili"].ffill())
    if landmark is not None:
        rows = rows[(rows["day"] <= landmark) & (rows["futime"] > landmark)].groupby("id").tail(1)
        rows = rows.assign(day=landmark)
    return rows.assign(left=rows["futime"] - rows["day"])


def as_intervals(table):
    stop = table.groupby("id")["day"].shift(-1).fillna(table["futime"]).astype(int)
    return table.assign(futime=stop, death=table["death"] * (stop == table["futime"]))


def as_dates(table):
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(table["id"] * 7, "D")
    days = {name: start + pd.to_timedelta(table[name], "D") for name in ("day", "futime")}
    return table.assign(**{name: day.dt.strftime("%d/%m/%Y") for name, day in days.items()})


def on_first_rows(table, *names):
    is_first = ~table["id"].duplicated()
    return table.assign(**{name: table[name].astype(object).where(is_first) for name in names})
