"""The libraries that the base install leaves out, and the command that adds them."""

import sys
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from varsure.core.errors import NotInstalledError

__all__ = ["how_to_install", "is_installed", "require"]

_LIBRARIES = {
    "torch": ("pytorch_lightning", "papers"),
    "GPflow": ("gpflow", "papers"),
    "Snakemake's Slurm plugin": ("snakemake_executor_plugin_slurm", "slurm"),
}
"""By its name in messages: the module that shows it is there, and the extra that brings it."""


def is_installed(library: str) -> bool:
    return find_spec(_LIBRARIES[library][0]) is not None


def how_to_install(library: str) -> str:
    extra = _LIBRARIES[library][1]
    if library == "GPflow" and sys.version_info >= (3, 13):
        return f'In Python 3.11 or 3.12, and in varsure\'s folder, run: pip install ".[{extra}]"'
    # It must be this Python, whose pip takes the varsure that is installed and looks for no other.
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if (usual := which("python")) and Path(usual).parent == Path(sys.executable).parent:
        python = "python"
    return f'To install it, run: {python} -m pip install "varsure[{extra}]"'


def require(library: str, for_what: str) -> None:
    if not is_installed(library):
        raise NotInstalledError(f"{for_what} needs {library}. {how_to_install(library)}")
