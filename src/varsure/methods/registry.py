"""Every method and job, from which the rules, the config, saved models and reports are made."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

from varsure import methods
from varsure.methods.method import Job, Method

__all__ = ["AFTER", "BEFORE", "FITTED", "JOBS", "METHODS", "fitted_with", "in_order", "method_name"]

_NAMES = [module.name for module in iter_modules(methods.__path__)]
_MODULES = [import_module(f"varsure.methods.{name}") for name in _NAMES]
_DECLARED = [job for module in _MODULES for job in getattr(module, "JOBS", ())]

JOBS: dict[str, Job] = {job.name: job for job in sorted(_DECLARED, key=lambda job: job.place)}
METHODS: dict[str, Method] = {m.name: m for job in JOBS.values() for m in job.methods}
"""In the order of predictions.csv."""
FITTED = tuple(name for name, method in METHODS.items() if not method.saved_with)
"""Those that a study may ask for."""
METHODS["compare"] = Method(
    "compare",
    "Existing score",
    "the user's own score",
    rank=99,
    look=("#117733", ":", "x"),
    is_yardstick=True,
)
BEFORE, AFTER = "before", "after"
METHODS[AFTER] = Method(AFTER, "After the update", "the new model", look=("#225588", "-", "o"))
METHODS[BEFORE] = Method(BEFORE, "Before the update", "the old model", look=("#CC6677", "--", "s"))


def method_name(method: str) -> str:
    return METHODS[method].label


def in_order(names: Iterable[str]) -> list[str]:
    """Each once, in the order in which readers meet them."""
    return sorted(set(names), key=lambda name: (METHODS[name].rank, name))


def fitted_with(method: str) -> list[str]:
    """The methods that come from the same job as this one."""
    jobs = (job for job in JOBS.values() if METHODS[method] in job.methods)
    return in_order(each.name for job in jobs for each in job.methods)
