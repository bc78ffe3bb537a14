"""The questions of `ask`, put to a person at a terminal or to the lines of standard input."""

import io
import sys

from varsure.commands.verdict import can_be_covered, printable, step_heading, uncovered
from varsure.core.errors import InputError
from varsure.core.names import listed, matched_names, shown
from varsure.saved.interview import Interview
from varsure.saved.question import Value

__all__ = ["Dialogue"]


class Dialogue:
    def __init__(self, interview: Interview) -> None:
        self.interview = interview
        self.doubted: dict[str, Value] = {}
        self.has_names = False
        self.is_live = sys.stdin.isatty()
        if isinstance(sys.stdin, io.TextIOWrapper):
            # A pipe brings a file, which is UTF-8 whatever the system's code page.
            sys.stdin.reconfigure(encoding=None if self.is_live else "utf-8-sig", errors="replace")

    def hold(self) -> None:
        """Fills in the interview's answers."""
        said: list[str] = []
        while name := self._next():
            if (heading := step_heading(self.interview, name))[:1] != said[:1]:
                print(*heading, sep="\n")
                said = heading
            asked = self.interview.questions[name]
            label = name if asked.label == name else f"{asked.label} [{name}]"
            if (line := self._ask(f"{printable(label)} ({printable(asked.hint)})?")) is None:
                break
            self._take(line, name)
            if self.has_names and not self.is_live:
                # A file of named values is one patient's record, and none of it may be lost.
                self._take_named_lines()
        # Dropping a value that was never corrected would hide it from the row checks.
        self.interview.answers |= self.doubted

    def _next(self) -> str | None:
        result = self.interview.result()
        why = uncovered(self.interview, result)
        if why and self.is_live and can_be_covered(self.interview):
            print(f"The call is settled. {why}")
            reply = self._ask("Go on, so that it may cover this patient (yes, no)?")
            if reply is not None and not reply.casefold().startswith("n"):
                self.interview.asks_all = True
                result = self.interview.result()
        return result["next"]

    def _ask(self, question: str) -> str | None:
        """None at the end of input."""
        print(question, end=" " if self.is_live else "\n", flush=True)
        if not (line := sys.stdin.readline()):
            return None
        line = line.strip()
        if not self.is_live:
            print(f"> {printable(line)}")
        return line

    def _take_named_lines(self) -> None:
        for line in map(str.strip, sys.stdin):
            if line:
                print(f"> {printable(line)}")
                self._take(line, self.interview.result()["next"])

    def _take(self, line: str, asked: str | None) -> None:
        try:
            name, text = self._addressed(line, asked)
            answer = self.interview.questions[name].read(text)
        except InputError as error:
            print(error)
            return
        if answer.doubt and self.doubted.get(name) != answer.value:
            self.doubted[name] = answer.value
            print(f"{printable(answer.doubt)} Correct it, or give it again to keep it.")
        else:
            self.doubted.pop(name, None)
            self.interview.answers[name] = answer.value
            if not answer.doubt and (remark := self.interview.questions[name].remark(answer.value)):
                print(printable(remark))

    def _addressed(self, line: str, asked: str | None) -> tuple[str, str]:
        """The feature that a line is about, and its value. Both may hold an = of their own."""
        questions = self.interview.questions
        if asked and questions[asked].choice_named(line) is not None:
            return asked, line
        for at in reversed([at for at, mark in enumerate(line) if mark == "="]):
            given = line[:at].strip()
            if name := matched_names([given], questions).get(given):
                self.has_names = True
                return name, line[at + 1 :].strip()
        given, mark, _ = line.partition("=")
        if mark and any(map(str.isalnum, given)):
            self.has_names = True
            raise InputError(
                f"{shown(given.strip())} is not used. It needs {listed(questions, 20)}."
            )
        if asked is None:
            raise InputError("That is not used, for no question is open.")
        return asked, line
