"""The shortlist on problems whose answer is known: python benchmarks/shortlist_checks.py [CHECK...]

Each check prints its figures, which docs/benchmark.md quotes.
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

from varsure import (
    GPProjectionRegressor,
    ShortlistClassifier,
    ShortlistRegressor,
    ShortlistSurvival,
)


def normal(rng: np.random.Generator, rows: int, columns: int, correlation: float = 0) -> np.ndarray:
    own, shared = rng.normal(size=(rows, columns)), rng.normal(size=(rows, 1))
    return np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared


def friedman(seeds: range, model: type = ShortlistRegressor) -> str:
    """Five inputs that matter and five that do not."""
    counts = []
    for rows in (300, 200):
        draws = (make_friedman1(rows, noise=1, random_state=seed) for seed in seeds)
        lists = np.array([model().fit(*draw).get_support() for draw in draws])
        found, alone = lists[:, :5].all(axis=1), ~lists[:, 5:].any(axis=1)
        counts.append(f"{rows} rows: all five in {found.sum()}, alone in {sum(found & alone)}")
    return f"{'; '.join(counts)}, of {len(seeds)}"


def friedman_gp(seeds: range) -> str:
    """The same for the projected GP, which prices a feature as the shortlist does."""
    return friedman(seeds, GPProjectionRegressor)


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


def firmness(seeds: range, correlation: float = 0) -> str:
    """Binary tables of three sizes, in which the first 3, 4 or 5 features have falling effects."""
    counts = []
    for rows, columns, real in ((250, 10, 3), (400, 20, 4), (1000, 30, 5)):
        effects = np.array([1, 0.7, 0.5, 0.4, 0.3])[:real]
        for seed in seeds:
            x = normal(rng := np.random.default_rng([seed, rows]), rows, columns, correlation)
            y = x[:, :real] @ effects - 0.8 + rng.logistic(size=rows) > 0
            evidence = ShortlistClassifier().fit(x, y).evidence_
            true, firm = evidence.feature.str[1:].astype(int) < real, evidence.firm
            counts.append([real, sum(true), sum(~true), sum(true & firm), sum(~true & firm)])
    real, listed, idle, firm, fooled = np.mean(counts, axis=0)
    by_size = np.reshape(counts, (3, -1, 5))[:, :, 2].mean(axis=1).round(2)
    return (
        f"{idle:.2f} noise features a list {by_size}, and {listed / real:.1%} of the true ones; "
        f"{fooled / (firm + fooled):.1%} of the firm are noise; {firm / real:.1%} of the true, firm"
    )


def correlated(seeds: range) -> str:
    """The same, with every pair of features correlated at 0.5."""
    return firmness(seeds, 0.5)


def sites(seeds: range) -> str:
    """8 sites of 100. The last feature follows a site's prevalence, with no effect within it."""
    site, listed = np.repeat(np.arange(8), 100), np.zeros(2, dtype=int)
    for rng in map(np.random.default_rng, seeds):
        x, level = normal(rng, 800, 6), rng.normal(size=8)[site]
        x[:, 5] += 1.5 * level
        y = x[:, :2] @ [1, 0.7] + level + rng.logistic(size=800) > 0.5
        listed += [ShortlistClassifier().fit(x, y, sites=s).get_support()[5] for s in (site, None)]
    return f"it is listed in {listed[0]} of {len(seeds)}, and in {listed[1]} if sites are ignored"


def classes(seeds: range) -> str:
    """2,000 rows by 30 columns, of which 8 tell the classes apart."""
    rng, seconds = np.random.default_rng(seeds[0]), {}
    x = normal(rng, 2000, 30)
    for count in (3, 10, 50):
        y = x[:, :8] @ rng.normal(0, 0.7, (8, count)) + rng.gumbel(size=(2000, count))
        start = time.process_time()
        ShortlistClassifier().fit(x, y.argmax(axis=1))
        seconds[count] = time.process_time() - start
    return ", ".join(f"{spent:.0f} s for {count}" for count, spent in seconds.items())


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


ABOUT_THE_LIST = (firmness, correlated, sites, friedman, noise, rare, wdbc, skewed, competing)
CHECKS = {check.__name__: check for check in (*ABOUT_THE_LIST, friedman_gp, classes, memory)}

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
