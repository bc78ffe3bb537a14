"""Each shape of table is told by its data, and ordinary tables are left alone."""

import numpy as np
import pandas as pd
import pytest

from support.visits import as_dates, on_first_rows, visits
from varsure.core.errors import InputError

TABLE = visits()


@pytest.mark.parametrize(
    ("table", "told", "flags"),
    [
        (TABLE, {"group": "id"}, "--visit day"),
        (TABLE.sample(frac=1, random_state=0), {}, "--group id --visit day"),
        (TABLE.rename(columns={"id": "wer", "day": "tag"}), {}, "--group wer --visit tag"),
        (TABLE.drop(columns="day"), {"group": "id"}, "--visit COL"),
        (TABLE.assign(day=TABLE.groupby("id").cumcount()), {}, "--visit COL"),
        (as_dates(TABLE).assign(futime=TABLE["futime"]), {}, "--visit day"),
        (visits(21_000).sort_values("day"), {"group": "id"}, "--visit day"),
        (TABLE[["id", "age"]], {}, "--join FILE"),
    ],
)
def test_visits_with_the_whole_follow_up_are_refused(load, table, told, flags):
    with pytest.raises(InputError, match=flags):
        load(table, "death", time="futime", **told)


@pytest.mark.parametrize("has_every_id", [True, False])
def test_outcomes_on_rows_of_their_own_are_refused(load, clinic, has_every_id):
    parts = [clinic.drop(columns="outcome"), clinic[["id", "outcome"]]]
    table = pd.concat(parts).sort_index(kind="stable")
    with pytest.raises(InputError, match="--group id --one-row"):
        load(table if has_every_id else on_first_rows(table, "id"))


@pytest.mark.parametrize("longest", [60, 1500])
def test_delayed_entry_is_named_and_is_no_feature(load, warned, followed, longest):
    table = pd.concat([followed] * 3, ignore_index=True)
    table["seit"] = np.random.default_rng(0).integers(0, longest, len(table))
    dataset = load(table[table["seit"] < table["days"]], "dead", time="days")
    assert "delayed entry" in warned(dataset)
    assert "--entry seit --landmark T" in warned(dataset)
    assert "seit" not in dataset.features


def test_samples_of_one_day_are_read_with_a_warning(load, warned, followed):
    table = followed.loc[followed.index.repeat(2)].rename_axis("id").reset_index()
    dataset = load(table.assign(depth=[5, 10] * 300), "dead", time="days", group="id")
    assert len(dataset.y) == 600
    assert "only if all were measured at the start" in warned(dataset)


@pytest.mark.parametrize("first", ["days", "age"])
def test_a_table_that_is_sorted_by_its_first_column_has_no_visits(load, warned, followed, first):
    table = followed.assign(days=followed["days"] // 30 + 1).sort_values(first)
    assert not warned(load(table[[first, *table.columns.drop(first)]], "dead", time="days"))
