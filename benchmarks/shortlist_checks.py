"""The shortlist on problems whose answer is known: python benchmarks/shortlist_checks.py [CHECK...]

Each check prints its figures, which docs/shortlist.md quotes.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from varsure import ShortlistClassifier, ShortlistRegressor, ShortlistSurvival


def normal(rng: np.random.Generator, rows: int, columns: int, correlation: float = 0) -> np.ndarray:
    own, shared = rng.normal(size=(rows, columns)), rng.normal(size=(rows, 1))
    return np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared


def friedman(seeds: range) -> str:
    """Five inputs that matter and five that do not."""
    counts = []
    for rows in (300, 200):
        draws = (make_friedman1(rows, noise=1, random_state=seed) for seed in seeds)
        lists = np.array([ShortlistRegressor().fit(*draw).get_support() for draw in draws])
        found, alone = lists[:, :5].all(axis=1), ~lists[:, 5:].any(axis=1)
        counts.append(f"{rows} rows: all five in {found.sum()}, alone in {sum(found & alone)}")
    return f"{'; '.join(counts)}, of {len(seeds)}"


def noise(seeds: range) -> str:
    """200 rows by 20 columns, for a binary outcome and for a number."""
    binary = number = 0
    for rng in map(np.random.default_rng, seeds):
        x, y = normal(rng, 200, 20), rng.normal(size=200)
        binary += ShortlistClassifier().fit(x, y > 0.5).found_
        number += ShortlistRegressor().fit(x, rng.permutation(y)).found_
    return f"a finding in {binary} (binary) and {number} (a number) of {len(seeds)}"


def rare(seeds: range) -> str:
    """15 events in 1,000, and one feature of five with an AUC of 0.90."""
    found, y = 0, np.arange(1000) < 15
    for rng in map(np.random.default_rng, seeds):
        x = normal(rng, 1000, 5)
        x[:, 0] += 1.81 * y
        found += ShortlistClassifier().fit(x, y).get_support()[0]
    return f"the feature is listed in {found} of {len(seeds)}"


def wdbc(seeds: range) -> str:
    """Splits of 80 to 20, beside logistic regression on all 30 features."""
    x, y = load_breast_cancer(return_X_y=True)
    rows = []
    for seed in seeds:
        train, test = train_test_split(np.arange(569), test_size=0.2, stratify=y, random_state=seed)
        ours, linear = ShortlistClassifier(), make_pipeline(StandardScaler(), LogisticRegression())
        risks = [m.fit(x[train], y[train]).predict_proba(x[test])[:, 1] for m in (ours, linear)]
        rows.append([*(roc_auc_score(y[test], risk) for risk in risks), ours.get_support().sum()])
    return "AUC {:.4f} against {:.4f}, from {:.1f} features".format(*np.mean(rows, axis=0))


def coverage(seeds: range) -> str:
    """300 rows by 15 columns correlated at 0.3, with five effects from 1 down to 0.15."""
    truth = pd.Series(np.r_[1, -0.7, 0.5, 0.3, -0.15, np.zeros(10)]).add_prefix("x")
    covered: dict[str, list[bool]] = {"binary": [], "a number": []}
    for rng in map(np.random.default_rng, seeds):
        x = normal(rng, 300, 15, 0.3)
        y = x @ truth + rng.logistic(size=(2, 300))
        fits = ShortlistClassifier().fit(x, y[0] > 0), ShortlistRegressor().fit(x, y[1])
        for own, fit, scale in zip(covered.values(), fits, (np.exp, np.asarray), strict=True):
            # Where a curve was added, the line's coefficient alone estimates nothing.
            table = fit.coefficients_.drop_duplicates("feature", keep=False)
            table = table[table.term.isin(truth.index)]
            true = scale(truth[table.term].to_numpy())
            own += ((table.low <= true) & (true <= table.high)).tolist()
    return ", ".join(f"{np.mean(c):.1%} of {len(c)} intervals ({k})" for k, c in covered.items())


def skewed(seeds: range) -> str:
    """A lab value whose logarithm has the effect, given as it is and as its logarithm."""
    skills = []
    for rng in map(np.random.default_rng, seeds[::4]):
        logged = normal(rng, 5600, 4) * [2, 1, 1, 1]
        y = rng.random(5600) < expit(0.9 * logged[:, 0] + 0.4 * logged[:, 1] - 2)
        raw = np.column_stack([np.exp(logged[:, 0]), logged[:, 1:]])
        constant = log_loss(y[600:], np.full(5000, y[:600].mean()))
        for x in (raw, logged):
            risk = ShortlistClassifier().fit(x[:600], y[:600]).predict_proba(x[600:])
            skills.append(100 * (1 - log_loss(y[600:], risk) / constant))
    return f"skill {np.mean(skills[::2]):.1f} as it is, and {np.mean(skills[1::2]):.1f} logged"


def competing(seeds: range) -> str:
    """2,000 patients by 10 columns. Two drive the event, and another the competing one."""
    rows = []
    for rng in map(np.random.default_rng, seeds[::5]):
        x = normal(rng, 7000, 10)
        hazards = np.array([0.25 * np.exp(x[:, :2] @ [0.8, -0.5]), 0.4 * np.exp(0.6 * x[:, 2])])
        times = rng.exponential([np.full(7000, 1 / 0.3), *1 / hazards])[:, :2000]
        y = pd.DataFrame({"time": times.min(axis=0), "event": times.argmin(axis=0)})
        fit = ShortlistSurvival(horizon=2).fit(x[:2000], y)
        risk, total = fit.predict_risk(x[2000:]), hazards.sum(axis=0)
        true = (hazards[0] / total * -np.expm1(-2 * total))[2000:]
        # Logistic regression on the log odds, with the true risks in place of outcomes.
        odds, both = np.tile(np.log(risk / (1 - risk)), 2)[:, None], np.repeat([1, 0], 5000)
        slope = LogisticRegression(C=1e9).fit(odds, both, np.r_[true, 1 - true]).coef_[0, 0]
        exact = fit.get_support(indices=True).tolist() == [0, 1, 2]
        rows.append([exact, np.mean(risk - true), slope, *np.bincount(y.event)[::2] / 2000])
    exact, errors, slopes, censored, others = np.transpose(rows)
    return (
        f"{others.mean():.0%} compete and {censored.mean():.0%} are censored; exactly the three "
        f"features in {exact.sum():.0f} of {len(rows)}; the mean risk is off by at most "
        f"{abs(errors).max():.3f}; calibration slope {slopes.min():.2f} to {slopes.max():.2f}"
    )


def one_large_fit(rows: int, columns: int) -> str:
    rng = np.random.default_rng(0)
    x, start = normal(rng, rows, columns), time.process_time()
    fit = ShortlistClassifier().fit(x, x[:, :2] @ [3, -3] + rng.logistic(size=rows) > 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    seconds, names = time.process_time() - start, ", ".join(fit.get_feature_names_out())
    return f"{rows:,} by {columns:,}: {peak:.1f} GB, {seconds:.0f} s, lists {names}"


def memory(seeds: range) -> str:
    """The peak of a process of its own. The first two columns matter."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return "; ".join(pool.map(one_large_fit, (100, 100_000), (20_000, 50)))


CHECKS = {c.__name__: c for c in (friedman, noise, rare, wdbc, coverage, skewed, competing, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)}; all if none")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(CHECKS):
        parser.error(f"there is no check {', '.join(sorted(unknown))}")
    for name in arguments.checks or CHECKS:
        draws = range(arguments.seed, arguments.seed + arguments.draws)
        print(f"{name}: {CHECKS[name](draws)}", flush=True)
