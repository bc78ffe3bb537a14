from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

from varsure.core.errors import InputError
from varsure.methods.gp import gp_job
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.invase import invase_job
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.papers.data.traits import draw_with_traits
from varsure.papers.replication import error_finding, projecting
from varsure.papers.replication.problems import folds_of, problems_of, traits_of
from varsure.papers.replication.replication_settings import GeneratedProblem, ReplicationSettings
from varsure.papers.replication.two_classes import load_shipped, load_table
from varsure.tables.table_settings import TableSettings

PROBLEM = GeneratedProblem(train_rows=80, test_rows=200)


def test_the_errors_differences_are_those_of_a_studys_predictions():
    folds, settings = (
        folds_of(PROBLEM, [(0, 1), (1, 2)]),
        PaperSettings(steps=40, shaping_weight=10),
    )
    found = {row[:2]: row[2] for row in error_finding.differences(folds, settings)}

    def aurocs(method, settings):
        rows = invase_job.run(folds, settings, method).tables["predictions"].query("split == 1")
        risk = rows["prediction"]
        wrong = (risk > 0.5) != rows["y"]
        return [roc_auc_score(wrong, score) for score in (rows["uncertainty"], risk * (1 - risk))]

    gain = aurocs("invase_shaped", settings)[0] - aurocs("invase_uncertainty", settings)[0]
    assert gain != 0 and found["shaping_helps_10", 1] == pytest.approx(gain)
    variance, margin = aurocs("invase_shaped", PaperSettings(steps=40))
    assert found["variance_beats_margin_0.1", 1] == pytest.approx(variance - margin)


def test_the_projections_differences_are_those_of_a_studys_excursion():
    folds = folds_of(PROBLEM, [(0, 1)])
    settings = ProjectionSettings(slides=True, refit_sizes=(1, 3, 5, 10))
    path = gp_job.run(folds, settings).tables["excursion"].set_index("size").loc[[10, 5, 3, 1]]
    found = [difference for *_, difference in projecting.differences(folds, settings)]
    assert found == pytest.approx(list(path["lpd_projected"] - path["lpd_refit"]), abs=1e-3)


def test_generated_problems_have_the_traits_that_they_are_named_for():
    for varies in (False, True):
        x, y = draw_with_traits(20_000, 0, False, varies, False)
        calm, noisy = (roc_auc_score(y[at], x[at, 0]) for at in (x[:, 9] < -0.5, x[:, 9] > 0.5))
        assert (calm - noisy > 0.04) == varies
    for correlated in (False, True):
        problem = GeneratedProblem(train_rows=150, correlated=correlated)
        traits = traits_of(problem, folds_of(problem, [(0, 0)])[0])
        assert (traits["correlation"] >= 0.5) == correlated


def test_the_protocol_has_over_twelve_problems_and_no_seed_twice():
    config = yaml.safe_load((Path(__file__).parents[3] / "config/benchmarks.yaml").read_bytes())
    settings = ReplicationSettings(**config["replication"])
    problems = problems_of(settings).values()
    seeds = [
        seed
        for problem in problems
        for batch in problem.batches("invase", settings.draws_per_job)
        for _, seed in problem.seeds(settings.seed, batch)
    ]
    assert len(problems) >= 12
    assert len(set(seeds)) == sum(problem.draws.invase for problem in problems)


@pytest.mark.parametrize(
    ("name", "shape", "positives"),
    [("iris", (150, 4), 50), ("wine", (178, 13), 71), ("diabetes", (442, 10), 221)],
)
def test_a_shipped_table_has_two_classes(name, shape, positives):
    dataset = load_shipped(name)
    assert (dataset.features.shape, dataset.y.sum()) == (shape, positives)
    assert dataset.outcome.task == "binary"


def test_each_table_of_a_folder_is_a_problem_with_its_own_reading(tmp_path):
    for name in ("a b.csv", "a_b.csv", "other.csv", "README.md", ".hidden"):
        (tmp_path / name).touch()
    own = {"a_b.csv": {"target": "died"}, "other.csv": None}
    settings = ReplicationSettings(folder=str(tmp_path), reading={"target": "y"}, reading_of=own)
    targets = {each.name: each.reading.target for each in problems_of(settings).values()}
    assert targets == {"a b.csv": "y", "a_b.csv": "died"}
    for wrong, said in [
        ({"reading": None}, "name the outcome of 'a b.csv'"),
        ({"reading_of": {"typo.csv": None}}, "no file 'typo.csv'"),
        ({"folder": str(tmp_path / "absent")}, "is not a folder"),
    ]:
        with pytest.raises(InputError, match=said):
            problems_of(settings.model_copy(update=wrong))


def test_a_tables_warnings_are_told_with_its_name(tmp_path, caplog):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(60, 9, 90), "y": rng.integers(2, size=90)})
    table.assign(copy=table["y"]).to_csv(tmp_path / "ward.csv", index=False)
    load_table(tmp_path / "ward.csv", TableSettings(target="y"))
    assert "'ward.csv': 'copy'" in caplog.text and "`drop` in replication.reading_of" in caplog.text


def test_a_table_that_cannot_serve_is_refused_by_name(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60), "t": rng.uniform(size=60), "y": [0, 1] * 30})
    table.to_csv(tmp_path / "trial.csv", index=False)
    for reading in (TableSettings(target="y", time="t"), TableSettings(target="absent")):
        with pytest.raises(InputError, match=r"cannot use 'trial\.csv'.*reading_of"):
            load_table(tmp_path / "trial.csv", reading)
