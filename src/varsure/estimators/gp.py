"""Gaussian-process selection as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from varsure.core.base_settings import checked
from varsure.core.errors import InputError
from varsure.estimators.base import Feature, SelectingEstimator, patients_of
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.fitting import fit_gp
from varsure.methods.gp.model.optimiser import kernel_of
from varsure.methods.gp.projection.path import Projector
from varsure.methods.gp.projection.validation import validate_search
from varsure.outcomes.divergences import Moments
from varsure.selection.units import Units

__all__ = ["GPProjection", "GPProjectionClassifier", "GPProjectionRegressor"]

_DEFAULTS = ProjectionSettings()
MOST_LABELS = 10


class GPProjection(SelectorMixin, SelectingEstimator):
    """Fit a GP on every feature, then project it onto the fewest that predict nearly as well.

    A target with two values is classified, and any other number is regressed on. A feature is
    given by its position, or by its name if `X` is a DataFrame.

    Parameters
    ----------
    kernel
        A stationary GPflow kernel, or its name. Each feature gets a length-scale of its own.
    search, explanatory_power, validate_search, exact_rows, inducing_points
        As in `ProjectionSettings`.
    keep
        Features that must stay.
    together
        Lists of features that enter and leave as one.
    costs
        The cost of measuring each feature, 1 where none is given.
    random_state
        Seeds the stochastic search, the validation folds and the rows searched in a long table.

    Attributes
    ----------
    path_
        A DataFrame with a row per size: `size`, `features`, `kl`, `explanatory_power`, `cost`,
        `suggested`, and with `validate_search` also `lpd_search` and `lpd_validated`.
    size_, good_enough_, reason_
        The suggested size, whether it meets `explanatory_power`, and why it was chosen.
    classes_
        The two labels, after a classification.
    """

    def __init__(
        self,
        *,
        kernel: Any = _DEFAULTS.kernel,
        search: str = _DEFAULTS.search,
        explanatory_power: float = _DEFAULTS.explanatory_power,
        keep: Sequence[Feature] | None = None,
        together: Sequence[Sequence[Feature]] | None = None,
        costs: Mapping[Feature, float] | None = None,
        validate_search: bool = _DEFAULTS.validate_search,
        exact_rows: int = _DEFAULTS.exact_rows,
        inducing_points: int = _DEFAULTS.inducing_points,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.kernel = kernel
        self.search = search
        self.explanatory_power = explanatory_power
        self.keep = keep
        self.together = together
        self.costs = costs
        self.validate_search = validate_search
        self.exact_rows = exact_rows
        self.inducing_points = inducing_points
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with equal `groups` stay on one side of `validate_search`'s folds."""
        given = {k: v for k, v in self.get_params().items() if k in ProjectionSettings.model_fields}
        kernel = kernel_of(given.pop("kernel"))
        settings = checked(ProjectionSettings, given)
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_consistent_length(X, groups)
        units = Units.of(np.arange(X.shape[1]), **self._constraints())
        binary = self._is_classification(y)
        if hasattr(self, "classes_"):
            del self.classes_
        y = self._encode(y) if binary else y.astype(np.float64)
        self._scaler = StandardScaler().set_output(transform="default").fit(X)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        full = fit_gp(self._scaler.transform(X), y, binary, settings, kernel)
        projector = Projector(full, units, settings, seed)
        selection = projector.select()
        choice = selection.choice
        self._predictor, self._link = selection.predictor, choice.step.link
        self.size_, self.good_enough_ = choice.step.size, choice.good_enough
        self.reason_ = choice.reason
        self.path_ = pd.DataFrame(
            {
                "size": step.size,
                "features": tuple(self._labels()[step.columns].tolist()),
                "kl": step.kl,
                "explanatory_power": step.explanatory_power,
                "cost": step.cost,
                "suggested": step is choice.step,
            }
            for step in selection.path
        )
        if settings.validate_search:
            overfit = validate_search(
                projector, selection.path, patients_of(groups, len(y)), seed, kernel
            )
            self.path_ = self.path_.merge(overfit, on="size")
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The suggested submodel's label or mean.

        Only the chosen columns are read: in a DataFrame the others may be absent or NaN.
        """
        value = self._moments(X)[0]
        return self.classes_[(value > 0.5).astype(int)] if self._link.probit else value

    @available_if(lambda self: self._may_classify())
    def predict_proba(self, X: Any) -> np.ndarray:
        positive = self._moments(X)[0]
        return np.column_stack([1 - positive, positive])

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        """The predictive variance of y, which for two classes is p (1 − p)."""
        return self._moments(X)[1]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "path_")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._predictor.columns)

    def _is_classification(self, y: np.ndarray) -> bool:
        values = pd.unique(y)
        if isinstance(y[0], str) or len(values) == 2:
            return True
        if 2 < len(values) <= MOST_LABELS and not (values.astype(float) % 1).any():
            advice = "If they are classes, merge them into two. If not, use GPProjectionRegressor."
            warnings.warn(f"Regressing on {len(values)} whole numbers. {advice}", stacklevel=3)
        return False

    def _encode(self, y: np.ndarray) -> np.ndarray:
        self.classes_, encoded = np.unique(y, return_inverse=True)
        if (count := len(self.classes_)) != 2:
            raise InputError(
                f"Only binary classification is supported, and y has {count} "
                f"{'class' if count == 1 else 'classes'}. Give two labels, or numbers."
            )
        return encoded

    def _moments(self, X: Any) -> Moments:
        check_is_fitted(self)
        columns = self._predictor.columns
        names = getattr(self, "feature_names_in_", None)
        if names is not None and isinstance(X, pd.DataFrame) and set(names[columns]) <= set(X):
            X = X[names[columns]].reindex(columns=names, fill_value=0.0)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._link(*self._predictor((X - self._scaler.mean_) / self._scaler.scale_))


class GPProjectionClassifier(ClassifierMixin, GPProjection):
    """`GPProjection` for a target with two labels."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _is_classification(self, y: np.ndarray) -> bool:
        check_classification_targets(y)
        return True


class GPProjectionRegressor(RegressorMixin, GPProjection):
    """`GPProjection` for a number, even one that takes only two values."""

    def _is_classification(self, y: np.ndarray) -> bool:
        return False
