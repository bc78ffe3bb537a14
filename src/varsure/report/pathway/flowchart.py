"""The words in a flowchart's boxes, for the printed page and for the report's figure alike."""

from dataclasses import dataclass

from varsure.decisions.statements import percent
from varsure.equation.pathway import ACT, NO_ACTION, REFER, Exit, Pathway
from varsure.report.layouts import plain

__all__ = ["NO_GAIN", "PATIENTS", "Stage", "Way", "between", "expert_words", "stages"]

NO_GAIN = "It did no better than acting on everyone or on no one."
PATIENTS = 1000


@dataclass(frozen=True)
class Way:
    """One way out of a step, for the risks from `low` to under `high`."""

    title: str
    low: float
    high: float
    patients: str
    """How many take it, and how many of them had the event. It is empty if that is not known."""

    @property
    def risks(self) -> str:
        return between(
            percent(self.low) if self.low else "", percent(self.high) if self.high < 1 else ""
        )


@dataclass(frozen=True)
class Stage:
    """A step with its ways out. None is a way that no risk takes."""

    title: str
    features: tuple[str, ...]
    no_action: Way | None
    onward: Way | None
    act: Way | None


def between(low: str, high: str) -> str:
    """A range that holds its lower end. An empty end is no limit."""
    if low and high:
        return f"from {low} to under {high}"
    return f"{low} or more" if low else f"under {high}" if high else "of any size"


def stages(pathway: Pathway, has_prices: bool) -> list[Stage]:
    exits, found = {(each.step, each.decision): each for each in pathway.exits}, []
    for number, step in enumerate(pathway.steps, start=1):
        low, high = step.no_action_below, step.act_from
        flow = {
            decision: _leaving(exits.get((number, decision))) if exits else ""
            for decision in (NO_ACTION, ACT, REFER)
        }
        onward = Way("Refer to the expert", low, high, flow[REFER])
        if step is not pathway.steps[-1]:
            # A share that would tell of a few patients is stored as 0.
            shares = pathway.reached[number : number + 1]
            going = [f"{_of_all(share) if share else 'Few or none'} go on." for share in shares]
            onward = Way(f"Otherwise, go to step {number + 1}", low, high, "".join(going))
        ways = Way("No action", 0, low, flow[NO_ACTION]), onward, Way("Act", high, 1, flow[ACT])
        title = f"Step {number}, for everyone" if number == 1 else f"Step {number}"
        if has_prices:
            title += f" (cost {plain(step.cost)})"
        found.append(Stage(title, step.features, *(w if w.low < w.high else None for w in ways)))
    return found


def expert_words(pathway: Pathway) -> str:
    if not (expert := pathway.expert):
        return ""
    return (
        f"The expert costs {plain(expert.cost)}, and is assumed to be wrong in "
        f"{percent(expert.error)} of cases. That is an assumption, which the study did not measure."
    )


def _leaving(way_out: Exit | None) -> str:
    if way_out is None:
        return "Nobody left here."
    if way_out.share is None:
        return "Numbers withheld."
    left = f"{_of_all(way_out.share)} leave"
    if way_out.observed is not None:
        return f"{left}, and {_of_all(way_out.share * way_out.observed)} had the event."
    if way_out.expected is None:
        return f"{left}."
    return f"{left}. Events withheld; {_of_all(way_out.share * way_out.expected)} expected."


def _of_all(share: float) -> str:
    count = PATIENTS * share
    return "under 1" if 0 < count <= 0.5 else f"{count:,.0f}"
