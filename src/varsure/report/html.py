"""A document as one HTML file that opens offline."""

import base64
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from varsure.report.document import Document, Picture
from varsure.report.style import NARROW, png_of, styled
from varsure.report.templating import write_page

__all__ = ["write_html"]


def write_html(document: Document, path: Path, for_phones: bool = True) -> None:
    """`for_phones` draws each figure a second time, with its panels one above the other."""
    filters: dict[str, Any] = {
        "kind": lambda block: type(block).__name__.lower(),
        "base64": lambda content: base64.b64encode(content).decode(),
        "narrow": _narrow if for_phones else lambda picture: None,
        "estimate": re.compile(r"(\S+) (\(\S+ to \S+\))").fullmatch,
    }
    write_page("varsure.report", "page.html", {"document": document}, path, **filters)


def _narrow(picture: Picture) -> bytes | None:
    # One that cannot be drawn was logged when its file was, and must not cost the page.
    with styled(NARROW), suppress(Exception):
        return png_of(picture.draw()) if picture.draw else None
    return None
