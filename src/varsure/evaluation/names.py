"""What methods, rankings and metrics are called in front of a reader, in the order shown."""

from collections.abc import Iterable

__all__ = ["METHODS", "METRICS", "RANKINGS", "approach_name", "in_order", "method_name"]

METHODS = {
    "varsure": "varsure",
    "ask_in_turn": "Ask in turn",
    "gp_projected": "GP, projected",
    "gp_refit": "GP, refitted",
    "gp_full": "GP, all features",
    "invase_shaped": "INVASE, shaped",
    "invase_uncertainty": "INVASE, unshaped",
    "invase": "INVASE, vanilla",
    "linear": "Linear, all features",
}
RANKINGS = {
    "oracle": "Oracle",
    "uncertainty": "Own uncertainty",
    "margin": "Margin",
    "random": "Random",
}
METRICS = {
    "auc_roc": "AUC-ROC",
    "r2": "R²",
    "rmse": "RMSE",
    "average_precision": "Average precision",
    "average_precision_negative": "Average precision, other class",
    "ks": "KS statistic",
    "errors": "Errors",
    "error_rate": "Error rate",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "squared_error": "Squared error",
    "brier": "Brier score",
    "density": "Predictive density",
    "observed_to_expected": "Observed / expected",
    "coverage": "Coverage of 95% intervals",
    "aurc": "Risk-coverage area",
    "error_auroc": "Finds errors (AUROC)",
    "margin_error_auroc": "Margin finds errors (AUROC)",
    "n_features": "Features per case",
}


def method_name(method: str) -> str:
    return METHODS.get(method, method)


def approach_name(approach: str) -> str:
    """For a way to choose features, as the alternatives table has it."""
    first, _, rest = approach.partition("_")
    joint = ", " if first in ("projection", "lindley") else " "
    words = joint.join(filter(None, [first, rest.replace("_", " ")]))
    return "ARD" if approach == "ard" else words.capitalize()


def in_order(methods: Iterable[str]) -> list[str]:
    """Each once: the known methods in their order, then any others by name."""
    present = set(methods)
    return [method for method in METHODS if method in present] + sorted(present - set(METHODS))
