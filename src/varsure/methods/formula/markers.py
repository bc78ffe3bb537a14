"""What markers add to a model's terms, among the rows that have them all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table, contrast_table, is_curved
from varsure.equation.terms import Term
from varsure.fitting import Penalty
from varsure.fitting.maximum_likelihood import Estimate
from varsure.fitting.specified import Specified
from varsure.likelihoods import Gaussian, Positive, Survival
from varsure.methods.base.results import prediction_rows
from varsure.methods.formula import IN_STEPS, WITH, WITHOUT
from varsure.methods.formula.checking import too_few
from varsure.methods.formula.fitting import Fitter, FormulaFit, Rows
from varsure.methods.formula.second_step import SecondStep
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold
from varsure.tables.prices import Prices

__all__ = ["Markers"]

TEST_COLUMNS = ["marker", "measure", "value", "low", "high", "p_value", "df", "term", "predictor"]


@dataclass(frozen=True)
class Markers:
    fitter: Fitter
    penalty: Penalty = "none"
    """Of the fits that predict. The tests have none."""
    threshold: float | None = None
    prices: Mapping[str, float] = field(default_factory=dict)
    """Of those `sets` that the user has priced."""
    in_score: Collection[str] = ()
    """The features that an old score holds. What they do within it is in no term."""

    @classmethod
    def of(cls, specified: Specified, rows: Rows, imputations: int, seed: int) -> Self | None:
        """None if too few of the rows have the markers."""
        if too_few(rows := rows.with_markers(specified), specified):
            return None
        return cls(Fitter(specified, rows, imputations, seed, rows.likelihood()))

    @cached_property
    def sets(self) -> dict[str, tuple[Term, ...]]:
        """Each marker's terms, and last those of several together."""
        specified = self.fitter.specified
        together = {" + ".join(specified.markers): specified.terms[len(specified.base) :]}
        return {**specified.markers, **together}

    def priced(self, prices: Prices, names: Sequence[str], threshold: float | None) -> Self:
        """A marker costs what its columns add to the cost of the others, among these `names`."""
        paid = {name for term in self.fitter.specified.base for name in term.features}
        old, found = {k for k, n in enumerate(names) if n in paid or n in self.in_score}, {}
        for marker, terms in self.sets.items():
            new = {names.index(name) for term in terms for name in term.features} - old
            price = prices.cost(old | new) - prices.cost(old)
            # A column without a price costs 1.
            if price not in (0, len(new)):
                found[marker] = price
        return replace(self, threshold=threshold, prices=found)

    def tests(self) -> pd.DataFrame:
        """What one fit to these rows says of each set, with the `rows` and `patients` behind it."""
        fitter, found = self.fitter, []
        nothing, base = fitter.fit(()), fitter.fit(fitter.specified.base)
        for name, terms in self.sets.items():
            whole = fitter.fit(fitter.specified.base + terms)
            statistic, df, p_value = _likelihood_ratio(base, whole, fitter.rows)
            found.append((name, "likelihood_ratio", statistic, *[np.nan] * 2, p_value, df))
            gains = [_gain(each, whole) for each in (base, nothing)]
            found.append((name, "new_information", gains[0] / max(gains[1], 1e-300)))
            if name in fitter.specified.markers:
                found += [(name, *row) for row in self._effects(whole, terms)]
            separates = (whole.separated & ~base.separated)[_judged(whole)].any()
            if name in fitter.specified.markers and separates:
                found.append((name, "separated", 1.0))
            if step := self._second_steps.get(name):
                found += [(name, measure, value) for measure, value in step.measures.items()]
        table = pd.DataFrame([dict(zip(TEST_COLUMNS, row, strict=False)) for row in found])
        counts = {"rows": len(fitter.rows.y), "patients": fitter.rows.patients.max() + 1}
        return table.reindex(columns=TEST_COLUMNS).assign(**counts)

    def predictions(self, fold: Fold) -> pd.DataFrame:
        """For the fold's test rows that have the markers: by `marker`, and by `model`."""
        has, parts = self.fitter.specified.has_markers(fold.table_test), []

        def rows_of(model: ShortModel) -> pd.DataFrame:
            prediction = Prediction.of(model.predict(fold.table_test), fold.selecting())
            return prediction_rows("formula", fold, prediction)[has]

        without = rows_of(self._models[""])
        for name in self.sets:
            forms = {WITHOUT: without, WITH: rows_of(self._models[name])}
            if step := self._second_steps.get(name):
                is_sent = step.sends(without["prediction"].to_numpy())
                forms[IN_STEPS] = forms[WITH].where(pd.Series(is_sent, without.index), without)
            parts += [rows.assign(marker=name, model=form) for form, rows in forms.items()]
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _models(self) -> dict[str, ShortModel]:
        """With each set, and under the empty name with none."""
        fitter, sets = self.fitter, {"": (), **self.sets}
        return {
            n: fitter.fit(fitter.specified.base + t, self.penalty).model for n, t in sets.items()
        }

    @cached_property
    def _second_steps(self) -> dict[str, SecondStep]:
        if not (self.prices and self.threshold):
            return {}
        table, weights = self.fitter.rows.table, self.fitter.sample.weights
        risks = {name: model.predict(table).value for name, model in self._models.items()}
        return {
            name: SecondStep.of(risks[""], risks[name], weights, self.threshold, price)
            for name, price in self.prices.items()
        }

    def _effects(self, whole: FormulaFit, terms: Sequence[Term]) -> Iterator[tuple]:
        """Each term's coefficient and ratio. A curve has instead its contrast of the quartiles."""
        model, names = whole.model, self.fitter.rows.outcome.names or None
        table, contrasts = coefficient_table(model, names), contrast_table(model, names)
        if isinstance(model.likelihood, Survival):
            cause = table["predictor"].unique()[model.likelihood.cause - 1]
            table, contrasts = (each[each["predictor"] == cause] for each in (table, contrasts))
        curved = (t.features for t in terms if is_curved(model, t) and len(t.features) == 1)
        curves = {name for (name,) in curved}.difference(self.in_score)
        straight = {str(term) for term in terms if not is_curved(model, term)}
        for row in table[table["term"].isin(list(map(str, terms)))].itertuples():
            about = np.nan, np.nan, row.term, row.predictor
            ends = row.coefficient, row.coefficient_low, row.coefficient_high
            yield "coefficient", *ends, *about
            if row.term in straight:
                yield "effect", *(np.exp(ends) if model.likelihood.ratio else ends), *about
        for row in contrasts[contrasts["feature"].isin(curves)].itertuples():
            contrast = f"{row.feature} {row.value} against {row.reference}"
            yield "effect", row.effect, row.low, row.high, np.nan, np.nan, contrast, row.predictor


