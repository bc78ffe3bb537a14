"""A scikit-learn wrapper that adds a calibrated referral rule to an estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from varsure.core.base_settings import checked_arguments
from varsure.core.errors import InputError
from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings, Risk, check_risk
from varsure.decisions.rules import rule_of
from varsure.estimators.base import MOST_CODES, seed_of
from varsure.fitting.training import numbered
from varsure.outcomes import outcome_with
from varsure.outcomes.cases import Prediction
from varsure.tables.splitting import holdout

__all__ = ["Referral"]

_DEFAULTS = ReferralSettings()


@dataclass(repr=False, eq=False)
class Referral(MetaEstimatorMixin, BaseEstimator):
    """Fit `estimator` on most rows, and set whom to refer on the patients held out.

    Parameters
    ----------
    estimator
        One of varsure's, or any with `predict_uncertainty`: larger means ask sooner, and for
        regression it is a variance. A classifier without it is ranked by 1 − max p. With two
        classes the positive one is `classes_[1]`. In a `Pipeline` the last step is asked.
    rate
        The accepted `risk` among cases not referred. For regression, the share of cases to refer.
    risk
        `"error"`, wrong predictions per case, or `"missed_positive"`, misses per positive case.
    confidence
        The least probability that the promise is true.
    calibration_fraction
        The share of the patients who are held out to set the rule.
    coverage
        The level of `predict_interval`.
    random_state
        Seeds the choice of the held-out patients and rows.

    Attributes
    ----------
    estimator_, rule_
        The fitted model, and the rule as a dict, whose `"statement"` is the promise.
    """

    estimator: BaseEstimator
    _: KW_ONLY
    rate: float = _DEFAULTS.rate
    risk: Risk = _DEFAULTS.risk
    confidence: float = _DEFAULTS.confidence
    calibration_fraction: float = _DEFAULTS.calibration_fraction
    coverage: float = _DEFAULTS.coverage
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit a copy of `estimator`, and set the referral rule.

        Parameters
        ----------
        X, y
            The features and the target, as `estimator` takes them.
        groups
            Each row's patient, where patients have several rows.
        """
        settings = self._settings()
        X, y, groups = indexable(X, column_or_1d(y, warn=True), groups)
        if len(y) < 2:
            raise InputError(f"n_samples={len(y)} is too few to hold any out. Add rows.")
        if is_classifier(self.estimator):
            check_classification_targets(y)
        if is_regressor(self.estimator):
            check_risk(outcome_with(()), settings)
        patients, seed = numbered(groups, len(y)), seed_of(self.random_state)
        labels, positions = np.unique(y, return_inverse=True)
        # `Invase` and `GPProjection` know their task only once fitted.
        may_be_classes = not is_regressor(self.estimator) and len(labels) <= MOST_CODES
        by_class = is_classifier(self.estimator) or may_be_classes
        strata = positions if by_class else None
        fit, held = holdout(strata, patients, settings.calibration_fraction, seed)
        grouped = groups is not None and has_fit_parameter(self.estimator, "groups")
        extra = {"groups": patients[fit]} if grouped else {}
        self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, fit), y[fit], **extra)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))

        self._outcome, target = outcome_with(()), y
        if is_classifier(self.estimator_):
            self._outcome = outcome_with(tuple(map(str, labels)))
            target = positions
        predicted = self._prediction(_safe_indexing(X, held))
        rule = calibrate(target[held], predicted, patients[held], self._outcome, settings, seed)
        self.rule_ = rule.to_json()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the wrapped estimator's prediction for each row of `X`, referred or not."""
        check_is_fitted(self)
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self._wrapped(), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the wrapped estimator's class probabilities for each row of `X`."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        """Return the uncertainty by which the rows of `X` are ranked for referral."""
        check_is_fitted(self)
        last = self.estimator_
        if hasattr(_last_step(last), "predict_uncertainty"):
            while isinstance(last, Pipeline):
                X, last = last[:-1].transform(X) if len(last) > 1 else X, last[-1]
            return last.predict_uncertainty(X)
        return 1 - self.predict_proba(X).max(axis=1)

    def refer(self, X: Any) -> np.ndarray:
        """Mark the rows of `X` to send to an expert."""
        prediction = self._prediction(X)
        return rule_of(self.rule_).decide(prediction).referred

    @available_if(lambda self: not is_classifier(self._wrapped()))
    def predict_interval(self, X: Any) -> np.ndarray:
        """Return the low and high ends of a conformal interval for each row of `X`, (rows, 2)."""
        prediction = self._prediction(X)
        return np.array(rule_of(self.rule_).interval(prediction)).T

    def score(self, X: Any, y: Any) -> float:
        """Return the wrapped estimator's score on `X` and `y`, referred or not."""
        check_is_fitted(self)
        return self.estimator_.score(X, y)

    def __sklearn_tags__(self) -> Tags:
        tags, wrapped = super().__sklearn_tags__(), get_tags(self._wrapped())
        tags.estimator_type, tags.input_tags = wrapped.estimator_type, wrapped.input_tags
        tags.classifier_tags, tags.regressor_tags = wrapped.classifier_tags, wrapped.regressor_tags
        tags.target_tags.required = True
        return tags

    def _prediction(self, X: Any) -> Prediction:
        uncertainty = self.predict_uncertainty(X)
        if is_classifier(self.estimator_):
            # The promise is about the classes that `predict` gives, however it chooses them.
            predicted = np.searchsorted(self.estimator_.classes_, self.predict(X))
            value = self._outcome.value(self._outcome.targets(predicted)).astype(float)
        else:
            value = self.predict(X)
        return Prediction(value, uncertainty, np.empty((len(value), 0)))

    def _settings(self) -> ReferralSettings:
        last = _last_step(self.estimator)
        if not (hasattr(last, "predict_uncertainty") or hasattr(last, "predict_proba")):
            raise InputError(
                f"{type(self.estimator).__name__} does not say how sure it is. Wrap an estimator "
                "with predict_uncertainty or predict_proba."
            )
        given = {k: v for k, v in self.get_params().items() if k in ReferralSettings.model_fields}
        return checked_arguments(ReferralSettings, given)

    def _wrapped(self) -> BaseEstimator:
        return getattr(self, "estimator_", self.estimator)


def _last_step(estimator: BaseEstimator) -> BaseEstimator:
    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator
