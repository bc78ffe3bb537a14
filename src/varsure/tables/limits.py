"""The sizes of table that varsure takes. Past one it refuses at once."""

from dataclasses import dataclass

from varsure.core.errors import InputError
from varsure.core.privacy import FEWEST


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, count: int, subject: str, fix: str) -> None:
        if count > self.most:
            raise InputError(
                f"{subject} has {count:,} {self.unit}, and the limit is {self.most:,}. {fix}"
            )


FILE_BYTES = Limit(2_000_000_000, "bytes")
WORKBOOK_BYTES = Limit(200_000_000, "bytes")
FILE_ROWS = Limit(10_000_000, "rows")
STUDY_ROWS = Limit(1_000_000, "rows")
COLUMNS = Limit(50_000, "columns")
PREPARED_CELLS = Limit(100_000_000, "cells once each level of a category is a column")
LEVELS = Limit(250, "levels")
CLASSES = Limit(50, "classes")
CAUSES = Limit(7, "causes")
SUBGROUPS = Limit(50, "values")

MIN_ROWS = 20
MIN_PATIENTS = 8
MIN_CLASS_PATIENTS = FEWEST
