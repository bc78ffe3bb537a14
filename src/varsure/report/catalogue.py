"""Every section, and the tables and figures that a study's facts call for.

`facts` holds a study's task, the names of its methods and of their raw tables, and `subgroup` or
`sites` if it has them. The Snakefile reads this, so no section may load matplotlib before it draws.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from varsure.outcomes import OUTCOMES
from varsure.report.document import Blocks
from varsure.report.exhibits import Exhibit
from varsure.report.results import Results
from varsure.report.verdicts import NO_SCORES

__all__ = [
    "FIGURES",
    "PACKAGES",
    "REPORT_ONLY",
    "TABLES",
    "figures_for",
    "figures_of",
    "parts_of",
    "tables_for",
]

PACKAGES = ("varsure.report.sections", "varsure.papers.sections")
"""Each module in these declares a `SECTION`, and its exhibits in the order of their showing."""
REPORT_ONLY = "report_only"
"""The fact that leaves out what only the page of the other methods reads."""
_ON_BOTH_PAGES = ("summary", "differences", "chance", "selection_frequency", "deferral")


def _exhibits(module: ModuleType) -> list[Exhibit]:
    declared = (each for each in vars(module).values() if isinstance(each, Exhibit))
    about = {"category": module.SECTION.title, "is_about_others": module.SECTION.is_about_others}
    return [replace(each, **about) for each in declared]


_MODULES = [
    import_module(module.name)
    for package in PACKAGES
    for module in iter_modules(import_module(package).__path__, f"{package}.")
]
_MODULES.sort(key=lambda module: module.SECTION.place)
TABLES = [each for module in _MODULES for each in _exhibits(module) if not each.drawn_from]
FIGURES = [each for module in _MODULES for each in _exhibits(module) if each.plot]


def tables_for(facts: frozenset[str]) -> list[Exhibit]:
    served = [each for each in TABLES if each.is_served(facts | _traits(facts))]
    if REPORT_ONLY not in facts:
        return served
    return [each for each in served if not each.is_about_others or each.name in _ON_BOTH_PAGES]


def figures_for(facts: frozenset[str], about_others: bool | None = None) -> list[Exhibit]:
    """All of a study's figures, or those of one page."""
    served = (each for each in FIGURES if each.is_served(facts | _traits(facts)))
    return [each for each in served if about_others in (None, each.is_about_others)]


def figures_of(results: Results) -> list[Exhibit]:
    """For a validation or a pool: those of the report's own sections whose table is at hand."""
    return [each for each in FIGURES if not each.is_about_others and len(results.rows(each.table))]


def parts_of(results: Results, about_others: bool = False) -> Iterator[tuple[str, str, Blocks]]:
    """The anchor, title and blocks of each section of one page."""
    for module in _MODULES:
        if (section := module.SECTION).is_about_others == about_others:
            anchor = module.__name__.rpartition(".")[2]
            if section.shows_scores and not results.may_show_scores:
                yield anchor, section.title, [NO_SCORES] if anchor == "performance" else []
                continue
            blocks = section.blocks(results) if section.blocks else _each_exhibit(module, results)
            yield anchor, section.title, blocks


def _each_exhibit(module: ModuleType, results: Results) -> Blocks:
    folded = module.SECTION.is_about_others
    for exhibit in _exhibits(module):
        yield exhibit.as_picture(results, folded)
        yield exhibit.as_table(results, results.tables.get(exhibit.table), folded)


def _traits(facts: frozenset[str]) -> set[str]:
    """What the study's outcome has. Exhibits ask for these, and never for a task by name."""
    (kind,) = (kind for task, kind in OUTCOMES.items() if task in facts)
    traits = {"one_number" if kind.takes_score else "classes"}
    traits.add("follow_up" if kind.is_censored else "complete")
    return traits | {"risk"} if kind.takes_score and kind.predicts_probability else traits
