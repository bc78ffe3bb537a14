"""The templates of every page, in which a user's text stays text."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

__all__ = ["template"]


def template(package: str, name: str, **filters: Callable[..., object]) -> Template:
    """From the folder `templates` of that package."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= filters
    return templates.get_template(name)
