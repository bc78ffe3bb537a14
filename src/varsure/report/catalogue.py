"""Every section, and the tables and figures that a study's facts call for.

`facts` holds a study's task, the names of its methods and of their raw tables, and "subgroup" if
one is named. The Snakefile reads this, so no section may load matplotlib before it draws.
"""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from varsure.outcomes import OUTCOMES
from varsure.report.exhibits import Exhibit

__all__ = ["FIGURES", "PACKAGES", "TABLES", "figures_for", "tables_for"]

PACKAGES = ("varsure.report.sections", "varsure.papers.sections")
"""Each module in these declares a `SECTION`, and each of its exhibits as a constant."""

_MODULES = [
    import_module(module.name)
    for package in PACKAGES
    for module in iter_modules(import_module(package).__path__, f"{package}.")
]
_EXHIBITS = [
    replace(each, category=module.SECTION.title)
    for module in sorted(_MODULES, key=lambda module: module.SECTION.place)
    for each in vars(module).values()
    if isinstance(each, Exhibit)
]
TABLES = [each for each in _EXHIBITS if not each.drawn_from]
FIGURES = [each for each in _EXHIBITS if each.plot]


def tables_for(facts: frozenset[str]) -> list[Exhibit]:
    return [each for each in TABLES if each.is_served(facts | _traits(facts))]


def figures_for(facts: frozenset[str]) -> list[Exhibit]:
    return [each for each in FIGURES if each.is_served(facts | _traits(facts))]


def _traits(facts: frozenset[str]) -> set[str]:
    """What the study's outcome has. Exhibits ask for these, and never for a task by name."""
    (kind,) = (kind for task, kind in OUTCOMES.items() if task in facts)
    traits = {"one_number" if kind.takes_score else "classes"}
    traits.add("follow_up" if kind.is_censored else "complete")
    return traits | {"risk"} if kind.takes_score and kind.predicts_probability else traits
