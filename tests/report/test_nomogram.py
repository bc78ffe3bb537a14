import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from varsure.core.codebook import Codebook, Entry
from varsure.equation.additive import best_additive
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category, Level, Number, Product, Spline, Value, evaluate, read
from varsure.likelihoods import Binary, Gaussian, Multiclass, Survival
from varsure.outcomes import outcome_of
from varsure.report.plots.nomogram import nomogram
from varsure.report.style import NARROW, WIDTH, styled

WARDS = ("a", "the long ward with $x$", "病房", "d", "e", "another long ward")
INPUTS = (
    Number("age", 20, 90, 55, (21, 89)),
    Number("lab", 0.05, 300, 3.5, (0.3, 40)),
    Category("ward", WARDS),
)
TERMS = (
    Value("age"),
    Spline(Value("age"), (30, 55, 80)),
    Value("lab", 0),
    *(Level("ward", level, k) for k, level in enumerate(WARDS) if k),
)
EFFECTS = [-0.05, 0.09, 0.6, 0.01, 0.02, 0.03, 0.5, 0.52]
BINARY = outcome_of("binary", classes=("no", "yes"))
_RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": _RNG.uniform(20, 90, 300),
        "lab": _RNG.lognormal(1.2, 1, 300),
        "ward": _RNG.choice(WARDS, 300),
    }
)


def model_of(likelihood, effects=(EFFECTS,), terms=TERMS):
    moments = TermMoments.of(evaluate(terms, read(INPUTS, TABLE), 300), np.ones(300))
    b = np.transpose(effects)
    error = np.zeros(2 * (1 + len(terms), len(effects)))
    return ShortModel(likelihood, INPUTS, terms, -moments.mean @ b, b, error, moments)


def drawn(*arguments, width=WIDTH, **more):
    with styled(width):
        figure = nomogram(*arguments, **more)
        FigureCanvasAgg(figure).draw()
        texts = figure.axes[0].texts
        boxes = [text.get_window_extent() for text in texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    rulers, name = {}, None
    for text in texts:
        if text.get_ha() == "left":
            rulers[name := text.get_text()] = {}
        else:
            rulers[name][text.get_text()] = text.get_position()[0]
    return rulers


def numbers(ruler):
    """Its values in rising order, and where they stand."""
    return np.array(sorted((float(t.strip("%").replace("−", "-")), x) for t, x in ruler.items())).T


def read_off(rulers, patient, answer):
    """As a person would: straight between the printed labels."""
    ages = (ruler for name, ruler in rulers.items() if name.startswith("age, "))
    age = next(run for run in map(numbers, ages) if run[0, 0] <= patient.age <= run[0, -1])
    places = [
        np.interp(patient.age, *age),
        np.interp(patient.lab, *numbers(rulers["lab"])),
    ]
    total = np.interp(places, *numbers(rulers["Points"])[::-1]).sum()
    wards = dict(label[:-1].split(" (") for label in rulers["ward"])
    total += int(wards[patient.ward])
    place = np.interp(total, *numbers(rulers["Total points"]))
    return np.interp(place, *numbers(rulers[answer])[::-1])


@pytest.mark.parametrize(
    ("model", "outcome", "answer", "unit"),
    [
        (model_of(Binary()), BINARY, "Risk", 100),
        (
            model_of(Gaussian(0, 1, 1), [np.multiply(EFFECTS, 20)]),
            outcome_of("regression"),
            "Prediction",
            1,
        ),
        (
            model_of(
                Survival(2, 1, [0, 1, 3], [[0.1, 0.2], [0.05, 0.05]], 0.1),
                [EFFECTS, EFFECTS[:2] + [0] * 6],
            ),
            outcome_of("survival", classes=("0", "1", "2"), horizons=(2,)),
            "Risk by 2",
            100,
        ),
    ],
)
def test_reading_the_rulers_gives_the_prediction(model, outcome, answer, unit):
    rulers, patients = drawn(model, outcome), TABLE[:60]
    found = [read_off(rulers, patient, answer) for patient in patients.itertuples()]
    stated = re.search(r"within ± (\d)", " ".join(rulers))
    assert bool(stated) == (model.likelihood.predictors > 1)
    expected = unit * model.predict(patients).value
    np.testing.assert_allclose(found, expected, atol=2.5 + (int(stated[1]) if stated else 0))


def test_on_a_phone_it_is_drawn_again_and_still_gives_the_prediction():
    model = model_of(Binary())
    rulers = drawn(model, outcome_of("binary", classes=("no", "yes")), width=NARROW)
    risks = model.predict(TABLE).value
    read = np.array([read_off(rulers, patient, "Risk") for patient in TABLE.itertuples()])
    assert np.median(abs(read / 100 - risks)) < 0.02


def test_products_give_way_to_the_least_squares_additive_equation_and_it_says_so():
    terms = (*TERMS, Product((Value("age"), Value("lab", 0)), (50, 1)))
    model = model_of(Binary(), [[*EFFECTS, 0.02]], terms)
    x, scores = evaluate(TERMS, read(INPUTS, TABLE), 300), model.predict(TABLE).mean
    x = np.column_stack([np.ones(300), x])
    fitted = x @ np.linalg.lstsq(x, scores, rcond=None)[0]
    additive, lost = best_additive(model)
    np.testing.assert_allclose(additive.predict(TABLE).mean, fitted, atol=1e-3)
    assert lost.item() == pytest.approx(np.var(scores - fitted), rel=1e-3)
    assert "best additive equation" in next(iter(drawn(model, BINARY)))
    assert "additive" not in " ".join(drawn(model_of(Binary()), BINARY))


def test_rulers_bear_the_codebooks_words_and_end_a_little_beyond_the_studys_range():
    codebook = Codebook({"lab": Entry("Urea", "mg/L"), "ward": Entry(levels={"a": "Acute"})})
    rulers = drawn(model_of(Binary()), BINARY, codebook, "death", {"lab": (0.5, 30)})
    assert "Nomogram of the equation: death" in rulers and "Acute (0)" in rulers["ward"]
    assert numbers(rulers["Urea (mg/L)"])[0, [0, -1]].tolist() == [0.3, 50]


def test_it_warns_where_a_point_is_too_coarse_to_read():
    assert "single point" in " ".join(drawn(model_of(Binary(), [np.multiply(EFFECTS, 5)]), BINARY))
    assert "single point" not in " ".join(drawn(model_of(Binary()), BINARY))


def test_where_there_can_be_none_the_figure_says_why():
    many = model_of(Multiclass(7, 0), [EFFECTS] * 6)
    empty = replace(model_of(Binary()), inputs=(), terms=())
    assert "6 classes" in " ".join(drawn(many, outcome_of("multiclass", classes=tuple("abcdefg"))))
    assert "uses no feature" in " ".join(drawn(empty, BINARY))
