"""What the user sees of a run: its progress, its answer, and one message for each fault."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from varsure.core.errors import RunError
from varsure.pipeline.events import Event
from varsure.pipeline.progress import Bar, Progress

__all__ = ["Terminal"]

_MAKERS = {"answer.txt": "answer_study", "report.html": "report_study"}
"""The files of `analyze` that come before the end, in their order, and the rule of each."""


class Terminal:
    """With a `log`, Snakemake writes there and this speaks for it. Without, it adds the answer."""

    def __init__(
        self, folder: Path, log: Path | None, announcements: Mapping[str, Callable[[], None]]
    ) -> None:
        self.folder, self.log, self._announcements = folder, log, dict(announcements)
        self.ran = False
        """Whether Snakemake built its targets, and not a listing, a report or a dry run."""
        self._bar, self._progress = Bar(), Progress({}, time.monotonic())
        self._earlier = log.stat().st_size if log and log.exists() else 0
        self._interrupted = False
        self._faults: dict[str, tuple[str, str]] = {}
        """By the path of a job's log, its label and its error message."""
        self._failures: dict[str, str] = {}
        """By error message, so that a fault in every batch is told once."""
        self._errors: list[str] = []

    def watch(self, events: Sequence[Event]) -> None:
        for event in events:
            self._take(event, time.monotonic())
            self._show()
        self._show()

    def end(self, status: int) -> None:
        self._bar.close()
        if status == 0 and self.ran:
            self._announce(_MAKERS)
        text = self._last_words(status, self.log) if self.log else ""
        if status:
            raise RunError(text or "Snakemake stopped before the end.", status)
        if text:
            print(text, file=sys.stderr)

    def _show(self) -> None:
        if self.log and self.ran:
            self._bar.show(self._progress, time.monotonic())

    def _take(self, event: Event, now: float) -> None:
        match event["kind"]:
            case "planned":
                self._progress = Progress(event["jobs"], now)
            case "running":
                self.ran = True
                self._announce_early()
            case "up_to_date":
                self.ran = True
                self._say("Nothing to be done: the results are up to date.")
            case "started":
                self._progress.start(event["job"], event["rule"], now)
            case "finished" if event["job"] in self._progress.running:
                self._progress.finish(event["job"], now)
                self._announce_early()
            case "note":
                self._say(event["text"])
            case "warning":
                self._say(f"[{event['label']}] {event['text']}")
            case "fault":
                self._faults[event["log"]] = (event["label"], event["text"])
            case "failed" if self._progress.running.pop(event["job"], None):
                self._note_failure(event["rule"], event["logs"])
            case "error":
                self._errors.append(event["text"])
            case "interrupted":
                self._interrupted = True

    def _say(self, text: str) -> None:
        if self.log:
            tqdm.write(text, sys.stderr)

    def _announce_early(self) -> None:
        """In a run of the whole study, a file that is not to be made again is current."""
        planned, finished = self._progress.planned, self._progress.finished
        self._announce(
            name
            for name, rule in _MAKERS.items()
            if finished[rule] or ("all" in planned and rule not in planned)
        )

    def _announce(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self._announcements and (self.folder / name).exists():
                with tqdm.external_write_mode():
                    self._announcements.pop(name)()

    def _note_failure(self, rule: str, logs: Sequence[str]) -> None:
        if logs and logs[0] in self._faults:
            (label, text), log = self._faults[logs[0]], str(self.folder / logs[0])
        else:
            label, log = rule, str(self.log)
            text = "error: the job ended without a message. It may have run out of memory."
        self._failures.setdefault(text, f"[{label}] {text}\nIts log is {log}")

    def _last_words(self, status: int, log: Path) -> str:
        if self._interrupted:
            return "Stopped. The same command resumes the run."
        if status and self._failures:
            return "\n".join(self._failures.values())
        if status and (self._errors or self.ran):
            first = self._errors[0].rstrip() if self._errors else "Snakemake was stopped."
            return f"{first}\nThe log is {log}"
        if self.ran:
            return ""
        # Snakemake was asked for something other than a run, and what it said is the result.
        return log.read_bytes()[self._earlier :].decode(errors="replace").rstrip()
