"""The public path of `read_csv`."""

from varsure.core.csvfiles import read_csv

__all__ = ["read_csv"]
