import numpy as np
import pytest

from varsure.selection.sizes import PowerRule, PriceRule, Step, choose
from varsure.tables.prices import Prices

EQUAL = Prices(np.ones(4))
POWERS = {(): 0.0, (0,): 0.8, (0, 1): 0.805, (0, 1, 2): 0.985, (0, 1, 2, 3): 1.0}


def chosen(rule, powers=POWERS, nothing=False):
    steps = [Step(frozenset(f), f, power, rule.prices.cost(f)) for f, power in powers.items()]
    return choose(steps, rule, nothing)


@pytest.mark.parametrize(("price", "size"), [(0, 4), (0.01, 4), (0.02, 3), (0.1, 1), (1, 1)])
def test_a_price_looks_past_a_weak_step_and_never_empties_the_list(price, size):
    assert chosen(PriceRule(price, EQUAL)).step.size == size


def test_the_reason_states_the_price_and_what_is_kept():
    assert chosen(PriceRule(0.02, EQUAL)).reason == (
        "Each feature is charged 2% of the full model's explanatory power. "
        "At that price the best set found has 3 features of 4, and keeps 98.5%."
    )


def test_a_cheap_feature_pays_less_but_a_free_one_still_pays_a_quarter():
    free = Prices(np.array([1.0, 1, 1, 0]))
    assert [chosen(PriceRule(price, free)).step.size for price in (0.059, 0.061)] == [4, 3]


def test_a_panel_is_charged_once():
    panel = Prices.of(list("abcd"), panels=[(1, ["c", "d"])])
    assert chosen(PriceRule(0.02, panel)).step.size == 4


@pytest.mark.parametrize("rule", [PriceRule(0.02, EQUAL), PowerRule(0.9, EQUAL)])
def test_no_rule_is_asked_without_a_finding_or_a_choice(rule):
    assert chosen(rule).step.size == 3
    none = chosen(rule, nothing=True)
    assert (none.step.size, none.good_enough, none.rule) == (0, False, "no_signal")
    assert chosen(rule, {(0, 1, 2, 3): 1.0}).rule == "all_kept"
