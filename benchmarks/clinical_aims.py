"""What varsure aims for on the clinical benchmark, and whether each aim holds."""

from collections.abc import Iterator

import pandas as pd
from clinical_scores import complete_methods, on_shared_folds

PEERS = ("lasso", "lasso_1se", "ridge", "abess", "forest", "catboost", "cox")
"""`full` is compared with the best of these. `ridge_gaps` has a line of its own."""


def aims(by_fold: pd.DataFrame) -> Iterator[str]:
    """One line for each comparison that these results allow."""
    plain = by_fold[by_fold["task"].isin(["binary", "regression"])]
    survival = by_fold[by_fold["task"] == "survival"]
    yield from against_lasso(plain, "binary and regression", share=0.5)
    yield from each_list(plain)
    yield from against_best(plain, "binary and regression", PEERS, lead=1)
    yield from against_best(plain, "binary and regression", ("ridge_gaps",), lead=1)
    yield from against_projpred(plain)
    yield from against_lasso(survival, "survival", share=0.7)
    yield from against_best(survival, "survival", ("cox", "forest"), lead=0)
    yield from against_ridge(by_fold[by_fold["task"] == "multiclass"])
    yield from per_patient(plain)
    yield from projected_gp(plain)


def at_least(what: str, value: float, bound: float, of: str = "") -> str:
    return verdict(value >= bound, f"{what} is {value:.3f}; the aim is at least {bound:.3f}", of)


def at_most(what: str, value: float, bound: float, of: str = "") -> str:
    return verdict(value <= bound, f"{what} is {value:.3f}; the aim is at most {bound:.3f}", of)


def verdict(holds: bool, text: str, of: str) -> str:
    return f"{'Holds' if holds else 'FAILS'}  {text}{f', {of}' if of else ''}."


def pair(by_fold: pd.DataFrame, ours: str, peer: str) -> list[pd.DataFrame]:
    """Both methods' scores by table, on the folds that both have. Empty if there are none."""
    scores = on_shared_folds(by_fold, [ours, peer])
    if scores.empty:
        return []
    return [scores[scores["method"] == method].set_index("table") for method in (ours, peer)]


def against_lasso(by_fold: pd.DataFrame, kind: str, share: float) -> Iterator[str]:
    if not (both := pair(by_fold, "shortlist", "lasso")):
        return
    ours, lasso = both
    on = f"On {len(ours)} {kind} tables, shortlist's mean"
    yield at_least(f"{on} skill", ours["skill"].mean(), lasso["skill"].mean(), "the lasso's")
    most = share * lasso["features"].mean()
    yield at_most(f"{on} size", ours["features"].mean(), most, f"{share:.0%} of the lasso's")


def each_list(by_fold: pd.DataFrame) -> Iterator[str]:
    """A table with more features than rows is too noisy to be held to the lasso's skill."""
    if not (both := pair(by_fold, "shortlist", "lasso")):
        return
    ours, lasso = both
    for table, row in ours.iterrows():
        if row["of"] > row["rows"]:
            yield at_most(f"On {table}, the longest shortlist", row["most_features"], 15)
        else:
            least = lasso.loc[table, "skill"] - 3
            yield at_least(f"On {table}, shortlist's skill", row["skill"], least, "the lasso's − 3")
    if (defined := ours["stability"].notna() & lasso["stability"].notna()).any():
        what = f"On the {defined.sum()} tables where both have one, shortlist's mean stability"
        yield at_least(what, *(s["stability"][defined].mean() for s in both), "the lasso's")


def per_patient(by_fold: pd.DataFrame) -> Iterator[str]:
    """A table with more features than rows need only beat knowing no feature."""
    for method in ("varsure", "ask_in_turn"):
        if not (both := pair(by_fold, method, "lasso")):
            continue
        is_wide = both[0]["of"] > both[0]["rows"]
        for table, skill in both[0].loc[is_wide, "skill"].items():
            yield at_least(f"On {table}, {method}'s skill", skill, 0)
        if is_wide.all():
            continue
        ours, lasso = (scores[~is_wide] for scores in both)
        on, lead = f"On {len(ours)} tables, {method}'s", ours["skill"] - lasso["skill"]
        yield at_least(f"{on} mean lead over the lasso", lead.mean(), -1)
        yield at_least(f"{on} least lead, on {lead.idxmin()},", lead.min(), -4)
        if method == "ask_in_turn":
            most = lasso["features"].mean() / 2
            yield at_most(f"{on} mean size", ours["features"].mean(), most, "half the lasso's")


def projected_gp(by_fold: pd.DataFrame) -> Iterator[str]:
    """Pricing a feature should give a list near the shortlist's in length, at little loss."""
    if both := pair(by_fold, "gp_projected", "shortlist"):
        ours, short = (scores["features"].mean() for scores in both)
        what = f"On {len(both[0])} tables, gp_projected's mean size"
        yield at_most(what, ours, 1.5 * short, "1.5 times the shortlist's")
    if both := pair(by_fold, "gp_projected", "gp_99"):
        ours, longest = (scores["skill"].mean() for scores in both)
        what = f"On {len(both[0])} tables, gp_projected's mean skill"
        yield at_least(what, ours, longest - 1, "that at an explanatory power of 0.99 − 1")


def against_best(
    by_fold: pd.DataFrame, kind: str, peers: tuple[str, ...], lead: int
) -> Iterator[str]:
    tables = by_fold.loc[by_fold["method"] == "full", "table"].unique()
    rows = by_fold[by_fold["table"].isin(tables)]
    methods = [method for method in complete_methods(rows) if method in (*peers, "full")]
    if "full" not in methods or len(methods) < 2:
        return
    means = on_shared_folds(rows, methods).groupby("method")["skill"].mean()
    others = means.drop("full")
    what = f"On {len(tables)} {kind} tables, full's mean skill"
    of = f"that of {others.idxmax()}{f' + {lead}' if lead else ''}"
    if len(others) > 1:
        of += f" (the best of {', '.join(others.index)})"
    yield at_least(what, means["full"], others.max() + lead, of)


def against_projpred(by_fold: pd.DataFrame) -> Iterator[str]:
    if not (both := pair(by_fold, "shortlist_held", "projpred")):
        return
    ours, projpred = (scores[["skill", "seconds"]].mean() for scores in both)
    on = f"On {len(both[0])} tables, held to projpred's size,"
    yield at_least(f"{on} shortlist's mean skill", ours["skill"], projpred["skill"], "projpred's")
    yield at_least(f"{on} projpred's time over ours", projpred["seconds"] / ours["seconds"], 10)


def against_ridge(by_fold: pd.DataFrame) -> Iterator[str]:
    if not (both := pair(by_fold, "shortlist", "ridge")):
        return
    ours, ridge = both
    for table, row in ours.iterrows():
        yield at_most(f"On {table}, the longest shortlist", row["most_features"], 10)
        what = f"On {table}, shortlist's log loss"
        yield at_most(what, row["loss"], ridge.loc[table, "loss"], "ridge's on all features")
