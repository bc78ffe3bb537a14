import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.protocols import patients
from varsure import InputError
from varsure.equation.formula import Specification
from varsure.fitting.specified import Specified

TABLE = patients(120)[0].assign(**{"Blood pressure": lambda t: t.noise * 9 + 120})
TABLE["a:b"] = TABLE.noise**2


def terms(formula, *add):
    specified = Specified.of(Specification(formula, add), TABLE, np.arange(len(TABLE)))
    specified.check(TABLE)
    return list(map(str, specified.terms))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("AGE + log(marker) + ln(dose + 1)", ["age", "ln(marker)", "ln(dose + 1)"]),
        ("sex*age", ['[sex = "M"]', "age", '[sex = "M"] * age']),
        ("sex:age", ['[sex = "F"] * age', '[sex = "M"] * age']),
        ("age:dose + dose:age + age", ["age", "age * dose"]),
        ("(age + dose):noise", ["age * noise", "dose * noise"]),
        ("age*dose:noise", ["age", "dose * noise", "age * dose * noise"]),
        ("relevel(ward, ref = 'c')", ['[ward = "a"]', '[ward = "b"]']),
        ("(age >= 65) + (ward == 'b')", ["[age >= 65]", '[ward = "b"]']),
        ("pol(age, 2) + I(dose / 10)", ["age", "age ^ 2", "dose / 10"]),
        ("rcs(age, c(40, 55, 70))", ["age", "rcs_term(age, 1, 40, 55, 70)"]),
        ("`Blood pressure` + age", ['"Blood pressure"', "age"]),
        (
            "(age + dose + noise)^2",
            ["age", "dose", "noise", "age * dose", "age * noise", "dose * noise"],
        ),
        ("a:b", ['"a:b"']),
    ],
)
def test_a_formula_means_what_it_does_in_r(formula, expected):
    assert terms(formula) == expected


def test_a_marker_brings_only_the_terms_that_the_formula_lacks():
    assert terms("age + sex", "sex*age", "blood pressure")[2:] == [
        '[sex = "M"] * age',
        '"Blood pressure"',
    ]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ age", "only what follows ~"),
        ("age - 1", "always an intercept"),
        ("0 + age", "always an intercept"),
        ("age^2", r"I\(x\^2\)"),
        ("age / dose", r"I\(a / b\)"),
        ("agee", "Did you mean 'age'"),
        ("rcs(age, 2)", "3 to 7 knots"),
        ("rcs(dose, 4)", "too few different values"),
        ("ln(sex)", "has levels"),
        ("ln(dose)", "has no value in .* where dose is 0"),
        ("(dose == '5')", "holds numbers"),
        ("age + I(age / 10)", "follows exactly"),
        ("relevel(ward, 'z')", "no level 'z'"),
        ("strata(sex) + age", "Strata are not fitted"),
        ("__import__('os')", "no function"),
    ],
)
def test_what_cannot_be_fitted_as_written_is_refused_with_its_fix(formula, message):
    with pytest.raises(InputError, match=message):
        terms(formula)


PIECES = ["age", "sex", "dose", "rcs(", "ln(", "I(", "factor(", "relevel(", "pol(", "(", ")"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"+*:-^,4'`=[]", " "]), min_size=1, max_size=7))
def test_any_text_gives_terms_or_a_message(pieces):
    try:
        assert terms("".join(pieces))
    except InputError as error:
        assert str(error).startswith(("--formula", "relevel"))
