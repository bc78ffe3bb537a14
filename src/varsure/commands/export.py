"""Write a model in R, Python, SQL or Excel, to run without varsure."""

import errno
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from varsure.commands.model_flags import MODEL_HELP
from varsure.commands.table_flags import warn
from varsure.core.errors import InputError
from varsure.core.files import written_whole
from varsure.core.names import shown

__all__ = ["add_arguments", "run"]

_USE = {
    "r": "source() it, and call predict_patients(data).",
    "python": "Import it, and call predict(patient) with a dict.",
    "sql": "It reads a table or view called patients.",
    "excel": "Fill in the yellow cells, a row for each patient.",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=MODEL_HELP)
    add("--to", required=True, type=str.lower, choices=list(_USE), help="the language")
    add("--out", required=True, type=Path, metavar="FILE", help="the file to write")
    add("--force", action="store_true", help="replace --out if it exists")
    add("--method", help="points for the card, or another saved equation (default: equation)")
    times = "for a survival model, add the risk by each of these times"
    add("--horizon", nargs="+", action="extend", type=float, default=[], metavar="T", help=times)


def run(arguments: Namespace) -> int:
    from lxml.etree import SerialisationError

    from varsure.export.languages import cautions, exported, exported_method
    from varsure.saved.model import load_model

    _check_out(arguments)
    saved = load_model(arguments.model)
    method = exported_method(saved, arguments.method)
    try:
        content = exported(saved, method, arguments.to, arguments.horizon)
    except SerialisationError as error:
        # A sheet goes to a temporary file first, whose writer would complain again at exit.
        sys.unraisablehook = lambda _: None
        raise OSError(errno.EIO, f"The workbook could not be written ({error})") from None
    with written_whole(arguments.out) as draft:
        draft.write_bytes(content)
    print(
        f"Wrote model {saved.short_id(method)} ({method}) to {shown(str(arguments.out), 300)}. It "
        f"predicts {saved.meaning}. {_USE[arguments.to]}",
        file=sys.stderr,
    )
    warn(cautions(saved, method))
    return 0


def _check_out(arguments: Namespace) -> None:
    out, name = arguments.out, shown(str(arguments.out), 300)
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out: {name} must be a file in a folder that exists.")
    if (arguments.to == "excel") != (out.suffix.lower() == ".xlsx"):
        raise InputError(f"--out: a name ends in .xlsx for --to excel, and only then: {name}.")
    if out.exists() and arguments.model.exists() and out.samefile(arguments.model):
        raise InputError("--out names the model itself, which would be lost. Choose another file.")
    if out.is_file() and out.stat().st_size and not arguments.force:
        raise InputError(f"--out: {name} exists. Choose another file, or add --force.")
