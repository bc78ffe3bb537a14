"""Gaussian-process selection as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from varsure.core.base_settings import checked_arguments
from varsure.core.errors import InputError
from varsure.estimators.base import Feature, SelectingEstimator, patients_of, seed_of
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.fitting import fit_gp
from varsure.methods.gp.model.optimiser import kernel_of
from varsure.methods.gp.projection.engine import engine_for
from varsure.methods.gp.projection.path import Projector
from varsure.methods.gp.projection.validation import validate_search
from varsure.outcomes.divergences import Moments
from varsure.selection.units import Units

__all__ = ["GPProjection", "GPProjectionClassifier", "GPProjectionRegressor"]

_DEFAULTS = ProjectionSettings()


@dataclass(kw_only=True, repr=False, eq=False)
class GPProjection(SelectorMixin, SelectingEstimator):
    """Fit a GP on every feature, then project it onto those that are worth measuring.

    A target with two values is classified, and any other number is regressed on. A feature is
    given by its position, or by its name if `X` is a DataFrame.

    Parameters
    ----------
    kernel
        A stationary GPflow kernel, or its name. Each feature gets a length-scale of its own.
    engine
        `"closed_form"`, or `"gpflow"` to have GPflow fit the full model and project the submodel.
    search
        `"swaps"`, `"downward"`, `"forward"`, `"stepwise"`, `"stochastic"` or `"branch_and_bound"`.
    worth
        The share of the full model's explanatory power that a feature of average cost must bring.
    explanatory_power
        If given, `worth` is not used: the cheapest submodel that keeps this share is suggested.
    validate_search
        Whether to repeat the fit and the search in 5 folds, to show their overfit.
    exact_rows, inducing_points
        The rows above which the FIC approximation takes over, and its most inducing points.
    keep
        Features that must stay.
    together
        Lists of features that enter and leave as one.
    costs
        The cost of measuring each feature, 1 where none is given.
    panels
        Pairs of a price and the features that come from one test. They are selected as one.
    random_state
        Seeds the stochastic search, the validation folds and the rows searched in a long table.

    Attributes
    ----------
    path_
        A DataFrame with a row per size: `size`, `features`, `kl`, `explanatory_power`, `cost`,
        `suggested`, and with `validate_search` also `lpd_search` and `lpd_validated`.
    size_, good_enough_, reason_
        The suggested size, whether it can be used, and why it was chosen. `good_enough_` is false
        if the full model finds nothing, or if only the full model meets `explanatory_power`.
    classes_
        The two labels, after a classification.
    """

    kernel: Any = _DEFAULTS.kernel
    engine: str = _DEFAULTS.engine
    search: str = _DEFAULTS.search
    worth: float = _DEFAULTS.worth
    explanatory_power: float | None = _DEFAULTS.explanatory_power
    keep: Sequence[Feature] | None = None
    together: Sequence[Sequence[Feature]] | None = None
    costs: Mapping[Feature, float] | None = None
    panels: Sequence[tuple[float, Sequence[Feature]]] | None = None
    validate_search: bool = _DEFAULTS.validate_search
    exact_rows: int = _DEFAULTS.exact_rows
    inducing_points: int = _DEFAULTS.inducing_points
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the full Gaussian process, and search for the submodel.

        Parameters
        ----------
        X, y
            Numeric features without missing values, (rows, features), and the target.
        groups
            Each row's patient, whose rows stay on one side of `validate_search`'s folds.
        """
        given = {k: v for k, v in self.get_params().items() if k in ProjectionSettings.model_fields}
        kernel = kernel_of(given.pop("kernel"))
        settings = checked_arguments(ProjectionSettings, given)
        x, y = self._training_arrays(X, y, groups)
        binary = hasattr(self, "classes_")
        if binary and (count := len(self.classes_)) != 2:
            raise InputError(
                f"Only binary classification is supported, and y has {count} "
                f"{'class' if count == 1 else 'classes'}. Give two labels, or numbers."
            )
        units = Units.with_whole_panels(np.arange(x.shape[1]), **self._constraints())
        full, seed = fit_gp(x, y, binary, settings, kernel), seed_of(self.random_state)
        projector = Projector(full, units, settings, seed)
        selection = engine_for(projector).finish(projector.select())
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
        """Return the suggested submodel's label or mean for each row.

        Parameters
        ----------
        X
            The features. Only the chosen are read: in a DataFrame the others may be absent or NaN.
        """
        value = self._moments(X)[0]
        return self.classes_[(value > 0.5).astype(int)] if self._link.probit else value

    @available_if(lambda self: self._may_classify())
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of `classes_` for `X`, which is as in `predict`."""
        positive = self._moments(X)[0]
        return np.column_stack([1 - positive, positive])

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        """Return the variance of y for `X`, as in `predict`. For two classes it is p (1 − p)."""
        return self._moments(X)[1]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "path_")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._predictor.columns)

    def _codes_are_classes(self, count: int) -> bool:
        if count > 2:
            advice = "If they are classes, merge them into two. If not, use GPProjectionRegressor."
            warnings.warn(f"Regressing on {count} whole numbers. {advice}", stacklevel=5)
        return False

    def _moments(self, X: Any) -> Moments:
        check_is_fitted(self)
        columns = self._predictor.columns
        names = getattr(self, "feature_names_in_", None)
        if names is not None and isinstance(X, pd.DataFrame) and set(names[columns]) <= set(X):
            X = X[names[columns]].reindex(columns=names, fill_value=0.0)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._link(*self._predictor((X - self._scaler.mean_) / self._scaler.scale_))


class GPProjectionClassifier(ClassifierMixin, GPProjection):
    """`GPProjection` for a target with two labels, with the same parameters."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class GPProjectionRegressor(RegressorMixin, GPProjection):
    """`GPProjection` for a number, even one that takes only two values, with its parameters."""
