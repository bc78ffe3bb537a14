"""What rankings and metrics are called in front of a reader, in the order shown."""

__all__ = ["AT_THRESHOLD", "CRITERIA", "METRICS", "RANKINGS", "REACHED", "SPENT", "approach_name"]

CRITERIA = {
    "shrinkage": "Effects shrink by 10% at most",
    "optimism": "R² is overstated by 0.05 at most",
    "spread": "The residual spread is known to 10%",
    "average": "The average outcome is known closely",
}
RANKINGS = {
    "oracle": "Oracle",
    "uncertainty": "Own uncertainty",
    "margin": "Margin",
    "random": "Random",
}
REACHED = {
    **{f"reached_{step}": f"Share who reach step {step}" for step in range(2, 101)},
    "reached_expert": "Share who reach the expert",
}
AT_THRESHOLD = (
    *("sensitivity", "specificity", "ppv", "npv", "flagged", "errors", "error_rate", "missed"),
    *("net_benefit", "net_benefit_gain", "reached_expert"),
)
"""The scores of decisions."""
METRICS = {
    "auc_roc": "AUC-ROC",
    "c_index": "C index",
    "rps": "Ranked probability score",
    "r2": "R²",
    "rmse": "RMSE",
    "average_precision": "Average precision",
    "average_precision_negative": "Average precision, other class",
    "ks": "KS statistic",
    "errors": "Errors",
    "error_rate": "Error rate",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "net_benefit": "Net benefit",
    "net_benefit_all": "Net benefit of acting on everyone",
    "net_benefit_gain": "Net benefit over everyone or no one",
    "flagged": "Share acted on",
    "referred": "Share that the rule marks",
    "missed": "With referral, share of events missed",
    "squared_error": "Squared error",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "density": "Predictive density",
    "mean_predicted": "Mean prediction",
    "mean_observed": "Mean outcome",
    "observed_to_expected": "Observed / expected",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "ici": "Integrated calibration index",
    "coverage": "Coverage of 95% intervals",
    "aurc": "Risk-coverage area",
    "error_auroc": "Finds errors (AUROC)",
    "margin_error_auroc": "Margin finds errors (AUROC)",
    "referral_gain": "Gain over referring at random",
    "n_features": "Features per case",
    "n_measured": "Features to measure",
    "mean_cost": "Mean cost",
    **REACHED,
}


def approach_name(approach: str) -> str:
    """The name of a way to choose features, from its key in the alternatives table."""
    first, _, rest = approach.partition("_")
    joint = ", " if first in ("projection", "lindley") else " "
    words = joint.join(filter(None, [first, rest.replace("_", " ")]))
    return "ARD" if approach == "ard" else words.capitalize()


SPENT = ("mean_cost", "n_features", *REACHED)
"""The metrics of what was measured."""
