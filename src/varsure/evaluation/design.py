"""How the test rows came about."""

from enum import StrEnum

from varsure.tables.dataset import Dataset

__all__ = ["Design"]


class Design(StrEnum):
    RESAMPLED = "resampled"
    FRESH_DRAWS = "fresh draws"
    """Each split of a generated problem has rows of its own."""
    TEST_TABLE = "test table"
    SITES = "sites"
    FIXED = "fixed"
    """The model was made elsewhere, and every row is a test row."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Design":
        """That of a study of the user's table."""
        if dataset.sites is not None and dataset.external is None:
            return cls.SITES
        return cls.RESAMPLED if dataset.external is None else cls.TEST_TABLE
