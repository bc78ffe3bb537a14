"""How often the shortlist's 95% intervals hold the true coefficient.

    python benchmarks/coefficient_coverage.py [--draws N] [SIMULATION...]

Each draw is a whole fit, the search included. Ten normal features are correlated at 0.3, and four
of them matter. A listed feature of noise counts too, with its true coefficient of 0.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from varsure.equation.publishing import coefficient_table
from varsure.likelihoods import Binary, Ordinal, Survival
from varsure.methods.shortlist.fitting import fit_shortlist

TRUTH = pd.Series([np.log(2), -1, 0.5, 0.3, *[0] * 6]).add_prefix("x")
ROWS = 400


def patients(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    x = 0.7**0.5 * rng.normal(size=(rows, len(TRUTH))) + 0.3**0.5 * rng.normal(size=(rows, 1))
    return pd.DataFrame(x, columns=TRUTH.index), x @ TRUTH.to_numpy()


def ordinal(rng: np.random.Generator) -> dict:
    table, score = patients(rng, ROWS)
    y = np.digitize(score + rng.logistic(size=ROWS), [-1.5, 0, 1, 2])
    return {"features": table, "y": y, "likelihood": Ordinal.of(y, 5)}


def survival(rng: np.random.Generator) -> dict:
    """Weibull times, a third of them censored."""
    table, score = patients(rng, ROWS)
    death, leaving = rng.exponential(np.exp(-score)) ** (1 / 1.5), rng.exponential(2.5, ROWS)
    y = np.column_stack([np.minimum(death, leaving), death < leaving])
    return {"features": table, "y": y, "likelihood": Survival.of(y, 1.0)}


def case_control(rng: np.random.Generator) -> dict:
    """All of about 375 cases among 60,000, and one control in 99."""
    table, score = patients(rng, 60_000)
    y = (rng.random(len(score)) < expit(score - 5.75)).astype(int)
    drawn = (y == 1) | (rng.random(len(y)) < 1 / 99)
    weights = np.where(y[drawn], 1.0, 99.0)
    return {"features": table[drawn], "y": y[drawn], "likelihood": Binary(), "weights": weights}


def sites(rng: np.random.Generator) -> dict:
    """Eight sites that differ in risk, and with it in their mean of x0."""
    (table, score), site = patients(rng, ROWS), np.arange(ROWS) % 8
    level = rng.normal(0, 0.7, 8)[site]
    y = (rng.random(ROWS) < expit(score + (1 + TRUTH["x0"]) * level - 0.5)).astype(int)
    table["x0"] += level
    return {"features": table, "y": y, "likelihood": Binary(), "sites": site}


SIMULATIONS = {each.__name__: each for each in (ordinal, survival, case_control, sites)}


def intervals(name: str, seed: int) -> pd.DataFrame:
    fit = fit_shortlist(**SIMULATIONS[name](np.random.default_rng(seed)), seed=seed)
    table = coefficient_table(fit.equation)
    # Beside a curve or a product, the line's coefficient alone estimates nothing.
    uses = table["feature"].str.split(" * ", regex=False).explode().value_counts()
    table = table[table["term"].isin(TRUTH.index) & table["feature"].map(uses).eq(1)]
    truth = TRUTH[table["term"]].to_numpy()
    holds = (table["coefficient_low"] <= truth) & (truth <= table["coefficient_high"])
    return table.assign(truth=truth, holds=holds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulations", nargs="*", default=SIMULATIONS)
    parser.add_argument("--draws", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.simulations:
        found = pd.concat(intervals(name, seed) for seed in range(arguments.draws))
        real, noise = (found["holds"][found["truth"].ne(0) == side] for side in (True, False))
        ratio = found.loc[found["term"] == "x0", ["ratio", "low", "high"]].median()
        print(
            f"{name}: {found['holds'].mean():.1%} of {len(found)} intervals hold. "
            f"Real effects: {real.sum()} of {len(real)}. Noise: {noise.sum()} of {len(noise)}. "
            "A ratio of 2 is typically {:.2f} ({:.2f} to {:.2f}).".format(*ratio),
            flush=True,
        )


if __name__ == "__main__":
    main()
