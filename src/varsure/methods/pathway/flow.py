"""How many patients leave a pathway at each exit, and how many of them had the event."""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST, withheld
from varsure.data.csvfiles import join_features
from varsure.equation.pathway import ACT, NO_ACTION, REFER, Exit, Pathway
from varsure.methods.full.horizon import at_horizon

__all__ = ["steps_table", "with_flow"]

EXPERT = "expert"


def with_flow(
    pathway: Pathway, table: pd.DataFrame, y: np.ndarray, weights: np.ndarray, patients: np.ndarray
) -> Pathway:
    """The pathway with its `exits` and `reached` among these rows, as if every test could be had.

    Those who had a test stand for all with the same outcome who were sent to it, since the sick
    are often tested more.
    """
    forecast, route = pathway.follow(table)
    outcomes = at_horizon(pathway.last.likelihood, y, weights)[0].astype(int)
    weights, reached, exits, counts = weights / weights.sum(), [1.0], [], []
    for number in range(1, len(pathway.steps) + 1):
        sent, took = (
            np.bincount(outcomes, weights * (steps >= number), 2)
            for steps in (route.reached, route.step)
        )
        weights = weights * (route.step >= number) * (sent / np.where(took, took, 1))[outcomes]
        reached.append(weights @ (route.reached > number))
        for decision in (NO_ACTION, ACT, REFER):
            rows = (route.step == number) & ~route.waits & (route.decision == decision)
            if not rows.any():
                continue
            happened, known = at_horizon(pathway.last.likelihood, y[rows], weights[rows])
            observed = float(happened @ known / known.sum()) if known.any() else None
            expected = float(np.average(forecast.value[rows], weights=weights[rows]))
            share = float(weights[rows].sum())
            exits.append(Exit(number, decision, share, observed, expected))
            sides = (np.ones_like(happened), happened, ~happened & (known > 0))
            counts.append([len(np.unique(patients[rows][side])) for side in sides])
    sizes, events, others = np.reshape(counts, (-1, 3)).T
    places = np.array([each.step - 1 for each in exits], dtype=int)
    stated = _stated_steps(np.bincount(places, sizes, len(pathway.steps)))
    is_few, blocks = np.zeros(len(exits), bool), np.cumsum(stated)[places]
    for block in np.unique(blocks):
        is_few[blocks == block] = withheld(sizes[blocks == block])
    shown = map(_shown, exits, is_few, withheld(events) | withheld(others))
    shares = [1.0]
    for place in range(1, len(pathway.steps)):
        is_for_few = 0 < sizes[places >= place].sum() < FEWEST
        share = reached[place] if stated[place] or not (places >= place).any() else shares[-1]
        shares.append(0.0 if is_for_few else round(float(share), 3))
    return replace(pathway, exits=tuple(shown), reached=tuple(shares))


def _stated_steps(leaving: np.ndarray) -> np.ndarray:
    """Where the share who reach a step may be stated, given the patients `leaving` at each.

    Two such shares tell how many left in between, which must not be a few.
    """
    stated, since = np.zeros(len(leaving), bool), 0
    for place in range(1, len(leaving)):
        since += leaving[place - 1]
        if min(since, leaving[place:].sum()) >= FEWEST:
            stated[place], since = True, 0
    return stated


def steps_table(pathway: Pathway) -> pd.DataFrame:
    """The rows of pathway.csv. An expert is the last step, and has no cut-offs."""
    rows = [
        (number, join_features(step.features), step.cost, step.no_action_below, step.act_from)
        for number, step in enumerate(pathway.steps, start=1)
    ]
    table = pd.DataFrame(rows, columns=["step", "features", "cost", "no_action_below", "act_from"])
    table["reached"] = pathway.reached
    if pathway.expert:
        share = next((each.share for each in pathway.exits if each.decision == REFER), None)
        last = [len(table) + 1, EXPERT, pathway.expert.cost, np.nan, np.nan, share or np.nan]
        table.loc[len(table)] = last
    return table


def _shown(way_out: Exit, is_few: bool, has_few_of_an_outcome: bool) -> Exit:
    def rounded(value: float | None, is_hidden: bool) -> float | None:
        return None if is_hidden or value is None else round(value, 3)

    return replace(
        way_out,
        share=rounded(way_out.share, is_few),
        observed=rounded(way_out.observed, is_few or has_few_of_an_outcome),
        expected=rounded(way_out.expected, is_few),
    )
