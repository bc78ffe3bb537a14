"""Pages that are one HTML file and open offline, and in which a user's text stays text."""

import base64
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from varsure.core.files import written_whole
from varsure.report.document import Document, Picture
from varsure.report.style import NARROW, png_of, styled

__all__ = ["write_html", "write_page"]


def write_page(
    package: str, name: str, values: Mapping[str, object], path: Path, **filters: Callable
) -> None:
    """From the template `name` in the folder `templates` of that package."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= filters | {"as_printed": _as_printed}
    page = templates.get_template(name).render(values)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")


def write_html(document: Document, path: Path) -> None:
    """Each figure is drawn a second time for phones, with its panels stacked."""
    filters: dict[str, Any] = {
        "kind": lambda block: type(block).__name__.lower(),
        "base64": lambda content: base64.b64encode(content).decode(),
        "narrow": _narrow,
        "estimate": re.compile(r"(\S+) (\(\S+ to \S+\))(,.*)?").fullmatch,
    }
    write_page("varsure.report", "page.html", {"document": document}, path, **filters)


def _as_printed(text: str) -> Markup:
    """Text may wrap, but a table of numbers within it would be misread, so that scrolls."""
    kept = Markup('<span class="columns" tabindex="0">{}</span>')
    parts = re.split(r"(?m)((?:^.*\S(?: +-?[\d.]+){3,}\n){3,})", text)
    return Markup().join(kept.format(part) if k % 2 else part for k, part in enumerate(parts))


def _narrow(picture: Picture) -> bytes | None:
    # One that cannot be drawn was logged when its file was, and must not cost the page.
    with styled(NARROW), suppress(Exception):
        return png_of(picture.draw())
    return None
