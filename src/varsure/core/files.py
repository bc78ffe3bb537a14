"""Outputs that are written whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from varsure.core.errors import InputError
from varsure.core.names import shown

__all__ = ["DRAFT", "check_new_file", "check_new_folder", "new_folder", "written_whole"]

DRAFT = ".draft-"


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft with the same file name, which takes the place of `path` if nothing fails."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device, such as /dev/stdout, must not be replaced.
        return
    path = Path(path).resolve()
    with _draft_beside(path) as draft:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A draft folder, whose files appear at `path` if nothing fails."""
    check_new_folder(path)
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _draft_beside(path) as draft:
        draft.mkdir()
        yield draft
        check_new_folder(path)
        if not path.exists():
            draft.rename(path)
            return
        # An empty folder may be where a shell stands, so it is filled and not replaced.
        for made in sorted(draft.iterdir()):
            shutil.move(made, path)


def check_new_folder(path: Path) -> None:
    if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
        raise InputError(
            f"{shown(str(path), 300)} exists, and what it holds would be lost. Give a new "
            "or empty folder."
        )


def check_new_file(path: Path, source: object, called: str) -> None:
    """It must not take the place of the `source` that it is made from."""
    name = shown(str(path), 300)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{name} must be a file in a folder that exists.")
    if isinstance(source, Path) and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{name} is {called} itself, which would be lost. Choose another file.")


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    """An error names the user's path, and not the draft's."""
    try:
        with tempfile.TemporaryDirectory(prefix=DRAFT, dir=path.parent) as folder:
            yield Path(folder) / path.name
    except OSError as error:
        if error.errno and (error.filename is None or DRAFT in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
