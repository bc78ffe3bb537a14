"""A command line on which no flag is dropped in silence."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

__all__ = ["Parser"]


class Parser(ArgumentParser):
    """A flag that is given twice adds up if it takes several values, and is otherwise refused."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.given: set[Action] = set()
        for name in (None, "store"):
            self.register("action", name, _Store)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.given.clear()
        return super().parse_known_args(args and _with_table_first(args), namespace)


class _Store(Action):
    def __call__(self, parser: Any, namespace: Namespace, values: Any, flag: Any = None) -> None:
        if self in parser.given:
            earlier = getattr(namespace, self.dest)
            if self.nargs in ("+", "*"):
                values = [*earlier, *values]
            elif values != earlier:
                raise ArgumentError(self, f"is given twice, as {earlier} and {values}. Choose one.")
        parser.given.add(self)
        setattr(namespace, self.dest, values)


def _with_table_first(words: Sequence[str]) -> list[str]:
    """In `--censored 1 table.csv` the file is no further label, so it goes before the flag."""
    ordered: list[str] = []
    flag = None
    for word in words:
        if word.startswith("--"):
            flag = len(ordered) if len(word) > 3 and "--censored".startswith(word) else None
        if flag is not None and len(ordered) > flag + 1 and Path(word).is_file():
            ordered.insert(flag, word)
            flag += 1
        else:
            ordered.append(word)
    return ordered
