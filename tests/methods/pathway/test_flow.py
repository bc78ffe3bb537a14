from dataclasses import replace

import numpy as np
import pytest

from support import stepwise
from varsure.core.privacy import FEWEST
from varsure.methods.pathway.flow import with_flow


def flow(table, seed=0, weights=None):
    pathway, rows = stepwise.pathway(), len(table)
    y = np.random.default_rng(seed).binomial(1, pathway.follow(table)[0].value)
    weights = np.ones(rows) if weights is None else weights
    return with_flow(replace(pathway, reached=()), table, y, weights, np.arange(rows)), y


def test_the_exits_count_the_patients_by_their_weights():
    table, weights = stepwise.patients(2000), np.tile([1.0, 3.0], 1000)
    pathway, y = flow(table, weights=weights)
    route = pathway.follow(table)[1]
    assert len(pathway.exits) == 6
    for way_out in pathway.exits:
        rows = (route.step == way_out.step) & (route.acts == (way_out.decision == "act"))
        assert way_out.share == pytest.approx(np.average(rows, weights=weights), abs=6e-4)
        assert way_out.observed == pytest.approx(np.average(y[rows], 0, weights[rows]), abs=6e-4)
    reached = [np.average(route.step > done, weights=weights) for done in range(3)]
    assert pathway.reached == pytest.approx(reached, abs=6e-4)


@pytest.mark.parametrize("rows", range(12, 100, 3))
def test_no_subtraction_gives_a_few_patients_away(rows):
    pathway = flow(stepwise.patients(rows, seed=rows))[0]
    reached = [*pathway.reached, 0]
    for first in range(3):
        for last in range(first, 3):
            exits = [each for each in pathway.exits if first < each.step <= last + 1]
            shown = [each.share for each in exits if each.share is not None]
            rest = round(rows * (reached[first] - reached[last + 1] - sum(shown)))
            assert not 0 < rest < FEWEST
            assert all(round(rows * share) >= FEWEST for share in shown)
