"""A whole study from a cheap model: least squares on subsets of the features."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from varsure.core.csvfiles import join_features, write_csv
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.methods.base.results import prediction_rows, trace_rows
from varsure.outcomes import outcome_with
from varsure.outcomes.cases import Prediction
from varsure.report.answer import answer
from varsure.report.catalogue import tables_for
from varsure.report.figures import write_figures
from varsure.report.page import write_page
from varsure.report.tables import read_tables, write_tables
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import make_fold
from varsure.tables.summary import with_reading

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
    model_facts: dict

    def evaluate(self, **settings):
        settings = EvaluationSettings(**{"draws": 100} | settings)
        return evaluate(self.raw, self.dataset, settings, [t.name for t in tables_for(self.facts)])

    def publish(self, folder):
        """As the workflow does it, with each step reading the files of the one before."""
        write_tables(self.evaluate(), folder / "tables")
        write_csv(self.raw["splits"], folder / "splits.csv")
        tables = read_tables(folder / "tables", self.facts)
        write_figures(tables, self.raw["predictions"], self.facts, folder / "figures")
        return folder

    def answer(self, tables, model_facts=None):
        tables = tables | {"predictions": self.raw["predictions"]}
        return answer(tables, model_facts or self.model_facts, self.dataset)

    def page(self, folder, name="report.html", **settings):
        tables = read_tables(folder / "tables", self.facts)
        words = self.answer(tables)
        provenance, chosen = {"Seed": "0", "File": MARKUP[0]}, EvaluationSettings(**settings)
        write_page(folder / name, folder, self.dataset, self.facts, words, provenance, chosen)
        return folder / name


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
    return with_reading(dataset, "table.csv", "0" * 64, warnings=["The id patient-4 repeats."])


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
def study_of(task="binary", methods=METHODS, rows=150, features=6, splits=3, signal=2.0):
    dataset = make_dataset(task, rows, features, signal)
    if task == "multiclass":
        methods = tuple(method for method in methods if not method.startswith("gp"))
    parts = {}
    for split in range(splits):
        for name, table in raw_tables(make_fold(dataset, split, split, 0.2)[0], methods):
            parts.setdefault(name, []).append(table)
    raw = {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
    model = {"features": [MARKUP[0], MARKUP[2]], "referral": {"summary": "Refer one in ten."}}
    saved = {m: model for m in methods if m in ("varsure", "ask_in_turn", "gp_projected")}
    facts = frozenset(
        {task, "subgroup", *methods, *raw}
        | {"selections" for m in methods if m in ("varsure", "ask_in_turn", "invase_shaped")}
    )
    return Study(dataset, raw, facts, {"methods": saved})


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
def browser(program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file, and afterwards fails the test on any error or any request beyond it."""
    page, complaints = browser.new_page(), []

    def note_request(request):
        if not (request.is_navigation_request() or request.url.startswith("data:")):
            complaints.append(request.url)

    page.on("request", note_request)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    def open_file(path, width):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert complaints == []
