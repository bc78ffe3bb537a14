"""Matching the names and labels that people type against those in a table."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from varsure.core.errors import InputError

__all__ = [
    "brief",
    "counted",
    "find_name",
    "joined",
    "label_key",
    "listed",
    "matched_names",
    "name_key",
    "nearest_name",
    "shown",
    "unused_name",
    "with_and",
]

_JOINS = re.compile(r"_|(?<=\w)-(?=\w)")


def label_key(text: str) -> str:
    """Equal for labels that differ only in case or spacing."""
    squeezed = "".join(unicodedata.normalize("NFKC", text).split()).casefold()
    return squeezed if squeezed.isprintable() else "".join(filter(str.isprintable, squeezed))


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, `_` or a `-` between words."""
    return _JOINS.sub("", label_key(name))


def matched_names(wanted: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """For each of `wanted`, the name that is closest to it, if only those two are so close."""
    found: dict[str, str] = {}
    left, free = list(wanted), list(names)
    for key in (str, label_key, name_key):
        alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, group in enumerate((left, free)):
            for name in group:
                alike[key(name)][side].append(name)
        found |= {
            ours[0]: theirs[0] for ours, theirs in alike.values() if len(ours) == len(theirs) == 1
        }
        taken = set(found.values())
        left = [name for name in left if name not in found]
        free = [name for name in free if name not in taken] if left else []
    return found


def nearest_name(wanted: str, names: Sequence[str]) -> str | None:
    by_key = {label_key(name): name for name in names}
    nearest = difflib.get_close_matches(label_key(wanted), by_key, n=1)
    return by_key[nearest[0]] if nearest else None


def find_name(wanted: str, names: Sequence[str], given_as: str, noun: str = "column") -> str:
    """Like `matched_names`, but a miss is an error that suggests the nearest name."""
    if wanted in names:
        return wanted
    if found := matched_names([wanted], names):
        return found[wanted]
    nearest = nearest_name(wanted, names)
    hint = f"Did you mean {shown(nearest)}?" if nearest else ""
    raise InputError(
        f"{given_as}: there is no {noun} {shown(wanted)}. "
        f"{hint or f'Choose from {listed(names, 40)}.'}"
    )


def shown(value: object, most: int = 80) -> str:
    """A user's text in a message: quoted, on one line and of a readable length."""
    if not isinstance(value, str):
        return str(value)
    text = value if len(value) <= most else value[: most - 3] + "..."
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + "'"


def brief(value: object) -> str:
    """A level in quotes, or a number to four digits."""
    return f"{float(f'{value:.4g}'):.15g}" if isinstance(value, float) else shown(value)


def listed(values: Iterable[object], most: int = 5) -> str:
    return joined(list(map(shown, values)), most)


def joined(words: Sequence[str], most: int) -> str:
    """The first of them, and how many more there are."""
    first = ", ".join(words[:most])
    return f"{first} and {len(words) - most:,} more" if len(words) > most else first


def with_and(words: Sequence[str]) -> str:
    """All the words, as "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unused_name(name: str, taken: Iterable[str]) -> str:
    """For a column that joins others."""
    keys = set(map(name_key, taken))
    while name_key(name) in keys:
        name = f"the {name}"
    return name
