"""The checks that every table passes through, whichever command reads it.

Parsing says what a cell is, and a check says what looks wrong. A check changes nothing.
"""

from collections.abc import Callable, Iterable

from varsure.core.errors import InputError
from varsure.core.findings import Finding
from varsure.tables.checks import cells, follow_up, repeats, shapes, strays, target, units
from varsure.tables.checks.case import Case
from varsure.tables.schema import Use

__all__ = ["CHECKS", "Case", "findings_of"]

_EVERY = set(Use)
_WITH_OUTCOMES = _EVERY - {Use.PREDICT}

CHECKS: dict[Callable[[Case], Iterable[Finding]], set[Use]] = {
    follow_up.ignored_follow_up: {Use.DEVELOP},
    shapes.start_and_stop: _WITH_OUTCOMES,
    shapes.visits: _WITH_OUTCOMES,
    units.other_units: _EVERY,
    target.odd_target: _WITH_OUTCOMES,
    target.copies_of_target: _WITH_OUTCOMES,
    repeats.missing_ids: {Use.PREDICT},
    repeats.repeated_ids: _EVERY,
    repeats.repeated_rows: _WITH_OUTCOMES,
    strays.codes_and_slips: _EVERY,
    cells.implausible_values: _EVERY,
    cells.mostly_missing: _EVERY,
    cells.missing_or_capped: {Use.PREDICT},
    cells.unknown_levels: _EVERY,
    cells.lone_levels: _EVERY,
}
"""Each check, and the uses of a table in which it has anything to look at."""


def findings_of(case: Case) -> list[Finding]:
    """Those of the parsing and of the checks. Any that stop the work raise an `InputError`."""
    found = [each for check, uses in CHECKS.items() if case.use in uses for each in check(case)]
    found = list(dict.fromkeys([*case.table.findings, *found]))
    if stops := [finding.message for finding in found if finding.severity == "stop"]:
        raise InputError(f"{case.table.source}: {' '.join(stops)}", found)
    return found
