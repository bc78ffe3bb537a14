"""One likelihood for each kind of outcome, in NumPy and SciPy."""

from collections.abc import Mapping
from typing import Any

from varsure.likelihoods.amounts import Count, Positive
from varsure.likelihoods.base import Derivatives, Forecast, Likelihood
from varsure.likelihoods.classes import Binary, Multiclass, Ordinal
from varsure.likelihoods.gaussian import Gaussian
from varsure.likelihoods.survival import Survival

__all__ = [
    "Binary",
    "Count",
    "Derivatives",
    "Forecast",
    "Gaussian",
    "Likelihood",
    "Multiclass",
    "Ordinal",
    "Positive",
    "Survival",
    "from_json",
]

_KINDS: dict[str, Any] = {
    kind.name: kind for kind in (Binary, Count, Gaussian, Multiclass, Ordinal, Positive, Survival)
}


def from_json(entry: Mapping[str, Any]) -> Likelihood:
    fields = {key: value for key, value in entry.items() if key != "name"}
    return _KINDS[entry["name"]](**fields)
