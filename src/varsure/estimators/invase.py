"""Selection per patient as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from varsure.core.base_settings import checked_arguments
from varsure.core.errors import InputError
from varsure.core.names import listed
from varsure.estimators.base import Feature, SelectingEstimator, patients_of, seed_of
from varsure.methods.invase.inference import predict as predict_variant
from varsure.methods.invase.invase_job import fit as fit_variant
from varsure.methods.invase.invase_settings import VARIANTS, PaperSettings
from varsure.methods.networks.outputs import Output
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict as predict_recipe
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
from varsure.outcomes import outcome_with
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold

__all__ = ["Invase", "InvaseClassifier", "InvaseRegressor"]


@dataclass(repr=False, eq=False)
class Invase(SelectingEstimator):
    """Predict from a few features that are chosen for each row, and say how unsure that is.

    The task is read from y: two values, text, or up to ten whole numbers are classes. A feature
    is given by its position, or by its name if `X` is a DataFrame.

    Parameters
    ----------
    method
        `"varsure"`, `"ask_in_turn"`, or one of Zhong and Zhang's `"invase"`,
        `"invase_uncertainty"` and `"invase_shaped"`.
    settings
        A dict with keys of `RecipeSettings` for the first two methods, such as
        `{"sparsity": 2}`, or of `PaperSettings` for the others.
    output
        An `Output` distribution of your own, for the first two methods.
    keep
        Features that every selection holds.
    together
        Lists of features that are selected as one.
    costs
        The cost of measuring each feature, 1 where none is given.
    panels
        Pairs of a price and the features that come from one test. They are selected as one.
    accelerator
        Lightning's name for the device to train on.
    random_state
        Seeds the weights, the masks and the validation parts.

    Attributes
    ----------
    task_
        `"binary"`, `"multiclass"` or `"regression"`.
    support_
        True for each feature that the model may read. All false if nothing was found.
    classes_
        The labels, after a classification.
    """

    method: str = "varsure"
    _: KW_ONLY
    settings: Mapping[str, Any] | None = None
    output: Output | None = None
    keep: Sequence[Feature] | None = None
    together: Sequence[Sequence[Feature]] | None = None
    costs: Mapping[Feature, float] | None = None
    panels: Sequence[tuple[float, Sequence[Feature]]] | None = None
    accelerator: str = "cpu"
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train the networks of `method`.

        Parameters
        ----------
        X, y
            Numeric features without missing values, (rows, features), and the target.
        groups
            Each row's patient, whose rows stay on one side of the validation splits.
        """
        settings = self._checked_settings()
        self.__dict__.pop("task_", None)
        fold = self._fold(X, y, groups)
        if isinstance(settings, PaperSettings):
            model = fit_variant(fold, settings, self.method, self.accelerator)
        else:
            models, _ = fit_folds([fold], settings, [self.method], self.accelerator, self.output)
            model = models[self.method][fold.split]
        # In float32, a row's last digits would depend on its position among the others.
        weights = {k: v.astype(float) for k, v in model.arrays.items() if v.dtype == np.float32}
        self._model, self._output = replace(model, arrays=model.arrays | weights), self.output
        self.support_ = np.isin(np.arange(self.n_features_in_), self._model.description["features"])
        self.task_ = fold.outcome.task
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label or mean.

        Parameters
        ----------
        X
            The features, as in `fit`. Under ask-in-turn, a value that is not requested may be NaN.
        """
        check_is_fitted(self)
        if hasattr(self, "classes_"):
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self._prediction(X).value

    @available_if(lambda self: self._may_classify())
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of `classes_` for `X`, which is as in `predict`."""
        value = self._prediction(X).value
        return value if value.ndim == 2 else np.column_stack([1 - value, value])

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        """Return how unsure `predict(X)` is of each row. For regression it is the variance."""
        return self._prediction(X).uncertainty

    def select(self, X: Any) -> np.ndarray:
        """Mark the features that `predict(X)` uses for each row, (rows, features)."""
        return self._prediction(X).selected

    @available_if(lambda self: self.method == "ask_in_turn")
    def requests(self, X: Any) -> list[list[Feature]]:
        """List what to measure next for each row of `X`, where NaN marks a value not measured yet.

        A list is empty once the row can be predicted. It holds several features at the opening,
        which is the same for everyone, and for a panel or a `together` set.
        """
        prediction, unmeasured = self._attempt(X)
        return [self._labels()[row].tolist() for row in prediction.selected & unmeasured]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "task_")

    def _attempt(self, X: Any) -> tuple[Prediction, np.ndarray]:
        check_is_fitted(self)
        finite = "allow-nan" if self._model.kind == "ask_in_turn" else True
        X = validate_data(self, X, dtype=np.float64, reset=False, ensure_all_finite=finite)
        x = (X - self._scaler.mean_) / self._scaler.scale_
        if self._model.kind in METHODS:
            return predict_recipe(self._model, x, self._output), np.isnan(X)
        return predict_variant(self._model, x), np.isnan(X)

    def _prediction(self, X: Any) -> Prediction:
        prediction, unmeasured = self._attempt(X)
        waiting = prediction.selected & unmeasured
        if waiting.any():
            row = waiting.any(axis=1).argmax()
            raise InputError(
                f"Row {row} has NaN for {listed(self._labels()[waiting[row]].tolist())}, which "
                "ask-in-turn requests. Measure what `requests` lists until it is empty."
            )
        return prediction

    def _checked_settings(self) -> RecipeSettings | PaperSettings:
        if self.method not in (*METHODS, *VARIANTS):
            allowed = ", ".join([*METHODS, *VARIANTS])
            raise InputError(f"method={self.method!r} is not known. Choose one of {allowed}.")
        if self.method in VARIANTS and self.output is not None:
            raise InputError(
                f"method={self.method!r} does not use output. "
                "Leave it out, or choose 'varsure' or 'ask_in_turn'."
            )
        given = {} if self.settings is None else self.settings
        kind: Any = PaperSettings if self.method in VARIANTS else RecipeSettings
        hint = f"The keys for {self.method} are {', '.join(kind.model_fields)}."
        return checked_arguments(kind, given, "settings", hint=hint)

    def _fold(self, X: Any, y: Any, groups: Any) -> Fold:
        x, y = self._training_arrays(X, y, groups)
        rows, classes = np.arange(len(y)), tuple(map(str, getattr(self, "classes_", ())))
        if len(classes) == 1:
            raise InputError("y has 1 class. Give rows of two or more.")
        return Fold(
            split=0,
            seed=seed_of(self.random_state),
            outcome=outcome_with(classes),
            x_train=x,
            y_train=y,
            train_patients=patients_of(groups, len(y)),
            train_rows=rows,
            x_test=x[:0],
            y_test=y[:0],
            test_rows=rows[:0],
            feature_names=tuple(map(str, self._labels())),
            feature_of_column=np.arange(x.shape[1]),
            centre=self._scaler.mean_,
            scale=self._scaler.scale_,
            **self._constraints(),
        )


class InvaseClassifier(ClassifierMixin, Invase):
    """`Invase` for labels, however many, with the same parameters."""


class InvaseRegressor(RegressorMixin, Invase):
    """`Invase` for a number, even one that takes few values, with the same parameters."""
