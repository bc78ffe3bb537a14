"""One study on the user's table, run by the same rules as the papers'."""

from pathlib import Path

from varsure.core.errors import InputError
from varsure.core.files import contents, written_whole
from varsure.core.findings import Finding, option
from varsure.pipeline.launch import Engine
from varsure.pipeline.locking import claim
from varsure.pipeline.running import ASKED_CONFIG, CONFIG, is_dry, run_workflow, words_for
from varsure.services.listener import Listener
from varsure.services.requests import Analyze

__all__ = ["run"]

_SIGNATURE = "# Written by `varsure analyze`"


def run(request: Analyze, listener: Listener) -> list[Finding]:
    """The results are in the request's folder."""
    folder = request.out
    _check_is_ours(folder)
    words = words_for(request.snakemake, request.slurm, ASKED_CONFIG)
    log = None if request.verbose else folder / "logs/run.log"

    def answer() -> None:
        from varsure.saved.equation import model_findings
        from varsure.saved.model import load_model

        listener.answer((folder / "answer.txt").read_text(encoding="utf-8"))
        if (folder / "equation.json").exists():
            listener.warn(found := model_findings(load_model(folder / "equation.json")))
            findings.extend(found)

    announcements = {
        "answer.txt": answer,
        "report.html": lambda: listener.answer(f"The full report is {folder / 'report.html'}"),
    }
    with Engine() as engine:
        # Imported only now, so that Snakemake loads meanwhile.
        from varsure.services.study_config import reading_of, study_config
        from varsure.tables.loading import load_dataset
        from varsure.tables.summary import Inspection

        dataset = load_dataset(request.table, reading_of(request), request.test, join=request.join)
        config = study_config(request, dataset)
        listener.note(repr(Inspection(dataset)), *config.notes)
        listener.warn(findings := [*dataset.reading.findings, *config.findings])
        del dataset
        with claim(folder):
            # The workflow puts a new config in the place of an old one, once it accepts the run.
            names = [ASKED_CONFIG] if (folder / CONFIG).exists() else [ASKED_CONFIG, CONFIG]
            files = {folder / name: f"{_SIGNATURE}.\n{config.text}".encode() for name in names}
            for path, content in (files | config.frames).items():
                path.parent.mkdir(parents=True, exist_ok=True)
                with written_whole(path) as draft:
                    draft.write_bytes(content)
            is_built = run_workflow(
                engine, folder, words, log, {} if is_dry(words) else announcements
            )
    if is_built and (folder / "other_methods.html").exists():
        listener.note(f"Every method is compared in {folder / 'other_methods.html'}")
    return findings


def _check_is_ours(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give {option('out')} a new folder.")
    config = folder / CONFIG
    ours = config.is_file() and config.read_bytes().startswith(_SIGNATURE.encode())
    if not ours and any(path.name != ".snakemake" for path in contents(folder)):
        raise InputError(
            f"{folder} holds files that `varsure analyze` did not write. "
            f"Give {option('out')} a new or empty folder."
        )
