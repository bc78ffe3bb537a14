"""Matching the names and labels that people type against those in a table."""

import difflib
import shlex
import unicodedata
from collections.abc import Iterable, Sequence

from varsure.core.errors import InputError

__all__ = [
    "counted",
    "find_name",
    "flag_text",
    "label_key",
    "listed",
    "matching_name",
    "nearest_name",
    "shown",
]


def label_key(text: str) -> str:
    """Equal for labels that differ only in case or spacing."""
    squeezed = "".join(unicodedata.normalize("NFKC", text).split()).casefold()
    return squeezed if squeezed.isprintable() else "".join(filter(str.isprintable, squeezed))


def matching_name(wanted: str, names: Sequence[str]) -> str | None:
    """`wanted` itself, or else the only name that differs from it in case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if label_key(name) == label_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def nearest_name(wanted: str, names: Sequence[str]) -> str | None:
    by_key = {label_key(name): name for name in names}
    nearest = difflib.get_close_matches(label_key(wanted), by_key, n=1)
    return by_key[nearest[0]] if nearest else None


def find_name(wanted: str, names: Sequence[str], flag: str, noun: str = "column") -> str:
    """Like `matching_name`, but a miss is an error that suggests the nearest name."""
    if (found := matching_name(wanted, names)) is not None:
        return found
    nearest = nearest_name(wanted, names)
    hint = f"Did you mean {shown(nearest)}?" if nearest else ""
    raise InputError(
        f"{flag}: there is no {noun} {shown(wanted)}. {hint or f'Choose from {listed(names, 40)}.'}"
    )


def shown(value: object, most: int = 80) -> str:
    """A user's text in a message: quoted, on one line and of a readable length."""
    if not isinstance(value, str):
        return str(value)
    text = value if len(value) <= most else value[: most - 3] + "..."
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + "'"


def listed(values: Iterable[object], most: int = 5) -> str:
    items = list(values)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(shown, items[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def flag_text(flag: str, *values: str) -> str:
    """A flag as it must be typed in a shell."""
    return shlex.join([flag, *values])