def _likelihood_ratio(base: FormulaFit, whole: FormulaFit, rows: Rows) -> tuple[float, int, float]:
    """The χ², its degrees of freedom and its p-value. The terms of `base` are the first of `whole`.

    It is divided by the design effect of any weights or repeated patients (Rao and Scott), and
    pooled over imputations as D2 of Li, Meng, Raghunathan and Rubin. Where a dispersion is
    estimated from the residuals, the p-value is that of F.
    """
    likelihood, is_new = whole.model.likelihood, whole.kept.copy()
    is_new[: len(base.kept)] = False
    predictors = _judged(whole)
    if not (df := int(is_new.sum()) * len(predictors)):
        return 0.0, 0, 1.0

    count, patients = len(rows.y), rows.patients.max() + 1
    of_patients = max(patients - 1 - whole.kept.sum(), 1) if patients < count else np.inf

    def corrected(smaller: Estimate, larger: Estimate) -> float:
        naive, actual = (
            each[1:, :, 1:][is_new][:, predictors][:, :, is_new][..., predictors].reshape(df, df)
            for each in (larger.naive, larger.covariance)
        )
        design_effect = np.trace(np.linalg.pinv(naive, 1e-30) @ actual) / df
        if patients < count:
            design_effect *= patients / of_patients
        # A sandwich is often too small by chance, and the weights' scale allows for them already.
        if patients < count or rows.weights is not None:
            design_effect = max(design_effect, 1)
        return max(2 * (larger.log_likelihood - smaller.log_likelihood), 0) / design_effect

    statistics = np.array(list(map(corrected, base.estimates, whole.estimates)))
    tested, freedom = statistics, of_patients
    if isinstance(likelihood, Gaussian | Positive):
        residual = max(count - 1 - whole.kept.sum(), 1)
        tested, freedom = residual * np.expm1(statistics / count), min(freedom, residual)
    pooled, of_imputations = _d2(tested, df)
    freedom = min(freedom, of_imputations)
    p_value = chdtrc(df, pooled) if freedom > 1e7 else fdtrc(df, freedom, pooled / df)
    return _d2(statistics, df)[0], df, float(p_value)


def _judged(fit: FormulaFit) -> list[int]:
    """The linear predictors that a marker is judged on: with several causes, the predicted one."""
    likelihood = fit.model.likelihood
    return (
        [likelihood.cause - 1]
        if isinstance(likelihood, Survival)
        else list(range(likelihood.predictors))
    )


def _d2(statistics: np.ndarray, df: int) -> tuple[float, float]:
    """The pooled χ², and the second degrees of freedom of the F that it is `df` times."""
    if (count := len(statistics)) == 1 or not np.ptp(statistics):
        return float(statistics[0]), np.inf
    increase = (1 + 1 / count) * np.sqrt(statistics).var(ddof=1)
    pooled = (statistics.mean() - df * increase * (count + 1) / (count - 1)) / (1 + increase)
    return max(float(pooled), 0.0), df ** (-3 / count) * (count - 1) * (1 + 1 / increase) ** 2


def _gain(smaller: FormulaFit, larger: FormulaFit) -> float:
    heights = (
        np.mean([each.log_likelihood for each in fit.estimates]) for fit in (larger, smaller)
    )
    return max(float(next(heights) - next(heights)), 0.0)
