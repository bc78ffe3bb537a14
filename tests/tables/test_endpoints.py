"""Columns that are known only after follow-up, under names that say nothing."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from varsure.core.errors import InputError


@pytest.fixture
def relapse(followed):
    """The time of a relapse, or NaN for those who had none."""
    days = np.ceil(np.random.default_rng(2).exponential(900, 300))
    return pd.Series(days).where(days < followed["days"])


def set_aside(dataset):
    return {name for name, why in dataset.reading.ignored.items() if "after follow-up" in why}


@pytest.mark.parametrize("unit", [1, 30.4375, 365.25])
@pytest.mark.parametrize("counts_death", [False, True])
def test_a_second_time_and_its_status_are_set_aside(followed, relapse, load, unit, counts_death):
    status = relapse.notna() | (counts_death & (followed["dead"] == 1))
    second = (relapse.fillna(followed["days"]) / unit).round(2)
    table = followed.assign(v1=second, v2=status.map({True: "b", False: "a"}))
    assert set_aside(load(table, "dead", time="days")) == {"v1", "v2"}
    if counts_death:
        assert set_aside(load(table, "v2", time="v1", censored="a")) == {"days", "dead"}


def test_a_second_time_may_be_rounded_otherwise(followed, relapse, load):
    months = followed["days"] / 30.4
    table = followed.assign(days=months.round(2), v1=(relapse / 30.4).fillna(months).round())
    assert set_aside(load(table, "dead", time="days")) == {"v1"}


def test_a_time_or_date_that_only_those_who_relapsed_have_is_told(followed, dated, relapse, load):
    table = followed.assign(v1=relapse, v2=relapse.notna())
    assert set_aside(load(table, "dead", time="days")) == {"v1", "v2"}
    table = dated(None).assign(v2=relapse.notna())
    table["v1"] = table["start"] + pd.to_timedelta(relapse, "D")
    assert set_aside(load(table, "dead", time="end", start="start")) == {"v2"}


@pytest.mark.parametrize(
    ("if_dead", "otherwise"),
    [
        (["Herz", "Krebs", "Unfall"], [""]),
        ([1, 2, 3, 4], [0]),
        (["k", "k", "x"], ["x"]),
        (np.linspace(50.5, 95.5, 90), [np.nan]),
        ([""], ["fin", "parti"]),
    ],
)
def test_what_settles_the_event_is_set_aside_until_the_flag_keeps_it(
    followed, load, warned, if_dead, otherwise
):
    column = np.where(followed["dead"], np.resize(if_dead, 300), np.resize(otherwise, 300))
    dataset = load(table := followed.assign(v=column), "dead", time="days")
    assert set_aside(dataset) == {"v"}
    key = "number" if "--number v" in warned(dataset) else "category"
    assert f"--{key} v" in warned(dataset)
    assert "v" in load(table, "dead", time="days", **{key: ("v",)}).features


@pytest.mark.parametrize("unit", [1, 30, 365])
@pytest.mark.parametrize("is_trial", [False, True])
def test_strong_honest_predictors_stay(load, unit, is_trial):
    rng = np.random.default_rng(unit)
    z, spread, cured = rng.normal(size=800), rng.random(800) < 0.3, rng.random(800) < 0.2
    death = np.where(cured & ~spread, np.inf, rng.exponential(900 * np.exp(-1.5 * z - 4 * spread)))
    seen = np.full(800, 1500) if is_trial else rng.uniform(100, 2000, 800)
    features = {
        "gcs": np.clip(np.round(12 - 3 * z), 3, 15),
        "nodes": rng.poisson(np.exp(z + 1)),
        "spread": spread,
        "cured": cured & ~spread,
        "lactate": np.where(z > 0, z, np.nan),
    }
    table = pd.DataFrame(
        features | {"t": np.ceil(np.minimum(death, seen) / unit), "e": death < seen}
    )
    assert list(load(table, "e", time="t").features) == list(features)


@pytest.mark.parametrize("name", ["in_region", "licensed_driver", "vital_signs_normal"])
@pytest.mark.parametrize("protects", [False, True])
def test_a_flag_is_kept_whatever_it_is_called(load, name, protects):
    rng = np.random.default_rng(3)
    flag, seen = rng.random(300) < 0.1, rng.uniform(100, 2000, 300)
    death = np.where(flag & protects, np.inf, rng.exponential(2500, 300))
    table = pd.DataFrame({name: flag, "days": np.minimum(death, seen), "dead": death < seen})
    dataset = load(table.astype(int).assign(age=rng.normal(60, 9, 300)), "dead", time="days")
    assert dataset.features[name].tolist() == flag.tolist()


@pytest.mark.parametrize("column", [lambda t: -np.log(t["days"]), lambda t: t["days"] ** 2])
def test_a_column_that_orders_the_times_perfectly_is_named(followed, load, warned, column):
    dataset = load(followed.assign(v=column), "dead", time="days")
    assert "'v' predicts the target almost perfectly" in warned(dataset)


def test_a_flag_whose_patients_all_leave_first_is_named(followed, load, warned):
    dataset = load(followed.assign(v=followed["days"] < 150), "dead", time="days", horizon=(900,))
    assert "'v' separates the events perfectly" in warned(dataset)


@pytest.mark.parametrize(
    ("ids", "step", "shuffled"), [("id", 0, True), ("Nummer", 1, True), (None, 0, False)]
)
def test_start_and_stop_intervals_are_refused(followed, load, ids, step, shuffled):
    rows = followed.loc[followed.index.repeat(np.ceil(followed["days"] / 400))]
    visit = rows.groupby(level=0).cumcount()
    stop = np.minimum(400 * (visit + 1), rows["days"])
    rows = rows.assign(
        von=400 * visit + step, days=stop, dead=rows["dead"] * (stop == rows["days"])
    )
    rows = rows if ids is None else rows.rename_axis(ids).reset_index()
    rows = rows.sample(frac=1, random_state=0) if shuffled else rows
    with pytest.raises(InputError, match=r"intervals, from 'von' to 'days'.*--visit von"):
        load(rows, "dead", time="days")
    zero = pd.Timestamp("2015-01-01")
    dates = {name: zero + pd.to_timedelta(rows[name].to_numpy(), "D") for name in ("von", "days")}
    with pytest.raises(InputError, match="intervals"):
        load(rows.assign(**dates), "dead", time="days", start="von")


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA")
@pytest.mark.parametrize("name", ["gbsg2", "pbc", "whas500", "flchain"])
def test_no_clinical_table_loses_a_feature(load, name):
    path = Path(os.environ["VARSURE_TEST_DATA"], "clinical", f"{name}.csv")
    assert list(load(path, "event", time="time").reading.ignored) == ["time"]
