"""The public path of `read_csv`."""
