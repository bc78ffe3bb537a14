"""How often each referral promise fails, over simulated studies with a known truth.

The model is a logistic regression on six features. It is calibrated both ways: on held-out
patients, and by five inner folds as the shortlist is.
"""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings
from varsure.decisions.rules import CallRule
from varsure.outcomes import outcome_with
from varsure.outcomes.cases import Prediction
from varsure.tables.splitting import holdout, inner_folds

STUDIES = 500
EFFECTS = np.array([1.6, 1.2, 0.8, 0.4, 0, 0])
# (prevalence, patients, whether the sick come back more often)
WORLDS = [(0.02, 8000, False), (0.15, 1500, False), (0.4, 600, False), (0.15, 1500, True)]
OUTCOME = outcome_with(("no", "yes"))


def said(x: np.ndarray, coefficients: np.ndarray) -> Prediction:
    risk = expit(x @ coefficients)
    return Prediction(risk, risk * (1 - risk), x[:, :0])


def fitted(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    coefficients, prior = np.zeros(x.shape[1]), np.diag([1e-6] + [1.0] * len(EFFECTS))
    for _ in range(9):
        risk = expit(x @ coefficients)
        curvature = (x.T * risk * (1 - risk)) @ x + prior
        coefficients += np.linalg.solve(curvature, x.T @ (y - risk) - prior @ coefficients)
    return coefficients


def patients(rng: np.random.Generator, count: int, level: float) -> tuple[np.ndarray, np.ndarray]:
    x = np.column_stack([np.ones(count), rng.normal(size=(count, len(EFFECTS)))])
    return x, expit(x @ np.append(level, EFFECTS))


def true_rate(rule: CallRule, prediction: Prediction, risk: np.ndarray) -> float:
    """What the rule bounds, among new patients whose true risks are known."""
    if rule.acts_at is not None:
        return risk[prediction.value < rule.rule_out].sum() / risk.sum()
    kept, called = ~rule.decide(prediction).referred, prediction.value > 0.5
    if not kept.any():
        return 0.0
    if rule.risk == "error":
        return np.where(called, 1 - risk, risk)[kept].mean()
    return risk[kept & ~called].sum() / risk[kept].sum()


def world(prevalence: float, count: int, visits: bool) -> list[dict]:
    rng = np.random.default_rng([count, visits])
    scores = rng.normal(scale=np.linalg.norm(EFFECTS), size=10**6)
    level = brentq(lambda level: expit(level + scores).mean() - prevalence, -20, 20)
    new_x, new_risk = patients(rng, 100_000, level)
    asked = {
        "errors": ReferralSettings(rate=prevalence / 2),
        "missed": ReferralSettings(rate=0.5, risk="missed_positive"),
        "ruled out": ReferralSettings(rate=0.1, risk="missed_positive", threshold=0.5),
    }
    found = []
    for seed in range(STUDIES):
        x, risk = patients(rng, count, level)
        y = (rng.uniform(size=count) < risk).astype(int)
        who = np.arange(count).repeat(1 + visits * rng.poisson(6 * risk))
        x, y, left_out = x[who], y[who], np.zeros(len(who))
        for fit, held in inner_folds(y, who, 5, seed):
            left_out[held] = said(x[held], fitted(x[fit], y[fit])).value
        fit, held = holdout(y, who, 0.25, seed)
        partial = fitted(x[fit], y[fit])
        ways = {
            "held out": (partial, held, said(x[held], partial)),
            "left out": (
                fitted(x, y),
                np.arange(len(y)),
                Prediction(left_out, left_out * (1 - left_out), x[:, :0]),
            ),
        }
        for way, (coefficients, rows, prediction) in ways.items():
            new = said(new_x, coefficients)
            for promise, settings in asked.items():
                rule = calibrate(y[rows], prediction, who[rows], OUTCOME, settings, seed)
                failed = true_rate(rule, new, new_risk) > rule.bound
                about = {"prevalence": prevalence, "visits": visits, "way": way}
                found.append(about | {"promise": promise, "failed": failed, "met": rule.met})
    return found


if __name__ == "__main__":
    table = pd.DataFrame([row for each in WORLDS for row in world(*each)])
    shares = table.pivot_table(["failed", "met"], ["way", "promise"], ["visits", "prevalence"])
    print(f"Percent of {STUDIES} studies, at 90% confidence\n{(100 * shares).round(1).to_string()}")
