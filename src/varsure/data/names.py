"""Matching the names and labels that people type against those in a table."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

from varsure.data.errors import InputError

__all__ = ["find_name", "label_key", "listed", "matching_name", "shown"]


def label_key(text: str) -> str:
    """Equal for labels that differ only in case or spacing."""
    return "".join(unicodedata.normalize("NFC", text).split()).casefold()


def matching_name(wanted: str, names: Sequence[str]) -> str | None:
    """`wanted` itself, or else the only name that differs from it in case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if label_key(name) == label_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_name(wanted: str, names: Sequence[str], flag: str, noun: str = "column") -> str:
    """Like `matching_name`, but a miss is an error that suggests the nearest name."""
    if (found := matching_name(wanted, names)) is not None:
        return found
    by_key = {label_key(name): name for name in names}
    nearest = difflib.get_close_matches(label_key(wanted), by_key, n=1)
    hint = f"Did you mean {shown(by_key[nearest[0]])}?" if nearest else ""
    raise InputError(
        f"{flag}: there is no {noun} {shown(wanted)}. {hint or f'Choose from {listed(names, 40)}.'}"
    )


def shown(value: object) -> str:
    """A user's text in a message: quoted, on one line and of a readable length."""
    if not isinstance(value, str):
        return str(value)
    text = value if len(value) <= 80 else value[:77] + "..."
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + "'"


def listed(values: Iterable[object], most: int = 5) -> str:
    items = list(values)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(shown, items[:most])) + rest
