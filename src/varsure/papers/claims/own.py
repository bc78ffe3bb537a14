"""Our own findings on WDBC, judged by the rule that judges the published claims."""

import pandas as pd

from varsure.data.csvfiles import split_features
from varsure.evaluation.intervals import Bootstrap, Interval, interval
from varsure.evaluation.scoring import metrics
from varsure.methods.registry import method_name
from varsure.papers.claims import invase, projection
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.claims.verdict import Claim

__all__ = ["SELECTORS", "agreement", "own_claims"]

SELECTORS = ("varsure", "ask_in_turn", "invase_shaped")


def own_claims(study: PublishedStudy) -> list[Claim]:
    ran = set(study.rows("tables/summary")["method"])
    against_linear = [
        _is_positive(
            f"{method}_beats_linear",
            f"{method_name(method)} beats the linear model",
            "difference in AUC-ROC (points)",
            study.interval("differences", 100, method=method, reference="linear", metric="auc_roc"),
            decimals=2,
        )
        for method in (*SELECTORS, "gp_projected", *ran.intersection(["shortlist"]))
    ]
    smallest = min(projection.DENSITIES["projected"])
    projected = projection.densities(study, "projected", smallest, "projection_path")
    refit = projection.densities(study, "refit", smallest, "projection_path")
    search = _is_positive(
        "searched_projection_wins",
        f"With our search, projecting beats refitting at {smallest} features",
        "predictive density, projected less refitted",
        study.over_splits(projected - refit, (-1, 1)),
        decimals=3,
    )
    agreements = [_agreement_claim(study, method) for method in SELECTORS]
    return [*against_linear, search, _margin_claim(study), *agreements]


def agreement(study: PublishedStudy, method: str) -> pd.DataFrame:
    """By split, the share of the features that `method` used that are in the GP's subset.

    `same` counts the subset's features and `stand_in` their stand-ins too. The `_by_chance`
    columns are those shares for features picked at random.
    """
    features = study.rows("tables/excursion")["size"].max()
    pairs = study.rows("tables/stand_ins")
    chosen = study.rows("predictions", method="gp_projected").groupby("split")["features"].first()
    shares = {}
    for split, lists in study.rows("predictions", method=method).groupby("split")["features"]:
        used = pd.Series([name for names in lists.dropna() for name in split_features(names)])
        subset = set(split_features(chosen.fillna("")[split]))
        ends = pairs.loc[pairs["split"] == split, ["feature", "stand_in"]]
        wider = subset.union(*ends[ends.isin(subset).any(axis=1)].to_numpy())
        shares[split] = {
            "same": used.isin(subset).mean(),
            "same_by_chance": len(subset) / features,
            "stand_in": used.isin(wider).mean(),
            "stand_in_by_chance": len(wider) / features,
        }
    return pd.DataFrame.from_dict(shares, orient="index")


def _agreement_claim(study: PublishedStudy, method: str) -> Claim:
    shares = agreement(study, method)
    return _is_positive(
        f"{method}_agrees",
        f"{method_name(method)} favours the features of the GP's subset",
        "share of its features that are in the subset, less chance (points)",
        study.over_splits(100 * (shares["same"] - shares["same_by_chance"]), (-100, 100)),
        decimals=0,
    )


def _margin_claim(study: PublishedStudy) -> Claim:
    rows = study.rows("predictions", method=invase.METHOD)
    outcome, bootstrap = invase.OUTCOME, Bootstrap.of(rows, invase.OUTCOME)
    cases = outcome.cases_in(rows)
    margin, variance = (
        bootstrap.replicates(metrics.auc_roc(outcome.loss(cases), score))
        for score in (outcome.margin(cases.value), cases.uncertainty)
    )
    return _is_positive(
        "margin_wins",
        "The margin finds errors better than the learned variance",
        "AUROC for telling errors from correct predictions, margin less σ²",
        interval(margin - variance),
        decimals=3,
    )


def _is_positive(key: str, claim: str, measure: str, ours: Interval, decimals: int) -> Claim:
    return Claim(key, claim, measure, "", ours, above=0, decimals=decimals)
