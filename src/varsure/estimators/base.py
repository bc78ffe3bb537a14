"""What the scikit-learn estimators share: a task read from y, and features named by the user."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import ClassifierTags, RegressorTags, Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from varsure.core.errors import InputError
from varsure.core.names import find_name
from varsure.tables.prices import Prices

__all__ = ["Feature", "NamingEstimator", "SelectingEstimator", "or_empty", "patients_of", "seed_of"]

Feature = str | int

MOST_CODES = 10


def or_empty(given: Any) -> Any:
    return () if given is None else given


def patients_of(groups: Any, rows: int) -> np.ndarray:
    """A whole number per row, equal within a group."""
    ids = np.arange(rows) if groups is None else np.asarray(groups)
    return pd.factorize(ids, use_na_sentinel=False)[0]


def seed_of(random_state: int | np.random.RandomState | None) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


class NamingEstimator(BaseEstimator):
    """An estimator whose arguments give features by position, or by name if `X` is a DataFrame."""

    costs: Mapping[Feature, float] | None
    panels: Sequence[tuple[float, Sequence[Feature]]] | None

    def _named_prices(self, names: Sequence[str]) -> dict[str, Any]:
        """Return `costs` and `panels`, with the features by their `names`."""
        costs, panels = dict(or_empty(self.costs)).items(), or_empty(self.panels)
        return {
            "costs": {names[self._position(feature, "costs")]: cost for feature, cost in costs},
            "panels": [
                (price, [names[at] for at in self._positions(members, "panels")])
                for price, members in panels
            ],
        }

    def _positions(self, features: Sequence[Feature] | None, argument: str) -> tuple[int, ...]:
        if isinstance(features, str | int):
            raise InputError(f"{argument}: put {features!r} in a list of features.")
        return tuple(self._position(f, argument) for f in or_empty(features))

    def _position(self, feature: Feature, argument: str) -> int:
        if isinstance(feature, str) and hasattr(self, "feature_names_in_"):
            names = self.feature_names_in_.tolist()
            return names.index(find_name(feature, names, argument))
        if feature not in range(self.n_features_in_):
            raise InputError(
                f"{argument}: {feature!r} is not a position from 0 to {self.n_features_in_ - 1}. "
                "To use names, fit on a DataFrame."
            )
        return int(feature)


class SelectingEstimator(NamingEstimator):
    """An estimator that reads its task from y. It has `classes_` only after classifying."""

    keep: Sequence[Feature] | None
    together: Sequence[Sequence[Feature]] | None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy for classes, and R² for a number.

        Parameters
        ----------
        X, y
            The features, as in `fit`, and the true targets.
        sample_weight
            Each row's weight, or None for equal weights.
        """
        check_is_fitted(self)
        mixin = ClassifierMixin if hasattr(self, "classes_") else RegressorMixin
        return float(mixin.score(self, X, y, sample_weight))

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        # The task is known only after the fit, and scorers ask for it only then.
        if self.__sklearn_is_fitted__():
            if hasattr(self, "classes_"):
                tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
            else:
                tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _training_arrays(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray]:
        """Standardise `X`, and turn labels into positions in `classes_`, which this sets."""
        self.__dict__.pop("classes_", None)
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_consistent_length(X, groups)
        self._scaler = StandardScaler().set_output(transform="default").fit(X)
        if self._is_classification(y):
            self.classes_, y = np.unique(y, return_inverse=True)
            return self._scaler.transform(X), y
        return self._scaler.transform(X), y.astype(np.float64)

    def _is_classification(self, y: np.ndarray) -> bool:
        if isinstance(self, RegressorMixin):
            return False
        if isinstance(self, ClassifierMixin):
            check_classification_targets(y)
            return True
        values = pd.unique(y)
        if isinstance(y[0], str) or len(values) == 2:
            return True
        are_codes = len(values) <= MOST_CODES and not (values.astype(float) % 1).any()
        return are_codes and self._codes_are_classes(len(values))

    def _codes_are_classes(self, count: int) -> bool:
        """Whether a target of only `count` whole numbers is taken for classes."""
        return True

    def _may_classify(self) -> bool:
        if isinstance(self, RegressorMixin):
            return False
        return hasattr(self, "classes_") or not self.__sklearn_is_fitted__()

    def _labels(self) -> np.ndarray:
        return getattr(self, "feature_names_in_", np.arange(self.n_features_in_))

    def _constraints(self) -> dict[str, Any]:
        """Return `prices`, `keep` and `together`, with the features by position."""
        names = list(map(str, self._labels()))
        prices = Prices.of(names, **self._named_prices(names))
        sets = or_empty(self.together)
        together = tuple(filter(None, (self._positions(s, "together") for s in sets)))
        return {"prices": prices, "keep": self._positions(self.keep, "keep"), "together": together}
