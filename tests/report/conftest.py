"""Studies to report on: a cheap stand-in for every other method, and real ones of the shortlist."""

import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from varsure.core.findings import Finding
from varsure.data.csvfiles import join_features
from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.methods import registry
from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.base.results import prediction_rows, trace_rows
from varsure.outcomes import outcome_with
from varsure.outcomes.cases import Prediction
from varsure.report.catalogue import figures_for, tables_for
from varsure.report.documents import write_other_methods, write_study
from varsure.report.figures import draw_all
from varsure.report.procedure.asked import Asked
from varsure.report.results import Results
from varsure.report.study_answer import study_answer
from varsure.report.tables import read_tables, write_study_tables
from varsure.saved.contents import Model
from varsure.tables.dataset import Dataset, Reading
from varsure.tables.folds import FINAL
from varsure.tables.splitting import make_fold

MARKUP = ("</script><script>window.ran=1</script>", r"$\frac{a|b$ & 50%", "=SUM(A1)_{{ 7*7 }}")
LABELS = ("<img src=x onerror=window.ran=1>", "01", "$x^$")
METHODS = (
    "varsure",
    "ask_in_turn",
    "gp_projected",
    "gp_refit",
    "gp_full",
    "invase_shaped",
    "linear",
)


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    raw: dict
    facts: frozenset
    model: Model | None
    fit_rows: int
    threshold: float | None = None

    @property
    def methods(self):
        return tuple(self.raw["predictions"]["method"].unique())

    def evaluate(self, **settings):
        settings = EvaluationSettings(**{"draws": 100} | settings)
        wanted = [item.name for item in tables_for(self.facts) if not item.make]
        return evaluate(self.raw, self.dataset, settings, wanted, threshold=self.threshold)

    def write_tables(self, folder):
        predictions = self.raw["predictions"]
        write_study_tables(self.evaluate(), predictions, self.dataset, self.model, folder)

    def publish(self, folder):
        """As the workflow does it, with each step reading the files of the one before."""
        self.write_tables(folder / "tables")
        results = self.results(read_tables(folder / "tables", self.facts))
        draw_all(figures_for(self.facts), results, folder / "figures")
        return folder

    def results(self, tables=None, **more):
        raw = {name: self.raw[name] for name in ("predictions", "splits")}
        return Results.of(raw | (tables or self.evaluate()), self.dataset, self.model, **more)

    def with_model(self, features=None, rule=None, **selection):
        """Each saved method gets these features, changes to its rule and facts of its selection."""
        if features is not None:
            selection["features"] = [*map(self.dataset.features.columns.get_loc, features)]
        methods = {
            name: replace(predictor, description=predictor.description | selection)
            for name, predictor in self.model.methods.items()
        }
        rules = {name: replace(each, **rule or {}) for name, each in self.model.rules.items()}
        return replace(self, model=replace(self.model, methods=methods, rules=rules))

    def page(self, folder, **settings):
        results = self.results(
            read_tables(folder / "tables", self.facts),
            settings=EvaluationSettings(**settings),
            fit_rows=self.fit_rows,
            asked=Asked(imputations=20),
            provenance={"Seed": "0", "File": MARKUP[0]},
            methods_left_out={"invase": "it takes no sampling weights"},
        )
        write_study(results, study_answer(results), self.facts, folder)
        write_other_methods(results, self.facts, folder)
        return folder / "report.html"


def make_dataset(task, rows, features, signal):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, features))
    x[:, 1] = x[:, 0] + 0.2 * x[:, 1]
    score = signal * (x[:, 0] + x[:, 2]) + rng.normal(size=rows)
    classes = {"binary": LABELS[:2], "multiclass": LABELS, "regression": ()}[task]
    y = pd.qcut(score, len(classes), labels=False) if classes else 1000 * score
    frame = pd.DataFrame(x, columns=[*MARKUP, *map(str, range(3, features))])
    frame.iloc[:5, 2] = np.nan
    if features > 3:
        frame["3"] = pd.Categorical(rng.choice(LABELS, rows))
    # Rows without a target leave gaps in the numbering.
    frame.index = 2 * frame.index
    ids = pd.Series([f"patient-{row}" for row in frame.index], frame.index)
    subgroup = pd.Series(rng.choice([*LABELS[:2], None], rows), frame.index)
    dataset = Dataset(
        frame, y, outcome_with(classes), "<b>outcome</b>", np.arange(rows), ids, subgroup
    )
    repeated = Finding("repeated_id", None, "The id patient-4 repeats.")
    reading = Reading(source="table.csv", sha256="0" * 64, findings=(repeated,))
    return replace(dataset, reading=reading)


