"""The pathway where the best one is known (`known`), and the time that it adds (`time`).

The log odds are a sum of independent normal parts, so the best pathway of each order follows from
a backward induction on the sum so far. It shares no code with varsure's, and its cut-offs need not
be round.
"""

import argparse
import time
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import varsure
from varsure.methods.pathway.building import fit_pathway
from varsure.methods.pathway.request import PathwayRequest

THRESHOLD, INTERCEPT = 0.3, -1.0
EFFECTS = {"history": 1.0, "urine": 0.3, "blood": 1.0, "scan": 1.5, "biopsy": 1.2, "idle": 0.0}
COSTS = {"history": 0.1, "urine": 60.0, "blood": 10.0, "scan": 40.0, "biopsy": 150.0, "idle": 2.0}
"""Neither the cheapest first nor the strongest first is the best order."""
SUMS = np.linspace(-14, 14, 1401)


def patients(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Their features, outcomes and true risks."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, len(EFFECTS))), columns=list(EFFECTS))
    risks = expit(INTERCEPT + x.to_numpy() @ list(EFFECTS.values()))
    return x, (rng.random(rows) < risks).astype(int), risks


def _averaging(sd: float) -> np.ndarray:
    """Takes a function of the sum to its mean over a further normal part."""
    kernel = np.exp(-0.5 * ((SUMS[:, None] - SUMS) / max(sd, 1e-9)) ** 2)
    return kernel / kernel.sum(axis=1, keepdims=True)


@cache
def frontiers() -> dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]]:
    """For each order of the tests, the net benefits and the least mean costs that give them."""
    averaging, rates = cache(_averaging), np.geomspace(1e-1, 1e-6, 150)
    tests, found = [name for name, effect in EFFECTS.items() if effect][1:], {}
    for order in permutations(tests):
        benefit = cost = np.zeros((len(SUMS), 1))
        for done in reversed(range(len(order) + 1)):
            unseen = np.linalg.norm([EFFECTS[name] for name in tests if name not in order[:done]])
            risk = averaging(unseen) @ expit(INTERCEPT + SUMS)
            decided = np.maximum((risk - THRESHOLD) / (1 - THRESHOLD), 0)[:, None]
            if done < len(order):
                onward = averaging(EFFECTS[order[done]])
                benefit, cost = onward @ benefit, onward @ cost + COSTS[order[done]]
            goes_on = benefit - rates * cost > decided
            benefit, cost = np.where(goes_on, benefit, decided), goes_on * cost
        start = averaging(EFFECTS["history"])[len(SUMS) // 2]
        found[order] = start @ benefit, start @ cost + COSTS["history"]
    return found


def against_the_best(rows: int, seed: int, mean_cost: float | None, tested: int) -> dict:
    x, y, _ = patients(rows, seed)
    model = varsure.PathwayClassifier(threshold=THRESHOLD, costs=COSTS, mean_cost=mean_cost)
    steps = model.fit(x, y).pathway_.steps
    x, _, risks = patients(tested, seed + 10**6)
    worth = (risks - THRESHOLD) / (1 - THRESHOLD)
    # What knowing every part would bring is known exactly, so only the loss is sampled.
    exact = np.maximum(expit(INTERCEPT + SUMS) - THRESHOLD, 0) / (1 - THRESHOLD)
    ideal = _averaging(np.linalg.norm(list(EFFECTS.values())))[len(SUMS) // 2] @ exact
    benefit = ideal - np.mean(np.maximum(worth, 0) - model.predict(x) * worth)
    least = {o: np.interp(benefit, *line, right=np.inf) for o, line in frontiers().items()}
    best, cost = min(least, key=least.get), model.paid(x).mean()
    order = tuple(name for step in steps for name in step.features)[1:]
    in_its_order = min(each for longer, each in least.items() if longer[: len(order)] == order)
    return {
        "order": order,
        "best_order": best,
        "cost": cost,
        "excess": cost / least[best] - 1,
        "excess_due_to_order": in_its_order / least[best] - 1,
    }


def seconds(rows: int, seed: int) -> dict[str, float]:
    """With 12 priced tests, and 6 features from the history."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 18)) + 0.5 * rng.normal(size=(rows, 1))).add_prefix("x")
    y = rng.random(rows) < expit(x @ rng.uniform(0.1, 0.6, 18) - 1)
    costs = dict(zip(x, [0.1] * 6 + list(rng.uniform(5, 150, 12)), strict=True))
    with threadpool_limits(1):
        started = time.process_time()
        fit = varsure.ShortlistClassifier(costs=costs).fit(x, y).fit_
        fitted = time.process_time()
        fit_pathway(fit, x, PathwayRequest(threshold=THRESHOLD))
        added = time.process_time() - fitted
    return {"shortlist": fitted - started, "added": added, "share": added / (fitted - started)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["known", "time"])
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--mean-cost", type=float)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for seed in range(given.seed, given.seed + given.draws):
        if given.check == "known":
            print(against_the_best(given.rows, seed, given.mean_cost, 500_000))
        else:
            print(seconds(given.rows, seed))


if __name__ == "__main__":
    main()
