"""Compressed files, which are unpacked no further than the limit on a file's size."""

import gzip
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from varsure.core.errors import InputError
from varsure.core.names import listed
from varsure.tables import limits

__all__ = ["PACKED", "blocks_of", "unpacked"]

PACKED = (".gz", ".zip")
_BLOCK_BYTES = 1 << 24


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The table within, under its own extension, in a folder that only its owner may read."""
    with TemporaryDirectory() as folder, _opened(path) as (name, stream):
        if (inner := Path(folder, name)).suffix.lower() in PACKED:
            raise InputError(f"{path.name} holds another packed file. Unpack it.")
        with inner.open("wb") as file:
            file.writelines(blocks_of(stream, path.name))
        yield inner


def blocks_of(stream: IO[bytes], source: str) -> Iterator[bytes]:
    size = 0
    while block := stream.read(_BLOCK_BYTES):
        if (size := size + len(block)) > limits.FILE_BYTES.most:
            most = f"{limits.FILE_BYTES.most:,} bytes"
            raise InputError(f"{source} unpacks to more than the limit of {most}. Split the file.")
        yield block


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as content:
            yield path.stem, content  # type: ignore[misc]
        return
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/")]
        # A Mac adds hidden files of its own.
        files = [name for name in files if not PurePosixPath(name).name.startswith(".")]
        if len(files) != 1:
            raise InputError(
                f"{path.name} must hold one table, and holds {listed(files) or 'nothing'}. Unpack "
                "it, and give the table's own file."
            )
        with archive.open(files[0]) as stream:
            yield PurePosixPath(files[0]).name, stream
