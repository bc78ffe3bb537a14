"""Write a model in R, Python, SQL or Excel, to run without varsure."""

import errno

from lxml.etree import SerialisationError

from varsure.core.errors import InputError
from varsure.core.files import check_new_file, written_whole
from varsure.core.findings import option
from varsure.core.names import shown
from varsure.export.languages import cautions, exported, exported_method
from varsure.saved.model import load_model
from varsure.services.listener import Listener
from varsure.services.requests import Export

__all__ = ["run"]

_USE = {
    "r": "source() it, and call predict_patients(data).",
    "python": "Import it, and call predict(patient) with a dict.",
    "sql": "It reads a table or view called patients.",
    "excel": "Fill in the yellow cells, a row for each patient.",
}


def run(request: Export, listener: Listener) -> None:
    out, name = request.out, shown(str(request.out), 300)
    check_new_file(out, request.model, "the model")
    if (request.to == "excel") != (out.suffix.lower() == ".xlsx"):
        raise InputError(
            f"A name ends in .xlsx for {option('to', 'excel')}, and only then: {name}."
        )
    if out.is_file() and out.stat().st_size and not request.force:
        raise InputError(f"{name} exists. Choose another file, or add {option('force', True)}.")
    saved = load_model(request.model)
    method = exported_method(saved, request.method)
    try:
        content = exported(saved, method, request.to, request.horizon)
    except SerialisationError as error:
        raise OSError(errno.EIO, f"The workbook could not be written ({error})") from None
    with written_whole(out) as draft:
        draft.write_bytes(content)
    listener.note(
        f"Wrote model {saved.short_id(method)} ({method}) to {name}. It predicts {saved.meaning}. "
        f"{_USE[request.to]}"
    )
    listener.warn(cautions(saved, method))
