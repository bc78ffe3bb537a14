"""`save` and `export`, for whatever holds a model."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from varsure.core.base_settings import checked
from varsure.core.errors import InputError
from varsure.core.files import new_folder
from varsure.core.findings import as_arguments
from varsure.core.names import listed
from varsure.core.privacy import FEWEST
from varsure.saved.model import Model, save_model
from varsure.services.listener import Listener
from varsure.services.requests import Export

__all__ = ["Saveable"]


class Saveable:
    """A loaded model or a fitted estimator, which can leave Python."""

    _rare_classes: Sequence[str] = ()

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model as a study's `model/` is, for `varsure.load` and for every command.

        Parameters
        ----------
        folder
            A new or empty one.
        """
        saved, method = self._shared()
        if method and method != saved.default_method:
            # Whoever opens the folder is to get this method, and not the recommended one.
            saved = replace(
                saved, methods={method: saved.methods[method]}, rules={method: saved.rules[method]}
            )
        with new_folder(Path(folder).expanduser()) as draft:
            save_model(saved, draft)

    @as_arguments()
    def export(self, to: str, path: str | PathLike[str], **settings: Any) -> None:
        """Write the model to run without varsure, as `varsure export` does.

        Parameters
        ----------
        to
            `r`, `python`, `sql` or `excel`.
        path
            The file to write.
        **settings
            `force=True` replaces the file. `horizon` and `method` are the command's flags.
        """
        from varsure.services import export  # It loads the writer of workbooks.

        saved, method = self._shared()
        given = {"model": saved, "method": method, "to": to, "out": path}
        export.run(checked(Export, given | settings), Listener())

    def _shared(self) -> tuple[Model, str | None]:
        model = self._kept()
        if self._rare_classes:
            raise InputError(
                f"y has {listed(self._rare_classes)} in fewer than {FEWEST} patients, whom the "
                "file would give away. Join it to another class or leave it out, and fit again."
            )
        return model

    def _kept(self) -> tuple[Model, str | None]:
        """The model, and the method that the user chose, if any."""
        raise NotImplementedError
