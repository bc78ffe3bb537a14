"""The shortlist as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
from threadpoolctl import threadpool_limits

from varsure import likelihoods
from varsure.core.base_settings import checked_arguments
from varsure.core.errors import InputError
from varsure.core.follow_up import FollowUp
from varsure.core.names import listed
from varsure.core.privacy import may_show
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.publishing import coefficient_table
from varsure.equation.terms import Category
from varsure.estimators.base import Feature, NamingEstimator, or_empty, patients_of, seed_of
from varsure.estimators.frames import coded, follow_up, sampling_weights
from varsure.estimators.saveable import Saveable
from varsure.estimators.saving import as_model, outcome_for, target_name
from varsure.evaluation.cohort import class_sizes
from varsure.likelihoods import Forecast, Likelihood, Survival
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.fitting import ShortlistFit, fit_shortlist
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.saved.contents import EQUATION, SHORTLIST, Model
from varsure.saved.equation import printed
from varsure.tables.dataset import Dataset

__all__ = ["ShortlistClassifier", "ShortlistRegressor", "ShortlistSurvival"]

_DEFAULTS = ShortlistSettings()
_FAMILIES: dict[str, Any] = {
    kind.name: kind for kind in (likelihoods.Gaussian, likelihoods.Count, likelihoods.Positive)
}


@dataclass(kw_only=True, repr=False, eq=False)
class _Shortlist(Saveable, SelectorMixin, NamingEstimator):
    """The arguments and attributes that the three estimators share are in `ShortlistClassifier`."""

    max_features: int | None = None
    budget: float | None = None
    features: Sequence[Feature] | None = None
    keep: Sequence[Feature] | None = None
    together: Sequence[Sequence[Feature]] | None = None
    costs: Mapping[Feature, float] | None = None
    panels: Sequence[tuple[float, Sequence[Feature]]] | None = None
    worth: float = _DEFAULTS.worth
    equation_only: bool = _DEFAULTS.equation_only
    inner_folds: int = _DEFAULTS.inner_folds
    trees: int = _DEFAULTS.trees
    random_state: int | np.random.RandomState | None = 0

    # Its matrices are small, and further threads would spend their time waiting on each other.
    @threadpool_limits.wrap(limits=1)
    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, sites: Any = None
    ) -> Self:
        """Fit the full model, and project it onto a short list.

        Parameters
        ----------
        X, y
            The features, which may hold text and missing values, and the outcomes.
        groups
            Each row's patient.
        sample_weight
            How many of the population each row stands for. Their scale changes nothing, and a row
            of weight 0 is left out.
        sites
            Each row's hospital. Effects are estimated within them.
        """
        given = {k: v for k, v in self.get_params().items() if k in ShortlistSettings.model_fields}
        settings = checked_arguments(ShortlistSettings, given)
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        table = coded(self._frame(X, reset=True))
        target = target_name(y, list(table))
        y, likelihood, names = self._outcome(y)
        weights = sampling_weights(sample_weight, len(y))
        check_consistent_length(table, y, groups, sites)
        dataset = Dataset(
            table,
            y,
            outcome_for(likelihood, names, list(table)),
            target,
            patients_of(groups, len(y)),
            weights=weights,
            sites=None if sites is None else pd.Series(np.asarray(sites, dtype=object)),
        )
        dataset = dataset if weights is None else dataset.only(weights > 0)
        self.fit_ = fit = fit_shortlist(
            dataset.features,
            dataset.y,
            likelihood,
            patients=dataset.patients,
            weights=dataset.weights,
            sites=None if dataset.sites is None else dataset.sites.to_numpy(),
            request=self._request(),
            settings=settings,
            seed=seed_of(self.random_state),
        )
        self.found_, self.reason_ = fit.found, fit.reason
        self._saved = saved = as_model(fit, self._models(fit, dataset.features), dataset)
        self.model_ = cast(ShortModel, saved.reader(saved.default_method))
        sizes = zip(dataset.outcome.classes, class_sizes(dataset), strict=True)
        self._rare_classes = [
            label for label, size in sizes if label in (names or ()) and not may_show(size)
        ]
        is_listed = fit.evidence["feature"].isin(self.model_.features)
        self.evidence_ = fit.evidence[is_listed].reset_index(drop=True)
        self.equation_ = printed(saved, saved.published_method)
        self.coefficients_ = coefficient_table(saved.equations.get(EQUATION, self.model_), names)
        figures = ("added", "features", "cost", "loss", "noise", "skill", "kept")
        self.path_ = pd.DataFrame(
            {"size": len(step.features)}
            | {name: getattr(step, name) for name in figures}
            | {"suggested": place == fit.chosen}
            for place, step in enumerate(fit.path)
        )
        return self

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        """For each row of `X`, the variance of y, or for more than two classes 1 − max p."""
        return self._forecast(X).uncertainty

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "path_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        return tags

    def _outcome(self, y: Any) -> tuple[np.ndarray, Likelihood, list[str] | None]:
        """y as the likelihood takes it, the likelihood, and the names of its classes."""
        raise NotImplementedError

    def _models(self, fit: ShortlistFit, table: pd.DataFrame) -> Mapping[str, ShortModel | Pathway]:
        """By method."""
        return {SHORTLIST: fit.shortlist, EQUATION: fit.equation}

    def _kept(self) -> tuple[Model, None]:
        if not self.__sklearn_is_fitted__():
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._saved, None

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(self._names(), self.model_.features)

    def _names(self) -> list[str]:
        default = (f"x{position}" for position in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", default))

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            if X.columns.has_duplicates:
                repeated = listed(X.columns[X.columns.duplicated()].unique())
                raise InputError(f"X has more than one column called {repeated}. Rename them.")
            if not X.shape[1] or len(X) < 1 + reset:
                raise InputError(f"X has shape {X.shape}. Give more rows or columns.")
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            rows = 1 + reset
            X = validate_data(
                self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=rows
            )
        return pd.DataFrame(X).set_axis(self._names(), axis=1)

    def _forecast(self, X: Any) -> Forecast:
        table = self._listed(X)
        return self.model_.predict(table)

    def _listed(self, X: Any, optional: Sequence[Sequence[str]] = ()) -> pd.DataFrame:
        """A DataFrame with names needs only the listed columns, and may lack an `optional` set."""
        check_is_fitted(self)
        model = self.model_
        if not (hasattr(self, "feature_names_in_") and isinstance(X, pd.DataFrame)):
            X = self._frame(X, reset=False)
        lacking = (name for test in optional if not X.columns.isin(test).any() for name in test)
        X = X.assign(**dict.fromkeys(lacking, np.nan)) if optional else X
        if absent := [name for name in model.features if list(X.columns).count(name) != 1]:
            raise InputError(
                f"X needs one column for each listed feature, but not so for {listed(absent)}. "
                "Use NaN for a value that was not measured."
            )
        categories = {item.name for item in model.inputs if isinstance(item, Category)}
        return coded(X[list(model.features)], categories)

    def _request(self) -> ListRequest:
        names = self._names()

        def named(features: Any, argument: str) -> list[str]:
            return [names[position] for position in self._positions(features, argument)]

        return ListRequest(
            **self._named_prices(names),
            keep=named(self.keep, "keep"),
            together=[named(members, "together") for members in or_empty(self.together)],
            max_features=self.max_features,
            budget=self.budget,
            features=None if self.features is None else named(self.features, "features"),
        )


@dataclass(kw_only=True, repr=False, eq=False)
class ShortlistClassifier(ClassifierMixin, _Shortlist):
    """The best full model of a table, projected onto a short list of its features.

    `X` may hold text, categories and missing cells. A feature is given by its position, or by its
    name if `X` is a DataFrame.

    Parameters
    ----------
    max_features, budget
        The longest list, and the most that it may cost.
    features
        Exactly this list.
    keep
        Features that must be listed.
    together
        Lists of features that enter as one.
    costs
        The cost of measuring each feature, 1 where none is given.
    panels
        Pairs of a price and the features that come from one test, which is paid for once.
    worth, equation_only, inner_folds, trees
        As in `ShortlistSettings`.
    order
        The classes from lowest to highest, for a proportional-odds model.
    random_state
        Seeds the inner folds and the forest.

    Attributes
    ----------
    found_, reason_
        Whether the features predict better than a constant, and why the list has its length.
    evidence_
        A DataFrame with each listed `feature`, whether it is `firm` or could be chance, and any
        `stand_in` that is so like it that only the pair is firm.
    equation_, coefficients_
        The equation as text, and a DataFrame of its terms with their 95% intervals.
    path_
        A DataFrame of what each further feature buys, with the columns of `fitting.Step`.
    fit_
        The `ShortlistFit`, which holds the full model.
    """

    order: Sequence[Any] | None = None

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row of `X`."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A row for each of `X`, and a column for each of `classes_`, which are sorted."""
        value = self._forecast(X).value
        return (np.column_stack([1 - value, value]) if value.ndim == 1 else value)[:, self._ranks]

    def _outcome(self, y: Any) -> tuple[np.ndarray, Likelihood, list[str]]:
        y = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        classes = self.classes_.tolist()
        if len(classes) < 2:
            raise InputError("y has 1 class. Give rows of at least two.")
        order = classes if self.order is None else list(self.order)
        if len(set(order)) != len(order) or not set(order) >= set(classes):
            raise InputError(f"order must name each class of y once: {listed(classes, 20)}.")
        order = [label for label in order if label in classes]
        self._ranks = np.array([order.index(label) for label in classes])
        y, names = self._ranks[positions], list(map(str, order))
        if len(classes) == 2:
            return y, likelihoods.Binary.of(y), names
        kind = likelihoods.Multiclass if self.order is None else likelihoods.Ordinal
        return y, kind.of(y, len(classes)), names


