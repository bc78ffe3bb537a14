"""The patients needed to develop a model, by criterion, after Riley and colleagues.

"Minimum sample size for developing a multivariable prediction model", parts I and II. `parameters`
counts the candidates. `r2` is the R² expected on new patients, Cox and Snell's for a risk.
"""

from bisect import bisect_left
from collections.abc import Callable
from math import ceil, exp, log, log1p, sqrt
from typing import NamedTuple

from varsure.core import special

__all__ = ["ASSUMED", "SampleSize", "for_a_number", "for_a_risk", "for_time_to_event"]

ASSUMED = 0.15
"""The share of the largest possible R² that is assumed where a study's R² is not above 0."""
_SHRINKAGE, _OPTIMISM, _RISK_MARGIN, _RELATIVE_MARGIN = 0.9, 0.05, 0.05, 0.1
_Z = 1.96
_DEGREES_FOR_SPREAD = 234


class SampleSize(NamedTuple):
    r2: float
    is_assumed: bool
    needed: dict[str, int]
    """The patients that each criterion asks for."""


def for_a_risk(parameters: int, r2: float, prevalence: float) -> SampleSize:
    null = prevalence * log(prevalence) + (1 - prevalence) * log1p(-prevalence)
    average = ceil((_Z / _RISK_MARGIN) ** 2 * prevalence * (1 - prevalence))
    return _by_likelihood(parameters, r2, null, average)


def for_time_to_event(
    parameters: int, r2: float, rate: float, follow_up: float, horizon: float
) -> SampleSize:
    """The patients needed at a constant `rate` of events and a mean `follow_up`."""

    def is_precise(patients: int) -> bool:
        error = _Z * sqrt(rate / (patients * follow_up))
        return exp(-rate * horizon) - exp(-(rate + error) * horizon) <= _RISK_MARGIN

    events = rate * follow_up
    return _by_likelihood(parameters, r2, events * (log(events) - 1), _fewest(is_precise, 1))


def for_a_number(parameters: int, r2: float, variation: float | None) -> SampleSize:
    """`variation` is the outcome's sd over its mean. It is None on a scale with no true zero."""
    is_assumed, r2 = not r2 > 0, min(r2, 1 - 1e-9) if r2 > 0 else ASSUMED

    def shrinks_little(patients: int) -> bool:
        unexplained = (1 - r2) * (patients - parameters - 1) / (patients - 1)
        return 1 + (parameters - 2) / (patients * log(unexplained)) >= _SHRINKAGE

    def is_precise(patients: int) -> bool:
        t = special.stdtrit(patients - parameters - 1, 0.975)
        return t * (variation or 0) * sqrt((1 - r2) / patients) <= _RELATIVE_MARGIN

    needed = {
        "shrinkage": _fewest(shrinks_little, parameters + 2),
        "optimism": ceil(1 + parameters * (1 - r2) / _OPTIMISM),
        "spread": _DEGREES_FOR_SPREAD + parameters,
    }
    average = {"average": _fewest(is_precise, parameters + 2)} if variation else {}
    return SampleSize(r2, is_assumed, needed | average)


def _by_likelihood(parameters: int, r2: float, null: float, average: int) -> SampleSize:
    """`null` is the log likelihood, per patient, of the model with no features."""
    largest = 1 - exp(2 * null)
    is_assumed, r2 = not r2 > 0, min(r2, largest) if r2 > 0 else ASSUMED * largest

    def patients(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log1p(-r2 / shrinkage)))

    optimism = patients(r2 / (r2 + _OPTIMISM * largest))
    needed = {"shrinkage": patients(_SHRINKAGE), "optimism": optimism, "average": average}
    return SampleSize(r2, is_assumed, needed)


def _fewest(is_enough: Callable[[int], bool], start: int) -> int:
    if is_enough(start):
        return start
    return start + bisect_left(range(start, 10**15), True, key=is_enough)
