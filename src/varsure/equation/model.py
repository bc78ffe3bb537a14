"""A short model as it is stored and as it predicts, with NumPy alone and no patient's row."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.errors import InputError
from varsure.equation import parts
from varsure.equation.expression import IsLevel, value_of
from varsure.equation.gaps import TermMoments
from varsure.equation.terms import (
    Bump,
    Category,
    Formula,
    Input,
    Strata,
    Tabled,
    Term,
    evaluate,
    read,
)
from varsure.likelihoods import Forecast, Likelihood, Survival

__all__ = ["ShortModel"]


@dataclass(frozen=True)
class ShortModel:
    """The linear predictors are `intercept + terms @ coefficients`, in the user's units."""

    likelihood: Likelihood
    inputs: tuple[Input, ...]
    terms: tuple[Term, ...]
    intercept: np.ndarray
    """(predictors,)"""
    coefficients: np.ndarray
    """(terms, predictors)"""
    error: np.ndarray | None = None
    """The mean squared error of the linear predictors at the terms' mean and of the coefficients,
    (1 + terms, predictors, 1 + terms, predictors)."""
    moments: TermMoments | None = None
    """A typed model has neither these nor an error: so no interval, and NaN for a missing value."""
    site_variance: np.ndarray | None = None
    """The covariance of the linear predictors between sites, (predictors, predictors)."""
    ranks_only: bool = False
    """A typed survival model that has no baseline: it has a `score`, and refuses to `predict`.
    Its likelihood's horizon and hazard mean nothing."""

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @property
    def is_equation(self) -> bool:
        """False for a Gaussian process, which is too long to print."""
        return not any(isinstance(term, Bump) for term in self.terms)

    @property
    def is_typed(self) -> bool:
        """True for a model from a paper, which knows neither its error nor its patients."""
        return self.error is None

    @property
    def strata(self) -> Strata | None:
        """The input that chooses a typed model's baseline survival, if one does."""
        return next((item for item in self.inputs if isinstance(item, Strata)), None)

    @property
    def tabled(self) -> Tabled | None:
        """The points and their risks, if the model was typed as such."""
        return next((term for term in self.terms if isinstance(term, Tabled)), None)

    @property
    def known_error(self) -> np.ndarray:
        """`error`, or zeros for a typed model."""
        shape = 1 + len(self.terms), len(self.intercept)
        return np.zeros(2 * shape) if self.error is None else self.error

    @property
    def checksum(self) -> str:
        """A hash of the model, which is the same from whichever file it was read."""
        content = json.loads(json.dumps(self.to_json()), parse_int=float)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @property
    def only_times(self) -> tuple[float, ...] | None:
        """The times of a typed baseline survival, which says nothing of the times in between."""
        if self.is_typed and not self.ranks_only and isinstance(self.likelihood, Survival):
            return tuple(self.likelihood.edges[1:])
        return None

    def spread(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the linear predictors among the training rows, if known."""
        if self.moments is None:
            return self.intercept, np.eye(len(self.intercept))
        b = self.coefficients
        return self.intercept + self.moments.mean @ b, b.T @ self.moments.covariance @ b

    def term_values(self, table: pd.DataFrame) -> np.ndarray:
        """(rows, terms), NaN where a term needs a value that is missing."""
        return evaluate(self.terms, read(self.inputs, table), len(table))

    def predict(self, table: pd.DataFrame) -> Forecast:
        """An absent column, an empty cell and an unseen level all count as missing values."""
        self.check_predicts()
        forecast = Forecast.of(self.likelihood, *self.linear_predictors(self.term_values(table)))
        if strata := self.strata:
            ratios = strata.ratios_at(read((strata,), table)[strata.name])
            return replace(forecast, parameters=forecast.parameters * ratios)
        return forecast

    def score(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's first linear predictor. It is NaN where a typed model lacks a value."""
        return self.linear_predictors(self.term_values(table))[0][:, 0]

    def points(self, table: pd.DataFrame) -> np.ndarray | None:
        """Each row's points, if the model has a table of risks for them."""
        return value_of(self.tabled.points, read(self.inputs, table)) if self.tabled else None

    def check_predicts(self) -> None:
        if self.ranks_only:
            raise InputError(
                "This survival model has no baseline, so it ranks patients and gives no risk. Add "
                "the paper's to its file, as in 'baseline_survival: {5: 0.9}'. Without one, "
                "varsure validate can still say how well it ranks."
            )

    def baselines(self) -> list[Survival]:
        """A survival model's likelihood, or with `strata` that of each level."""
        hazards = cast(Survival, self.likelihood)
        if not self.strata:
            return [hazards]
        each = np.array(self.strata.ratios)[:, None] * hazards.baseline
        return [replace(hazards, baseline=baseline.tolist()) for baseline in each]

    def unstratified(self) -> Self:
        """With terms in place of `strata`, which give the same risks by the horizon."""
        if not (strata := self.strata):
            return self
        spent = [h.exposure(np.array([h.horizon]))[0] @ h.baseline[0] for h in self.baselines()]
        effects = dict(zip(self.terms, self.coefficients, strict=True))
        tests = [Formula(IsLevel(strata.name, level, k)) for k, level in enumerate(strata.levels)]
        # The reference is a level that has no term yet, so that the terms are not collinear.
        reference = next((k for k, test in enumerate(tests) if test not in effects), 0)
        for test, own in zip(tests, spent, strict=True):
            if test is not tests[reference]:
                effects[test] = effects.get(test, np.zeros(1)) + np.log(own / spent[reference])
        plain = Category(strata.name, strata.levels)
        return replace(
            self,
            inputs=tuple(plain if item is strata else item for item in self.inputs),
            terms=tuple(effects),
            intercept=self.intercept + np.log(spent[reference] / spent[0]),
            coefficients=np.array(list(effects.values())),
        )

    def linear_predictors(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The predictors' mean, and their covariance from missing values and from coefficients."""
        between = 0.0 if self.site_variance is None else self.site_variance
        if self.is_typed or self.moments is None:
            none = np.zeros((len(terms), len(self.intercept), len(self.intercept)))
            return self.intercept + terms @ self.coefficients, none, none + between
        b, error = self.coefficients, self.known_error[1:, :, 1:].transpose(0, 2, 1, 3)
        products = np.stack([np.einsum("pk,ql->pqkl", b, b), error], axis=2)
        centred, left = self.moments.condition(terms, products)
        mean = self.intercept + (centred + self.moments.mean) @ self.coefficients
        x = np.column_stack([np.ones(len(terms)), centred])
        from_coefficients = np.einsum("nkql,nq->nkl", np.tensordot(x, self.known_error, 1), x)
        # A missing term's coefficient is as unsure as any, so leaving it out cannot hide that.
        return mean, left[:, 0], from_coefficients + left[:, 1] + between

    @property
    def description(self) -> dict[str, Any]:
        """The parts of the model that are not in `arrays`. `from_json` takes the two together."""
        return {
            "likelihood": self.likelihood.to_json(),
            "inputs": parts.to_json(self.inputs),
            "terms": parts.to_json(self.terms),
        } | ({"ranks_only": True} if self.ranks_only else {})

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "intercept": self.intercept,
            "coefficients": self.coefficients,
            "error": self.error,
            "term_mean": self.moments.mean if self.moments else None,
            "term_covariance": self.moments.covariance if self.moments else None,
            "site_variance": self.site_variance,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    def to_json(self) -> dict[str, Any]:
        return self.description | {name: a.tolist() for name, a in self.arrays.items()}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Self:
        likelihood = likelihoods.from_json(entry["likelihood"])
        terms, predictors = len(entry["terms"]), likelihood.predictors

        def array(name: str, *shape: int) -> np.ndarray:
            return np.array(entry[name], dtype=float).reshape(shape)

        error = moments = between = None
        if "error" in entry:
            error = array("error", 1 + terms, predictors, 1 + terms, predictors)
            moments = TermMoments(array("term_mean", terms), array("term_covariance", terms, terms))
        if "site_variance" in entry:
            between = array("site_variance", predictors, predictors)
        inputs, expressions = parts.from_json(entry["inputs"]), parts.from_json(entry["terms"])
        estimates = array("intercept", predictors), array("coefficients", terms, predictors)
        ranks_only = bool(entry.get("ranks_only"))
        return cls(likelihood, inputs, expressions, *estimates, error, moments, between, ranks_only)
