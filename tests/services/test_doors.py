"""Each kind of bad table gets the same finding, by whichever door it comes."""

import json
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit

import varsure
from varsure.cli import main
from varsure.commands.console import Console
from varsure.core.errors import InputError
from varsure.data.csvfiles import read_csv
from varsure.services import analyze

pytestmark = pytest.mark.xdist_group("doors")

TYPED = {
    "task": "binary",
    "score": '-0.5 + 0.07 * (age - 60) + 0.6 * (urea - 6) + 0.9 * [ward = "icu"]',
    "levels": {"ward": ["general", "icu"]},
}
FITTED = ("folder", "equation.json", "estimator")
MODELS = (*FITTED, "typed")
STUDY, COHORT = ("inspect", "analyze"), ("validate", "update")


def clean(seed, rows=300):
    rng = np.random.default_rng(seed)
    age, urea, is_icu = rng.normal(60, 10, rows), rng.normal(6, 1.2, rows), rng.random(rows) < 0.4
    died = rng.random(rows) < expit(-0.5 + 0.07 * (age - 60) + 0.6 * (urea - 6) + 0.9 * is_icu)
    ward, ids = np.where(is_icu, "icu", "general"), [f"p{row}" for row in range(rows)]
    table = {"id": ids, "age": age.round(1), "urea": urea.round(2), "ward": ward, "died": 1 * died}
    return pd.DataFrame(table)


def with_cells(name, value, every=25):
    return lambda t: t.assign(**{name: t[name].astype(object).mask(t.index % every == 0, value)})


class Fault(NamedTuple):
    spoil: Callable
    code: str | None
    column: str | None
    commands: tuple = (*STUDY, "predict", *COHORT)
    models: tuple = MODELS


FAULTS = {
    "none": Fault(lambda t: t, None, None),
    "a code for missing": Fault(with_cells("age", 999), "missing_code", "age"),
    "a slip": Fault(with_cells("urea", 612.0, 400), "implausible_value", "urea"),
    "text among numbers": Fault(with_cells("urea", "haemolysed", 200), "text_in_numbers", "urea"),
    "a column that is mostly empty": Fault(
        lambda t: t.assign(urea=t["urea"].where(t.index % 4 == 0)), "mostly_missing", "urea"
    ),
    "a patient on several rows": Fault(
        lambda t: t.assign(id=[f"p{row * 9 // 10}" for row in t.index]), "repeated_id", "id"
    ),
    "copied rows": Fault(
        lambda t: pd.concat([t, t[:20]]).drop(columns="id"), "repeated_rows", None, STUDY + COHORT
    ),
    "a copy of the target": Fault(
        lambda t: t.assign(urea=5 + 2 * t["died"] + t["urea"] / 100),
        "copy_of_target",
        "urea",
        STUDY + COHORT,
    ),
    "rows without an outcome": Fault(with_cells("died", None), "no_outcome", None, STUDY + COHORT),
    "no events": Fault(lambda t: t.assign(died=0), "one_outcome", "died", STUDY + COHORT),
    # These are faults only beside what a model expects. A typed one knows no usual values.
    "a column under another name": Fault(
        lambda t: t.rename(columns={"urea": "bun"}), "missing_column", "urea", ("predict", *COHORT)
    ),
    "an unknown level": Fault(
        with_cells("ward", "theatre"), "unknown_level", "ward", ("predict", *COHORT)
    ),
    "another unit": Fault(
        lambda t: t.assign(urea=t["urea"] * 6), "other_unit", "urea", ("predict", *COHORT), FITTED
    ),
}
DOORS = [
    (fault, command, model)
    for fault, about in FAULTS.items()
    for command in about.commands
    for model in ([None] if command in STUDY else about.models)
]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, table, features = (
        tmp_path_factory.mktemp("models"),
        clean(0, 600),
        ["age", "urea", "ward"],
    )
    study = varsure.analyze(
        table, "died", folder / "study", quick=True, methods="shortlist", features=features
    )
    varsure.ShortlistClassifier(features=features).fit(table[features], table["died"]).save(
        folder / "fit"
    )
    (folder / "typed.yaml").write_text(yaml.safe_dump(TYPED))
    paths = study.folder, study.folder / "equation.json", folder / "fit", folder / "typed.yaml"
    return dict(zip(MODELS, paths, strict=True))


