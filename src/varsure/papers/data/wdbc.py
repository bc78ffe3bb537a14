"""The Wisconsin Diagnostic Breast Cancer table of Wolberg, Mangasarian, Street and Street."""

import hashlib
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.outcomes.binary import Binary
from varsure.tables.dataset import Dataset, Reading

__all__ = ["fetch_wdbc", "load_wdbc"]

TIMEOUT_SECONDS = 10
_MEASURES = (
    "radius",
    "texture",
    "perimeter",
    "area",
    "smoothness",
    "compactness",
    "concavity",
    "concave points",
    "symmetry",
    "fractal dimension",
)
_FEATURES = [form.format(m) for form in ("mean {}", "{} error", "worst {}") for m in _MEASURES]

logger = logging.getLogger(__name__)


def fetch_wdbc(url: str, sha256: str, out: Path) -> str:
    """Write the table to `out` and return where it came from.

    If `url` cannot be reached, scikit-learn's copy is written in the same layout, without ids.
    """
    import pooch
    import requests

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        draft, source = Path(scratch) / out.name, url
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(draft), None)
        except (requests.ConnectionError, requests.Timeout, requests.HTTPError) as error:
            source = "the copy inside scikit-learn"
            logger.warning("%s is out of reach (%s). Using %s.", url, type(error).__name__, source)
            _write_bundled_copy(draft)
        except requests.RequestException as error:
            raise InputError(f"The download of {url} failed: {error}. Run again.") from None
        else:
            if (found := pooch.file_hash(str(draft))) != sha256.lower():
                raise InputError(
                    f"The download of {url} is damaged: its SHA-256 checksum is {found}, not "
                    f"{sha256}. Run again, or correct the address and checksum in the config."
                )
        draft.replace(out)
    return source


def load_wdbc(path: Path) -> Dataset:
    """The same dataset by either route. Its `sha256` is therefore that of the values."""
    table = pd.read_csv(path, header=None, float_precision="round_trip")
    if table.shape[1] != len(_FEATURES) + 2 or set(table[1]) != {"B", "M"}:
        raise InputError(
            f"{path} is not the WDBC table: an id, B or M, and 30 numbers in each row."
        )
    x, y = table.iloc[:, 2:].to_numpy(dtype=float), (table[1] == "M").to_numpy(dtype=int)
    digest = hashlib.sha256(x.tobytes() + y.tobytes()).hexdigest()
    return Dataset(
        features=pd.DataFrame(x, columns=_FEATURES),
        y=y,
        outcome=Binary(("benign", "malignant")),
        target="diagnosis",
        patients=np.arange(len(y)),
        reading=Reading(source="Wisconsin Diagnostic Breast Cancer", sha256=digest),
    )


def _write_bundled_copy(path: Path) -> None:
    from sklearn.datasets import load_breast_cancer

    x, is_benign = load_breast_cancer(return_X_y=True)
    table = pd.DataFrame(x)
    table.insert(0, "diagnosis", np.where(is_benign, "B", "M"))
    table.insert(0, "id", "")
    table.to_csv(path, header=False, index=False, lineterminator="\n")
