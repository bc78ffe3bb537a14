import gc
import os
import shutil

import pytest

# Set before NumPy loads. Tests run side by side, and a job has one thread in the workflow too.
for name in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{name}_NUM_THREADS"] = "1"
# Collecting garbage while torch and TensorFlow load would double the time that they take.
gc.set_threshold(200_000)

pytest_plugins = ["support.fits", "support.models"]


@pytest.fixture(scope="session")
def program():
    """Finds a program on the PATH. Without it a test skips, or fails if CI is set."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} on the PATH")
        return path

    return find


STUDIES = {"recommended", "by_site", "uneven", "published", "finished_run"}
"""Slow fixtures, which each worker that has a test of them would make again."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if STUDIES.intersection(item.fixturenames) and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("studies"))
