"""Which measurements do we need, and which cases should go to an expert?

The names here are the whole Python API. Each is imported on first use, since torch and TensorFlow
cost seconds.
"""

from importlib import import_module
from typing import Any

from varsure.core.extras import is_installed, require

_HOMES = {
    "DataWarning": "core.errors",
    "FitError": "core.errors",
    "GPProjection": "estimators.gp",
    "GPProjectionClassifier": "estimators.gp",
    "GPProjectionRegressor": "estimators.gp",
    "InputError": "core.errors",
    "Invase": "estimators.invase",
    "InvaseClassifier": "estimators.invase",
    "InvaseRegressor": "estimators.invase",
    "Output": "methods.networks.outputs",
    "PathwayClassifier": "estimators.pathway",
    "PathwaySurvival": "estimators.pathway",
    "PointsClassifier": "estimators.points",
    "PointsSurvival": "estimators.points",
    "Referral": "estimators.referral",
    "ShortlistClassifier": "estimators.shortlist",
    "ShortlistRegressor": "estimators.shortlist",
    "ShortlistSurvival": "estimators.shortlist",
    "analyze": "api.study",
    "deferral_curve": "evaluation.deferral",
    "inspect": "api.study",
    "load": "estimators.loaded",
    "update": "api.cohort",
    "validate": "api.cohort",
}
_NEED_TORCH = {name for name, home in _HOMES.items() if home == "estimators.invase"}
__all__ = [name for name in _HOMES if name not in _NEED_TORCH or is_installed("torch")]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'varsure' has no attribute {name!r}")
    if name in _NEED_TORCH:
        require("torch", f"varsure.{name}")
    return getattr(import_module(f"varsure.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
