"""A saved model as a file in one of the languages."""

from collections.abc import Callable, Sequence
from importlib.metadata import version

from varsure.core.findings import Finding, option
from varsure.core.names import listed, shown
from varsure.equation.card import is_card
from varsure.equation.examples import invented
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category
from varsure.export.excel import workbook
from varsure.export.pathway import pathway_program
from varsure.export.program import Program, program_of
from varsure.export.python import python_code
from varsure.export.r import r_code
from varsure.export.sql import sql_code
from varsure.saved.contents import EQUATION, Model
from varsure.saved.equation import privacy_findings
from varsure.saved.predicting import check_times, prediction_of
from varsure.saved.words import when_to_use

__all__ = ["LANGUAGES", "cautions", "exported", "exported_method", "saved_program"]

LANGUAGES: dict[str, Callable[[Program], str | bytes]] = {
    "r": r_code,
    "python": python_code,
    "sql": sql_code,
    "excel": workbook,
}


def exported_method(saved: Model, method: str | None) -> str:
    return saved.checked(method or saved.published_method)


def exported(saved: Model, method: str, language: str, times: Sequence[float] = ()) -> bytes:
    """A survival model also gives the risk by each of `times`."""
    content = LANGUAGES[language](saved_program(saved, method, times))
    return content.encode() if isinstance(content, str) else content


def saved_program(saved: Model, method: str, times: Sequence[float] = ()) -> Program:
    model, about, pathway = _reader(saved, method), saved.about, saved.pathway_of(method)
    model.check_predicts()
    form = EQUATION if model.is_equation else "Gaussian process"
    kind = "testing pathway" if pathway else "points card" if is_card(model) else form
    said = [
        f"{about.title + '. ' if about.title else ''}It predicts {saved.meaning}.",
        f"The {kind} of model {saved.short_id(method)}{about.lineage}. It gives the same "
        f"prediction as varsure predict --method {method} (varsure {version('varsure')}).",
        *filter(None, [when_to_use(saved.layout.shape)]),
        *([f"For whom: {about.population}"] if about.population else []),
    ]
    said[0] = " ".join([*map(str, [*saved.findings(method), *privacy_findings(saved)]), said[0]])
    rest = _horizons(saved, method, times), saved.layout.codebook, saved.layout.readings
    if pathway:
        return pathway_program(pathway, said, saved.outcome.call_labels, *rest)
    return program_of(model, said, saved.outcome.names or None, *rest)


def cautions(saved: Model, method: str) -> list[Finding]:
    said, usual = [], saved.default_method
    if method == EQUATION and usual in saved.equations and not saved.equations[usual].is_equation:
        said.append(
            f"By default varsure predict uses {shown(usual)}, which is a Gaussian process here and "
            f"gives other predictions. This is the equation. To export the process itself, which "
            f"is long, add {option('method', usual)}."
        )
    inputs = _reader(saved, method).inputs
    if unlisted := [item.name for item in inputs if isinstance(item, Category) and item.open]:
        said.append(
            f"In {listed(unlisted)}, any level that the score does not name counts as the "
            "reference, even a misspelt one. To prevent that, list all the levels under 'levels:' "
            "in the model's file."
        )
    return [*saved.findings(method), *(Finding("export", None, message) for message in said)]


def _horizons(saved: Model, method: str, times: Sequence[float]) -> list[float]:
    """Those that `predict` gives a column to. It also refuses the same ones."""
    if times:
        check_times(saved, method, times)
        patient = invented(_reader(saved, method), 1)
        saved.outcome.curve_columns(prediction_of(saved, method, patient), times)
    horizons = saved.outcome.horizons
    return list(dict.fromkeys([*(horizons if len(horizons) > 1 else ()), *times]))


def _reader(saved: Model, method: str) -> ShortModel:
    """The equation that reads all the method's features. A method that has none is refused."""
    return saved.reader(method) or saved.equation(method)
