"""Do a validation's 95% intervals cover, at one site and for the next?

python benchmarks/validation.py cohort|sites|spreads|size [--studies 1000] [--sites 10]
"""

import argparse
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from varsure.evaluation import pooling
from varsure.evaluation.design import Design
from varsure.evaluation.intervals import interval
from varsure.evaluation.scores import replicates_of
from varsure.evaluation.scoring.metrics import auc_roc
from varsure.evaluation.sites import site_of, site_tables
from varsure.evaluation.tested import Tested
from varsure.outcomes import outcome_of
from varsure.tables.dataset import Dataset
from varsure.validation.precision import widest

METRICS = ("auc_roc", "observed_to_expected", "calibration_slope")
BINARY = outcome_of("binary", classes=("no", "yes"))
SURVIVAL = outcome_of("survival", classes=("censored", "event"), horizons=(1.0,))
Z = np.linspace(-5, 5, 1001)
DENSITY = np.exp(-(Z**2) / 2) / np.exp(-(Z**2) / 2).sum()


def risk_of(score: np.ndarray, is_timed: bool) -> np.ndarray:
    return -np.expm1(-np.exp(score)) if is_timed else expit(score)


def cohort(
    rng: np.random.Generator,
    size: int,
    centre: float,
    spread: float,
    shift: float,
    slope: float,
    is_timed: bool = False,
    draws: int = 1000,
) -> tuple[Tested, dict[str, float]]:
    """A fixed model's predictions where its score is N(centre, spread²), and their true scores."""

    def true_score(z: np.ndarray) -> np.ndarray:
        return centre + shift + slope * spread * z

    z, rows = rng.standard_normal(size), np.arange(size)
    if is_timed:
        time, gone = rng.exponential(np.exp(-true_score(z))), rng.uniform(0, 3, size)
        y = np.column_stack([np.minimum(time, gone), time < gone])
    else:
        y = (rng.random(size) < expit(true_score(z))).astype(int)
    outcome, said = SURVIVAL if is_timed else BINARY, risk_of(centre + spread * z, is_timed)
    columns = {"row": rows, **outcome.truth_columns(y), "prediction": said, "uncertainty": 0.0}
    dataset = Dataset(pd.DataFrame(index=rows), y, outcome, "y", rows)
    predictions = pd.DataFrame({"method": "equation", "split": 0, **columns})

    real = DENSITY * risk_of(true_score(Z), is_timed)
    auc = auc_roc(np.repeat([1, 0], len(Z)), np.tile(Z, 2))(np.r_[real, DENSITY - real][None])[0]
    ratio = real.sum() / (DENSITY @ risk_of(centre + spread * Z, is_timed))
    truth = dict(zip(METRICS, (auc, ratio, slope), strict=True))
    return Tested(predictions, dataset, Design.FIXED, draws, 0), truth


def one_site(studies: int) -> None:
    """300 patients, of whom about 60 have the event."""
    cells = {
        "calibrated": (-1.65, 1.0, 0.0, 1.0, False),
        "too extreme and too high": (-1.0, 1.5, -0.65, 0.7, False),
        "strong": (-2.25, 2.0, 0.0, 1.0, False),
        "survival": (-1.55, 0.8, 0.0, 1.0, True),
    }
    for seed, (name, cell) in enumerate(cells.items()):
        rng, held, events = np.random.default_rng(seed), defaultdict(list), []
        for _ in range(studies):
            tested, truth = cohort(rng, 300, *cell)
            events.append(tested.cases["equation"].y.sum())
            for metric, replicates in replicates_of(tested, "equation", METRICS).items():
                _, low, high = interval(replicates)
                held[metric].append(low <= truth[metric] <= high)
        print(f"{name}, {np.mean(events):.0f} events:", _percentages(held), flush=True)


def drawn_site(
    rng: np.random.Generator, unlike: float, sizes: tuple[int, int]
) -> tuple[Tested, dict[str, float]]:
    shift, slope, spread = unlike * rng.normal(0, [0.3, 0.15, 0.1])
    size = round(np.exp(rng.uniform(*np.log(sizes))))
    return cohort(rng, size, -1.4, 1.1 * np.exp(spread), shift, np.exp(slope), draws=200)


def next_site(studies: int, sites: int) -> None:
    """Sites differ in their risks' level, the model's slope and their mix of patients."""
    cells = {
        "alike, 300 each": (0.0, (300, 300)),
        "a little different, 300 each": (0.5, (300, 300)),
        "different, 300 each": (1.0, (300, 300)),
        "different, 100 to 1,000": (1.0, (100, 1000)),
        "very different, 100 to 1,000": (2.0, (100, 1000)),
    }
    for seed, (name, (unlike, sizes)) in enumerate(cells.items()):
        rng, held = np.random.default_rng(100 + seed), defaultdict(list)
        site = partial(drawn_site, rng, unlike, sizes)
        new = pd.DataFrame(site()[1] for _ in range(500))
        for _ in range(studies):
            own = [site_of(str(k), site()[0], "equation", METRICS) for k in range(sites)]
            for row in site_tables({"equation": own})[1].itertuples():
                held[row.metric].append(new[row.metric].between(row.next_low, row.next_high).mean())
        print(f"{name}:", _percentages(held), flush=True)


def by_spread(studies: int) -> None:
    """The next site's interval at each true τ, from normal estimates with errors of 0.05 to 0.4."""
    rng, spreads = np.random.default_rng(0), (0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.5)
    for sites in (3, 4, 5, 6, 10, 30):
        held = defaultdict(list)
        for tau in spreads:
            for errors in np.exp(rng.uniform(*np.log([0.05, 0.4]), (studies, sites))):
                ends = pooling.next_site(rng.normal(0, np.hypot(errors, tau)), errors**2)
                held[f"τ={tau}"].append(np.diff(ndtr(ends / tau)))
        print(f"{sites} sites:", _percentages(held), flush=True)


def size_needed(studies: int) -> None:
    """The size that 800 patients are told to be, over that from pmvalsampsize(lpnormal=…)."""
    cells = {(-1.4, 1.1): 2989, (-4.5, 2.5): 5031, (0.0, 2.5): 1521, (-1.0, 0.6): 6427}
    for seed, (score, published) in enumerate(cells.items()):
        rng, ratios = np.random.default_rng(200 + seed), []
        for _ in range(studies):
            each = replicates_of(cohort(rng, 800, *score, 0, 1)[0], "equation", METRICS)
            rows = [{"method": "", "metric": m, **interval(r)._asdict()} for m, r in each.items()]
            ratios.append(800 * widest(pd.DataFrame(rows), "").times / published)
        print(
            f"{published}: 5th, 50th and 95th centile", np.percentile(ratios, [5, 50, 95]).round(2)
        )


def _percentages(held: dict[str, list]) -> str:
    return ", ".join(f"{metric} {np.mean(each):.1%}" for metric, each in held.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cohort", "sites", "spreads", "size"])
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--sites", type=int, default=10)
    options = parser.parse_args()
    sites = partial(next_site, sites=options.sites)
    {"cohort": one_site, "sites": sites, "spreads": by_spread, "size": size_needed}[options.what](
        options.studies
    )
