"""One claim, and the one rule by which every claim is judged."""

import math
from dataclasses import dataclass
from typing import Literal

from varsure.evaluation.intervals import Interval

__all__ = ["Claim", "Verdict"]

Verdict = Literal["holds", "does not hold", "cannot tell", "cannot be compared"]


@dataclass(frozen=True)
class Claim:
    """A claim is true if `measure` lies between `above` and `below`."""

    key: str
    claim: str
    measure: str
    published: float | str
    """The source's figure in the units of `measure`, or its words where it gives no number."""
    ours: Interval
    above: float = -math.inf
    below: float = math.inf
    guessed: str = ""
    """What the source leaves undefined, and how we read it."""
    decimals: int = 1
    comparable: bool = True
    """False where the measure moves in steps larger than the claim's tolerance."""

    @property
    def verdict(self) -> Verdict:
        """Whether the whole interval is in the claim's range, outside it, or neither."""
        if not self.comparable:
            return "cannot be compared"
        _, low, high = self.ours
        if self.above < low and high < self.below:
            return "holds"
        if high <= self.above or low >= self.below:
            return "does not hold"
        return "cannot tell"

    @property
    def rule(self) -> str:
        above, below = (f"{round(limit, self.decimals):g}" for limit in (self.above, self.below))
        if math.isinf(self.below):
            return f"above {above}"
        return f"below {below}" if math.isinf(self.above) else f"{above} to {below}"
