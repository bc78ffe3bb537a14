"""Outputs that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from varsure.core.errors import InputError
from varsure.core.names import shown

__all__ = [
    "DRAFT",
    "check_new_file",
    "check_new_folder",
    "check_not_open",
    "contents",
    "new_folder",
    "written_whole",
]

DRAFT = ".draft-"
_OF_THE_DESKTOP = {".DS_Store", "desktop.ini", "Thumbs.db"}
_SHARING_VIOLATION = 32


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
            check_not_open(path)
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


def contents(folder: Path) -> list[Path]:
    """What a user would see in it. Finder and Explorer leave files of their own."""
    return [path for path in folder.iterdir() if path.name not in _OF_THE_DESKTOP]


def check_not_open(file: Path) -> None:
    """Windows lets nobody move or replace a file while a program has it open."""
    try:
        file.rename(file)
    except OSError as error:
        if getattr(error, "winerror", None) == _SHARING_VIOLATION:
            raise InputError(
                f"{shown(str(file), 300)} is open in another program, such as Excel or Word. "
                "Close it, and run this again."
            ) from None


def check_new_folder(path: Path) -> None:
    if Path(path).exists() and (not Path(path).is_dir() or contents(Path(path))):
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
    folder = path.parent / f"{DRAFT}{secrets.token_hex(4)}"
    try:
        # On Windows, a file that leaves a private folder stays private, even on a shared drive.
        folder.mkdir(0o777 if os.name == "nt" else 0o700)
        yield folder / path.name
    except OSError as error:
        if error.errno and (error.filename is None or DRAFT in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)
