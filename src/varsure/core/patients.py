"""What follows from knowing each row's patient."""

import numpy as np

__all__ = ["any_repeats"]


def any_repeats(patients: np.ndarray) -> bool:
    """Whether some patient has several rows."""
    return len(np.unique(patients)) < len(patients)
