"""Follow-up from dates, durations and second columns, and who was censored."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from varsure.core.errors import InputError
from varsure.tables.summary import Inspection

DATES = {"time": "end", "start": "start"}


@pytest.fixture
def assert_is_followed(followed):
    def check(dataset):
        np.testing.assert_array_equal(dataset.y, followed[["days", "dead"]])
        assert list(dataset.features) == ["age", "bili", "sex"]

    return check


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y"),
        *("%d%b%Y", "%d-%b-%y", "%B %d, %Y", "%d %B %Y", "%A, %d %B %Y", "%d. %m. %Y"),
        *("%Y-%m-%dT00:00:00+01:00", "%m/%d/%Y 12:00:00 AM", "%d%b%Y:08:30:00", "%Y年%m月%d日"),
    ],
)
def test_dates_in_any_spelling_give_the_same_days(dated, load, assert_is_followed, spelling):
    assert_is_followed(load(dated(spelling), "dead", **DATES))


def test_month_names_need_not_be_english(dated, load, assert_is_followed):
    names = {
        "Mar": "März",
        "May": "mai",
        "Jul": "juil.",
        "Aug": "agosto",
        "Oct": "okt",
        "Jan": "ene",
    }
    assert_is_followed(load(dated("%d %b %Y").replace(names, regex=True), "dead", **DATES))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "sav", "dta", "xpt"])
def test_stored_dates_give_the_same_days(dated, load, assert_is_followed, tmp_path, suffix):
    table, path = dated(None), tmp_path / f"t.{suffix}"
    table["start"] = table["start"].dt.date
    if suffix in ("xlsx", "parquet"):
        getattr(table, "to_excel" if suffix == "xlsx" else "to_parquet")(path, index=False)
    else:
        getattr(pyreadstat, "write_" + suffix.replace("xpt", "xport"))(table, str(path))
    assert_is_followed(load(path, "dead", **DATES))


def test_a_clock_counts_only_if_both_dates_have_one(followed, dated, load, assert_is_followed):
    table = dated(None)
    table["start"] += pd.Timedelta(hours=18)
    assert_is_followed(load(table, "dead", **DATES))
    table["end"] += pd.Timedelta(hours=6)
    assert (load(table, "dead", **DATES).y[:, 0] == followed["days"] - 0.5).all()


def test_day_and_month_are_never_guessed(load):
    start, end = ["01/02/2015", "03/02/2015"] * 20, [f"0{1 + i % 9}/04/2015" for i in range(40)]
    table = pd.DataFrame({"x": np.sin(range(40)), "dead": [0, 1] * 20, "start": start, "end": end})
    with pytest.raises(InputError, match=r"'01/04/2015' in 'end' is ambiguous.*--date-order dmy"):
        load(table, "dead", **DATES)
    assert load(table, "dead", **DATES, date_order="dmy").y[0, 0] == 59
    table.loc[39, "start"] = "13/01/2015"
    assert load(table, "dead", **DATES).y[0, 0] == 59
    table.loc[38, "start"] = "01/13/2015"
    with pytest.raises(InputError, match="mix day first"):
        load(table, "dead", **DATES)


@pytest.mark.parametrize(
    ("cell", "settings", "message"),
    [
        ("2015-02-30", DATES, "line 3: 'end' holds a date that cannot be read"),
        ("2015-02", DATES, "line 3: 'end' holds a date that cannot be read"),
        ("2001-01-01", DATES, "line 3: 'end' holds a time before 'start'"),
        ("2015-01-01", {"time": "end"}, "--start.*'start'"),
        ("2015-01-01", {"time": "age", "start": "start"}, "'age' does not"),
        ("2015-01-01", {"start": "start"}, "need --time"),
    ],
)
def test_a_bad_date_is_named(dated, load, cell, settings, message):
    table = dated("%Y-%m-%d")
    table.loc[1, "end"] = cell
    with pytest.raises(InputError, match=message):
        load(table, "dead", **settings)


def test_dates_without_time_draw_a_warning_whatever_their_names(dated, load):
    table = dated("%d.%m.%Y").rename(columns={"start": "a", "end": "b", "dead": "y"})
    reading = load(table.assign(born="01.02.1950", c=table["a"]), "y").reading
    assert "--start a --time b" in reading.said("ignored_follow_up")
    stay = dated(None).assign(end=lambda t: t["start"] + pd.to_timedelta(t.index % 20, "D"))
    assert not load(stay.rename(columns={"dead": "y"}), "y").reading.said("ignored_follow_up")


@pytest.mark.parametrize(
    "write", [None, str, lambda d: str(d.to_pytimedelta()), pd.Timedelta.isoformat]
)
def test_durations_are_days(followed, load, assert_is_followed, tmp_path, write):
    spans = pd.to_timedelta(followed["days"], "D")
    table = followed.assign(days=spans if write is None else spans.map(write))
    table.to_parquet(tmp_path / "t.parquet")
    assert_is_followed(load(tmp_path / "t.parquet", "dead", time="days"))


@pytest.mark.parametrize("blank", ["", "'--", "[Not Applicable]", 0])
def test_censored_rows_without_a_time_are_refused_or_take_another(
    followed, load, assert_is_followed, blank
):
    days, dead = followed["days"], followed["dead"] == 1
    table = followed.assign(days=days.astype(object).where(dead, blank), zuletzt=days.mask(dead))
    with pytest.raises(InputError, match=r"censored rows have no time.*--last-seen zuletzt"):
        load(table, "dead", time="days")
    with pytest.raises(InputError, match="rows with an event have no time"):
        load(table, "dead", time="zuletzt")
    missing = {"days": ("0",)} if blank == 0 else {}
    assert_is_followed(load(table, "dead", time="days", last_seen="zuletzt", missing=missing))


def coded(followed, name, events, censored):
    labels = np.where(followed["dead"], np.resize(events, 300), np.resize(censored, 300))
    return followed.drop(columns="dead").assign(**{name: labels})


@pytest.mark.parametrize(
    ("event", "censored"),
    [
        ("Dead", ["Alive", "Lost to follow-up"]),
        ("died", ["Withdrew consent", "Moved away", "End of study", "LTFU", "Transferred out"]),
        ("Dead of disease", ["Alive with disease", "Alive, NED"]),
        ("Dead (attributable to this cancer dx)", ["Alive or dead of other cause"]),
        ("verstorben", ["lebt", "unbekannt verzogen"]),
        ("décédé", ["vivant", "perdu de vue"]),
        ("Fallecido", ["Vivo", "Pérdida de seguimiento"]),
        ("Yes", ["No", "lost"]),
        ("1", ["0", "withdrawn"]),
    ],
)
def test_the_lost_are_censored_and_no_cause(followed, load, assert_is_followed, event, censored):
    dataset = load(coded(followed, "end", [event], censored), "end", time="days")
    assert_is_followed(dataset)
    assert all(f"{label!r}: " in repr(Inspection(dataset)) for label in censored)
    assert repr(Inspection(dataset)).count("rows, censored") == len(censored)
    assert repr(Inspection(dataset)).count("rows, the event") == 1


@pytest.mark.parametrize("name", ["CNSR", "censor", "Censoring_flag", "zensiert", "cens", "alive"])
def test_a_censoring_flag_with_many_codes_is_never_read_backwards(
    followed, load, assert_is_followed, name
):
    table = coded(followed, name, [0], range(1, 10))
    with pytest.raises(InputError, match="--censored 1 2 3 4 5 6 7 8 9"):
        load(table, name, time="days")
    assert_is_followed(load(table, name, time="days", censored=tuple("123456789")))
    assert_is_followed(load(table, name, time="days", positive="0"))


@pytest.mark.parametrize(
    ("labels", "settings", "flag"),
    [
        (["alive", "gone"], {}, "--censored alive gone"),
        (["alive", "lost"], {"censored": "alive"}, "--censored alive lost"),
        (["alive", "transplant"], {}, None),
    ],
)
def test_a_cause_that_may_be_censoring_is_told(followed, load, warned, labels, settings, flag):
    table = coded(followed, "end", ["dead"], labels)
    dataset = load(table, "end", time="days", positive="dead", **settings)
    assert dataset.reading.roles[labels[1]]["role"] == "competing"
    assert flag in warned(dataset) if flag else not warned(dataset)


@pytest.mark.parametrize("settings", [{}, {"time": "days"}, {"task": "regression"}])
def test_an_empty_target_is_called_empty(followed, load, settings):
    with pytest.raises(InputError, match="'dead' is empty"):
        load(followed.assign(dead=None), "dead", **settings)
