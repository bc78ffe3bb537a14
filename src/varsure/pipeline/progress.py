"""How far a run has come, and one bar that shows it."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from tqdm import tqdm

__all__ = ["Bar", "Progress"]

_PREPARING, _FITTING = "Preparing the splits", "Fitting the methods"
_SCORING, _WRITING, _COMPARING = "Scoring", "Writing the report", "Comparing the methods"
# By the start of a rule's name: its stage, and the rough effort of one job beside the others'.
# The efforts are near the processor seconds of a table of several hundred rows.
_RULES = {
    **dict.fromkeys(("download", "prepare", "split"), (_PREPARING, 0.5)),
    "fit_shortlist": ("Finding the shortlist", 10),
    "fit_formula": ("Fitting the formula", 2),
    "fit_reference": (_FITTING, 2),
    "answer": (_FITTING, 1),
    "fit_gp": (_FITTING, 20),
    "train_recipe": (_FITTING, 10),
    "train": (_FITTING, 3),
    "audit": (_FITTING, 4),
    "collect_for_report": (_WRITING, 0.5),
    **dict.fromkeys(("evaluate_for_report", "report"), (_WRITING, 3)),
    **dict.fromkeys(("collect", "publish"), (_SCORING, 0.5)),
    "evaluate": (_SCORING, 5),
    "figures": (_COMPARING, 4),
    **dict.fromkeys(("manifest", "other_methods"), (_COMPARING, 1)),
    **dict.fromkeys(("claims", "paper", "selection_benchmark"), (_WRITING, 1)),
    "all": (_COMPARING, 0),
    "": (_FITTING, 5),
}
_LEAST_SHARE = 0.1
"""Until this much is done, the time so far says too little about the time left."""


def _about(rule: str) -> tuple[str, float]:
    return next(about for start, about in _RULES.items() if rule.startswith(start))


@dataclass
class Progress:
    """Times are seconds on any one clock."""

    planned: Mapping[str, int]
    """The number of jobs of each rule."""
    began: float
    running: dict[int, tuple[str, float]] = field(default_factory=dict)
    """Each job's rule and start, the oldest first."""
    finished: Counter[str] = field(default_factory=Counter)
    busy: float = 0.0
    """The seconds that the finished jobs took between them."""

    def start(self, job: int, rule: str, now: float) -> None:
        self.running[job] = (rule, now)

    def finish(self, job: int, now: float) -> None:
        rule, started = self.running.pop(job)
        self.finished[rule] += 1
        self.busy += now - started

    @property
    def stage(self) -> str | None:
        """That of the job which has run longest."""
        return next((_about(rule)[0] for rule, _ in self.running.values()), None)

    def share(self, now: float) -> float:
        """A running job counts at the pace of the finished ones, but never as done."""
        done, total = (
            sum(_about(rule)[1] * count for rule, count in jobs.items())
            for jobs in (self.finished, self.planned)
        )
        pace = done / self.busy if self.busy else 0
        for rule, started in self.running.values():
            done += min(pace * (now - started), 0.9 * _about(rule)[1])
        return done / total if total else 0

    def time_left(self, now: float) -> str:
        if (share := self.share(now)) < _LEAST_SHARE or not self.finished:
            return ""
        seconds = (now - self.began) * (1 - share) / share
        if seconds > 90:
            return f"about {round(seconds / 60)} min left"
        return f"about {5 * max(1, round(seconds / 5))} s left"


class Bar:
    """One line that is redrawn on a terminal. Anywhere else, a plain line for each stage."""

    def __init__(self) -> None:
        self._line: tqdm | None = None
        self._stages: set[str] = set()

    def show(self, progress: Progress, now: float) -> None:
        if not (stage := progress.stage):
            return
        left = progress.time_left(now)
        if sys.stderr.isatty():
            if self._line is None:
                layout = "{desc:<21} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
                self._line = tqdm(
                    desc=stage, total=1, bar_format=layout, leave=False, dynamic_ncols=True
                )
            self._line.n = max(self._line.n, progress.share(now))
            self._line.set_description_str(stage, refresh=False)
            self._line.set_postfix_str(left)
        elif stage not in self._stages:
            self._stages.add(stage)
            print(f"{stage} ({left})" if left else stage, file=sys.stderr)

    def close(self) -> None:
        if self._line is not None:
            self._line.close()