class _RiskClassifier(ShortlistClassifier):
    """For a model that gives one risk."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _outcome(self, y: Any) -> tuple[np.ndarray, Likelihood, list[str]]:
        y, likelihood, names = super()._outcome(y)
        if len(names) > 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(names)} classes, and this "
                "model gives one risk: join them into two, or use ShortlistClassifier."
            )
        return y, likelihood, names


@dataclass(kw_only=True, repr=False, eq=False)
class ShortlistRegressor(RegressorMixin, _Shortlist):
    """`ShortlistClassifier`'s twin for a number.

    Parameters
    ----------
    family
        "gaussian", "count" for whole numbers from 0 up, or "positive" for amounts that cannot be
        negative, zeros included.
    """

    family: str = "gaussian"

    def predict(self, X: Any) -> np.ndarray:
        """The mean for each row of `X`."""
        return self._forecast(X).value

    def predict_quantiles(self, X: Any, shares: Sequence[float] = (0.025, 0.975)) -> np.ndarray:
        """The quantiles at `shares` of the predictive distribution of each row of `X`."""
        if not all(0 < share < 1 for share in shares):
            raise InputError(f"shares={shares!r}: each must lie between 0 and 1.")
        forecast = self._forecast(X)
        return np.column_stack([forecast.quantile(share) for share in shares])

    def _outcome(self, y: Any) -> tuple[np.ndarray, Likelihood, None]:
        if self.family not in _FAMILIES:
            raise InputError(f"family={self.family!r}: choose from {listed(_FAMILIES)}.")
        y = check_array(column_or_1d(y, warn=True), dtype=float, ensure_2d=False, input_name="y")
        return y, _FAMILIES[self.family].of(y), None


@dataclass(kw_only=True, repr=False, eq=False)
class ShortlistSurvival(_Shortlist):
    """`ShortlistClassifier`'s twin for a time to an event, with censoring and competing causes.

    `y` is a DataFrame with `time` and `event`, where 0 is censored, or scikit-survival's array.

    Parameters
    ----------
    horizon, cause
        The prediction is the risk of the event `cause` by `horizon`. With none given, `horizon_`
        is the median time of that cause's events.
    """

    horizon: float | None = None
    cause: int = 1

    def predict(self, X: Any) -> np.ndarray:
        """The risk of each row of `X` by the horizon."""
        return self.predict_risk(X)

    def predict_risk(self, X: Any, times: Sequence[float] | None = None) -> np.ndarray:
        """The risk of each row of `X` by the horizon, or (rows, times) by each of `times`."""
        forecast = self._forecast(X)
        if times is None:
            return forecast.value
        assert isinstance(forecast.likelihood, Survival)
        end = forecast.likelihood.edges[-1]
        if not all(0 <= time <= end for time in times):
            raise InputError(f"times: each must lie within the follow-up, from 0 to {end:g}.")
        return forecast.likelihood.risk(forecast.parameters, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean log likelihood of `y` given `X`, by `sample_weight`. It is no concordance.

        Higher is better, but it depends on the unit of time: compare it only on the same rows.
        """
        forecast, (time, event) = self._forecast(X), follow_up(y)
        if unknown := set(event.tolist()) - {0, *self.causes_.tolist()}:
            raise InputError(f"y has the event {listed(sorted(unknown))}, which the fit had not.")
        return float(
            np.average(forecast.log_density(self._numbered(time, event)), 0, sample_weight)
        )

    def _outcome(self, y: Any) -> tuple[np.ndarray, Likelihood, list[str]]:
        time, event = follow_up(y)
        self.causes_ = np.unique(event[event > 0])
        causes = self.causes_.tolist()
        if self.cause not in causes:
            raise InputError(f"cause={self.cause!r}: y has no such event. Its events: {causes}.")
        usual = np.median(time[event == self.cause])
        self.horizon_ = float(usual if self.horizon is None else self.horizon)
        if not 0 < self.horizon_ <= time.max():
            raise InputError(
                f"horizon={self.horizon_:g} is outside the follow-up. "
                f"Give a time above 0 and up to {time.max():g}."
            )
        y = self._numbered(time, event)
        likelihood = Survival.of(y, self.horizon_, causes.index(self.cause) + 1, len(causes))
        return y, likelihood, list(map(str, causes))

    def _numbered(self, time: np.ndarray, event: np.ndarray) -> np.ndarray:
        return FollowUp(time, np.searchsorted([0, *self.causes_], event)).y
