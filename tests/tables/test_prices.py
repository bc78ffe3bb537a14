from itertools import product

import numpy as np
import pytest

from varsure.core.errors import InputError
from varsure.tables.prices import Prices

NAMES = ["age", "chol", "glucose", "ldl", "scan"]


def test_a_panel_is_paid_once_beside_the_features_own_costs():
    prices = Prices.of(NAMES, {"scan": 40, "ldl": 2}, [(10, ["ldl", "chol", "glucose"])])
    rows = list(product([False, True], repeat=5))
    bills = [
        age + 10 * (chol or glucose or ldl) + 2 * ldl + 40 * scan
        for age, chol, glucose, ldl, scan in rows
    ]
    assert prices.paid(np.array(rows)).tolist() == bills
    assert [prices.cost(np.flatnonzero(row)) for row in rows] == bills
    assert prices.are_given and not Prices.of(NAMES).are_given


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"costs": {"scan": np.nan}}, "cost of 'scan' is nan"),
        ({"panels": [(-1, ["chol"])]}, "from 0 up"),
        ({"panels": [(1, ["chol"]), (2, ["ldl", "chol"])]}, "'chol' can come from one panel only"),
        ({"panels": [(1, ["glucos"])]}, "--panel.*Did you mean 'glucose'"),
    ],
)
def test_a_bad_price_is_named(given, message):
    with pytest.raises(InputError, match=message):
        Prices.of(NAMES, **given)