def by_command(command, model, path, out, monkeypatch):
    told, real = [], InputError.__init__

    def stopping(error, message, findings=()):
        told.extend(findings)
        real(error, message, findings)

    monkeypatch.setattr(Console, "warn", lambda _, findings: told.extend(findings))
    monkeypatch.setattr(InputError, "__init__", stopping)
    words = [command, *([model] if model else []), path]
    words += ["--target", "died"] if command != "predict" else []
    status = main(list(map(str, words + (["--out", out] if command != "inspect" else []))))
    monkeypatch.setattr(InputError, "__init__", real)
    stopping_ones = ("stop", "question") if command == "update" else ("stop",)
    assert status == (2 if any(finding.severity in stopping_ones for finding in told) else 0)
    return told


def by_python(command, model, table, out):
    calls = {
        "inspect": lambda: varsure.inspect(table, "died"),
        "analyze": lambda: varsure.analyze(table, "died", out),
        "predict": lambda: varsure.load(model).predict_risk(table),
        "validate": lambda: varsure.validate(model, table, "died"),
        "update": lambda: varsure.update(model, table.drop(columns="died"), table["died"]),
    }
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            calls[command]()
        except InputError as error:
            assert error.findings, error
            return error.findings
    told = [each for each in caught if each.category is varsure.DataWarning]
    assert {each.filename for each in told} <= {__file__}
    return [each.message.finding for each in told]


@pytest.mark.parametrize(("fault", "command", "model"), DOORS)
def test_each_door_gives_the_same_finding(fault, command, model, models, tmp_path, monkeypatch):
    # What a table is found to hold is settled before any job, and before any figure.
    monkeypatch.setattr(analyze, "run_workflow", lambda *_: False)
    monkeypatch.setattr("varsure.validation.writing.write_validation", lambda *_: None)
    about, model = FAULTS[fault], models.get(model)
    (table := about.spoil(clean(1))).to_csv(path := tmp_path / "table.csv", index=False)
    of_file, of_frame = (
        # Python's predictions come in the order of the rows, and so it asks for no ids.
        {
            (finding.code, finding.column, finding.severity)
            for finding in found
            if finding.code != "no_id"
        }
        for found in (
            by_command(command, model, path, tmp_path / "out", monkeypatch),
            by_python(command, model, table, tmp_path / "python"),
        )
    )
    assert of_file == of_frame
    if about.code is None:
        assert {code for code, *_ in of_file} <= {"capped"}
    else:
        assert (about.code, about.column) in {found[:2] for found in of_file}
    if (written := tmp_path / "out/tables/findings.csv").exists():
        assert set(read_csv(written)["code"]) == {code for code, *_ in of_file}


def test_a_setting_without_effect_is_told(models):
    with pytest.warns(varsure.DataWarning) as told:
        varsure.validate(models["folder"], clean(1), horizon=5, category="age", sheet="a")
    ours = (each.message for each in told if each.category is varsure.DataWarning)
    assert [str(message).split()[0] for message in ours] == ["category=", "horizon=", "sheet="]


def test_a_setting_is_named_as_its_door_takes_it(tmp_path, capsys):
    (table := FAULTS["a code for missing"].spoil(clean(1))).to_csv(tmp_path / "t.csv", index=False)
    main(["inspect", str(tmp_path / "t.csv"), "--target", "died", "--json"])
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert finding["setting"] == "missing" and "--missing age=999" in finding["message"]
    with pytest.warns(varsure.DataWarning, match=r"missing=\{'age': \[999\]\}"):
        varsure.inspect(table, "died")
    assert not varsure.inspect(table, "died", missing={"age": [999]}).findings
