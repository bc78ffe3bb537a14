"""Which measurements do we need, and which cases should go to an expert?

The names here are the whole Python API. Each is imported on first use, since torch and TensorFlow
cost seconds.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "FitError": "core.errors",
    "GPProjection": "methods.gp.estimator",
    "GPProjectionClassifier": "methods.gp.estimator",
    "GPProjectionRegressor": "methods.gp.estimator",
    "InputError": "core.errors",
    "Invase": "methods.invase.estimator",
    "InvaseClassifier": "methods.invase.estimator",
    "InvaseRegressor": "methods.invase.estimator",
    "Output": "methods.networks.outputs",
    "Referral": "decisions.estimator",
    "ShortlistClassifier": "methods.shortlist.estimators",
    "ShortlistRegressor": "methods.shortlist.estimators",
    "ShortlistSurvival": "methods.shortlist.estimators",
    "deferral_curve": "evaluation.deferral",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'varsure' has no attribute {name!r}")
    return getattr(import_module(f"varsure.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
