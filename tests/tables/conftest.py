import numpy as np
import pandas as pd
import pyreadstat
import pytest

from varsure.tables.loading import load_dataset
from varsure.tables.summary import Inspection
from varsure.tables.table_settings import TableSettings


@pytest.fixture
def clinic():
    """A small table with an id, whole and fractional numbers, a missing value and a category."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": np.arange(1, 41),
            "age": rng.integers(20, 90, 40),
            "marker": rng.normal(5, 2, 40).round(3),
            "cells": rng.uniform(800, 9000, 40).round(1),
            "site": rng.permutation(["east", "north", "west", "west"] * 10),
            "outcome": rng.permutation(["ill", "well", "well", "well"] * 10),
        }
    )
    table.loc[3, "marker"] = np.nan
    return table


@pytest.fixture
def load(tmp_path):
    """Reads a DataFrame, text or a path as `inspect` would."""

    def written(table, name):
        if isinstance(table, pd.DataFrame):
            table = table.to_csv(index=False)
        if not isinstance(table, str):
            return table
        (tmp_path / name).write_bytes(table.encode())
        return tmp_path / name

    def read(table, target="outcome", test=None, **settings):
        settings = TableSettings(target=target, **settings)
        return load_dataset(written(table, "table.csv"), settings, written(test, "test.csv"))

    return read


@pytest.fixture
def inspect(load):
    """What `inspect --json` prints."""
    return lambda *table, **settings: Inspection(load(*table, **settings)).to_json()


@pytest.fixture
def warned():
    """All of a dataset's warnings as one text."""
    return lambda dataset: " ".join(map(str, dataset.reading.findings))


@pytest.fixture
def labelled(tmp_path):
    """Writes a table as SPSS or Stata, with labels by column and code."""

    def write(table, name, labels=None, **options):
        path = tmp_path / name
        writer = getattr(pyreadstat, f"write_{path.suffix[1:]}")
        writer(table, str(path), variable_value_labels=labels, **options)
        return path

    return write


@pytest.fixture
def assert_is_clinic(clinic):
    """Holds a dataset against the values in `clinic`, bit for bit."""

    def check(dataset):
        age, marker, cells, site = (column for _, column in dataset.features.items())
        np.testing.assert_array_equal(np.c_[age, marker, cells], clinic.iloc[:, 1:4])
        assert site.str.lower().tolist() == clinic["site"].tolist()
        assert dataset.y.tolist() == (clinic["outcome"] == "ill").tolist()
        assert dataset.features.index.tolist() == list(range(40))

    return check


@pytest.fixture
def followed():
    """300 patients, of whom about half die and the others are censored at random."""
    rng = np.random.default_rng(1)
    age, bili = rng.normal(60, 10, 300).round(), rng.lognormal(0.4, 0.9, 300).round(2)
    death = rng.exponential(1200 / bili**0.6 * np.exp((60 - age) / 25))
    seen = rng.uniform(100, 2000, 300)
    days, dead = np.ceil(np.minimum(death, seen)), (death < seen).astype(int)
    sex = rng.choice(["F", "M"], 300)
    return pd.DataFrame({"age": age, "bili": bili, "sex": sex, "days": days, "dead": dead})


@pytest.fixture
def dated(followed):
    """`followed` with the dates `start` and `end` in place of `days`, in a format of strftime's."""

    def table(spelling):
        start = pd.Timestamp("2011-01-01") + pd.to_timedelta(np.arange(300) * 37 % 900, "D")
        dates = {"start": start, "end": start + pd.to_timedelta(followed["days"].to_numpy(), "D")}
        written = {name: day.strftime(spelling) if spelling else day for name, day in dates.items()}
        return followed.drop(columns="days").assign(**written)

    return table