def predict(fold, kept):
    """Least squares on the features in `kept`."""
    columns = np.isin(fold.feature_of_column, kept)
    train, test = (np.c_[np.ones(len(x)), x[:, columns]] for x in (fold.x_train, fold.x_test))
    target = (
        np.eye(len(fold.outcome.classes))[fold.y_train] if fold.outcome.classes else fold.y_train
    )
    weights = np.linalg.solve(train.T @ train + np.eye(train.shape[1]), train.T @ target)
    selected = np.tile(np.isin(np.arange(len(fold.feature_names)), kept), (len(test), 1))
    if fold.outcome.task == "regression":
        variance = np.var(target - train @ weights) * (1 + (test**2).sum(axis=1) / len(train))
        return Prediction(test @ weights, variance, selected)
    chances = softmax(5 * test @ weights, axis=1)
    value = chances[:, 1] if fold.outcome.task == "binary" else chances
    return Prediction(value, 1 - chances.max(axis=1), selected)


def raw_tables(fold, methods):
    """(name, rows) pairs, with the columns that the real methods give."""
    width = len(fold.feature_names)
    order = [fold.split % 2, 2, 1 - fold.split % 2, *range(3, width)]
    names = np.array(fold.feature_names, dtype=object)[order]
    split = {"split": fold.split}
    for role, rows in {"train": fold.train_rows, "test": fold.test_rows}.items():
        yield "splits", pd.DataFrame(split | {"row": rows, "role": role})
    for method in methods:
        prediction = predict(fold, order if method in ("linear", "gp_full") else order[:2])
        if method in ("varsure", "invase_shaped"):
            prediction.selected[fold.x_test[:, 2] > 0, 1::3] = True
            prediction = prediction.after_reading(range(width))
            curve = {"method": method, "step": [0, 9], "metric": "loss", "value": [1, 0.5]}
            yield "training_curves", pd.DataFrame(split | curve)
        yield "predictions", prediction_rows(method, fold, prediction)
    if "ask_in_turn" in methods:
        for level in (1, 2):
            yield "trace", trace_rows("ask_in_turn", fold, level / 10, predict(fold, order[:level]))
    if "invase_shaped" in methods:
        kinds = ["curve", "curve", "training"]
        profile = {"feature": MARKUP[1], "kind": kinds, "value": [0, 1, 1], "y": 1.0, "sd": 0.1}
        yield (
            "feature_profiles",
            pd.DataFrame(profile).iloc[: 3 * (fold.outcome.task != "multiclass")],
        )
    if "gp_projected" not in methods:
        return
    for size in sorted({*range(min(width, 4)), width // 2, width}):
        prediction = predict(fold, order[:size])
        lpd = fold.outcome.log_density(fold.outcome.cases(fold.y_test, prediction)).mean()
        for method in ("gp_projected", "gp_refit")[: 1 + (size == 2)]:
            yield "trace", trace_rows(method, fold, size, prediction)
        step = split | {"size": size, "features": [join_features(names[:size])]}
        path = step | {"kl": 50 * (1 - size / width), "explanatory_power": size / width}
        path |= {"lpd_projected": lpd, "lpd_refit": lpd if size == 2 else np.nan, "cost": size}
        for name in ("projection_path", "excursion", "hmc_path"):
            yield name, pd.DataFrame(path)
        yield "search_overfit", pd.DataFrame(step | {"lpd_search": lpd + 0.1, "lpd_validated": lpd})
        for approach in ("ard", "projection"):
            scored = {"approach": approach, "lpd": lpd - (approach == "ard"), "seconds": 1.0}
            yield "alternatives", pd.DataFrame(step | scored)
        if size == 2:
            yield "size_choice", pd.DataFrame(step | {"good_enough": True, "reason": "Enough."})
    pair = {"feature": [MARKUP[0]], "stand_in": MARKUP[1], "correlation": 0.98}
    yield "stand_ins", pd.DataFrame(split | pair)
    chains = {"parameter": ["noise"], "r_hat": 1.0, "ess_bulk": 400.0, "divergences": 0}
    yield "hmc_diagnostics", pd.DataFrame(split | chains)


@cache
def study_of(
    task="binary", methods=METHODS, rows=150, features=6, splits=3, signal=2.0, threshold=None
):
    dataset = make_dataset(task, rows, features, signal)
    if task == "multiclass":
        methods = tuple(method for method in methods if not method.startswith("gp"))
    parts = {}
    for split in range(splits):
        for name, table in raw_tables(make_fold(dataset, split, split, 0.2)[0], methods):
            parts.setdefault(name, []).append(table)
    raw = {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
    fold, preparation = make_fold(dataset, FINAL, 0, 0.5)
    rule = calibrate(
        fold.y_test,
        predict(fold, [0, 2]),
        np.arange(len(fold.y_test)),
        fold.outcome,
        ReferralSettings(**{"threshold": threshold} if threshold else {"rate": 0.1}),
        seed=0,
    )
    predictor = ArrayPredictor("linear", {"features": [0, 2]}, {})
    saved = {method: predictor for method in methods if registry.METHODS[method].predict}
    rules = dict.fromkeys(saved, replace(rule, summary="Refer one in ten."))
    model = Model(dataset.outcome, None, dataset.layout, preparation, saved, rules)
    facts = frozenset(
        {task, "subgroup", *methods, *raw}
        | {"selections" for m in methods if m in ("varsure", "ask_in_turn", "invase_shaped")}
    )
    return Study(dataset, raw, facts, model if saved else None, len(fold.y_train), threshold)


@pytest.fixture(scope="session")
def make_study():
    return study_of


@pytest.fixture(scope="session")
def markup():
    """The names of the first three features. The first two are stand-ins."""
    return MARKUP


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The result folder of a binary study with every table and figure."""
    return study_of().publish(tmp_path_factory.mktemp("published"))


QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def engine():
    return "chromium"


@pytest.fixture(scope="module")
def browser(engine, program):
    from playwright.sync_api import sync_playwright

    own = {"channel": "moz-firefox"} if engine == "firefox" else {"args": QUIET}
    with sync_playwright() as playwright:
        yield getattr(playwright, engine).launch(executable_path=program(engine), **own)


@pytest.fixture
def visit(browser):
    """Opens a file, and afterwards fails the test on any error or any request beyond it."""
    page, complaints = browser.new_page(), []

    def note_request(request):
        if not (request.is_navigation_request() or request.url.startswith("data:")):
            complaints.append(request.url)

    page.on("request", note_request)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))

    def open_file(path, width):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert complaints == []


ALONE = {"troponin": 7654.321, "diagnosis": "Kuru", "record": "P-0007"}
"""What only the eighth patient has."""
CODEBOOK = f"""column,label,unit,levels
lab,Bilirubin,mg/dL,
smokes,Smoker,,0=no|1=yes
sex,Sex,,0=male|1=female
dead,Vital status,,0=alive|1=dead
age,"{MARKUP[0]}",years,
"""


def patients_table(rows, seed):
    """`lab`, `smokes` and `age` matter."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "record": [f"P-{row:04}" for row in range(rows)],
            "lab": rng.lognormal(size=rows).round(2),
            "smokes": rng.integers(2, size=rows),
            "age": rng.normal(60, 10, rows).round(),
            "sex": rng.integers(2, size=rows),
            "diagnosis": rng.choice(["angina", "asthma"], rows),
            "troponin": np.nan,
        }
    )
    table.loc[7, list(ALONE)] = list(ALONE.values())
    table.loc[8, "troponin"] = 1234.567
    score = 1.3 * np.log(table["lab"]) + 1.2 * table["smokes"] + (table["age"] - 60) / 12 - 1.5
    return table.assign(lab=table["lab"].mask(table.index % 20 == 0)), score.to_numpy(), rng


def varsure(folder, command):
    arguments = [sys.executable, "-m", "varsure", *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder / command.split()[-1]


@pytest.fixture(scope="session")
def alone():
    return ALONE


@pytest.fixture(scope="session")
def recommended(tmp_path_factory):
    """The folder of a real binary study, with a threshold, a codebook and subgroups."""
    folder = tmp_path_factory.mktemp("recommended")
    for name, seed in (("here", 0), ("there", 1)):
        table, score, rng = patients_table(300, seed)
        dead = (rng.uniform(size=300) < expit(score + seed)).astype(int)
        table.assign(dead=dead).to_csv(folder / f"{name}.csv", index=False)
    (folder / "codebook.csv").write_text(CODEBOOK)
    return varsure(
        folder,
        "analyze here.csv --target dead --id record --codebook codebook.csv --subgroup sex "
        "--threshold 0.3 --methods shortlist points --splits 4 --imputations 2 --out study",
    )


@pytest.fixture(scope="session")
def uneven(tmp_path_factory):
    """A study whose list leaves out the ward, on which the risk depends."""
    folder, rng = tmp_path_factory.mktemp("uneven"), np.random.default_rng(0)
    age, is_east = rng.normal(60, 10, 500).round(1), rng.random(500) < 0.5
    dead = rng.random(500) < expit(0.1 * (age - 60) + 2 * is_east - 1.5)
    table = pd.DataFrame({"age": age, "ward": np.where(is_east, "east", "west"), "dead": 1 * dead})
    table.to_csv(folder / "t.csv", index=False)
    return varsure(
        folder,
        "analyze t.csv --target dead --subgroup ward --features age --methods shortlist full "
        "--quick --out study",
    )


@pytest.fixture(scope="session")
def validated(recommended):
    """That model on sicker patients."""
    return varsure(recommended.parent, "validate study there.csv --subgroup sex --out validation")


@pytest.fixture(scope="session")
def by_site(tmp_path_factory):
    """A real study to be shared: three sites, follow-up and a competing event."""
    folder = tmp_path_factory.mktemp("by_site")
    table, score, rng = patients_table(300, 2)
    ends = rng.exponential(size=(3, 300)) / [np.exp(score), 0 * score + 0.1, 0 * score + 0.2]
    table = table.assign(
        status=np.array(["death", "transplant", "censored"])[ends.argmin(axis=0)],
        days=(365 * ends.min(axis=0)).round() + 1,
        hospital=np.repeat(["North", "South", "West"], 100),
    )
    table.to_csv(folder / "t.csv", index=False)
    return varsure(
        folder,
        "analyze t.csv --target status --time days --positive death --censored censored "
        "--id record --horizon 365 --site hospital --methods shortlist --no-patient-rows "
        "--imputations 2 --out study",
    )
