"""Exports from trials, registries and portals, with their Kaplan-Meier risks."""

import os
from pathlib import Path

import numpy as np
import pytest

from varsure.core.errors import InputError

pytestmark = pytest.mark.skipif(
    "VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA"
)
VITAL = "Vital status recode (study cutoff used)"


@pytest.fixture
def read(load):
    def by_name(name, target, time, **settings):
        path = Path(os.environ["VARSURE_TEST_DATA"], "follow_up", name)
        return load(path, target, time=time, **settings)

    return by_name


@pytest.mark.parametrize(
    ("table", "settings", "events", "risks"),
    [
        (("adtte_reasons.csv", "CNSR", "AVAL"), {"censored": ("1", "2", "3")}, 147, {730: 0.369}),
        (("alive_lost.csv", "status", "surv_days"), {}, 121, {1825: 0.519}),
        (("two_dates.csv", "dead", "end_date"), {"start": "enroll_date"}, 178, {730: 0.538}),
        (("timedelta.parquet", "dead", "followup"), {}, 178, {730: 0.538}),
        (("adtte.xpt", "CNSR", "AVAL"), {"censored": "1"}, 147, {730: 0.369}),
        (("cbio.txt", "OS_STATUS", "OS_MONTHS"), {}, 205, {}),
        (("cbio_pfs_nohead.txt", "OS_STATUS", "OS_MONTHS"), {}, 205, {}),
    ],
)
def test_each_export_gives_its_events_and_risk(read, table, settings, events, risks):
    dataset = read(*table, **settings)
    time, event = dataset.y[np.lexsort((-dataset.y[:, 1], dataset.y[:, 0]))].T
    assert (dataset.features.shape, event.sum()) == ((300, 5), events)
    for horizon, risk in risks.items():
        surviving = np.prod((1 - event / np.arange(300, 0, -1))[time <= horizon])
        assert 1 - surviving == pytest.approx(risk, abs=0.001)


def test_the_registrys_two_endpoints_set_each_other_aside(read):
    both = [VITAL, "SEER cause-specific death classification"]
    for target, other in (both, both[::-1]):
        dataset = read("seer.csv", target, "Survival months")
        assert dataset.outcome.classes[0].startswith("Alive")
        assert other in dataset.reading.ignored


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (("start_stop.csv", "death", "tstop"), "intervals"),
        (("only_dead.tsv", "vital_status", "days_to_death"), "--last-seen"),
    ],
)
def test_exports_that_would_mislead_are_refused(read, table, message):
    with pytest.raises(InputError, match=message):
        read(*table)
