"""The check of a pathway's budget, which is made before any fit."""

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.methods.shortlist.constraints import Constraints

__all__ = ["check_mean_cost"]


def check_mean_cost(budget: float | None, constraints: Constraints) -> None:
    """Everyone has the first step, which holds the features that must stay, or at least one."""
    units = constraints.units
    firsts = [frozenset()] if units.kept.any() else [frozenset({u}) for u in constraints.offered]
    least = min(map(units.cost, firsts), default=0)
    if budget is not None and budget < least - 1e-9:
        raise InputError(
            f"{option('mean_cost', budget)} is too little, since the first step costs everyone at "
            f"least {least:g}. Raise it."
        )
