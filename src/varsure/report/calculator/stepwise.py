"""What the calculator and `ask` say at each step of a pathway."""

from collections.abc import Iterator
from dataclasses import dataclass

from varsure.core.codebook import Codebook
from varsure.core.names import joined
from varsure.decisions.statements import percent
from varsure.equation.pathway import Pathway, Step

__all__ = ["StepAdvice", "price", "steps_advice"]


@dataclass(frozen=True)
class StepAdvice:
    """A pair holds what to do for no action, and then for acting."""

    title: str
    why: str
    """Why a patient is sent on to this step, and for what. The first step has no reason."""
    exits: tuple[str, str]
    without: tuple[str, str]
    """For a patient whose test at this step cannot be had."""


def steps_advice(pathway: Pathway, codebook: Codebook) -> Iterator[StepAdvice]:
    limit, before = percent(pathway.decides_from), None
    for number, step in enumerate(pathway.steps, start=1):
        lead = f"A test of step {number} cannot be had, so the risk so far decides."
        at = f"at step {number} the risk"
        yield StepAdvice(
            f"Step {number} of {len(pathway.steps)} (cost {price(step.cost)})",
            _why(before, step, number, codebook) if before else "",
            (
                f"No action is advised: {at} is below {percent(step.no_action_below)}.",
                f"Act: {at} reaches {percent(step.act_from)}.",
            ),
            (
                f"{lead} No action is advised: it is below {limit}.",
                f"{lead} Act: it reaches {limit}.",
            ),
        )
        before = step


def price(cost: float) -> str:
    return f"{cost:,.10g}"


def _why(before: Step, step: Step, number: int, codebook: Codebook) -> str:
    band = f"between {percent(before.no_action_below)} and {percent(before.act_from)}"
    measured = joined([codebook.label(name) for name in step.features], 20)
    return f"Go on and measure {measured}: at step {number - 1} the risk lies {band}."
