"""The scores of a risk."""

from functools import cached_property

import numpy as np

from varsure.core import special
from varsure.evaluation.scoring import metrics
from varsure.evaluation.scoring.classes import ClassScorer
from varsure.evaluation.scoring.metrics import Statistic
from varsure.evaluation.scoring.recalibration import RiskRecalibration
from varsure.evaluation.scoring.sample_size import SampleSize, for_a_risk
from varsure.outcomes.binary import Binary

__all__ = ["RiskScorer"]

_AT_A_CUT_OFF = (
    *("sensitivity", "specificity", "ppv", "npv", "errors", "error_rate", "flagged"),
    *("net_benefit", "net_benefit_all", "net_benefit_gain"),
)
_OF_UNCERTAINTY = ("aurc", "error_auroc", "margin_error_auroc", "referral_gain")
"""These judge referring the least certain, and a pathway refers by its cut-offs."""


class RiskScorer(ClassScorer):
    outcome: Binary

    @property
    def cut_offs(self) -> dict[str, float]:
        return dict.fromkeys(_AT_A_CUT_OFF, self.outcome.threshold or 0.5)

    def sides(self) -> dict[str, np.ndarray]:
        without = (self.y == 0) & (self.cases.mass > 0)
        return {"events": self.y == 1, "patients without the event": without}

    @property
    def acted(self) -> np.ndarray:
        return self.outcome.acted(self.cases)

    def decisions(self, threshold: float) -> list[np.ndarray]:
        """The cases of each decision. A pathway's are its own, whatever the `threshold`."""
        if not self.cases.are_routed:
            return [self.value >= threshold, self.value < threshold]
        referred, acted = self.cases.own["referred"] > 0, self.acted > 0
        return [acted & ~referred, ~acted & ~referred, referred]

    def observed(self, inside: np.ndarray) -> np.ndarray:
        return self.y[inside]

    def scores(self) -> dict[str, Statistic]:
        observed, value = self.observed(np.ones(len(self.y), bool)), self.value
        of_all = {
            "observed_to_expected": metrics.quotient(observed, value),
            "mean_predicted": metrics.mean(value),
            "mean_observed": metrics.mean(observed),
        }
        if (threshold := self.outcome.threshold) is not None:
            benefits = self.net_benefits(np.array([threshold]))
            of_all |= {name: _first_column(each) for name, each in benefits.items()}
            of_all["flagged"] = metrics.mean(self.acted)
            of_all |= self._routes()
        weighted = {name: metrics.weighted(each, self.mass) for name, each in of_all.items()}
        left_out = _OF_UNCERTAINTY if self.cases.are_routed else ()
        return {name: s for name, s in super().scores().items() if name not in left_out} | weighted

    def net_benefits(self, thresholds: np.ndarray) -> dict[str, Statistic]:
        """(TP − FP · t / (1 − t)) / n for acting from each risk t, in a column each.

        The gain is over the better of acting on everyone and on no one. Apply `mass` to them.
        """
        worth = np.zeros((len(self.y), len(thresholds)))
        for column, t in zip(worth.T, thresholds, strict=True):
            chance = self.acted if t == self.outcome.threshold else self.value >= t
            if (acted := chance > 0).any():
                column[acted] = chance[acted] * (self.observed(acted) - t) / (1 - t)
        model, share = metrics.mean(worth), metrics.mean(self.observed(np.ones(len(self.y), bool)))

        def everyone(weights: np.ndarray) -> np.ndarray:
            return (share(weights)[:, None] - thresholds) / (1 - thresholds)

        return {
            "net_benefit": model,
            "net_benefit_all": everyone,
            "net_benefit_gain": lambda weights: model(weights) - np.maximum(everyone(weights), 0),
        }

    def _routes(self) -> dict[str, Statistic]:
        """For a pathway, the shares who reach each step after the first, and the expert.

        Nobody reaches a step that the pathway of their split does not have.
        """
        if (reached := self.cases.own.get("reached")) is None:
            return {}
        shares = {f"reached_{step}": reached >= step for step in range(2, int(reached.max()) + 1)}
        if (referred := self.cases.own["referred"]).any():
            shares["reached_expert"] = referred
        return {name: metrics.mean(each) for name, each in shares.items()}

    def _scores(self) -> dict[str, Statistic]:
        y, acted = self.y, self.acted
        found, cleared = y * acted, (1 - y) * (1 - acted)
        return super()._scores() | {
            **_ranking_scores(y, self.value),
            "sensitivity": metrics.quotient(found, y),
            "specificity": metrics.quotient(cleared, 1 - y),
            "ppv": metrics.quotient(found, acted),
            "npv": metrics.quotient(cleared, 1 - acted),
            "scaled_brier": metrics.r2(y, self.value),
        }

    @cached_property
    def recalibration(self) -> RiskRecalibration:
        return RiskRecalibration(self.y, self.value, self.cases.mass)

    def sample_size(self, y: np.ndarray, parameters: int, weights: np.ndarray | None) -> SampleSize:
        prevalence = float(np.average(self.outcome.events(y), weights=weights))
        return for_a_risk(parameters, self._cox_snell(), prevalence)

    def _cox_snell(self) -> float:
        share = np.average(self.y, weights=self.cases.mass)
        null = special.xlogy(share, share) + special.xlogy(1 - share, 1 - share)
        fitted = np.average(self.outcome.log_density(self.cases), weights=self.cases.mass)
        return float(-np.expm1(2 * (null - fitted)))

    def rankings(self) -> dict[str, np.ndarray | None]:
        """Away from a threshold of a half, the largest errors are not the misclassifications."""
        wrong = (self.outcome.threshold is not None) * self.outcome.loss(self.cases)
        return super().rankings() | {"oracle": self.outcome.squared_error(self.cases) + wrong}

    def answers(self) -> np.ndarray:
        return np.eye(2)[self.y]

    def deferral_scores(self) -> dict[str, Statistic]:
        y, value = np.append(self.y, [0, 1, 0, 1]), np.append(self.value, [0, 1, 1, 0])
        return {
            "auc_roc": metrics.auc_roc(y, value),
            **_ranking_scores(y, value),
            "squared_error": metrics.mean((y - value) ** 2),
            "errors": metrics.total(np.append(self.outcome.loss(self.cases), [0, 0, 1, 1])),
        }


def _ranking_scores(y: np.ndarray, value: np.ndarray) -> dict[str, Statistic]:
    return {
        "average_precision": metrics.average_precision(y, value),
        "average_precision_negative": metrics.average_precision(1 - y, -value),
        "ks": metrics.ks(y, value),
    }


def _first_column(statistic: Statistic) -> Statistic:
    return lambda weights: statistic(weights)[:, 0]
