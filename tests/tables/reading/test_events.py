import pytest


@pytest.mark.parametrize("share", [1, 3])
@pytest.mark.parametrize(
    ("other", "event"),
    [
        ("Unchecked", "Checked"),
        ("Alive", "Dead"),
        ("survived", "DIED"),
        ("discharged", "Deceased"),
        ("Survivor", "Non-survivor"),
        ("control", "case"),
        ("benign", "malignant"),
        ("healthy", "glaucoma"),
        ("censored", "event"),
        ("No recurrence", "Recurrence"),
        ("disease-free", "relapsed"),
        ("Not detected", "Detected"),
        ("notckd", "ckd"),
        ("no sepsis", "sepsis"),
        ("0: Alive", "1: Dead"),
        ("nein", "ja"),
    ],
)
def test_the_event_is_positive_however_common_it_is(other, event, share, clinic, load):
    dataset = load(clinic.assign(outcome=([event] * share + [other] * (4 - share)) * 10))
    assert dataset.outcome.positive == event
    assert dataset.y.sum() == 10 * share


@pytest.mark.parametrize("pair", [("north", "south"), ("dead", "relapsed"), ("f", "m")])
def test_where_neither_or_both_are_an_event_the_rarer_is_positive(pair, clinic, load):
    for rare, common in (pair, pair[::-1]):
        assert load(clinic.assign(outcome=[rare, *[common] * 3] * 10)).outcome.positive == rare
