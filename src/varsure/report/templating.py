"""Writing a page from its template, in which a user's text stays text."""

from collections.abc import Callable, Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from varsure.core.files import written_whole

__all__ = ["write_page"]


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
    templates.filters |= filters
    page = templates.get_template(name).render(values)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")
